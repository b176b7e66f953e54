//! A server process that ends with its fixture.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

/// How long a server gets to remove its sockets and lock files.
const GRACE: Duration = Duration::from_secs(10);
const NOBODY: u32 = 65534;

/// A private folder. Not in TMPDIR: socket paths must be short, and `nobody` must reach them.
pub(crate) fn folder(prefix: &str) -> TempDir {
    tempfile::Builder::new()
        .prefix(prefix)
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in("/tmp")
        .expect("a folder for the server")
}

/// A command that cannot find the desktop or the settings of whoever runs the tests.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path))).stdin(Stdio::null());
    command
}

/// For programs that refuse to run as root: runs `command` as `nobody`, who is given `folder`.
pub(crate) fn drop_root(command: &mut Command, folder: &Path) {
    if geteuid().is_root() {
        let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        for path in files.chain([folder.to_owned()]) {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        command.uid(NOBODY).gid(NOBODY);
    }
}

pub(crate) struct Server {
    child: Child,
    log: PathBuf,
}

impl Server {
    pub(crate) fn spawn(mut command: Command, folder: &Path) -> Self {
        let program = PathBuf::from(command.get_program());
        let log = folder.join(program.file_name().unwrap()).with_extension("output");
        let output = File::create(&log).unwrap();
        command.current_dir(folder).stdout(output.try_clone().unwrap()).stderr(output);
        let child = command.spawn().unwrap_or_else(|error| {
            panic!("cannot start {}, which the tests need: {error}", program.display())
        });
        Self { child, log }
    }

    /// Like [`crate::wait_until`], but fails at once, with the server's output, if the server ends.
    pub(crate) fn wait_until<T>(&mut self, what: &str, probe: impl FnMut() -> Option<T>) -> T {
        self.try_wait_until(what, probe).unwrap_or_else(|end| panic!("{end}"))
    }

    /// Like [`Self::wait_until`], but the server's end is an error that holds its output.
    pub(crate) fn try_wait_until<T>(
        &mut self,
        what: &str,
        mut probe: impl FnMut() -> Option<T>,
    ) -> Result<T, String> {
        crate::wait_until(what, || {
            let Some(status) = self.child.try_wait().unwrap() else { return probe().map(Ok) };
            let output = fs::read_to_string(&self.log).unwrap_or_default();
            Some(Err(format!(
                "while waiting for {what}, the server ended with {status}:\n{output}"
            )))
        })
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// The file that takes its stdout and its stderr.
    #[cfg(target_os = "linux")]
    pub(crate) fn log(&self) -> &Path {
        &self.log
    }

    fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.is_running() {
            let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
        }
        reap(&mut self.child);
    }
}

/// Waits for a child that was asked to end, and kills it if it does not.
pub(crate) fn reap(child: &mut Child) {
    let deadline = Instant::now() + GRACE;
    while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
        thread::sleep(crate::POLL_INTERVAL);
    }
    let _ = child.kill();
    let _ = child.wait();
}
