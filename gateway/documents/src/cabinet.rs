//! Searching the documents, and reading them.

use hexis_contract::{
    CabinetStatus, Citation, DocumentSearch, DocumentState, DocumentText, FoundPassage,
    FoundPassages, MAX_FOUND, MAX_READ, Pages, Passage, Place, TextQuery,
};
use hexis_memory::{Hit, Hits, Scope};
use hexis_store::{Corpus, Extent, StoredDocument};
use hexis_text as text;
use jiff::Timestamp;

use crate::{DocumentError, Documents, Result, ocr};

const DEFAULT_FOUND: usize = 10;
const DEFAULT_READ: u32 = 4000;

impl Documents {
    pub async fn search(&self, asked: DocumentSearch) -> Result<FoundPassages> {
        let DocumentSearch { query, chunks, path, kind, desk, limit } = asked;
        let mut spans = None;
        if path.is_some() || kind.is_some() {
            spans = Some(self.store.passage_spans(path.as_deref(), kind.as_deref()).await?);
        }
        if desk {
            let items = self.store.desk(Timestamp::now()).await?.into_iter().map(|(_, span)| span);
            let fits = |(first, _): &(i64, i64)| {
                spans.as_ref().is_none_or(|all| all.iter().any(|it| (it.0..=it.1).contains(first)))
            };
            spans = Some(items.filter(fits).collect());
        }
        let scope = Scope { spans, one_per_thread: !chunks, ..Scope::default() };
        let limit = limit.unwrap_or(DEFAULT_FOUND).min(MAX_FOUND);
        let Hits { hits, notice } =
            self.memories.search.find(Corpus::Passages, &query, scope, limit).await?;
        let found = |(item, document, passage): (i64, StoredDocument, Passage)| FoundPassage {
            place: passage.locator.to_string(),
            citation: Citation::of(document.id, passage.number).to_string(),
            score: Hit::score_of(&hits, item),
            document: document.shown,
            passage,
        };
        let passages = self.store.passages_numbered(&Hit::items(&hits)).await?;
        let mut items: Vec<_> = passages.into_iter().map(found).collect();
        items.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(FoundPassages { items, notice })
    }

    /// By its id, its hash or its path, or by a citation, whose passage comes with it.
    pub async fn find(&self, asked: &str) -> Result<(StoredDocument, Option<u32>)> {
        Ok(match asked.parse() {
            Ok(Citation { document, number }) => {
                (self.store.find_document(&document).await?, Some(number))
            }
            Err(_) => {
                (self.store.find_document(asked.strip_prefix("doc:").unwrap_or(asked)).await?, None)
            }
        })
    }

    pub async fn open(&self, asked: &str, query: TextQuery) -> Result<DocumentText> {
        let (document, cited) = self.find(asked).await?;
        // An offset goes on from a citation into the rest of the document.
        let passage =
            query.passage.or(cited.filter(|_| query.pages.is_none() && query.offset.is_none()));
        let part = self.part(&document, query.pages, passage.map(|it| [it, it])).await?;
        self.read(document, &part, query.offset, query.chars).await
    }

    /// The passages on these pages, or with these numbers, or else all. It is never empty.
    pub(crate) async fn part(
        &self,
        document: &StoredDocument,
        pages: Option<Pages>,
        passages: Option<[u32; 2]>,
    ) -> Result<Vec<Extent>> {
        let mut part = self.store.extents(document.id).await?;
        part.retain(|it| pages.is_none_or(|pages| (pages.first..=pages.last).contains(&it.page)));
        part.retain(|it| passages.is_none_or(|[first, last]| (first..=last).contains(&it.number)));
        let why = match (&document.error, pages, document.pages) {
            _ if !part.is_empty() => return Ok(part),
            (Some(why), ..) => format!("could not be read: {why}"),
            _ if document.state == DocumentState::Pending => {
                "has not been read yet. Ingest it again".to_owned()
            }
            _ if document.passages == 0 => "has no text".to_owned(),
            (_, Some(_), None) => {
                format!("has no pages, since it is {}. Read it by its offsets", document.kind)
            }
            (_, Some(pages), Some(all)) if pages.first <= all => {
                format!("has no text on page {pages}")
            }
            (_, Some(_), Some(all)) => format!("has only {}", text::counted(all, "page")),
            _ => format!("has only {}", text::counted(document.passages, "passage")),
        };
        Err(DocumentError::Invalid(format!("{} {why}", text::quote(document.name()))))
    }

    pub(crate) async fn read(
        &self,
        document: StoredDocument,
        part: &[Extent],
        offset: Option<u32>,
        chars: Option<u32>,
    ) -> Result<DocumentText> {
        let (start, end) =
            (part[0].start, part[part.len() - 1].start + part[part.len() - 1].length);
        let (offset, chars) = (offset.unwrap_or(0).max(start), chars.unwrap_or(DEFAULT_READ));
        if offset >= end {
            return Err(DocumentError::Invalid(format!(
                "the offset {offset} is past the end, which is at {end}"
            )));
        } else if !(1..=MAX_READ).contains(&chars) {
            return Err(DocumentError::Invalid(format!(
                "from 1 to {MAX_READ} characters are read at once"
            )));
        }
        let until = end.min(offset.saturating_add(chars));
        let holding = |at: u32| part[part.partition_point(|it| it.start <= at) - 1];
        let (first, last) = (holding(offset), holding(until - 1));
        let passages = self.store.passages(document.id, [first.number, last.number]).await?;
        let letters = passages.iter().flat_map(|passage| passage.text.chars());
        let text =
            letters.skip((offset - first.start) as usize).take((until - offset) as usize).collect();
        let place = |it: &Passage| Place {
            number: it.number,
            offset: it.offset,
            place: it.locator.to_string(),
        };
        let places = passages.iter().map(place).collect();
        Ok(DocumentText {
            document: document.shown,
            offset,
            text,
            next: (until < end).then_some(until),
            places,
        })
    }

    pub async fn status(&self) -> Result<CabinetStatus> {
        let (stored, search) = (self.store.cabinet_status().await?, &self.memories.search);
        let embedded = search.embedded(Corpus::Passages).await? as u64;
        Ok(CabinetStatus { embedded, has_tesseract: ocr::is_installed(), ..stored })
    }

    pub async fn has_any(&self) -> Result<bool> {
        Ok(self.store.has_documents().await?)
    }
}
