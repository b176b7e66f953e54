//! A real program that fills one monitor, has the focus, and records the input that reaches it.

mod wev;
mod xev;

use std::path::PathBuf;
use std::{fs, thread};

use rustix::process::{Signal, kill_process};
use tempfile::TempDir;

use super::{Desktop, Kind, Monitor};
use crate::server::{self, Server};
use crate::wait_until;

/// xev on X11, wev on sway. Positions are pixels of its monitor's capture.
pub struct Recorder {
    program: Server,
    log: PathBuf,
    parse: Parser,
    _folder: TempDir,
}

type Parser = Box<dyn Fn(&str) -> Recording + Send + Sync>;

/// All that has arrived, oldest first.
#[derive(Debug, Default)]
pub struct Recording {
    /// Such as `press left 10,20`, `release right 10,20` and `scroll down 10,20`.
    pub buttons: Vec<String>,
    /// Each place that the pointer has moved to.
    pub path: Vec<(i32, i32)>,
    /// Such as `+Control_L`, `+t`, `-t` and `-Control_L`, by X11's names.
    pub keys: Vec<String>,
    /// What the keys have typed. Enter is `\n`.
    pub text: String,
}

impl Recorder {
    /// Returns once the window is up.
    pub fn start(desktop: &Desktop, monitor: &Monitor) -> Self {
        let folder = server::folder("hexis-recorder-");
        let mut command = desktop.command("stdbuf");
        command.arg("--output=L");
        let (program, parse): (_, Parser) = match desktop.plan.kind {
            Kind::Xorg => {
                let left = monitor.x.cast_signed();
                let program = xev::start(command, folder.path(), desktop, monitor);
                (program, Box::new(move |log| xev::parse(log, left)))
            }
            Kind::Sway { .. } => {
                let scale = wev::scale(desktop, monitor);
                let program = wev::start(command, folder.path(), desktop, monitor);
                (program, Box::new(move |log| wev::parse(log, scale)))
            }
            Kind::Weston => panic!("Weston takes no input from other programs"),
        };
        Self { log: program.log().to_owned(), program, parse, _folder: folder }
    }

    pub fn recording(&self) -> Recording {
        let log = fs::read(&self.log).unwrap();
        let whole_lines = log.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        (self.parse)(&String::from_utf8_lossy(&log[..whole_lines]))
    }

    /// Waits for as much text as `expected`, and panics unless all that was typed is that.
    #[track_caller]
    pub fn await_text(&self, expected: &str) {
        let length = expected.chars().count();
        assert_eq!(self.await_that(|seen| seen.text.chars().count() >= length).text, expected);
    }

    /// Like [`Self::await_text`], for [`Recording::buttons`].
    #[track_caller]
    pub fn await_buttons(&self, expected: &[impl AsRef<str>]) {
        let expected: Vec<&str> = expected.iter().map(AsRef::as_ref).collect();
        assert_eq!(self.await_that(|seen| seen.buttons.len() >= expected.len()).buttons, expected);
    }

    /// Like [`Self::await_text`], for [`Recording::keys`] with spaces between them.
    #[track_caller]
    pub fn await_keys(&self, expected: &str) {
        let count = expected.split(' ').count();
        assert_eq!(self.await_that(|seen| seen.keys.len() >= count).keys.join(" "), expected);
    }

    #[track_caller]
    pub fn await_that(&self, holds: impl Fn(&Recording) -> bool) -> Recording {
        wait_until("input to arrive", || Some(self.recording()).filter(&holds))
    }

    /// Makes the program too busy to read its events, until [`Self::thaw`].
    pub fn freeze(&self) {
        kill_process(self.program.pid(), Signal::STOP).unwrap();
    }

    pub fn thaw(&self) {
        kill_process(self.program.pid(), Signal::CONT).unwrap();
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if thread::panicking() {
            println!("{:?}", self.recording());
        }
    }
}

impl Recording {
    fn button(&mut self, action: &str, which: &str, (x, y): (i32, i32)) {
        self.buttons.push(format!("{action} {which} {x},{y}"));
    }

    fn key(&mut self, is_down: bool, name: &str, text: &str) {
        self.keys.push(format!("{}{name}", if is_down { '+' } else { '-' }));
        self.text += &text.replace('\r', "\n");
    }
}

/// The part of `line` after `start`, up to the next `end`.
fn between<'a>(line: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(line.split_once(start)?.1.split_once(end)?.0)
}
