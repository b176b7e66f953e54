//! Runs the executable the way that the daemon does.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::process::{Child, Command, Output, Stdio};

use hexis_testkit::display::Desktop;
use hexis_testkit::wait_until;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

pub const INDICATION: &str = "Hexis can click and type here until 14:32";

#[derive(Default, Clone)]
pub struct Screen {
    env: BTreeMap<String, String>,
}

impl Screen {
    pub fn on(desktop: &Desktop) -> Self {
        Self::default().with_all(desktop.env())
    }

    pub fn with_all(mut self, env: Vec<(String, String)>) -> Self {
        self.env.extend(env);
        self
    }

    pub fn with(self, name: &str, value: &str) -> Self {
        self.with_all(vec![(name.to_owned(), value.to_owned())])
    }

    pub fn with_text(&self, text: &str) -> Self {
        self.clone().with("HEXIS_TEXT", text)
    }

    /// Runs `input` with arguments that hold no spaces.
    #[track_caller]
    pub fn input(&self, arguments: &str) {
        let arguments: Vec<&str> = ["input"].into_iter().chain(arguments.split(' ')).collect();
        assert_eq!(self.stdout(&arguments), b"");
    }

    /// Starts a command whose stdin stays open.
    pub fn start(&self, arguments: &[&str]) -> Running {
        let mut command = self.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Running(command.spawn().unwrap())
    }

    /// Starts the indicator, and waits until it says that it shows.
    #[track_caller]
    pub fn indicate(&self) -> Running {
        let mut indicator = self.start(&["indicate", INDICATION]);
        let mut line = [0; 6];
        if indicator.0.stdout.as_mut().unwrap().read_exact(&mut line).is_err() {
            panic!("{:?}", indicator.end());
        }
        assert_eq!(&line, b"shown\n");
        indicator
    }

    pub fn without(mut self, name: &str) -> Self {
        self.env.remove(name);
        self
    }

    pub fn monitors(&self) -> Value {
        serde_json::from_slice(&self.stdout(&["monitors"])).unwrap()
    }

    #[track_caller]
    pub fn stdout(&self, arguments: &[&str]) -> Vec<u8> {
        let output = self.run(arguments);
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        assert!(output.status.success());
        output.stdout
    }

    /// Every failure is exit status 1, one line without the program's name in front, and no output.
    #[track_caller]
    pub fn assert_fails(&self, arguments: &[&str], phrases: &[&str]) {
        let output = self.run(arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{message}");
        assert!(output.stdout.is_empty());
        assert_eq!(message.lines().count(), 1, "{message}");
        assert!(!message.starts_with("hexis-screen"), "{message}");
        for phrase in phrases {
            assert!(message.contains(phrase), "{phrase:?} is missing from: {message}");
        }
    }

    #[track_caller]
    pub fn assert_captures_every_monitor_of(&self, desktop: &Desktop) {
        for (monitor, number) in desktop.monitors().iter().zip(1..) {
            monitor.assert_shown_in(&self.stdout(&["capture", &monitor.name]));
            monitor.assert_shown_in(&self.stdout(&["capture", &number.to_string()]));
        }
    }

    fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hexis-screen"));
        command.env_clear().envs(&self.env).args(arguments);
        command
    }
}

pub struct Running(Child);

impl Running {
    pub fn close_stdin(&mut self) {
        self.0.stdin = None;
    }

    pub fn terminate(&mut self) {
        kill_process(Pid::from_child(&self.0), Signal::TERM).unwrap();
    }

    /// Waits for a good end, and returns the rest of stdout.
    #[track_caller]
    pub fn await_success(mut self) -> String {
        let (code, stdout, stderr) = self.end();
        assert_eq!((code, stderr.as_str()), (Some(0), ""));
        stdout
    }

    #[track_caller]
    pub fn await_failure(mut self, phrase: &str) {
        let (code, stdout, stderr) = self.end();
        assert_eq!((code, stdout.as_str(), stderr.lines().count()), (Some(1), "", 1), "{stderr}");
        assert!(stderr.contains(phrase), "{phrase:?} is missing from: {stderr}");
    }

    /// `Child::wait` would close stdin, which is itself a request to end.
    #[track_caller]
    fn end(&mut self) -> (Option<i32>, String, String) {
        let status = wait_until("hexis-screen to end", || self.0.try_wait().unwrap());
        let stdout = io::read_to_string(self.0.stdout.take().unwrap()).unwrap();
        (status.code(), stdout, io::read_to_string(self.0.stderr.take().unwrap()).unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The two kinds of desktop that take input, one after the other.
pub fn desktops() -> impl Iterator<Item = Desktop> {
    [Desktop::x11, Desktop::wayland].into_iter().map(|start| {
        let desktop = start();
        println!("on {}", desktop.monitors()[0].name);
        desktop
    })
}
