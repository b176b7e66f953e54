//! Sends a job's stdin. Each part is kept until the node has it, so the input outlasts a cut link and
//! a restart of the gateway.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use hexis_contract::api::SendStdin;
use hexis_contract::{ErrorCode, StdinPart};
use hexis_protocol::JobId;
use hexis_protocol::limits::INPUT_PATIENCE;

use crate::client::{Client, ClientError};

/// The most in one request. Each costs a round trip in which nothing is sent.
const PART: usize = 8 << 20;
const RETRY: Duration = Duration::from_millis(100);

/// Dropped without [`Self::finish`], it leaves the input without an end, and the node ends the job.
pub struct Upload {
    shared: Arc<Shared>,
    sender: Option<JoinHandle<Result<(), ClientError>>>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    waiting: Vec<u8>,
    is_whole: bool,
    is_closed: bool,
}

impl Upload {
    pub fn start(client: &Client, job: JobId) -> Self {
        let (shared, client) = (Arc::<Shared>::default(), client.for_bulk());
        let own = Arc::clone(&shared);
        let send = move || {
            let sent = own.send(client, job);
            own.change(|state| state.is_closed = true);
            sent
        };
        Self { shared, sender: Some(std::thread::spawn(send)) }
    }

    /// Ends the input, and waits until the node has it all or wants no more.
    pub fn finish(mut self) -> Result<(), ClientError> {
        self.shared.change(|state| state.is_whole = true);
        self.sender.take().and_then(|sender| sender.join().ok()).unwrap_or(Ok(()))
    }

    /// What makes writes fail from then on, for when the job is known to have ended.
    pub fn closer(&self) -> impl FnOnce() + use<> {
        let shared = Arc::clone(&self.shared);
        move || shared.change(|state| state.is_closed = true)
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let is_full = |state: &mut State| state.waiting.len() >= PART && !state.is_closed;
        let waited = self.shared.changed.wait_while(self.shared.state(), is_full);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        if state.is_closed {
            return Err(io::ErrorKind::BrokenPipe.into());
        } else if state.waiting.is_empty() {
            self.shared.changed.notify_all();
        }
        state.waiting.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        self.closer()();
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.changed.notify_all();
    }

    /// Sends whatever has gathered meanwhile. An empty part tells the node that the caller is still
    /// there, and the first one lets the program start.
    fn send(&self, mut client: Client, job: JobId) -> Result<(), ClientError> {
        let (mut offset, mut part, mut patience) = (0, Vec::new(), Duration::from_millis(20));
        loop {
            let is_idle = |it: &mut State| it.waiting.is_empty() && !it.is_whole && !it.is_closed;
            let waited = self.changed.wait_timeout_while(self.state(), patience, is_idle);
            let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
            part.clear();
            std::mem::swap(&mut part, &mut state.waiting);
            let more = !state.is_whole;
            drop(state);
            self.changed.notify_all();
            let taken = loop {
                if self.state().is_closed {
                    return Ok(());
                }
                match client.upload(SendStdin(job, StdinPart { offset, more }), part.as_slice()) {
                    // Whoever follows the job decides how long to wait for its gateway.
                    Err(error) if error.is_gateway_away() || error.is(ErrorCode::Unavailable) => {
                        std::thread::sleep(RETRY);
                        client = client.reconnected().map_or(client, |again| again.for_bulk());
                    }
                    taken => break taken?,
                }
            };
            if !more || !taken.wants_more {
                return Ok(());
            }
            (offset, patience) = (offset + part.len() as u64, INPUT_PATIENCE / 6);
        }
    }
}
