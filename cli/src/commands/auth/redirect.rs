//! Waiting for a browser to come back from a provider: on loopback, or by an address that is pasted.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use hexis_protocol::Secret;

use crate::Result;

const PATIENCE: Duration = Duration::from_secs(15 * 60);
const MAX_REQUEST: u64 = 32 << 10;

pub struct Waiting(Receiver<String>);

impl Waiting {
    pub fn begin(port: u16, state: String) -> Self {
        let (sender, receiver) = mpsc::channel();
        match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
            Ok(listener) => {
                let sender = sender.clone();
                // A browser opens connections on which it says nothing, so each has a thread.
                thread::spawn(move || {
                    for stream in listener.incoming().flatten() {
                        let (state, sender) = (state.clone(), sender.clone());
                        thread::spawn(move || answer(&stream, &state, &sender));
                    }
                });
            }
            Err(why) => tell!(
                "warning: the browser cannot come back to port {port} ({why}), so its address must be pasted."
            ),
        }
        thread::spawn(move || {
            let pasted = std::io::stdin()
                .lines()
                .map_while(std::io::Result::ok)
                .find(|it| !it.trim().is_empty());
            pasted.map(|line| sender.send(line))
        });
        Self(receiver)
    }

    pub fn end(self) -> Result<Secret> {
        match self.0.recv_timeout(PATIENCE) {
            Ok(address) => Ok(Secret::new(&address)),
            Err(RecvTimeoutError::Timeout) => Err("nobody signed in within 15 minutes".into()),
            Err(RecvTimeoutError::Disconnected) => {
                Err("no address was pasted. To use another port, add --port".into())
            }
        }
    }
}

/// Any page can have a browser ask here, so a request without this login's state changes nothing.
fn answer(mut stream: &TcpStream, state: &str, sender: &Sender<String>) -> Option<()> {
    stream.set_read_timeout(Some(Duration::from_secs(30))).ok()?;
    let lines = BufReader::new(stream.take(MAX_REQUEST)).lines().map_while(std::io::Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let target = head.first()?.split(' ').nth(1)?;
    let is_ours = target.split(['?', '&']).any(|pair| pair.strip_prefix("state=") == Some(state));
    let (status, said) = match is_ours {
        true => ("200 OK", "You can close this page, and go back to the terminal."),
        false => ("404 Not Found", "This is not the login that Hexis waits for."),
    };
    let length = said.len();
    let _ = write!(
        stream,
        "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{said}"
    );
    is_ours.then(|| sender.send(target.to_owned()).ok())?
}
