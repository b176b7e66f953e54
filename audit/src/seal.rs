//! Checking one entry's hash and signature.

use hexis_protocol::{PublicKey, Signature};
use serde::Deserialize;
use serde_json::Value;

use crate::hash::hash;
use crate::text::{self, Text};

pub(crate) const PURPOSE: &str = "hexis audit 1";

/// What every kind of entry has, also one from a later version.
#[derive(Deserialize)]
pub(crate) struct Link {
    pub seq: u64,
    pub prev: String,
    pub gateway_key: PublicKey,
    pub kind: String,
    pub stands_for: Option<String>,
}

/// Takes the seal and the words off, if they hold.
pub(crate) fn unseal(entry: &mut Value) -> Option<(Link, String, Text)> {
    let text = text::check(entry)?;
    let fields = entry.as_object_mut()?;
    let (claimed, signature) = (fields.remove("hash")?, fields.remove("signature")?);
    let (link, hash) = (Link::deserialize(&*entry).ok()?, hash(entry));
    let signature = Signature::deserialize(signature).ok()?;
    (claimed == hash && link.gateway_key.has_signed(PURPOSE, hash.as_bytes(), &signature))
        .then_some((link, hash, text))
}
