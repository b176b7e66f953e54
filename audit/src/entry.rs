//! One link of the chain.

use hexis_protocol::{Keypair, PublicKey};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::hash::hash;
use crate::seal::{PURPOSE, unseal};
use crate::{Event, text};

/// Where a chain ends. An empty one ends at 0, with an empty hash.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub seq: u64,
    pub hash: String,
}

/// An entry without its seal, which is the fields `hash` and `signature`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub seq: u64,
    pub at: Timestamp,
    pub prev: String,
    pub gateway_key: PublicKey,
    /// The token, or `operator:NAME`, whose request this came of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(flatten)]
    pub event: Event,
}

/// An entry as it is stored.
pub struct Written {
    /// What the chain keeps for good.
    pub line: Value,
    /// What is kept beside it, and can be deleted.
    pub text: Option<Value>,
}

impl Head {
    /// The head after an entry. A damaged one has an empty hash.
    pub fn of(seq: u64, entry: &Value) -> Self {
        let hash = entry["stands_for"].as_str().or(entry["hash"].as_str());
        Self { seq, hash: hash.unwrap_or_default().to_owned() }
    }

    /// The entry that follows this head, and the head after it.
    pub fn extend(
        &self,
        event: Event,
        by: Option<String>,
        at: Timestamp,
        key: &Keypair,
    ) -> (Written, Self) {
        let (seq, prev) = (self.seq + 1, self.hash.clone());
        let mut line = json!(Entry { seq, at, prev, gateway_key: key.public(), by, event });
        let text = text::take_out(&mut line);
        let hash = hash(&mut line);
        line["signature"] = json!(key.sign(PURPOSE, hash.as_bytes()));
        line["hash"] = json!(hash);
        line.sort_all_objects();
        (Written { line, text }, Self { seq, hash })
    }
}

impl Written {
    /// As it is listed and exported.
    pub fn whole(self) -> Value {
        let Self { mut line, text } = self;
        if let (Some(fields), Some(Value::Object(text))) = (line.as_object_mut(), text) {
            fields.extend(text);
        }
        line
    }
}

/// What takes the place of `entry`, so that the next one still follows. `None` if `entry` is not as
/// it was written, since that must stay to be seen.
pub fn stand_in(
    mut entry: Value,
    event: fn(String) -> Event,
    by: Option<String>,
    key: &Keypair,
) -> Option<Value> {
    let Head { hash, .. } = Head::of(0, &entry);
    unseal(&mut entry)?;
    let Entry { seq, at, prev, .. } = Entry::deserialize(&entry).ok()?;
    let before = Head { seq: seq.checked_sub(1)?, hash: prev };
    Some(before.extend(event(hash), by, at, key).0.line)
}
