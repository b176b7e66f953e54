//! What this process knows of the audit chain's end.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hexis_audit::Head;
use hexis_protocol::Keypair;

pub(crate) struct Chain {
    pub key: Keypair,
    /// The latest entry known to have been committed. The chain goes on from it even if it has
    /// been deleted, so that the gap stays to be seen.
    known: Mutex<Head>,
}

impl Chain {
    pub fn new(key: &Keypair) -> Self {
        Self { key: key.clone(), known: Mutex::default() }
    }

    pub fn known(&self) -> MutexGuard<'_, Head> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn advance(&self, head: Head) {
        let mut known = self.known();
        if head.seq > known.seq {
            *known = head;
        }
    }
}
