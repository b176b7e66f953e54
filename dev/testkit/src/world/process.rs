//! A process whose output can be read while it runs, and which ends with its test.

use std::fmt;
use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use crate::wait_until;

pub struct Process {
    child: Mutex<Child>,
    name: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

pub struct Ended {
    name: String,
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Process {
    pub fn spawn(mut command: Command) -> Self {
        heed_interrupts();
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        let words: Vec<_> = command.get_args().map(|word| word.to_string_lossy()).collect();
        let name = words.join(" ").chars().take(200).collect();
        let child = command.stdin(Stdio::piped()).spawn().expect("the program starts");
        Self { child: Mutex::new(child), name, stdout, stderr }
    }

    pub fn pid(&self) -> u32 {
        self.child().id()
    }

    pub fn is_running(&self) -> bool {
        self.child().try_wait().unwrap().is_none()
    }

    /// Its stdout so far, and then its stderr.
    pub fn said(&self) -> String {
        let both = [&self.stdout, &self.stderr].map(|file| fs::read(file).unwrap()).concat();
        String::from_utf8_lossy(&both).into_owned()
    }

    /// Waits until it has said `text`, and returns all that it said.
    #[track_caller]
    pub fn await_text(&self, text: &str) -> String {
        self.await_times(text, 1)
    }

    #[track_caller]
    pub fn await_times(&self, text: &str, times: usize) -> String {
        wait_until(&format!("{text:?} from `{}`", self.name), || {
            let (running, said) = (self.is_running(), self.said());
            let found = said.matches(text).count() >= times;
            assert!(found || running, "`{}` ended without saying {text:?}", self.name);
            found.then_some(said)
        })
    }

    pub fn type_keys(&self, keys: &str) {
        self.child().stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        // Only while it has not been reaped is its id still its own.
        let mut child = self.child();
        if child.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(&child), signal).unwrap();
        }
    }

    /// Stops it until it is sent CONT, and waits until each of its threads stands still.
    pub fn freeze(&self) {
        self.signal(Signal::STOP);
        wait_until("a process to stand still", || {
            let threads = fs::read_dir(format!("/proc/{}/task", self.pid())).unwrap().flatten();
            let mut stats = threads.flat_map(|it| fs::read_to_string(it.path().join("stat")));
            stats.all(|stat| stat.contains(") T ")).then_some(())
        });
    }

    /// See [`resident`].
    pub fn memory(&self, field: &str) -> u64 {
        resident(self.pid(), field)
    }

    #[track_caller]
    pub fn wait(&self) -> Ended {
        let what = format!("the end of `{}`", self.name);
        let status = wait_until(&what, || self.child().try_wait().unwrap());
        let stderr = String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned();
        Ended { name: self.name.clone(), status, stdout: fs::read(&self.stdout).unwrap(), stderr }
    }

    #[track_caller]
    pub fn end(&self, signal: Signal) -> Ended {
        self.signal(signal);
        self.wait()
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- `{}` said:\n{}", self.name, last(&self.said()));
        }
        self.signal(Signal::TERM);
        self.signal(Signal::CONT);
        crate::server::reap(&mut self.child());
    }
}

impl Ended {
    #[track_caller]
    pub fn exited(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "{self:?}");
        self
    }

    /// Asserts that stderr holds `text`.
    #[track_caller]
    pub fn saying(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected {text:?} on stderr: {self:?}");
        self
    }

    /// Its stdout.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }
}

impl fmt::Debug for Ended {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, status, stderr, .. } = self;
        let (code, signal, stdout) = (status.code(), status.signal(), self.text());
        let (stdout, stderr) = (last(&stdout), last(stderr));
        write!(formatter, "`{name}` gave {code:?}, signal {signal:?}\n{stdout}\n{stderr}")
    }
}

/// What a process has in memory now (`VmRSS`) or had at most (`VmHWM`), in KiB.
pub fn resident(pid: u32, field: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

fn last(output: &str) -> &str {
    &output[output.ceil_char_boundary(output.len().saturating_sub(4000))..]
}

/// A shell starts a background command with Ctrl+C ignored, and children inherit that. They do not
/// inherit a handler, so with one here, they take Ctrl+C however the tests were started.
fn heed_interrupts() {
    static ONCE: Once = Once::new();
    let (signal, always) = (signal_hook::consts::SIGINT, Arc::new(true.into()));
    ONCE.call_once(|| {
        signal_hook::flag::register_conditional_default(signal, always).unwrap();
    });
}
