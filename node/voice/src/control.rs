//! How commands reach the running `serve`: JSON lines on a socket that only this user can open.
//! A connection makes one request, and closing it withdraws that request.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

use hexis_files::socket;
use hexis_voice_contract::{Settings, VoiceHome};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::dialogue::{Shown, State};

pub const NO_TURNS: &str =
    "spoken turns are not enabled on this node. Run: hexis node enable voice.turn";

const SOCKET: &str = "voice.sock";
/// Longer than a slow machine takes to load the models, which comes before the first answer.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Status,
    Say(String),
    Talk,
    /// During a talk: stop the reply.
    Interrupt,
    /// Hear nothing while this connection lasts.
    Deafen,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Response {
    Status(Status),
    Done,
    Failed(String),
    Shown(Shown),
    /// The microphone's level, in decibels below full scale.
    Level(f32),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    /// What it was started with.
    pub settings: Settings,
    /// Whether `voice.turn` is enabled.
    pub turns: bool,
    pub state: State,
    pub microphone_open: bool,
    pub problems: Vec<String>,
}

pub struct Connection(BufReader<UnixStream>);

/// Connects and sends the request, unless nothing serves.
pub fn request(home: &VoiceHome, request: &Request) -> Result<Option<Connection>> {
    let Some(stream) = socket::connect(&home.folder().join(SOCKET))? else { return Ok(None) };
    let connection = Connection::new(stream);
    Ok(connection.send(request).is_ok().then_some(connection))
}

/// What the running helper says of itself, if one runs and has loaded its models in time.
pub fn status(home: &VoiceHome, patience: Duration) -> Result<Option<Status>> {
    let Some(mut connection) = request(home, &Request::Status)? else { return Ok(None) };
    connection.stream().set_read_timeout(Some(patience))?;
    Ok(match connection.receive() {
        Some(Response::Status(status)) => Some(status),
        _ => None,
    })
}

/// Keeps a running helper from hearing anything, until the result is dropped.
pub fn deafen_listener(home: &VoiceHome) -> Result<Option<Connection>> {
    let Some(mut connection) = request(home, &Request::Deafen)? else { return Ok(None) };
    connection.stream().set_read_timeout(Some(PATIENCE))?;
    Ok(connection.receive::<Response>().map(|_| connection))
}

/// The caller holds the helper's lock.
pub fn listen(home: &VoiceHome) -> Result<UnixListener> {
    Ok(socket::listen(&home.folder().join(SOCKET))?)
}

impl Connection {
    pub fn new(stream: UnixStream) -> Self {
        Self(BufReader::new(stream))
    }

    pub fn stream(&self) -> &UnixStream {
        self.0.get_ref()
    }

    pub fn send(&self, message: &impl Serialize) -> io::Result<()> {
        write_line(self.stream(), message)
    }

    /// The next message, or `None` once there will be no more.
    pub fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        let mut line = String::new();
        self.0.read_line(&mut line).ok()?;
        serde_json::from_str(&line).ok()
    }
}

pub fn write_line(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    to.write_all((serde_json::to_string(message)? + "\n").as_bytes())?;
    to.flush()
}
