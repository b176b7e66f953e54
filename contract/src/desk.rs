//! The desk: the documents, or parts of them, that are being worked with.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::Pages;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeskItem {
    pub id: Uuid,
    pub document: Uuid,
    pub path: String,
    /// Such as "pages 12-14". It is empty for a whole document.
    pub part: String,
    /// The numbers of its first and last passage.
    pub passages: [u32; 2],
    pub reason: Option<String>,
    pub pinned: bool,
    /// When it was last loaded or opened.
    #[schemars(with = "hexis_protocol::Moment")]
    pub used_at: Timestamp,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDeskItem {
    /// Its id, its hash or its path. A citation loads that one passage.
    pub document: String,
    pub pages: Option<Pages>,
    pub reason: Option<String>,
    #[serde(default)]
    pub pin: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    pub pinned: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DeskClearing {
    /// The ids of items.
    pub ids: Vec<String>,
    /// The items of this document.
    pub document: Option<String>,
    /// Every item.
    pub all: bool,
    pub include_pinned: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DeskCleared {
    pub cleared: Vec<DeskItem>,
    /// How many stayed because they are pinned.
    pub pinned: u32,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ItemQuery {
    /// Where to begin, in characters from the start of its document.
    pub offset: Option<u32>,
    /// How many characters at most: 4,000 unless it is given.
    pub chars: Option<u32>,
}
