//! The tools for the cabinet and the desk.
//!
//! All that they show of a document is on a line with `doc:` and its id, by which a deletion finds it.

mod cabinet;
mod desk;
mod ingest;
mod web;

use hexis_contract::{Citation, Document, DocumentText};
use hexis_text as text;

pub(crate) use self::cabinet::{OpenChunk, OpenDocument, SearchDocuments};
pub(crate) use self::desk::{
    ClearDesk, ListDesk, LoadChunks, LoadDocuments, OpenDeskItem, PinDeskItem,
};
pub(crate) use self::ingest::{IngestFile, source};
pub use self::web::path_of;
pub(crate) use self::web::{GitIngest, UrlIngest, WebSummarize};
use crate::{Output, ToolContext};

/// Those that a model is offered whenever the cabinet has anything.
pub const SEARCH_CHUNKS: &str = "search_document_chunks";
pub const OPEN_DOCUMENT: &str = "open_document";

fn passage_line(document: &Document, number: u32, place: &str, words: &str) -> String {
    let (citation, name) = (Citation::of(document.id, number), text::quote(document.name()));
    let place = if place.is_empty() { String::new() } else { format!(", {}", text::escape(place)) };
    format!("- {citation} {name}{place}: {}", text::quote(words.trim()))
}

fn show_text(text: &DocumentText, context: &ToolContext<'_>) -> Output {
    let lines =
        text.pieces().map(|(at, words)| passage_line(&text.document, at.number, &at.place, &words));
    let mut lines = context.fitting(lines);
    let next = text.places.get(lines.len()).map(|place| place.offset).or(text.next);
    lines.extend(next.map(|next| format!("For more, call again with offset {next}.")));
    lines.join("\n").into()
}
