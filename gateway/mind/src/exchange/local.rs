//! Refs as they are stored. An export puts its own id in the place of the zeros.

use serde_json::Value;
use uuid::Uuid;

pub(crate) fn ref_to(id: impl std::fmt::Display) -> String {
    format!("exp_0000000000000000:{id}")
}

pub(crate) fn id_of(text: &str) -> Option<Uuid> {
    hexis_hmx::refs::local_id(text)?.parse().ok()
}

pub(crate) fn id_in(value: &Value) -> Option<Uuid> {
    id_of(value.as_str()?)
}
