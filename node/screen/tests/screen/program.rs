//! Runs the executable the way that the daemon does.

use std::collections::BTreeMap;
use std::process::{Command, Output};

use hexis_testkit::display::Desktop;
use serde_json::Value;

#[derive(Default)]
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
        let mut command = Command::new(env!("CARGO_BIN_EXE_hexis-screen"));
        command.env_clear().envs(&self.env).args(arguments).output().unwrap()
    }
}
