//! Searching and reading documents.

use std::sync::Arc;

use hexis_contract::{Citation, DocumentSearch, FoundPassage, FoundPassages, TextQuery};
use hexis_documents::{Documents, MARKS};
use hexis_policy::flow::Marks;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{OPEN_DOCUMENT, SEARCH_CHUNKS, passage_line, show_text};
use crate::tool::{Group, Tool};
use crate::{Output, ToolContext, ToolError};

const GROUP: Group =
    Group { name: "documents", opened_for: Some("Search and read the user's documents.") };
const DEFAULT_FOUND: usize = 5;
const MAX_FOUND: usize = 20;
/// Of a document's best passage, in characters.
const EXCERPT: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SearchDocuments<const CHUNKS: bool> {
    query: String,
    /// Only in documents whose path has this in it.
    path: Option<String>,
    /// Only in what is on the desk.
    desk: Option<bool>,
    /// At most 20.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OpenDocument {
    /// Its id or its path.
    document: String,
    /// Such as "12" or "12-14".
    pages: Option<String>,
    /// Where to go on, as an earlier result says.
    offset: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OpenChunk {
    /// Such as doc:1a2b3c4d#12.
    citation: String,
}

impl<const CHUNKS: bool> Tool for SearchDocuments<CHUNKS> {
    type Needs = Arc<Documents>;

    const NAME: &str = if CHUNKS { SEARCH_CHUNKS } else { "search_documents" };
    const DESCRIPTION: &str = match CHUNKS {
        true => "Search the user's documents for passages, each with its citation.",
        false => "Find which of the user's documents are about something.",
    };
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const READ_ONLY: bool = true;
    const RESULT: Marks = MARKS;

    async fn run(
        self,
        documents: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let asked = DocumentSearch {
            query: self.query.clone(),
            chunks: CHUNKS,
            path: self.path,
            kind: None,
            desk: self.desk == Some(true),
            limit: Some(self.limit.unwrap_or(DEFAULT_FOUND).clamp(1, MAX_FOUND)),
        };
        let FoundPassages { items, notice } = documents.search(asked).await?;
        let line = |FoundPassage { document, passage, place, .. }: &FoundPassage| {
            let columns = passage
                .locator
                .columns
                .iter()
                .map(|columns| format!(", under the columns {columns}"));
            match CHUNKS {
                true => passage_line(
                    document,
                    passage.number,
                    &(place.clone() + &columns.collect::<String>()),
                    &passage.text,
                ),
                false => {
                    let best = passage_line(
                        document,
                        passage.number,
                        place,
                        &text::excerpt(&passage.text, &self.query, EXCERPT),
                    );
                    format!(
                        "{best} ({}, titled {})",
                        document.summary(),
                        text::quote(&document.title)
                    )
                }
            }
        };
        let mut lines = context.fitting(items.iter().map(line));
        lines.extend(
            items.is_empty().then(|| "No passage matches.".to_owned()).into_iter().chain(notice),
        );
        Ok(lines.join("\n").into())
    }
}

impl Tool for OpenDocument {
    type Needs = Arc<Documents>;

    const NAME: &str = OPEN_DOCUMENT;
    const DESCRIPTION: &str = "Read a document's text, or some of its pages.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const READ_ONLY: bool = true;
    const RESULT: Marks = MARKS;

    async fn run(
        self,
        documents: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let pages = self.pages.filter(|it| !it.is_empty()).map(|it| it.parse()).transpose()?;
        let query = TextQuery { pages, offset: self.offset, ..TextQuery::default() };
        Ok(show_text(&documents.open(&self.document, query).await?, context))
    }
}

impl Tool for OpenChunk {
    type Needs = Arc<Documents>;

    const NAME: &str = "open_document_chunk";
    const DESCRIPTION: &str = "Read the passage that a citation names.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const READ_ONLY: bool = true;
    const RESULT: Marks = MARKS;

    async fn run(
        self,
        documents: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let citation = self.citation.parse::<Citation>()?.to_string();
        Ok(show_text(&documents.open(&citation, TextQuery::default()).await?, context))
    }
}
