//! Putting one file into the cabinet.

use hexis_contract::{
    DocumentState, DocumentUpload, IngestOutcome, Ingested, MAX_DOCUMENT, NewDeskItem, Warning,
    WarningCode, file_name,
};
use hexis_reader::{Format, Hints, ReadError, Reading};
use hexis_store::{Original, Place, StoreError, StoredDocument, Text};
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::error::Unread;
use crate::{DocumentError, Documents, Result, Transcriber, ocr};

/// In bytes.
const MAX_PATH: usize = 2000;
const MAX_TITLE: usize = 300;
/// A key's own file is no longer than this, and has one of these in it.
const KEY_FILE: usize = 64 << 10;
const KEY_MARKS: [&str; 4] =
    ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----", "PuTTY-User-Key-File", "AGE-SECRET-KEY-1"];

pub struct Source<'a> {
    pub upload: DocumentUpload,
    pub bytes: Vec<u8>,
    /// What a server has said that it is.
    pub media_type: Option<String>,
    /// Whose path it is: empty for the gateway's own machine, the web and nodes.
    pub machine: &'a str,
    pub added_by: &'a str,
    /// Without one, a recording is skipped.
    pub transcriber: Option<&'a dyn Transcriber>,
}

impl Documents {
    /// What is wrong with the file itself is an outcome, and no error.
    pub async fn ingest(&self, mut source: Source<'_>) -> Result<Ingested> {
        source.check()?;
        let (hints, path) = (source.hints(), source.upload.path.clone());
        let place = source.upload.replace.then_some(Place { path: &path, machine: source.machine });
        let is_changed = match &place {
            Some(place) => self.store.has_read_from(place).await?,
            None => false,
        };
        let old = if is_changed { ". Searches still find its earlier version" } else { "" };
        let document = match source.upload.sha256.as_deref().filter(|_| source.bytes.is_empty()) {
            Some(hash) => self
                .store
                .document_with_hash(hash)
                .await?
                .ok_or_else(|| StoreError::NoDocument(hexis_text::quote(hash)))?,
            None => match source.reason_to_skip(&hints) {
                // A file that has been emptied takes its words out of searches.
                Some(why) if !(is_changed && source.bytes.is_empty()) => {
                    return Ok(skipped(why + old));
                }
                _ => self.keep_original(&source).await?,
            },
        };
        let mut text = None;
        if needs_reading(&document) {
            if source.bytes.is_empty() {
                source.bytes = self.whole_original(&document).await?;
            }
            let reading = match source.bytes.is_empty() {
                true => Ok(Reading { kind: "text".to_owned(), ..Reading::default() }),
                false => self.extract(&source.bytes, &hints, source.transcriber).await,
            };
            match reading {
                Ok(reading) => text = Some(source.text(reading)),
                Err(Unread::Unsupported(why)) => {
                    self.store.discard_original(document.id).await?;
                    return Ok(skipped(why + old));
                }
                Err(Unread::Failed(why)) => {
                    self.store.note_unreadable(document.id, &why).await?;
                    let document = Some(self.store.document(document.id).await?.shown);
                    return Ok(Ingested {
                        outcome: IngestOutcome::Failed,
                        why: Some(why + old),
                        document,
                    });
                }
            }
        }
        let (filed, has_replaced) =
            self.store.file_document(document.id, text.as_ref(), place).await?;
        let outcome = match (has_replaced, document.state) {
            (true, _) => IngestOutcome::Replaced,
            (false, DocumentState::Read) if filed.passages == document.passages => {
                IngestOutcome::Unchanged
            }
            (false, _) => IngestOutcome::Read,
        };
        if !source.upload.bulk && filed.passages > 0 {
            self.load(NewDeskItem { document: filed.id.to_string(), ..NewDeskItem::default() })
                .await?;
        }
        self.memories.search.catch_up();
        Ok(Ingested { outcome, why: None, document: Some(filed.shown) })
    }

    async fn keep_original(
        &self,
        Source { upload, bytes, added_by, .. }: &Source<'_>,
    ) -> Result<StoredDocument> {
        let sha256 = hex::encode(Sha256::digest(bytes));
        if let Some(known) = self.store.document_with_hash(&sha256).await? {
            return Ok(known);
        }
        let title = upload.title.as_deref().unwrap_or(file_name(&upload.path));
        let original = Original { sha256: &sha256, path: &upload.path, title, bytes, added_by };
        Ok(self.store.add_original(original, Timestamp::now()).await?)
    }

    async fn whole_original(&self, document: &StoredDocument) -> Result<Vec<u8>> {
        let (mut bytes, mut place) = (Vec::new(), 0);
        while let Some(piece) = self.store.original_piece(document.id, place).await? {
            bytes.extend(piece);
            place += 1;
        }
        Ok(bytes)
    }
}

impl Source<'_> {
    fn check(&self) -> Result<()> {
        let DocumentUpload { path, title, .. } = &self.upload;
        let why = if path.trim().is_empty() || path.len() > MAX_PATH {
            format!("a document's path takes some text, and at most {MAX_PATH} bytes")
        } else if title
            .as_ref()
            .is_some_and(|it| it.trim().is_empty() || it.chars().count() > MAX_TITLE)
        {
            format!("a title takes some text, and at most {MAX_TITLE} characters")
        } else if self.bytes.len() > MAX_DOCUMENT {
            format!("a document takes at most {} MiB", MAX_DOCUMENT >> 20)
        } else {
            return Ok(());
        };
        Err(DocumentError::Invalid(why))
    }

    fn hints(&self) -> Hints {
        let path = self.upload.path.as_str();
        let name =
            if path.contains("://") { path.split(['?', '#']).next().unwrap_or(path) } else { path };
        Hints {
            name: name.to_owned(),
            kind: self.upload.kind.clone(),
            media_type: self.media_type.clone(),
        }
    }

    fn reason_to_skip(&self, hints: &Hints) -> Option<String> {
        if let Err(ReadError::Unsupported(why)) = Format::of(&self.bytes, hints) {
            return Some(why);
        }
        let small =
            Some(&self.bytes).filter(|bytes| self.upload.bulk && bytes.len() <= KEY_FILE)?;
        let text = String::from_utf8_lossy(small);
        KEY_MARKS
            .iter()
            .any(|mark| text.contains(mark))
            .then(|| "it holds a private key".to_owned())
    }

    fn text(&self, Reading { kind, title, pages, pieces, mut warnings, .. }: Reading) -> Text {
        if pieces.is_empty() {
            warnings
                .push(Warning { code: WarningCode::NoText, message: "it has no text".to_owned() });
        }
        let title = self
            .upload
            .title
            .clone()
            .or(title)
            .unwrap_or_else(|| file_name(&self.upload.path).to_owned());
        let passages = pieces.into_iter().map(|piece| (piece.locator, piece.text)).collect();
        Text { kind, title, pages, warnings, passages }
    }
}

/// What has failed is tried again, and so are scanned pages once they can be read.
fn needs_reading(document: &StoredDocument) -> bool {
    let lacks_scans = document.warnings.iter().any(|it| it.message.ends_with(ocr::NOT_INSTALLED));
    document.kind.is_empty() || (lacks_scans && ocr::is_installed())
}

fn skipped(why: String) -> Ingested {
    Ingested { outcome: IngestOutcome::Skipped, why: Some(why), document: None }
}
