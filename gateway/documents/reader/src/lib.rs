//! Turns a document's bytes into passages.
//!
//! The bytes are a stranger's, so the gateway never calls a parser itself. It starts its own program
//! with [`ARGUMENT`], which confines itself in [`serve`] before it reads anything.

mod confine;
mod error;
mod format;
mod mail;
mod office;
mod passages;
mod pdf;
mod plain;
mod rtf;
mod sheets;
mod xml;

use std::io::{self, BufRead, Read, Write};
use std::process::ExitCode;

use hexis_contract::{Warning, WarningCode};
use serde::{Deserialize, Serialize};

pub use crate::confine::{MAX_MEMORY, MAX_SECONDS};
pub use crate::error::ReadError;
pub use crate::format::{Format, Hints};
pub use crate::passages::{MAX_TEXT, Piece, Writer};

pub const ARGUMENT: &str = "--read-document";

/// The first line of the child's stdin. The document follows it.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answers with the JSON of a `Result` of a [`Reading`].
    Read(Hints),
    /// Answers with a PGM image of the pictures on this page of a PDF.
    Scan(u32),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reading {
    /// Such as `pdf`.
    pub kind: String,
    pub title: Option<String>,
    pub pages: Option<u32>,
    /// Together they are the whole text.
    pub pieces: Vec<Piece>,
    pub warnings: Vec<Warning>,
    /// The pages that have pictures and no text.
    pub scans: Vec<u32>,
}

/// Is the child process, from its start to its end.
pub fn serve() -> ExitCode {
    let served = || {
        let (mut stdin, mut stdout) = (io::stdin().lock(), io::stdout().lock());
        if let Err(why) = confine::confine() {
            // The parent is still writing.
            io::copy(&mut stdin, &mut io::sink())?;
            let refusal = Err::<(), _>(ReadError::Unconfined(why.to_string()));
            return Ok(serde_json::to_writer(stdout, &refusal)?);
        }
        let (mut request, mut bytes) = (String::new(), Vec::new());
        stdin.read_line(&mut request)?;
        stdin.read_to_end(&mut bytes)?;
        let answer = match serde_json::from_str(&request)? {
            Request::Read(hints) => serde_json::to_vec(&read(bytes, &hints))?,
            Request::Scan(page) => pdf::scan(bytes, page).unwrap_or_default(),
        };
        stdout.write_all(&answer).and_then(|()| stdout.flush())
    };
    served().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn read(bytes: Vec<u8>, hints: &Hints) -> Result<Reading, ReadError> {
    let mut out = Writer::default();
    out.reading.kind = read_into(&mut out, bytes, hints)?.to_owned();
    let named = hints.extension();
    if format::is_misnamed(&named, &out.reading.kind) {
        let message = format!("it is named .{named}, and was read as {}", out.reading.kind);
        out.warn(WarningCode::WrongExtension, message);
    }
    Ok(out.finish())
}

/// Returns the document's type.
fn read_into(out: &mut Writer, bytes: Vec<u8>, hints: &Hints) -> Result<&'static str, ReadError> {
    match Format::of(&bytes, hints)? {
        Format::Pdf => pdf::read(out, bytes).map(|()| "pdf"),
        Format::Zip => office::read(out, &bytes),
        Format::Compound => office::read_compound(out, &bytes),
        Format::Rtf => rtf::read(out, &bytes).map(|()| "rtf"),
        Format::Text => plain::read(out, &bytes, hints),
        Format::Image | Format::Recording => Err(ReadError::Unsupported("it has no text".into())),
    }
}
