//! A server process that ends with its fixture.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::process::{Pid, Signal, kill_process};

/// How long a server gets to remove its sockets and lock files.
const GRACE: Duration = Duration::from_secs(10);

/// A command that cannot find the desktop of whoever runs the tests.
pub(super) fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path))).stdin(Stdio::null());
    command
}

pub(super) struct Server {
    child: Child,
    log: PathBuf,
}

impl Server {
    pub(super) fn spawn(mut command: Command, folder: &Path) -> Self {
        let program = PathBuf::from(command.get_program());
        let log = folder.join(program.file_name().unwrap()).with_extension("output");
        let output = File::create(&log).unwrap();
        command.current_dir(folder).stdout(output.try_clone().unwrap()).stderr(output);
        let child = command.spawn().unwrap_or_else(|error| {
            panic!("cannot start {}, which the display tests need: {error}", program.display())
        });
        Self { child, log }
    }

    /// Like [`crate::wait_until`], but fails at once, with the server's output, if the server ends.
    pub(super) fn wait_until<T>(&mut self, what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
        crate::wait_until(what, || {
            if let Some(status) = self.child.try_wait().unwrap() {
                let output = fs::read_to_string(&self.log).unwrap_or_default();
                panic!("while waiting for {what}, the server ended with {status}:\n{output}");
            }
            probe()
        })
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
        let deadline = Instant::now() + GRACE;
        while self.is_running() && Instant::now() < deadline {
            thread::sleep(crate::POLL_INTERVAL);
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
