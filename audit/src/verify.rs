//! Checks an export from its first entry to its end, in constant memory.

use std::io::{self, BufRead};

use hexis_protocol::Fingerprint;
use serde::{Deserialize, Serialize};
use serde_json::{Deserializer, Value};

use crate::seal::unseal;
use crate::text::Text;
use crate::{Head, JobEnd};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    pub entries: u64,
    pub jobs: u64,
    pub receipts: u64,
    /// Entries whose words were deleted or pruned, a job's receipt with them.
    pub deleted: u64,
    /// The entries before the first, which the gateway says that it has archived.
    pub archived: u64,
    pub head: Head,
    /// The key that closed the export.
    pub gateway: Option<Fingerprint>,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("entry {0} was changed: it does not match its hash and signature")]
    Changed(u64),
    #[error(
        "entry {0} was changed, or this is no export: that is UTF-8 text, with one JSON object for each entry"
    )]
    Unreadable(u64),
    #[error("entry {first} was removed or moved: entry {next} stands in its place")]
    Removed { first: u64, next: u64 },
    #[error("entry {0} was replaced: the next one follows another entry {0}")]
    Replaced(u64),
    #[error(
        "entry {0} was removed, or the export was cut short there: its closing line is missing"
    )]
    Cut(u64),
    #[error("entry {0} was added after the export's closing line")]
    Added(u64),
    #[error(
        "entry {seq} is signed by the key {key}. If that was this gateway's, name each of its keys with --key"
    )]
    Foreign { seq: u64, key: Fingerprint },
    #[error("entry {0} has a receipt that its node did not sign for that job and result")]
    FalseReceipt(u64),
    #[error("cannot read the entries: {0}")]
    Read(#[from] io::Error),
}

impl Fault {
    /// The first entry that is not as it was written.
    pub fn entry(&self) -> Option<u64> {
        use Fault::*;
        match *self {
            Changed(seq) | Unreadable(seq) | Replaced(seq) | Cut(seq) | Added(seq) => Some(seq),
            FalseReceipt(seq) | Removed { first: seq, .. } | Foreign { seq, .. } => Some(seq),
            Read(_) => None,
        }
    }
}

/// Checks the entries from the `from`th on. With no `trusted` keys, the first entry's is taken. Archives
/// may come first, in their order.
pub fn verify(
    mut export: impl BufRead,
    from: u64,
    mut trusted: Vec<Fingerprint>,
) -> Result<Summary, Fault> {
    if export.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        export.consume(BYTE_ORDER_MARK.len());
    }
    let mut summary = Summary::default();
    summary.head.seq = from.saturating_sub(1);
    let mut has_seen_text = false;
    for value in Deserializer::from_reader(export).into_iter::<Value>() {
        let seq = summary.head.seq + 1;
        let mut value = value.map_err(|error| match error.is_io() {
            true => Fault::Read(error.into()),
            false => Fault::Unreadable(seq),
        })?;
        let is_first = summary.entries == 0 && summary.archived == 0;
        let follows_end = summary.gateway.take().is_some();
        if follows_end && value["kind"] != "archived" {
            return Err(Fault::Added(seq));
        } else if !value.is_object() {
            return Err(Fault::Unreadable(seq));
        } else if is_first && value["seq"].as_u64().is_some_and(|at| (1..from).contains(&at)) {
            continue;
        }
        let job = (value["kind"] == "job").then(|| JobEnd::deserialize(&value));
        let (link, hash, text) = unseal(&mut value).ok_or(Fault::Changed(seq))?;
        let key = link.gateway_key.fingerprint();
        if trusted.is_empty() {
            trusted.push(key);
        }
        if !trusted.contains(&key) {
            return Err(Fault::Foreign { seq, key });
        }
        let head = Head { seq: link.seq, hash: link.stands_for.clone().unwrap_or(hash) };
        if link.kind == "archived" && is_first {
            (summary.archived, summary.head) = (head.seq, head);
            continue;
        } else if link.kind == "archived" && follows_end && head == summary.head {
            continue;
        } else if link.seq != seq || link.kind == "archived" {
            return Err(Fault::Removed { first: seq, next: link.seq });
        } else if !is_first && link.prev != summary.head.hash {
            return Err(Fault::Replaced(seq - 1));
        }
        // Once words are kept beside the chain, no entry has a reason to be replaced.
        has_seen_text |= text != Text::Inline;
        if link.stands_for.is_some() && (link.kind != "erased" || has_seen_text) {
            return Err(Fault::Changed(seq));
        }
        if link.kind == "end" {
            summary.gateway = Some(key);
            continue;
        }
        if let Some(job) = job {
            let job = job.map_err(|_| Fault::FalseReceipt(seq))?;
            if job.receipt.as_ref().is_some_and(|it| !job.fits(it) || !it.is_genuine()) {
                return Err(Fault::FalseReceipt(seq));
            }
            summary.jobs += 1;
            summary.receipts += u64::from(job.receipt.is_some());
        }
        summary.deleted += u64::from(text == Text::Deleted || link.stands_for.is_some());
        summary.entries += 1;
        summary.head = head;
    }
    if summary.gateway.is_some() { Ok(summary) } else { Err(Fault::Cut(summary.head.seq + 1)) }
}
