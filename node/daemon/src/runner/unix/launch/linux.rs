//! Starts a program as the head of a session of its own, and as the parent of whatever its
//! descendants orphan. Both last through `exec`, and they are how all that it starts is found later.
//!
//! `posix_spawn` cannot arrange the second, and the standard library would fork for it, which takes
//! a tenth of a short job's time. So this does as `posix_spawn` does: the child borrows the daemon's
//! memory, while the calling thread waits for its `exec`.

#![allow(unsafe_code, reason = "no safe interface starts such a child")]

use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use std::{io, iter, mem, ptr};

/// Besides room for a copy of the argv's pointers, which `execvpe` makes for a script with no `#!`.
const STACK: usize = 64 * 1024;
const LAST_SIGNAL: c_int = 31;

struct Plan<'a> {
    argv: &'a [*const c_char],
    environment: &'a [*const c_char],
    folder: *const c_char,
    streams: [c_int; 3],
    /// Set by a child that could not start the program.
    errno: c_int,
}

/// Of `command`, only the program, its arguments, its folder and the variables that were set count.
pub(super) fn launch(command: Command, streams: [OwnedFd; 3]) -> io::Result<u32> {
    let text = |parts: &[&OsStr]| CString::new(parts.join(OsStr::new("=")).as_bytes());
    let argv = iter::once(command.get_program()).chain(command.get_args());
    let argv: Vec<_> = argv.map(|word| text(&[word])).collect::<Result<_, _>>()?;
    let variables = command.get_envs().filter_map(|(name, value)| Some(text(&[name, value?])));
    let variables: Vec<_> = variables.collect::<Result<_, _>>()?;
    let folder = text(&[command.get_current_dir().map_or(".".as_ref(), |it| it.as_os_str())])?;

    let pointers =
        |all: &[CString]| Vec::from_iter(all.iter().map(|it| it.as_ptr()).chain([ptr::null()]));
    let mut plan = Plan {
        argv: &pointers(&argv),
        environment: &pointers(&variables),
        folder: folder.as_ptr(),
        streams: streams.each_ref().map(AsRawFd::as_raw_fd),
        errno: 0,
    };
    let mut stack = Vec::<u128>::with_capacity(STACK / size_of::<u128>() + argv.len());
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
    // SAFETY: the stack is aligned and unused. It, the plan and all that the plan points to outlive
    // the child's use of them, since CLONE_VFORK holds this thread until the child has called exec or
    // exited. With every signal blocked, no handler of the daemon's runs in the child.
    let (pid, failure) = unsafe {
        let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&raw mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const all, &raw mut before);
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        let pid = libc::clone(child, top.cast(), flags, (&raw mut plan).cast());
        let failure = io::Error::last_os_error();
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, ptr::null_mut());
        (pid, failure)
    };
    let pid = u32::try_from(pid).map_err(|_| failure)?;
    if plan.errno != 0 {
        let pid = rustix::process::Pid::from_raw(pid.cast_signed());
        let _ = rustix::io::retry_on_intr(|| {
            rustix::process::waitpid(pid, rustix::process::WaitOptions::empty())
        });
        return Err(io::Error::from_raw_os_error(plan.errno));
    }
    Ok(pid)
}

extern "C" fn child(plan: *mut c_void) -> c_int {
    // SAFETY: `launch` passes its plan, and does not touch it meanwhile. These calls neither
    // allocate nor take a lock, and the child's descriptors and signal handlers are its own copies.
    unsafe {
        let plan = &mut *plan.cast::<Plan>();
        // As after any exec, what was ignored stays so. That leaves out Rust's own ignoring of SIGPIPE.
        for signal in 1..=LAST_SIGNAL {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &raw mut action);
            if signal == libc::SIGPIPE
                || ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction)
            {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong);
        // What the daemon itself inherited is not for the program. Before Linux 5.11 it stays open.
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC);
        let none: libc::sigset_t = mem::zeroed();
        if plan.streams.iter().zip(0..).all(|(from, to)| libc::dup2(*from, to) >= 0)
            && libc::chdir(plan.folder) == 0
            && libc::setsid() >= 0
            && libc::sigprocmask(libc::SIG_SETMASK, &raw const none, ptr::null_mut()) == 0
        {
            libc::execvpe(*plan.argv.as_ptr(), plan.argv.as_ptr(), plan.environment.as_ptr());
        }
        plan.errno = *libc::__errno_location();
        libc::_exit(127)
    }
}
