//! Shows a command every file system as read-only, except for its own two folders.
//!
//! Landlock does not govern a file's mode, owner, times or attributes, and seccomp cannot see
//! paths. A read-only mount refuses all of them.

use std::ffi::{CStr, CString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::fs::{CWD, Mode, OFlags};
use rustix::mount::{MoveMountFlags, OpenTreeFlags, move_mount, open_tree};
use rustix::process::{chdir, getegid, geteuid};
use rustix::thread::{UnshareFlags, unshare_unsafe};

use super::check;

pub(super) struct Mounts {
    workspace: CString,
    scratch: CString,
    users: String,
    groups: String,
}

impl Mounts {
    /// Only trying tells: some systems hand out a user namespace, and then allow nothing in it.
    pub(super) fn supported() -> bool {
        let Ok(mounts) = Self::new(Path::new("/dev"), Path::new("/dev")) else { return false };
        let mut command = Command::new(crate::shell::SH);
        command.args(["-c", ":"]).env_clear().stdin(Stdio::null());
        // SAFETY: `enter` only makes system calls. It neither allocates nor takes a lock.
        unsafe { command.pre_exec(move || mounts.enter()) };
        command.status().is_ok()
    }

    pub(super) fn new(workspace: &Path, scratch: &Path) -> io::Result<Self> {
        Ok(Self {
            workspace: CString::new(workspace.as_os_str().as_bytes())?,
            scratch: CString::new(scratch.as_os_str().as_bytes())?,
            users: format!("{0} {0} 1", geteuid().as_raw()),
            groups: format!("{0} {0} 1", getegid().as_raw()),
        })
    }

    /// For a child between fork and exec.
    pub(super) fn enter(&self) -> io::Result<()> {
        // SAFETY: the table of descriptors, which is what makes this call unsafe, is left alone.
        unsafe { unshare_unsafe(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)? };
        write(c"/proc/self/setgroups", "deny")?;
        write(c"/proc/self/uid_map", &self.users)?;
        write(c"/proc/self/gid_map", &self.groups)?;

        // Copied first, so that they keep their flags.
        let flags = OpenTreeFlags::OPEN_TREE_CLONE
            | OpenTreeFlags::OPEN_TREE_CLOEXEC
            | OpenTreeFlags::AT_RECURSIVE;
        let copy = |path| open_tree(CWD, path, flags).map(|tree| (tree, path));
        let writable = [copy(self.scratch.as_c_str())?, copy(self.workspace.as_c_str())?];
        make_read_only(c"/")?;
        for (tree, path) in writable {
            let flags =
                MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_SYMLINKS;
            move_mount(tree, c"", CWD, path, flags)?;
        }
        // The working folder is still the read-only one beneath the new mount.
        Ok(chdir(self.workspace.as_c_str())?)
    }
}

fn write(path: &CStr, text: &str) -> io::Result<()> {
    let file = rustix::fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
    Ok(rustix::io::write(file, text.as_bytes()).map(drop)?)
}

fn make_read_only(path: &CStr) -> io::Result<()> {
    let change = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY,
        attr_clr: 0,
        // Otherwise a disk that is mounted later would appear here, and be writable.
        propagation: libc::MS_PRIVATE as _,
        userns_fd: 0,
    };
    // SAFETY: both pointers outlive the call, and the size is that of `change`.
    check(unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path.as_ptr(),
            libc::AT_RECURSIVE,
            &raw const change,
            size_of_val(&change),
        )
    })
}
