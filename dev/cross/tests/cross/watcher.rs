//! Tells whether a probe's process lives, on any system, by a connection that it holds.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};

use hexis_testkit::wait_until;

pub struct Watcher(TcpListener);

/// The process leaves when this is dropped.
pub struct Watched(TcpStream);

impl Watcher {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    pub fn address(&self) -> String {
        self.0.local_addr().unwrap().to_string()
    }

    #[track_caller]
    pub fn await_processes<const N: usize>(&self) -> [Watched; N] {
        std::array::from_fn(|_| wait_until("a process to start", || self.next()))
    }

    pub fn next(&self) -> Option<Watched> {
        let (stream, _) = self.0.accept().ok()?;
        stream.set_nonblocking(true).unwrap();
        Some(Watched(stream))
    }
}

impl Watched {
    /// Whether it still answers.
    pub fn lives(&self) -> bool {
        (&self.0).write_all(b"?").is_ok() && self.hear()
    }

    #[track_caller]
    pub fn await_end(&self) {
        assert!(!self.hear());
    }

    #[track_caller]
    fn hear(&self) -> bool {
        wait_until("a process to answer or end", || match (&self.0).read(&mut [0]) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => None,
            read => Some(read.is_ok_and(|count| count > 0)),
        })
    }
}
