//! Confines a child between fork and exec. Everything is built beforehand, since the child of a
//! process with threads may not allocate.

#![allow(unsafe_code, reason = "a child is confined by raw system calls before it executes")]

mod files;
mod modes;
mod mounts;
mod syscalls;

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;

use landlock::ABI;
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};
use seccompiler::{BpfProgram, TargetArch};
use tokio::process::Command;

use super::Impose;
use crate::{Error, Workspace};
use modes::ModeGuard;
use mounts::Mounts;

/// Proof that this machine can confine a shell, and how.
pub(super) struct Confinement {
    architecture: TargetArch,
    read_only_mounts: bool,
}

impl Confinement {
    pub(super) fn probe() -> Result<Self, String> {
        if !files::supported(ABI::V1) {
            return Err("this kernel has no Landlock, or it is switched off".to_owned());
        }
        let architecture = syscalls::probe()?;
        let read_only_mounts = Mounts::supported();
        // Before its third version, Landlock lets any file be truncated.
        if !read_only_mounts && !files::supported(ABI::V3) {
            return Err("that needs Linux 6.2, or else user namespaces".to_owned());
        }
        Ok(Self { architecture, read_only_mounts })
    }

    pub(super) fn prepare(
        self,
        workspace: &Workspace,
        scratch: &Path,
        network: bool,
    ) -> Result<Impose, Error> {
        // Landlock cannot take back a part of a folder that it has granted.
        if let Some(state) = workspace.exposed_state() {
            return Err(Error::StateInWorkspace(state));
        }
        let writable = [workspace.root(), scratch];
        let ruleset = files::ruleset(writable, &workspace.state_paths()).map_err(Error::Shell)?;
        let filter = syscalls::filter(self.architecture, network)
            .map_err(|error| Error::Shell(io::Error::other(error)))?;
        let mounts = self.read_only_mounts.then(|| Mounts::new(workspace.root(), scratch));
        let mounts = mounts.transpose().map_err(Error::Shell)?;
        let modes = (!self.read_only_mounts).then(|| ModeGuard::start(writable));
        let modes = modes.transpose().map_err(Error::Shell)?;
        let confine = move || {
            mounts.as_ref().map_or(Ok(()), Mounts::enter)?;
            restrict(&ruleset, &filter)?;
            modes.as_ref().map_or(Ok(()), ModeGuard::enter)
        };
        Ok(Box::new(|command: &mut Command| {
            // SAFETY: the closure only makes system calls. It neither allocates nor takes a lock.
            unsafe { command.pre_exec(confine) };
        }))
    }
}

fn restrict(ruleset: &OwnedFd, filter: &BpfProgram) -> io::Result<()> {
    // With no new privileges, not even root gets its capabilities back by executing a program.
    set_no_new_privs(true)?;
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    // SAFETY: both calls take plain numbers. No descriptor is closed before the exec.
    unsafe {
        // Landlock does not apply to files that are already open.
        check(libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC))?;
        check(libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0))?;
    }
    seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error())
}

fn check(result: libc::c_long) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
