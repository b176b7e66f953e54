//! Starts a program as the head of a session of its own.

#![allow(unsafe_code, reason = "the standard library cannot yet start a child in a new session")]

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Of `command`, only the program, its arguments, its folder and the variables that were set count.
pub(super) fn launch(
    mut command: Command,
    [stdin, stdout, stderr]: [OwnedFd; 3],
) -> io::Result<u32> {
    command.stdin(stdin).stdout(stdout).stderr(stderr);
    // SAFETY: setsid is a single async-signal-safe system call, and allocates nothing.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    Ok(command.spawn()?.id())
}
