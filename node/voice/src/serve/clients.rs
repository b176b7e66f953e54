//! The commands that are connected to the helper's socket.

use std::collections::{HashMap, HashSet};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{io, thread};

use hexis_speech::Frame;

use super::Event;
use crate::control::{self, Connection, Response};
use crate::dialogue::Client;

/// A talk that reads nothing, as after Ctrl+Z, is ended, so that it keeps no microphone open.
const WRITE_PATIENCE: Duration = Duration::from_secs(5);
/// How much sound one reading of the level covers.
const LEVEL_FRAMES: usize = Frame::millis(96);

pub(super) type Outbox = Sender<Response>;

#[derive(Default)]
pub(super) struct Clients {
    outboxes: HashMap<Client, Outbox>,
    talker: Option<Client>,
    deafening: HashSet<Client>,
    /// The frames since the last reading, and the power of the loudest.
    level: (usize, f32),
}

pub(super) fn accept(listener: UnixListener, events: Sender<Event>) {
    thread::spawn(move || {
        for (number, stream) in (0..).zip(listener.incoming()) {
            if let Err(error) = stream.and_then(|it| attend(Client(number), it, events.clone())) {
                let _ = events.send(Event::Broken(format!("cannot accept a command: {error}")));
                return;
            }
        }
    });
}

fn attend(client: Client, stream: UnixStream, events: Sender<Event>) -> io::Result<()> {
    let (writer, (outbox, responses)) = (stream.try_clone()?, mpsc::channel());
    writer.set_write_timeout(Some(WRITE_PATIENCE))?;
    thread::spawn(move || {
        let _ = responses.iter().try_for_each(|it: Response| control::write_line(&writer, &it));
        let _ = writer.shutdown(Shutdown::Both);
    });
    thread::spawn(move || {
        let mut connection = Connection::new(stream);
        let _ = events.send(Event::Connected(client, outbox));
        while let Some(request) = connection.receive() {
            let _ = events.send(Event::Requested(client, request));
        }
        let _ = events.send(Event::Disconnected(client));
    });
    Ok(())
}

impl Clients {
    pub fn add(&mut self, client: Client, outbox: Outbox) {
        self.outboxes.insert(client, outbox);
    }

    /// Returns whether it was the talker.
    pub fn remove(&mut self, client: Client) -> bool {
        self.outboxes.remove(&client);
        self.deafening.remove(&client);
        self.talker.take_if(|talker| *talker == client).is_some()
    }

    pub fn send(&self, client: Client, response: Response) {
        if let Some(outbox) = self.outboxes.get(&client) {
            let _ = outbox.send(response);
        }
    }

    pub fn talker(&self) -> Option<Client> {
        self.talker
    }

    pub fn talk_with(&mut self, client: Client) {
        self.talker = Some(client);
    }

    pub fn deafen_for(&mut self, client: Client) {
        self.deafening.insert(client);
    }

    pub fn want_deafness(&self) -> bool {
        !self.deafening.is_empty()
    }

    pub fn show_level(&mut self, frames: &[Frame]) {
        let Some(talker) = self.talker else { return };
        let loudest = frames.iter().map(Frame::power).fold(self.level.1, f32::max);
        self.level = (self.level.0 + frames.len(), loudest);
        if self.level.0 >= LEVEL_FRAMES {
            self.level = (0, 0.0);
            self.send(talker, Response::Level(10.0 * loudest.max(1e-10).log10()));
        }
    }
}
