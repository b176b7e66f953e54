//! Who may use the API: tokens, and operators on other machines.

use hexis_policy::scope::Scopes;
use hexis_protocol::{Fingerprint, Secret, TokenName};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Token {
    pub name: TokenName,
    pub scopes: Scopes,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub name: TokenName,
    #[schemars(length(min = 1))]
    pub scopes: Scopes,
}

/// The only time that a token's secret is shown.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CreatedToken {
    #[serde(flatten)]
    pub about: Token,
    pub token: Secret,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Operator {
    /// The fingerprint of its key.
    pub id: Fingerprint,
    pub name: TokenName,
    #[schemars(with = "hexis_protocol::Moment")]
    pub enrolled_at: Timestamp,
    /// When it last connected.
    #[schemars(with = "hexis_protocol::Moment")]
    pub last_seen_at: Timestamp,
    pub revoked: bool,
}

impl Operator {
    /// Its name in the record. No token can have it.
    pub fn actor(&self) -> String {
        format!("operator:{}", self.name)
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOperator {
    pub name: TokenName,
    #[schemars(range(max = 30 * 86_400), extend("exclusiveMinimum" = 0))]
    pub expires_seconds: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OperatorInvite {
    /// For `hexis login`.
    pub url: String,
    #[schemars(with = "hexis_protocol::Moment")]
    pub expires_at: Timestamp,
}
