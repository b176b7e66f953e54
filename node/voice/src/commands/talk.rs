//! `node talk`: shows a conversation that the running helper holds.

use std::io::{self, IsTerminal, Write};
use std::os::unix::net::UnixStream;
use std::thread;
use std::time::Duration;

use hexis_text as text;

use super::status;
use crate::Result;
use crate::control::{self, Connection, Request, Response};
use crate::dialogue::{Shown, State};
use crate::home::Home;

const START_TIME: Duration = Duration::from_secs(60);
/// How long a daemon may take to notice that `voice.turn` has just been enabled.
const POLICY_TIME: Duration = Duration::from_secs(3);
const METER_WIDTH: usize = 20;
/// In decibels: the level at which the meter is empty.
const METER_FLOOR: f32 = -60.0;
const ERASE_LINE: &str = "\r\x1b[K";

/// The words go to stdout, and all else to stderr.
struct Display {
    /// Whether stderr is a terminal, whose last line can be redrawn.
    is_live: bool,
    state: Option<State>,
    level: f32,
    /// The reply's last sentence, until it is whole.
    unfinished: String,
    has_label: bool,
}

pub fn run(home: &Home) -> Result {
    let mut helper = connect(home)?;
    let is_live =
        io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|it| it != "dumb");
    let mut display = Display {
        is_live,
        state: None,
        level: METER_FLOOR,
        unfinished: String::new(),
        has_label: false,
    };
    while let Some(response) = helper.receive() {
        match response {
            Response::Done if io::stdin().is_terminal() => {
                tell!("Enter interrupts a reply, and Ctrl+C ends the talk.");
                let helper = helper.stream().try_clone()?;
                thread::spawn(move || pass_on_interruptions(&helper));
            }
            Response::Failed(why) => return Err(why.into()),
            Response::Shown(shown) => display.show(shown)?,
            Response::Level(level) => display.level = level,
            Response::Done | Response::Status(_) => {}
        }
        display.draw();
    }
    display.end_reply()?;
    display.erase();
    Err("speech has stopped, and the talk with it. See: hexis voice status".into())
}

fn connect(home: &Home) -> Result<Connection> {
    let helper = match control::status(&home.voice, START_TIME)? {
        Some(helper) => helper,
        None => match status::obstacle(home, &home.voice.settings()?)? {
            Some(obstacle) => return Err(obstacle.into()),
            None => status::await_helper(home, START_TIME, |_| true)?,
        },
    };
    if !helper.turns && status::await_helper(home, POLICY_TIME, |it| it.pid != helper.pid).is_err()
    {
        // Either it stays, and refuses, or its successor is still loading the models.
        status::await_helper(home, START_TIME, |_| true)?;
    }
    let connection = control::request(&home.voice, &Request::Talk)?;
    connection.ok_or_else(|| "speech has just stopped. See: hexis voice status".into())
}

fn pass_on_interruptions(helper: &UnixStream) {
    for _ in io::stdin().lines().map_while(io::Result::ok) {
        let _ = control::write_line(helper, &Request::Interrupt);
    }
}

impl Display {
    fn show(&mut self, shown: Shown) -> Result {
        match shown {
            Shown::State(state) => {
                if state == State::Listening {
                    self.end_reply()?;
                }
                self.state = Some(state);
                if !self.is_live {
                    tell!("[{state}]");
                }
            }
            Shown::Heard(words) => self.print("You:", &words)?,
            Shown::Reply(piece) => {
                self.unfinished += &piece;
                while let Some(end) = sentence_end(&self.unfinished) {
                    let sentence: String = self.unfinished.drain(..end).collect();
                    self.print_reply(&sentence)?;
                }
            }
            Shown::ReplyEnded => self.end_reply()?,
            Shown::Notice(notice) => {
                self.end_reply()?;
                self.erase();
                tell!("{}", text::escape(&notice));
            }
        }
        Ok(())
    }

    fn end_reply(&mut self) -> Result {
        let rest = std::mem::take(&mut self.unfinished);
        self.print_reply(&rest)?;
        self.has_label = false;
        Ok(())
    }

    fn print_reply(&mut self, words: &str) -> Result {
        if !words.trim().is_empty() {
            self.print(if self.has_label { "" } else { "Agent:" }, words.trim())?;
            self.has_label = true;
        }
        Ok(())
    }

    fn print(&self, label: &str, words: &str) -> Result {
        self.erase();
        say!("{label:<7}{}", text::escape(words));
        Ok(())
    }

    fn draw(&self) {
        if let Some(state) = self.state.filter(|_| self.is_live) {
            let filled = ((1.0 - self.level / METER_FLOOR) * METER_WIDTH as f32) as usize;
            let meter = "#".repeat(filled.min(METER_WIDTH));
            let line = format!("{ERASE_LINE}[{meter:.<METER_WIDTH$}] {state} ");
            let _ = io::stderr().write_all(line.as_bytes());
        }
    }

    fn erase(&self) {
        if self.is_live {
            let _ = io::stderr().write_all(ERASE_LINE.as_bytes());
        }
    }
}

/// Where the first line or sentence ends, if it does.
fn sentence_end(reply: &str) -> Option<usize> {
    let is_end = |&(index, mark): &(usize, &str)| {
        mark == "\n" || (reply[index + 1..].starts_with(' ') && index > "1.".len())
    };
    reply.match_indices(['\n', '.', '!', '?']).find(is_end).map(|(index, _)| index + 1)
}
