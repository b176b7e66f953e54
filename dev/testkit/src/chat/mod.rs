//! Chat services on loopback, for those that tests cannot reach. Each holds requests to its service's
//! documented rules, and loses or redelivers messages as that does.

mod discord;
mod imessage;
mod server;
mod signal;
mod slack;
mod telegram;
mod whatsapp;

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

pub use self::server::Request;
use self::server::{Reply, Socket};
pub use self::whatsapp::{post_webhook, sign_webhook};
use crate::PATIENCE;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Telegram,
    Discord,
    Slack,
    Signal,
    Whatsapp,
    Imessage,
    /// Takes any request, as a notification's receiver.
    Sink,
}

pub struct Service {
    pub kind: Kind,
    shared: Arc<Shared>,
}

/// A message to the agent. People and groups have numbers, from which each service makes its ids.
#[derive(Debug, Clone, Default)]
pub struct Written {
    pub from: u64,
    pub name: String,
    pub group: Option<u64>,
    pub mentions: bool,
    pub text: String,
    pub is_forwarded: bool,
    pub is_bot: bool,
    /// Whether the text is what a pressed button says.
    pub is_press: bool,
    /// Its name and contents.
    pub file: Option<(String, Arc<[u8]>)>,
}

/// A message from the agent.
#[derive(Debug, Clone)]
pub struct Sent {
    pub chat: String,
    /// With the service's markup.
    pub text: String,
    /// What each says.
    pub buttons: Vec<String>,
    /// For a file, its `filename`, `type` and `base64`, and as `shown` the service's word for its kind.
    pub body: Value,
}

struct Shared {
    address: SocketAddr,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    written: Vec<(Timestamp, Written)>,
    /// How many of those the agent has confirmed, on a service that keeps the others.
    confirmed: usize,
    sent: Vec<Sent>,
    requests: Vec<Request>,
    refusals: Vec<String>,
    /// Files that wait to be named in a message.
    uploads: Vec<Value>,
    refuses_files: bool,
    typings: usize,
    is_down: bool,
    is_revoked: bool,
    is_over: bool,
    /// How many more messages are refused as too many.
    limited: usize,
    /// Sockets and sessions of an earlier one are over.
    sockets: usize,
    sessions: usize,
    webhooks: Option<SocketAddr>,
}

/// What is particular to a service.
trait Protocol: Sync {
    fn flags(&self) -> String;
    fn person(&self, number: u64) -> String;
    fn chat(&self, written: &Written) -> String;
    /// An error is a rule that the request breaks.
    fn answer(&self, shared: &Shared, request: &Request) -> Result<Reply, String>;
    fn converse(&self, _: &Shared, _: &Request, _: &mut Socket) -> Option<()> {
        None
    }
}

impl Kind {
    fn protocol(self) -> &'static dyn Protocol {
        match self {
            Self::Telegram => &telegram::Telegram,
            Self::Discord => &discord::Discord,
            Self::Slack => &slack::Slack,
            Self::Signal => &signal::Signal,
            Self::Whatsapp => &whatsapp::Whatsapp,
            Self::Imessage | Self::Sink => &imessage::Imessage,
        }
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Written {
    pub fn from(person: u64, text: &str) -> Self {
        Self {
            from: person,
            name: format!("Person {person}"),
            text: text.to_owned(),
            ..Self::default()
        }
    }

    pub fn press(person: u64, says: &str) -> Self {
        Self { is_press: true, ..Self::from(person, says) }
    }

    pub fn in_group(self, group: u64, mentions: bool) -> Self {
        Self { group: Some(group), mentions, ..self }
    }

    pub fn with_file(self, name: &str, contents: &[u8]) -> Self {
        Self { file: Some((name.to_owned(), contents.into())), ..self }
    }
}

impl Service {
    pub const TOKEN: &str = "4242:t0ken-0f-the-test";
    pub const SECRET: &str = "s3cret-0f-the-test";

    pub fn start(kind: Kind) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, (state, changed)) = (listener.local_addr().unwrap(), Default::default());
        let shared = Arc::new(Shared { address, state, changed });
        let served = Arc::clone(&shared);
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !served.lock().is_over) {
                let shared = Arc::clone(&served);
                thread::spawn(move || server::serve(kind, &shared, stream));
            }
        });
        Self { kind, shared }
    }

    pub fn url(&self) -> String {
        self.shared.url("http", "")
    }

    /// The command that sets its channel up.
    pub fn setup(&self) -> String {
        format!(
            "channels setup {} --api-url {} {}",
            self.kind.name(),
            self.url(),
            self.kind.protocol().flags()
        )
    }

    pub fn person(&self, number: u64) -> String {
        self.kind.protocol().person(number)
    }

    pub fn chat(&self, written: &Written) -> String {
        self.kind.protocol().chat(written)
    }

    /// Where WhatsApp delivers.
    pub fn deliver_to(&self, listener: SocketAddr) {
        self.shared.lock().webhooks = Some(listener);
    }

    pub fn write(&self, written: Written) {
        self.change(|state| state.written.push((Timestamp::now(), written)));
        self.push();
    }

    /// Delivers all messages so far once more.
    pub fn redeliver(&self) {
        self.change(|state| (state.confirmed, state.sockets) = (0, state.sockets + 1));
        self.push();
    }

    /// Breaks each connection. With `forgets`, none can be resumed.
    pub fn drop_sockets(&self, forgets: bool) {
        self.change(|state| {
            state.sockets += 1;
            state.sessions += usize::from(forgets);
        });
    }

    pub fn set_down(&self, is_down: bool) {
        self.change(|state| state.is_down = is_down);
        self.drop_sockets(true);
    }

    pub fn set_revoked(&self, is_revoked: bool) {
        self.change(|state| state.is_revoked = is_revoked);
        self.drop_sockets(true);
    }

    /// Refuses the next `count` messages as too many.
    pub fn limit(&self, count: usize) {
        self.shared.lock().limited = count;
    }

    /// For Discord, as when the bot may not attach any.
    pub fn refuse_files(&self) {
        self.shared.lock().refuses_files = true;
    }

    pub fn sent(&self) -> Vec<Sent> {
        self.shared.lock().sent.clone()
    }

    pub fn count_sent(&self) -> usize {
        self.shared.lock().sent.len()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.lock().requests.clone()
    }

    pub fn typings(&self) -> usize {
        self.shared.lock().typings
    }

    /// Waits for so many messages, and fails if a request has broken a rule.
    #[track_caller]
    pub fn await_sent(&self, count: usize) -> Vec<Sent> {
        let state =
            self.shared.wait(PATIENCE, |it| it.sent.len() >= count || !it.refusals.is_empty());
        let (sent, refusals) = (state.sent.clone(), state.refusals.clone());
        drop(state);
        assert!(refusals.is_empty(), "{:?} refused: {refusals:?}", self.kind);
        assert!(sent.len() >= count, "{:?} has not got {count} messages: {sent:#?}", self.kind);
        sent
    }

    /// Writes, and returns the next message that the agent sends.
    #[track_caller]
    pub fn ask(&self, written: Written) -> Sent {
        let before = self.count_sent();
        self.write(written);
        self.await_sent(before + 1).swap_remove(before)
    }

    fn push(&self) {
        if self.kind == Kind::Whatsapp {
            whatsapp::deliver(&self.shared);
        }
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.shared.lock());
        self.shared.changed.notify_all();
    }
}

impl Drop for Service {
    /// Wakes the listening thread, so that it ends.
    fn drop(&mut self) {
        self.change(|state| (state.is_over, state.sockets) = (true, usize::MAX));
        let _ = TcpStream::connect(self.shared.address);
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn wait(&self, most: Duration, is_ready: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        self.changed.wait_timeout_while(self.lock(), most, |state| !is_ready(state)).unwrap().0
    }

    fn url(&self, scheme: &str, path: &str) -> String {
        format!("{scheme}://{}{path}", self.address)
    }

    /// The messages from the place `first` on, each with its place.
    fn written_from(&self, first: usize) -> Vec<(usize, Timestamp, Written)> {
        let state = self.lock();
        state
            .written
            .iter()
            .enumerate()
            .skip(first)
            .map(|(place, (at, it))| (place, *at, it.clone()))
            .collect()
    }

    /// Says whether the message is taken, and not refused as one too many.
    fn take(&self, chat: &Value, text: String, buttons: Vec<String>, body: &Value) -> bool {
        let mut state = self.lock();
        let is_taken = state.limited == 0;
        state.limited = state.limited.saturating_sub(1);
        let chat = chat.as_str().map_or_else(|| chat.to_string(), str::to_owned);
        state.sent.extend(is_taken.then(|| Sent { chat, text, buttons, body: body.clone() }));
        is_taken
    }

    fn take_file(&self, chat: &Value, file: &Value, shown: &str) -> Result<(), String> {
        let mut file = file.clone();
        require(
            !chat.is_null() && file["base64"].as_str().is_some_and(|it| !it.is_empty()),
            "no file",
        )?;
        file["shown"] = shown.into();
        self.take(chat, String::new(), Vec::new(), &file);
        Ok(())
    }

    /// Returns its id.
    fn keep_upload(&self, file: Value) -> String {
        let uploads = &mut self.lock().uploads;
        uploads.push(file);
        (uploads.len() - 1).to_string()
    }

    fn upload(&self, id: &Value) -> Result<Value, String> {
        let place = id.as_str().and_then(|it| it.parse::<usize>().ok());
        place
            .and_then(|it| self.lock().uploads.get(it).cloned())
            .ok_or_else(|| "no such upload".to_owned())
    }

    /// The file of the message at the place that `id` is.
    fn file(&self, id: &str) -> Result<Reply, String> {
        let file =
            id.parse().ok().and_then(|place: usize| self.lock().written.get(place)?.1.file.clone());
        Ok(Reply::file(file.ok_or("no such file")?.1))
    }
}

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

/// A text of 1 to `most` UTF-16 units, not all of them blank.
fn text_of(value: &Value, most: usize) -> Result<String, String> {
    let text =
        value.as_str().filter(|it| !it.trim().is_empty() && it.encode_utf16().count() <= most);
    text.map(str::to_owned).ok_or_else(|| format!("{value} is no text of 1 to {most} characters"))
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn only_fields(object: &Value, known: &str) -> Result<(), String> {
    let mut names = object.as_object().into_iter().flatten().map(|(name, _)| name);
    names
        .find(|name| known.split(' ').all(|it| it != *name))
        .map_or(Ok(()), |odd| Err(format!("unknown field {odd}")))
}
