//! A hash is over JSON with sorted keys and no spaces, so an export survives being reformatted.

use serde_json::Value;
use sha2::{Digest, Sha256};

pub(crate) fn hash(unsealed: &mut Value) -> String {
    unsealed.sort_all_objects();
    hex::encode(Sha256::digest(unsealed.to_string()))
}
