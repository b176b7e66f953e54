//! What a beat has done so far that limits what it may still do.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use uuid::Uuid;

const MAX_MESSAGES: u32 = 5;

/// Its sub-agents share it.
pub struct BeatState {
    pub id: Uuid,
    messages: AtomicU32,
    left: OnceLock<String>,
}

impl BeatState {
    pub fn new(id: Uuid) -> Self {
        Self { id, messages: AtomicU32::new(0), left: OnceLock::new() }
    }

    /// Ends the beat, which has left something for the user.
    pub fn leave(&self, what: String) {
        self.left.get_or_init(|| what);
    }

    pub fn left(&self) -> Option<&str> {
        self.left.get().map(String::as_str)
    }

    pub fn count_message(&self) -> Result<(), String> {
        let fits = self.messages.fetch_add(1, Relaxed) < MAX_MESSAGES;
        fits.then_some(()).ok_or(format!("one beat may leave {MAX_MESSAGES} messages"))
    }
}
