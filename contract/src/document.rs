//! Documents in the cabinet.

use hexis_text as text;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// In bytes.
pub const MAX_DOCUMENT: usize = 100 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Document {
    pub id: Uuid,
    /// Of the original.
    pub sha256: String,
    /// Where it came from: a file's path, a URL, NODE:PATH, or only a name.
    pub path: String,
    pub title: String,
    /// Such as `pdf` or `markdown`.
    #[serde(rename = "type")]
    pub kind: String,
    pub state: DocumentState,
    /// Why it could not be read.
    pub error: Option<String>,
    pub warnings: Vec<Warning>,
    /// The size of the original.
    pub bytes: u64,
    /// The length of its text.
    pub characters: u32,
    /// Its pages or slides, if it has such.
    pub pages: Option<u32>,
    pub passages: u32,
    /// How many of its passages a model has read for facts.
    pub studied: u32,
    pub added_by: String,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DocumentState {
    /// The original is stored, and has not been read yet.
    Pending,
    Read,
    /// The original is stored, and could not be read.
    Failed,
    /// Its file has changed since. It can be opened, and no search finds it.
    Replaced,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Warning {
    pub code: WarningCode,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WarningCode {
    OcrUsed,
    ImageOnlyPage,
    TruncatedRows,
    UnsupportedFeature,
    WrongExtension,
    Damaged,
    NoText,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DocumentDetail {
    #[serde(flatten)]
    pub document: Document,
    /// Every place where this content was last seen.
    pub paths: Vec<String>,
    /// How many memories point to its passages.
    pub facts: u32,
    pub replaced_by: Option<Uuid>,
    /// The ids of the documents that it has replaced.
    pub earlier: Vec<Uuid>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DocumentQuery {
    /// Only those whose path has this in it.
    pub path: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Only those that are pending or have failed.
    pub unread: Option<bool>,
    pub limit: Option<u32>,
    pub cursor: Option<i64>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CabinetStatus {
    /// Those that were read, and not replaced since.
    pub documents: u64,
    pub passages: u64,
    /// The passages that a search by meaning can find.
    pub embedded: u64,
    /// The originals, also those that are unread or replaced.
    pub originals: u64,
    pub original_bytes: u64,
    pub pending: u64,
    pub failed: u64,
    /// Whether the gateway's machine can read scans.
    pub has_tesseract: bool,
}

impl Document {
    /// The last part of its path.
    pub fn name(&self) -> &str {
        file_name(&self.path)
    }

    pub fn short_id(&self) -> String {
        short_id(self.id)
    }

    /// Such as "pdf, 12 pages, 31 passages".
    pub fn summary(&self) -> String {
        let unit = if matches!(self.kind.as_str(), "pptx" | "odp") { "slide" } else { "page" };
        let pages = self.pages.map(|pages| text::counted(pages, unit));
        let passages = text::counted(self.passages, "passage");
        text::join([Some(self.kind.clone()), pages, Some(passages)].into_iter().flatten())
    }
}

/// As much of an id as listings and citations show.
pub fn short_id(id: Uuid) -> String {
    format!("{:08x}", id.as_fields().0)
}

/// The last part of a path or a URL, as any system writes one.
pub fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit(['/', '\\']).next().unwrap_or(path)
}
