//! How the types that travel as text are described in the HTTP API's document.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::{
    Alias, Capability, Fingerprint, IdempotencyKey, JobId, JobState, NodeName, Note, PairingCode,
    Secret, ServerName, ShareName, Tag, TokenName,
};

const WORD: &str = "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$";

/// Stands for a timestamp, in `#[schemars(with = …)]`.
pub struct Moment;

macro_rules! describe {
    ($($name:ident $schema:tt)+) => {$(
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                let mut schema = json_schema!($schema);
                schema.insert("type".to_owned(), "string".into());
                schema
            }
        }
    )+};
}

describe! {
    Alias {"pattern": WORD}
    Capability {"pattern": "^[!-~]{1,128}$"}
    Fingerprint {"pattern": "^[0-9a-f]{64}$"}
    IdempotencyKey {"minLength": 1, "maxLength": 256}
    JobId {"format": "uuid"}
    JobState {"enum": JobState::ALL.map(JobState::as_str)}
    Moment {"format": "date-time"}
    NodeName {"minLength": 1, "maxLength": 64}
    Note {"minLength": 1, "maxLength": 200}
    PairingCode {}
    Secret {}
    ServerName {"pattern": "^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$"}
    ShareName {"pattern": "^[A-Za-z0-9][A-Za-z0-9._-]{0,31}$"}
    Tag {"pattern": WORD}
    TokenName {"pattern": WORD}
}
