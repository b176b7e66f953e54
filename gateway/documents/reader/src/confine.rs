//! Leaves this process nothing but its memory and its three pipes.

use std::error::Error;

use rustix::process::{Resource, Rlimit, setrlimit};

/// Of the processor's time.
pub const MAX_SECONDS: u64 = 60;
/// In bytes.
pub const MAX_MEMORY: u64 = 1 << 30;

pub(crate) fn confine() -> Result<(), Box<dyn Error>> {
    limit(Resource::Cpu, MAX_SECONDS)?;
    limit(Resource::Core, 0)?;
    shut_in()
}

fn limit(resource: Resource, most: u64) -> rustix::io::Result<()> {
    let most = Some(rustix::process::getrlimit(resource).maximum.map_or(most, |it| it.min(most)));
    setrlimit(resource, Rlimit { current: most, maximum: most })
}

/// A list of what is allowed needs no Landlock, so it holds on every kernel that has seccomp.
#[cfg(target_os = "linux")]
fn shut_in() -> Result<(), Box<dyn Error>> {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

    const ALLOWED: [libc::c_long; 17] = [
        libc::SYS_brk,
        libc::SYS_clock_gettime,
        libc::SYS_close,
        libc::SYS_exit,
        libc::SYS_exit_group,
        libc::SYS_futex,
        libc::SYS_getrandom,
        libc::SYS_madvise,
        libc::SYS_mmap,
        libc::SYS_mprotect,
        libc::SYS_mremap,
        libc::SYS_munmap,
        libc::SYS_read,
        libc::SYS_rt_sigaction,
        libc::SYS_rt_sigreturn,
        libc::SYS_sigaltstack,
        libc::SYS_write,
    ];
    limit(Resource::As, MAX_MEMORY)?;
    #[allow(clippy::useless_conversion, reason = "a long has 32 bits on some machines")]
    let allowed = ALLOWED.into_iter().map(|call| (i64::from(call), Vec::new())).collect();
    let refusal = SeccompAction::Errno(libc::EPERM.cast_unsigned());
    let architecture = std::env::consts::ARCH.try_into()?;
    let filter = SeccompFilter::new(allowed, refusal, SeccompAction::Allow, architecture)?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}

/// macOS takes no limit on memory.
#[cfg(target_os = "macos")]
#[allow(unsafe_code, reason = "the sandbox has only a C interface")]
fn shut_in() -> Result<(), Box<dyn Error>> {
    use std::ffi::{c_char, c_int};

    const NAMED: u64 = 1;
    unsafe extern "C" {
        fn sandbox_init(profile: *const c_char, flags: u64, error: *mut *mut c_char) -> c_int;
    }
    let mut error = std::ptr::null_mut();
    // SAFETY: the name is a C string, and `error` may be written.
    match unsafe { sandbox_init(c"pure-computation".as_ptr(), NAMED, &raw mut error) } {
        0 => Ok(()),
        _ => Err("the sandbox did not start".into()),
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn shut_in() -> Result<(), Box<dyn Error>> {
    Err("it is neither Linux nor macOS".into())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::ErrorKind::PermissionDenied;
    use std::process::Command;

    /// Confinement cannot be undone, so it is tried in a copy of the test's program.
    #[test]
    fn a_confined_process_gets_no_file_socket_child_or_further_memory() {
        if std::env::var_os("CONFINED").is_none() {
            let mut copy = Command::new(std::env::current_exe().unwrap());
            let ended = copy.env("CONFINED", "1").arg("a_confined_process").output().unwrap();
            return assert_eq!(ended.status.code(), Some(42), "{ended:?}");
        }
        let own = std::env::current_exe().unwrap();
        super::confine().unwrap();
        assert_eq!(std::fs::File::open(&own).unwrap_err().kind(), PermissionDenied);
        assert_eq!(std::net::UdpSocket::bind("127.0.0.1:0").unwrap_err().kind(), PermissionDenied);
        assert!(Command::new(&own).arg("--list").spawn().is_err());
        assert!(Vec::<u8>::new().try_reserve(2 * super::MAX_MEMORY as usize).is_err());
        std::process::exit(42);
    }
}
