//! Lists, a page at a time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Every list. Where `next` is set, pass it as `cursor` for the page after this one.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Paging<Cursor> {
    pub limit: Option<u32>,
    pub cursor: Option<Cursor>,
}

impl<Cursor> Default for Paging<Cursor> {
    fn default() -> Self {
        Self { limit: None, cursor: None }
    }
}
