//! What an owner can put on anything that a node offers: a confirmation, and a rate.

use hexis_protocol::RuleOptions;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::{Rate, RuleError};

/// The longest that a capability which is the whole account is enabled at a time.
pub const MAX_WHOLE_ACCOUNT: SignedDuration = SignedDuration::from_hours(8);

/// A capability's limits, as they are written in the policy file.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LimitSpec {
    #[serde(default)]
    pub confirm: bool,
    pub at_most: Option<String>,
    /// When it is switched off again.
    pub until: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Limits {
    pub confirm: bool,
    pub rate: Option<Rate>,
}

impl Limits {
    pub fn new(confirm: bool, at_most: Option<&str>) -> Result<Self, RuleError> {
        Ok(Self { confirm, rate: at_most.map(str::parse).transpose()? })
    }

    pub fn options(self) -> RuleOptions {
        let at_most = self.rate.map(|rate| rate.to_string());
        RuleOptions { confirm: self.confirm, at_most, ..RuleOptions::default() }
    }
}
