//! Keeps the microphone open while it is wanted, and opens it again when it is lost.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::Event;
use crate::Result;
use crate::microphone::Microphone;

const RETRY: Duration = Duration::from_millis(500);
/// How soon a newly plugged-in headset is used.
const DEFAULT_CHECK: Duration = Duration::from_secs(3);

pub(super) struct Ear {
    is_wanted: Arc<AtomicBool>,
    thread: Thread,
    /// The latest news since it was last wanted.
    state: Option<std::result::Result<(), String>>,
}

impl Ear {
    pub fn new(device: Option<String>, events: Sender<Event>) -> Self {
        let is_wanted = Arc::new(AtomicBool::new(false));
        let shared = Arc::clone(&is_wanted);
        let worker = thread::spawn(move || {
            loop {
                if !shared.load(Ordering::Relaxed) {
                    thread::park();
                } else if let Err(error) = listen(device.as_deref(), &shared, &events) {
                    let _ = events.send(Event::Deaf(error.to_string()));
                    thread::park_timeout(RETRY);
                }
            }
        });
        Self { is_wanted, thread: worker.thread().clone(), state: None }
    }

    pub fn want(&mut self, is_wanted: bool) {
        if self.is_wanted.swap(is_wanted, Ordering::Relaxed) != is_wanted {
            self.state = None;
            self.thread.unpark();
        }
    }

    pub fn is_wanted(&self) -> bool {
        self.is_wanted.load(Ordering::Relaxed)
    }

    pub fn is_opening(&self) -> bool {
        self.state.is_none()
    }

    pub fn is_open(&self) -> bool {
        self.state == Some(Ok(()))
    }

    pub fn problem(&self) -> Option<&str> {
        self.state.as_ref()?.as_ref().err().map(String::as_str)
    }

    /// Records that the microphone delivers, or why not. Returns what is worth telling of that.
    pub fn note(&mut self, state: std::result::Result<(), String>) -> Option<String> {
        match (self.state.replace(state.clone()), state) {
            (Some(Err(_)), Ok(())) => Some("The microphone is back.".to_owned()),
            (None | Some(Ok(())), Err(why)) => Some(format!("Cannot listen: {why}")),
            _ => None,
        }
    }
}

/// Until the microphone is lost, superseded or no longer wanted.
fn listen(device: Option<&str>, is_wanted: &AtomicBool, events: &Sender<Event>) -> Result {
    let (mut microphone, mut checked) = (Microphone::open(device)?, Instant::now());
    while is_wanted.load(Ordering::Relaxed) {
        let _ = events.send(Event::Heard(microphone.read()?));
        if checked.elapsed() > DEFAULT_CHECK {
            if microphone.is_superseded() {
                break;
            }
            checked = Instant::now();
        }
    }
    Ok(())
}
