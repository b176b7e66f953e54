//! Stays with a turn or a single call: shows what happens, and puts its questions to the person.

mod ask;
mod results;
mod show;

use std::io::{BufRead, BufReader};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use hexis_contract::api::CancelTurn;
use hexis_contract::{Ending, Event};
use uuid::Uuid;

pub use self::results::read_line;
use self::show::Screen;
pub use self::show::{describe_file, describe_result, describe_usage, prose};
use crate::Result;
use crate::client::{Body, Client};
use crate::terminal::Interrupted;
const POLL: Duration = Duration::from_millis(25);

/// What lasts from one turn of a chat to the next.
pub struct Watcher {
    interrupted: Arc<AtomicBool>,
    screen: Screen,
    pub conversation: Option<Uuid>,
}

pub struct Outcome {
    pub ending: Ending,
    /// Why, unless it completed.
    pub message: String,
    /// The text of the last call's result.
    pub result: String,
}

/// With no terminal, a turn's owner declines its questions, and a guest leaves them to others.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Owner,
    Guest,
}

/// The events of one stream, which a thread reads so that keys can be read meanwhile.
struct Incoming {
    receiver: Receiver<Event>,
    peeked: Option<Event>,
}

impl Watcher {
    /// From here on, Ctrl+C ends the work and not the program. A turn `shows_calls`.
    pub fn new(shows_calls: bool) -> Result<Self> {
        let interrupted = crate::signals::interrupt_flag()?;
        Ok(Self { interrupted, screen: Screen::new(shows_calls), conversation: None })
    }

    /// Leaves stdout to the caller.
    pub fn without_reply(mut self) -> Self {
        self.screen.shows_reply = false;
        self
    }

    /// Stays with work that this program began.
    pub fn watch(&mut self, client: &Client, body: Body) -> Result<Outcome> {
        self.follow(client, body, Role::Owner)
    }

    /// Stays with a turn that somebody else began.
    pub fn join(&mut self, client: &Client, body: Body) -> Result<Outcome> {
        self.follow(client, body, Role::Guest)
    }

    fn follow(&mut self, client: &Client, body: Body, role: Role) -> Result<Outcome> {
        let mut incoming = Incoming::read(body);
        // One that waits behind another turn has not started, and must not end that one.
        let (mut started, mut result) = (None, String::new());
        self.interrupted.store(false, SeqCst);
        let (ending, message) = loop {
            if self.interrupted.swap(false, SeqCst) {
                self.screen.end_line()?;
                match started.take() {
                    Some(turn) if client.call(CancelTurn(turn)).is_ok() => {}
                    // Hanging up cancels too, without the wait for jobs to end.
                    _ => break (Ending::Cancelled, Some("cancelled".to_owned())),
                }
            }
            let event = match incoming.next() {
                Ok(event) => event,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => {
                    let why = "the gateway went away. What was said is kept. See: hexis status";
                    break (Ending::Failed, Some(why.to_owned()));
                }
            };
            self.screen.show(&event)?;
            let go_on = match event {
                Event::Done { ending, message } => break (ending, message),
                Event::Approval(call) => ask::approval(client, &call, &mut || incoming.has_more())?,
                Event::Question(asked) => {
                    ask::question(client, &asked, role, &mut || incoming.has_more())?
                }
                Event::Started { conversation, turn } => {
                    (self.conversation, started) = (Some(conversation), Some(turn));
                    true
                }
                Event::Result { text, .. } => {
                    result = text;
                    true
                }
                _ => true,
            };
            self.interrupted.fetch_or(!go_on, SeqCst);
        };
        self.screen.end_line()?;
        Ok(Outcome { ending, message: message.unwrap_or_default(), result })
    }
}

impl Outcome {
    /// Says why it did not complete, and gives the status to exit with.
    pub fn report(&self) -> std::process::ExitCode {
        let message = hexis_text::escape_lines(&self.message);
        let (label, code) = match self.ending {
            Ending::Completed => return 0.into(),
            Ending::Cancelled => ("hexis", Interrupted::STATUS),
            Ending::Bounded => ("stopped", 1),
            Ending::Failed => ("error", 1),
        };
        tell!("{label}: {message}");
        code.into()
    }
}

impl Incoming {
    fn read(body: Body) -> Self {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let lines = BufReader::new(body).lines().map_while(std::result::Result::ok);
            lines
                .map_while(|line| serde_json::from_str(&line).ok())
                .try_for_each(|event| sender.send(event))
        });
        Self { receiver, peeked: None }
    }

    fn next(&mut self) -> std::result::Result<Event, RecvTimeoutError> {
        self.peeked.take().map_or_else(|| self.receiver.recv_timeout(POLL), Ok)
    }

    /// Whether the work has moved on, or the stream has ended.
    fn has_more(&mut self) -> bool {
        if self.peeked.is_none() {
            match self.receiver.try_recv() {
                Ok(event) => self.peeked = Some(event),
                Err(error) => return error == mpsc::TryRecvError::Disconnected,
            }
        }
        true
    }
}
