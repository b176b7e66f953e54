//! From a file's bytes to its passages: by a parser, by Tesseract or by a node's transcription.

use hexis_contract::{Locator, Warning, WarningCode};
use hexis_reader::{Format, Hints, ReadError, Reading, Request, Writer};
use hexis_text as text;

use crate::error::Unread;
use crate::{Documents, Transcriber, child, ocr};

/// Each takes some seconds.
const MAX_SCANS: usize = 500;
/// How many pages a warning names.
const NAMED: usize = 10;

impl Documents {
    /// A file's text with its pages marked, for whoever needs it once. Nothing is stored.
    pub async fn text_of(&self, bytes: &[u8], hints: &Hints) -> Result<String, String> {
        let reading = self.extract(bytes, hints, None).await.map_err(|why| why.to_string())?;
        let (mut all, mut last) = (String::new(), None);
        for piece in reading.pieces {
            let page = Locator {
                page: piece.locator.page,
                slide: piece.locator.slide,
                ..Locator::default()
            };
            if page != Locator::default() && last.as_ref() != Some(&page) {
                all += &format!("[{page}]\n");
            }
            (all, last) = (all + &piece.text, Some(page));
        }
        if all.is_empty() {
            return Err("it has no text".to_owned());
        }
        all.extend(reading.warnings.iter().map(|warning| format!("[Note: {}]\n", warning.message)));
        Ok(all)
    }

    pub(crate) async fn extract(
        &self,
        bytes: &[u8],
        hints: &Hints,
        transcriber: Option<&dyn Transcriber>,
    ) -> Result<Reading, Unread> {
        let format = Format::of(bytes, hints)?;
        if format == Format::Recording {
            let refusal = "it is a recording, which only the user's own `hexis ingest` transcribes";
            let transcriber = transcriber.ok_or_else(|| Unread::Unsupported(refusal.to_owned()))?;
            let words = transcriber.transcribe(bytes).await.map_err(Unread::Failed)?;
            return of_words("recording", Locator::default(), &words);
        }
        let _turn = self.readers.acquire().await;
        if format == Format::Image {
            if !ocr::is_installed() {
                return Err(Unread::Failed(format!("it is a picture, and {}", ocr::NOT_INSTALLED)));
            }
            let words = ocr::read(bytes).await.map_err(Unread::Failed)?.unwrap_or_default();
            let mut reading = of_words("image", Locator::default(), &words)?;
            let message =
                "its words were recognised in a picture, and some may be wrong".to_owned();
            let warning = Warning { code: WarningCode::OcrUsed, message };
            reading.warnings.extend(Some(warning).filter(|_| !reading.pieces.is_empty()));
            return Ok(reading);
        }
        let answer = child::ask(&Request::Read(hints.clone()), bytes).await?;
        let reading: Result<Reading, ReadError> =
            serde_json::from_slice(&answer).map_err(|why| Unread::Failed(why.to_string()))?;
        read_scans(reading?, bytes).await
    }
}

fn of_words(kind: &str, locator: Locator, words: &str) -> Result<Reading, Unread> {
    let mut out = Writer::default();
    out.at(locator);
    out.paragraph(words)?;
    Ok(Reading { kind: kind.to_owned(), ..out.finish() })
}

/// Adds the words of a PDF's pages that are pictures.
async fn read_scans(mut reading: Reading, pdf: &[u8]) -> Result<Reading, Unread> {
    let (mut read, mut unread, mut why) = (Vec::new(), Vec::new(), String::new());
    let scans = std::mem::take(&mut reading.scans);
    for (place, &page) in scans.iter().enumerate() {
        let words = match place {
            _ if !ocr::is_installed() => Err(ocr::NOT_INSTALLED.to_owned()),
            MAX_SCANS.. => Err(format!("at most {MAX_SCANS} pages of a file are recognised")),
            _ => match child::ask(&Request::Scan(page), pdf).await {
                Ok(picture) => ocr::read(&picture)
                    .await
                    .and_then(|words| words.ok_or_else(|| "no word is legible".to_owned())),
                Err(why) => Err(why.to_string()),
            },
        };
        match words {
            Ok(words) if words.trim().is_empty() => {}
            Ok(words) => {
                let locator = Locator { page: Some(page), ..Locator::default() };
                reading.pieces.extend(of_words("", locator, &words)?.pieces);
                read.push(page);
            }
            Err(cause) => {
                unread.push(page);
                why = cause;
            }
        }
    }
    reading.pieces.sort_by_key(|piece| piece.locator.page.filter(|_| !read.is_empty()));
    if !unread.is_empty() && reading.pieces.is_empty() {
        return Err(Unread::Failed(format!("its pages are pictures, and {why}")));
    }
    for (pages, code, what) in [
        (
            read,
            WarningCode::OcrUsed,
            "the words were recognised in a picture, and some may be wrong".to_owned(),
        ),
        (unread, WarningCode::ImageOnlyPage, format!("there is only a picture, and {why}")),
    ] {
        let (plural, more) = (
            if pages.len() > 1 { "s" } else { "" },
            if pages.len() > NAMED { " and more" } else { "" },
        );
        let message =
            format!("on page{plural} {}{more}, {what}", text::join(pages.iter().take(NAMED)));
        reading.warnings.extend((!pages.is_empty()).then_some(Warning { code, message }));
    }
    Ok(reading)
}
