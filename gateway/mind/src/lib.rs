//! The agent's mind beyond single memories: its self, its exchange with other agents, retention,
//! learning, and its models' consent. Callers pass the time and the settings in.

mod consent;
mod error;
mod exchange;
mod learning;
mod persona;
mod retention;

use std::collections::HashMap;
use std::sync::Mutex;

use hexis_audit::Event;
use hexis_store::Store;
use hexis_store::mind::MindTransaction;
use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};
use uuid::Uuid;

pub use crate::consent::ask_consent;
pub use crate::error::MindError;
pub use crate::exchange::{AgentAnswer, AgentState, Exporter, Importer, Inspected};
pub use crate::learning::Study;
pub use crate::persona::{Change, Portrait};
pub use crate::retention::Rest;

/// In characters, for a reason or a note.
const MAX_NOTE: usize = 2000;

pub struct Mind {
    store: Store,
    /// The summaries of the latest dry run, so that the real pass writes the same and pays once.
    summaries: Mutex<HashMap<Uuid, String>>,
}

type Result<T = (), E = MindError> = std::result::Result<T, E>;

impl Mind {
    pub fn new(store: Store) -> Self {
        Self { store, summaries: Mutex::default() }
    }

    /// Whether the work that `name` times is due. If so, it is next due after `interval`, also for
    /// other gateways.
    async fn claim(&self, name: &str, interval: SignedDuration, now: Timestamp) -> Result<bool> {
        // A time that is too far off was set by a wrong clock.
        let is_due = |due: Option<Timestamp>| due.is_none_or(|it| it <= now || it > now + interval);
        if !is_due(self.store.read_mind().await?.value(name).await?) {
            return Ok(false);
        }
        let mut transaction = self.store.change_mind().await?;
        let is_claimed = is_due(transaction.value(name).await?);
        if is_claimed {
            transaction.set_value(name, &(now + interval)).await?;
            transaction.commit().await?;
        }
        Ok(is_claimed)
    }
}

async fn log(
    transaction: &mut MindTransaction<'_>,
    action: &str,
    subject: impl ToString,
    details: &[(&str, String)],
    now: Timestamp,
) -> Result {
    let details = details.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).collect();
    let event = Event::Mind { action: action.to_owned(), subject: subject.to_string(), details };
    Ok(transaction.log(event, now).await?)
}

/// The same text always gives the same id.
fn id_for(text: &str) -> Uuid {
    let mut bytes = [0; 16];
    bytes.copy_from_slice(&Sha256::digest(text)[..16]);
    uuid::Builder::from_custom_bytes(bytes).into_uuid()
}

/// Trimmed, and neither empty nor too long.
fn note(what: &str, text: Option<&str>) -> Result<String> {
    let text = text.unwrap_or_default().replace('\0', " ").trim().to_owned();
    match text.chars().count() {
        0 => Err(MindError::Invalid(format!("it needs {what}"))),
        1..=MAX_NOTE => Ok(text),
        _ => Err(MindError::Invalid(format!("{what} takes at most {MAX_NOTE} characters"))),
    }
}

fn clip(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

const fn days(count: i64) -> SignedDuration {
    SignedDuration::from_hours(24 * count)
}
