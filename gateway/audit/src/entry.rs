//! One link of the chain. Its hash is over its JSON with sorted keys and no spaces, so an export
//! survives being reformatted.

use hexis_protocol::{Keypair, PublicKey};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::Event;

pub(crate) const PURPOSE: &str = "hexis audit 1";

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

impl Head {
    /// The line that follows this head, and the head after it.
    pub fn extend(
        &self,
        event: Event,
        by: Option<String>,
        at: Timestamp,
        key: &Keypair,
    ) -> (String, Self) {
        let (seq, prev) = (self.seq + 1, self.hash.clone());
        let mut entry = json!(Entry { seq, at, prev, gateway_key: key.public(), by, event });
        let hash = hash(&mut entry);
        entry["signature"] = json!(key.sign(PURPOSE, hash.as_bytes()));
        entry["hash"] = json!(hash);
        (entry.to_string(), Self { seq, hash })
    }
}

pub(crate) fn hash(unsealed: &mut Value) -> String {
    unsealed.sort_all_objects();
    hex::encode(Sha256::digest(unsealed.to_string()))
}
