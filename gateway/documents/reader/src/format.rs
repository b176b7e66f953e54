//! What a file is. Its first bytes decide, and its name only tells kinds of text apart.

use hexis_contract::file_name;
use infer::MatcherType;
use serde::{Deserialize, Serialize};

use crate::ReadError;

/// As in Git, a file is not text if these have a NUL.
const SNIFFED: usize = 8000;
/// The types that a file's content shows beyond doubt, each with the extensions that are right for it.
const EXTENSIONS: [(&str, &[&str]); 10] = [
    ("pdf", &["pdf"]),
    ("docx", &["docx", "docm", "dotx"]),
    ("pptx", &["pptx", "pptm", "ppsx"]),
    ("xlsx", &["xlsx", "xlsm", "xltx"]),
    ("xls", &["xls"]),
    ("odt", &["odt"]),
    ("ods", &["ods"]),
    ("odp", &["odp"]),
    ("epub", &["epub"]),
    ("rtf", &["rtf"]),
];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Hints {
    pub name: String,
    /// What a user has said that it is, as an extension.
    pub kind: Option<String>,
    /// What a server has said that it is.
    pub media_type: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Pdf,
    /// Office's and LibreOffice's files, and books.
    Zip,
    /// Office's older files, and its locked ones.
    Compound,
    Rtf,
    Text,
    Image,
    Recording,
}

impl Format {
    /// It only compares a few bytes, so the gateway may call it too.
    pub fn of(bytes: &[u8], hints: &Hints) -> Result<Self, ReadError> {
        let start = &bytes[..bytes.len().min(SNIFFED)];
        let is_text = !start.contains(&0) || encoding_rs::Encoding::for_bom(start).is_some();
        let named = hints.extension();
        // A PDF's mark may come after up to 1 KiB of other things.
        let mark = start.windows(5).take(1024).position(|it| it == b"%PDF-");
        let found = match start {
            [] => return Err(ReadError::Unsupported("it is empty".into())),
            _ if mark.is_some_and(|at| at == 0 || !is_text || named == "pdf") => Self::Pdf,
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::Compound,
            _ if start.starts_with(br"{\rtf") => Self::Rtf,
            _ if is_text => Self::Text,
            // `infer` knows an MP3 with no tag only in its commonest form.
            [0xff, 0xe2 | 0xe3 | 0xf2 | 0xf3 | 0xfa | 0xfb, ..] => Self::Recording,
            _ => match infer::get(start).map(|it| (it.matcher_type(), it.extension())) {
                Some((MatcherType::Audio | MatcherType::Video, _)) => Self::Recording,
                Some((_, "png" | "jpg" | "tif" | "webp" | "gif" | "bmp")) => Self::Image,
                _ if is_known(&named) => {
                    return Err(ReadError::damaged(format!(
                        "it does not begin as a .{named} does"
                    )));
                }
                Some((_, kind)) => return Err(unsupported(&format!("a .{kind} file"))),
                None => return Err(unsupported("binary data")),
            },
        };
        Ok(found)
    }
}

impl Hints {
    /// In lower case, without its dot.
    pub(crate) fn extension(&self) -> String {
        let own = file_name(&self.name).rsplit_once('.').map(|(_, extension)| extension);
        let extension = self.kind.as_deref().or(own).unwrap_or_default();
        extension.trim_start_matches('.').to_ascii_lowercase()
    }
}

pub(crate) fn unsupported(what: &str) -> ReadError {
    ReadError::Unsupported(format!("it is {what}, which Hexis does not read"))
}

pub(crate) fn is_misnamed(extension: &str, kind: &str) -> bool {
    let own = EXTENSIONS.iter().find(|(known, _)| *known == kind);
    match own {
        Some((_, right)) if right.contains(&extension) => false,
        Some(_) => is_known(extension) || matches!(extension, "txt" | "md" | "csv" | "doc"),
        None => is_known(extension),
    }
}

fn is_known(extension: &str) -> bool {
    EXTENSIONS.iter().any(|(_, right)| right.contains(&extension))
}
