use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Result, SpeechError};

/// Stops a transcription from another thread. Its clones are one switch.
#[derive(Debug, Clone, Default)]
pub struct Abort(Arc<AtomicBool>);

impl Abort {
    pub fn abort(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_aborted(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub(crate) fn check(&self) -> Result {
        if self.is_aborted() { Err(SpeechError::Aborted) } else { Ok(()) }
    }
}
