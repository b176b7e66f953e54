//! What a rule asks for besides its argv. It travels as JSON in frames of its own, so that a later
//! version can add to it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::capability::{self, Returns};
use crate::{Alias, Call, Capability};

/// The options of an alias, a share or a capability, as the node's owner set them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RuleOptions {
    /// The job gets its caller's input.
    #[serde(skip_serializing_if = "is_false")]
    pub stdin: bool,
    /// The job starts a program, and leaves it running.
    #[serde(skip_serializing_if = "is_false")]
    pub launch: bool,
    /// The job runs for as long as its caller stays, and no longer.
    #[serde(skip_serializing_if = "is_false")]
    pub follow: bool,
    /// The share can be written to.
    #[serde(skip_serializing_if = "is_false")]
    pub write: bool,
    /// The job waits for the node's owner.
    #[serde(skip_serializing_if = "is_false")]
    pub confirm: bool,
    /// How often it may run, such as `2/hour`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_most: Option<String>,
    /// Its stdout is an image: `png` or `jpeg`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The values of slots that a caller may leave out.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub defaults: BTreeMap<String, String>,
    /// When the capability is switched off again, by the node's clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
}

/// The options in an offer, for each rule that has any.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OfferOptions {
    pub aliases: BTreeMap<Alias, RuleOptions>,
    pub capabilities: BTreeMap<Capability, RuleOptions>,
}

impl RuleOptions {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// What the stdout of `call` is under these options.
    pub fn returns(&self, call: &Call) -> Returns {
        let image = self.image.as_deref().and_then(capability::image);
        image.map_or_else(|| call.returns(), Returns::Artifact)
    }
}

fn is_false(flag: &bool) -> bool {
    !flag
}

/// A value that is JSON text on the wire.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AsJson<T>(pub T);

impl<T: Serialize> Serialize for AsJson<T> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&serde_json::to_string(&self.0).map_err(serde::ser::Error::custom)?)
    }
}

impl<'de, T: serde::de::DeserializeOwned> Deserialize<'de> for AsJson<T> {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let json = String::deserialize(from)?;
        serde_json::from_str(&json).map(Self).map_err(serde::de::Error::custom)
    }
}

/// For a field that is stored with its message, and takes no bytes in the message's frame.
pub(crate) mod stored_only {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() { value.serialize(to) } else { to.serialize_unit() }
    }

    pub fn deserialize<'de, T: Deserialize<'de> + Default, D: Deserializer<'de>>(
        from: D,
    ) -> Result<T, D::Error> {
        match from.is_human_readable() {
            true => T::deserialize(from),
            false => <()>::deserialize(from).map(|()| T::default()),
        }
    }
}
