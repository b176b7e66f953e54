//! What the receiving end tells of a copy. A node writes it to its job's stderr, a line of JSON each.

use hexis_protocol::transfer::Hash;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A longer line is no report.
const MAX_LINE: usize = 256 * 1024;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Report {
    /// All that there is to copy.
    Total { files: u64, bytes: u64 },
    /// So many more bytes have been sent, or need not be.
    Progress { bytes: u64 },
    /// A file is whole under its name. With `was_there`, the same one was there already.
    File { path: String, bytes: u64, blake3: String, was_there: bool },
    /// A link, a device or the like, which no copy takes.
    Skipped { path: String, why: String },
    /// Something that should have been copied, and was not.
    Problem { path: String, why: String },
    /// The last one, unless the copy broke off.
    Done(Summary),
    /// Why nothing is happening, for a person.
    Notice { text: String },
    /// The last one, if the copy broke off.
    Failed { why: String },
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    /// The files that were copied or were there already, and their size.
    pub files: u64,
    pub bytes: u64,
    pub already_there: u64,
    pub problems: u64,
    /// That of the one file. For several, that of a line for each: its hash, two spaces and its path.
    pub blake3: Option<String>,
}

/// A [`Summary`] in the making.
#[derive(Default)]
pub(crate) struct Tally {
    pub summary: Summary,
    lines: blake3::Hasher,
}

impl Tally {
    pub fn add(&mut self, path: &[u8], bytes: u64, hash: Hash, was_there: bool) -> String {
        let hex = blake3::Hash::from(hash).to_hex().to_string();
        self.lines.update(&[hex.as_bytes(), b"  ", path, b"\n"].concat());
        let summary = &mut self.summary;
        summary.files += 1;
        summary.bytes += bytes;
        summary.already_there += u64::from(was_there);
        summary.blake3 = Some(hex.clone());
        hex
    }

    pub fn finish(mut self) -> Summary {
        if self.summary.files > 1 {
            self.summary.blake3 = Some(self.lines.finalize().to_hex().to_string());
        }
        self.summary
    }
}

/// Finds the reports in a job's stderr, however that is cut into pieces.
#[derive(Default)]
pub struct ReportLines(Vec<u8>);

impl ReportLines {
    pub fn take(&mut self, piece: &[u8]) -> Vec<Report> {
        let mut reports = Vec::new();
        for part in piece.split_inclusive(|byte| *byte == b'\n') {
            self.0.extend(part);
            if part.ends_with(b"\n") || self.0.len() > MAX_LINE {
                reports.extend(serde_json::from_slice::<Report>(&std::mem::take(&mut self.0)));
            }
        }
        reports
    }
}
