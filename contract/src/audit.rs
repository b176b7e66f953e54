//! Questions about the audit chain. Its entries are those of `hexis-audit`.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditQuery {
    #[schemars(extend("enum" = hexis_audit::Event::KINDS))]
    pub kind: Option<String>,
    pub node: Option<String>,
    pub job: Option<String>,
    pub limit: Option<u32>,
    pub cursor: Option<i64>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditExport {
    /// Only the entries from before this time.
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub before: Option<Timestamp>,
}

/// The last entry of an export that the caller keeps.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditArchival {
    #[schemars(range(min = 1, max = i64::MAX))]
    pub seq: u64,
    pub hash: String,
}
