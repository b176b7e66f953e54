//! A document's text: its passages, searching them, and reading on.

use std::fmt;
use std::str::FromStr;

use hexis_protocol::Invalid;
use hexis_text as text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Document, short_id};

/// The most characters that are read at once.
pub const MAX_READ: u32 = 1_000_000;

/// An exact piece of a document's text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Passage {
    /// Counting from 1.
    pub number: u32,
    /// Where it begins, in characters.
    pub offset: u32,
    pub locator: Locator,
    pub text: String,
}

/// Where a passage stands in its original. Numbers count from 1.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Locator {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slide: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// The first and the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<[u32; 2]>,
    /// The row that names a table's columns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<String>,
    /// Its place in a mailbox.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<u32>,
    /// Its place in a notebook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<u32>,
    /// The headings above it, with ` > ` between them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

/// Names one passage, as `doc:1a2b3c4d#12`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Citation {
    /// The start of the document's id.
    pub document: String,
    pub number: u32,
}

/// A page or slide, or some that follow each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Pages {
    pub first: u32,
    pub last: u32,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DocumentSearch {
    pub query: String,
    /// Whether a document may be found with more passages than its best.
    #[serde(default)]
    pub chunks: bool,
    /// Only in documents whose path has this in it.
    pub path: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Only in what is on the desk.
    #[serde(default)]
    pub desk: bool,
    pub limit: Option<usize>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct FoundPassages {
    /// Best first.
    pub items: Vec<FoundPassage>,
    /// Why the search was by full text only, and what mends that.
    pub notice: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FoundPassage {
    pub document: Document,
    #[serde(flatten)]
    pub passage: Passage,
    /// Its locator in words, such as "page 12".
    pub place: String,
    /// What opens it, such as `doc:1a2b3c4d#12`.
    pub citation: String,
    /// From 0 to 1.
    pub score: f64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TextQuery {
    /// Only these pages or slides, such as `12` or `12-14`.
    pub pages: Option<Pages>,
    /// Only this passage.
    pub passage: Option<u32>,
    /// Where to begin, in characters from the start of the document.
    pub offset: Option<u32>,
    /// How many characters at most: 4,000 unless it is given.
    pub chars: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DocumentText {
    pub document: Document,
    pub offset: u32,
    pub text: String,
    /// The offset to go on from, if more of what was asked for follows.
    pub next: Option<u32>,
    /// The passages that the text is part of.
    pub places: Vec<Place>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub number: u32,
    /// Where the passage begins.
    pub offset: u32,
    /// Its locator in words.
    pub place: String,
}

impl DocumentText {
    /// The text, a passage at a time.
    pub fn pieces(&self) -> impl Iterator<Item = (&Place, String)> {
        let ends = self.places.iter().skip(1).map(|next| next.offset).chain([u32::MAX]);
        let mut letters = self.text.chars();
        self.places.iter().zip(ends).map(move |(place, end)| {
            let length = end.saturating_sub(place.offset.max(self.offset));
            (place, letters.by_ref().take(length as usize).collect())
        })
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbered = |what: &str, number: Option<u32>| number.map(|it| format!("{what} {it}"));
        let rows = self.rows.map(|[first, last]| match first == last {
            true => format!("row {first}"),
            false => format!("rows {first}-{last}"),
        });
        let parts = [
            numbered("page", self.page),
            numbered("slide", self.slide),
            self.sheet.as_ref().map(|name| format!("sheet {name}")),
            rows,
            numbered("message", self.message),
            numbered("cell", self.cell),
            self.heading.clone(),
            numbered("line", self.line),
        ];
        formatter.pad(&text::join(parts.into_iter().flatten()))
    }
}

impl Citation {
    pub fn of(document: Uuid, number: u32) -> Self {
        Self { document: short_id(document), number }
    }
}

impl fmt::Display for Citation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "doc:{}#{}", self.document, self.number)
    }
}

impl FromStr for Citation {
    type Err = Invalid;

    fn from_str(typed: &str) -> Result<Self, Invalid> {
        let read = || {
            let bare = typed.trim().trim_matches(['[', ']']).strip_prefix("doc:")?;
            let (document, number) = bare.split_once('#')?;
            Some(Self { document: document.to_owned(), number: number.parse().ok()? })
        };
        read().ok_or_else(|| Invalid::new(typed, "a citation", "One looks like doc:1a2b3c4d#12."))
    }
}

impl FromStr for Pages {
    type Err = Invalid;

    fn from_str(typed: &str) -> Result<Self, Invalid> {
        let (first, last) = typed.split_once(['-', '–']).unwrap_or((typed, typed));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first @ 1..), Ok(last)) if first <= last => Ok(Self { first, last }),
            _ => {
                Err(Invalid::new(typed, "a page or a range", "Write 12 or 12-14. The first is 1."))
            }
        }
    }
}

impl fmt::Display for Pages {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.first == self.last {
            true => write!(formatter, "{}", self.first),
            false => write!(formatter, "{}-{}", self.first, self.last),
        }
    }
}

impl TryFrom<String> for Pages {
    type Error = Invalid;

    fn try_from(typed: String) -> Result<Self, Invalid> {
        typed.parse()
    }
}

impl From<Pages> for String {
    fn from(pages: Pages) -> Self {
        pages.to_string()
    }
}
