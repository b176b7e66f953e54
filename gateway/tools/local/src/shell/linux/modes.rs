//! Keeps a command from changing modes, owners and attributes outside its own folders, where there
//! are no user namespaces and so no read-only mounts.
//!
//! Owners and attributes are refused everywhere, which programs put up with. Git and many others need
//! `chmod`, so the kernel hands each such call to a thread here. That finds the file, checks where it
//! is, and makes the change itself. It never lets the call go on, since the command could then
//! change the path after the check.

use std::ffi::{CStr, OsStr};
use std::fs::{self, File, Permissions};
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use libc::{c_long, seccomp_notif, seccomp_notif_resp, sock_filter};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};

use super::check;

/// These have one number on every processor, and are too new for the `libc` crate to name on all.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;

const MODES: &[c_long] = &[
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    FCHMODAT2,
];
const OWNERS: &[c_long] = &[
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
    libc::SYS_fchown,
    libc::SYS_fchownat,
];
/// An ACL is one of these.
const ATTRIBUTES: &[c_long] = &[
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    SETXATTRAT,
    REMOVEXATTRAT,
    FILE_SETATTR,
];

pub(super) struct ModeGuard {
    /// The thread ends when this is closed with nothing sent, or when the command has ended.
    to_thread: UnixStream,
    handing_over: Vec<sock_filter>,
    refusing: Vec<sock_filter>,
}

impl ModeGuard {
    pub(super) fn start(writable: [&Path; 2]) -> io::Result<Self> {
        let writable = [writable[0].canonicalize()?, writable[1].canonicalize()?];
        let (to_thread, from_child) = UnixStream::pair()?;
        std::thread::Builder::new().spawn(move || {
            receive(&from_child).map(|listener| while serve(listener.as_fd(), &writable).is_ok() {})
        })?;
        let (handing_over, refusing) =
            (filter(libc::SECCOMP_RET_USER_NOTIF), filter(failure(libc::EPERM)));
        Ok(Self { to_thread, handing_over, refusing })
    }

    /// For a child between fork and exec, once it can gain no privileges.
    pub(super) fn enter(&self) -> io::Result<()> {
        let listener = install(&self.handing_over, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER);
        if listener < 0 {
            // A process has one listener at most, and some containers have taken it.
            return check(install(&self.refusing, 0));
        }
        // SAFETY: the kernel has just opened it, and it stays open until the exec.
        let listener = [unsafe { BorrowedFd::borrow_raw(listener as RawFd) }];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&listener));
        Ok(sendmsg(&self.to_thread, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL)
            .map(drop)?)
    }
}

fn failure(errno: i32) -> u32 {
    libc::SECCOMP_RET_ERRNO | errno.cast_unsigned()
}

/// The other filter refuses the calls of another processor, whose numbers differ.
fn filter(for_modes: u32) -> Vec<sock_filter> {
    let step = |code: u32, k, jf| sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for (calls, answer) in [
        (MODES, for_modes),
        (OWNERS, failure(libc::EPERM)),
        (ATTRIBUTES, failure(libc::EOPNOTSUPP)),
    ] {
        for call in calls {
            steps.push(step(libc::BPF_JMP | libc::BPF_JEQ, *call as u32, 1));
            steps.push(step(libc::BPF_RET, answer, 0));
        }
    }
    steps.push(step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0));
    steps
}

fn install(steps: &[sock_filter], flags: libc::c_ulong) -> c_long {
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_ptr().cast_mut() };
    // SAFETY: the kernel only reads the program, which outlives the call.
    unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
    }
}

fn receive(from_child: &UnixStream) -> Option<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let read = || {
        recvmsg(from_child, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)
    };
    rustix::io::retry_on_intr(read).ok()?;
    match control.drain().next()? {
        RecvAncillaryMessage::ScmRights(mut sent) => sent.next(),
        _ => None,
    }
}

/// Answers one call. Fails when the command has no process left.
fn serve(listener: BorrowedFd, writable: &[PathBuf; 2]) -> io::Result<()> {
    let mut waiting = [PollFd::new(&listener, PollFlags::IN)];
    rustix::io::retry_on_intr(|| poll(&mut waiting, None))?;
    if !waiting[0].revents().contains(PollFlags::IN) {
        return Err(io::ErrorKind::BrokenPipe.into());
    }
    // SAFETY: the request is plain numbers, which the kernel wants zeroed and then fills.
    let mut call: seccomp_notif = unsafe { std::mem::zeroed() };
    // SAFETY: each ioctl gets the structure that it is defined with, for the length of the call.
    // Both fail only if the caller has been interrupted or killed meanwhile.
    unsafe {
        if libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) == 0 {
            let failed = change_mode(&call, writable).err();
            let error = failed.map_or(0, |error| -error.raw_os_error().unwrap_or(libc::EPERM));
            let mut answer = seccomp_notif_resp { id: call.id, val: 0, error, flags: 0 };
            libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut answer);
        }
    }
    Ok(())
}

fn change_mode(call: &seccomp_notif, writable: &[PathBuf; 2]) -> io::Result<()> {
    let (caller, [first, second, third, fourth, ..]) =
        (PathBuf::from(format!("/proc/{}", call.pid)), call.data.args);
    let (folder, path, mode, flags) = match c_long::from(call.data.nr) {
        libc::SYS_fchmod => (first as i32, None, second, 0),
        libc::SYS_fchmodat => (first as i32, Some(second), third, 0),
        FCHMODAT2 => (first as i32, Some(second), third, fourth as i32),
        _ => (libc::AT_FDCWD, Some(first), second, 0),
    };
    let mut target =
        caller.join(if folder == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{folder}") });
    let mut opening = OFlags::PATH | OFlags::CLOEXEC;
    if let Some(address) = path {
        let mut bytes = [0; libc::PATH_MAX as usize];
        File::open(caller.join("mem"))?.read_at(&mut bytes, address)?;
        let path = CStr::from_bytes_until_nul(&bytes).or(Err(Errno::NAMETOOLONG))?;
        let path = Path::new(OsStr::from_bytes(path.to_bytes()));
        if !path.as_os_str().is_empty() {
            // The C library changes an open file's mode by such a path.
            target.push(
                path.strip_prefix("/proc/self").map_or(path.to_owned(), |own| caller.join(own)),
            );
            opening.set(OFlags::NOFOLLOW, flags & libc::AT_SYMLINK_NOFOLLOW != 0);
        } else if flags & libc::AT_EMPTY_PATH == 0 {
            return Err(Errno::NOENT.into());
        }
    }
    // From here on it is one file, whatever becomes of its path.
    let opened = rustix::fs::open(target, opening, Mode::empty())?;
    let file = PathBuf::from(format!("/proc/self/fd/{}", opened.as_raw_fd()));
    let place = fs::read_link(&file)?;
    if !writable.iter().any(|folder| place.starts_with(folder)) {
        return Err(Errno::PERM.into());
    }
    // No setuid or setgid, since this thread may have the rights of root, which the command has not.
    fs::set_permissions(file, Permissions::from_mode(mode as u32 & 0o1777))
}
