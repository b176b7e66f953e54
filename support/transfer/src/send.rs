//! The end of a copy that has the files.

use std::fs::File;
use std::io::{self, Read, Seek, Write};

use hexis_protocol::transfer::{
    Begin, Entry, FromReceiver, FromSender, Hash, LeftOut, MAX_BATCH, Total, Want,
};

use crate::error::cause;
use crate::folder::{Folder, LastFolder};
use crate::frames::{Frames, PIECE, Piece, hash_more};
use crate::report::Tally;
use crate::stat::{Access, Kind, Stat};
use crate::walk::{Found, What};
use crate::{RelativePath, Source, Summary, TransferError, system};

/// A batch ends once its paths take this much, so that it fits in a frame.
const BATCH_BYTES: usize = 256 * 1024;
const CHANGED: &str = "it changed while it was read. Copy it again";

struct Sender<'a, R: Read, W: Write> {
    frames: Frames<R, W>,
    /// Each entry, with its source and its path in that source's root.
    batch: Vec<(Entry, &'a Source, RelativePath)>,
    batch_bytes: usize,
    /// The source that was last read from, with its root.
    open: Option<(&'a Source, Folder, LastFolder)>,
    buffer: Vec<u8>,
    tally: Tally,
}

/// Why a file was not sent whole.
enum Fault {
    File(io::Error),
    Stream(TransferError),
}

/// Sends `sources` to the receiver that reads `output` and answers on `input`. It is the receiver
/// that says what was stored.
pub fn send(
    sources: &[Source],
    recursive: bool,
    input: impl Read,
    output: impl Write,
) -> Result<Summary, TransferError> {
    let mut total = Total::default();
    for source in sources {
        source.walk(recursive, &mut |Found { what, .. }| {
            if let Some(bytes) = file_size(&what) {
                total = Total { files: total.files + 1, bytes: total.bytes.saturating_add(bytes) };
            }
            Ok(())
        })?;
    }
    let mut sender = Sender {
        frames: Frames::new(input, output),
        batch: Vec::new(),
        batch_bytes: 0,
        open: None,
        buffer: vec![0; PIECE],
        tally: Tally::default(),
    };
    sender.frames.write(&FromSender::Total(total))?;
    for source in sources {
        let top = RelativePath::default().join(std::slice::from_ref(&source.name));
        source.walk(recursive, &mut |found| sender.add(source, &top, found))?;
    }
    sender.send_batch()?;
    sender.frames.write(&FromSender::Done(()))?;
    sender.frames.flush()?;
    Ok(sender.tally.finish())
}

fn file_size(what: &What) -> Option<u64> {
    match what {
        What::Copied(stat) if stat.kind == Kind::File => Some(stat.size),
        _ => None,
    }
}

impl<'a, R: Read, W: Write> Sender<'a, R, W> {
    fn add(
        &mut self,
        source: &'a Source,
        top: &RelativePath,
        Found { below, what }: Found,
    ) -> Result<(), TransferError> {
        let (path, size) = (top.join(below.names()).to_bytes().into(), file_size(&what));
        let left_out = match what {
            What::Copied(stat) => {
                let entry = Entry { path, size, mode: stat.mode };
                self.batch_bytes += entry.path.len();
                self.batch.push((entry, source, source.path.join(below.names())));
                let is_full = self.batch.len() >= MAX_BATCH || self.batch_bytes >= BATCH_BYTES;
                return if is_full { self.send_batch() } else { Ok(()) };
            }
            What::Skipped(why) => LeftOut { path, why: why.to_owned(), is_fault: false },
            What::Unreadable(why) => LeftOut { path, why, is_fault: true },
        };
        Ok(self.frames.write(&FromSender::LeftOut(left_out))?)
    }

    fn send_batch(&mut self) -> Result<(), TransferError> {
        let batch = std::mem::take(&mut self.batch);
        self.batch_bytes = 0;
        let entries = batch.iter().map(|(entry, ..)| entry.clone()).collect();
        self.frames.write(&FromSender::Entries(entries))?;
        self.frames.flush()?;
        let wants = match self.frames.read()? {
            Piece::Message(FromReceiver::Wants(wants)) if wants.len() == batch.len() => wants,
            _ => return Err(TransferError::Violation("no answer to a batch")),
        };
        for ((entry, source, path), want) in batch.into_iter().zip(wants) {
            if !want.send && want.present.is_none() {
                continue;
            }
            let last = match self.send_file(&entry, source, &path, want) {
                Ok(last) => last,
                Err(Fault::File(error)) => FromSender::Failed(cause(&error)),
                Err(Fault::Stream(error)) => return Err(error),
            };
            self.frames.write(&last)?;
        }
        Ok(())
    }

    /// Returns the file's last frame.
    fn send_file(
        &mut self,
        entry: &Entry,
        source: &'a Source,
        path: &RelativePath,
        want: Want,
    ) -> Result<FromSender, Fault> {
        let (mut file, before) = self.open(source, path)?;
        let (length, mut hash) = (before.size, blake3::Hasher::new());
        if let Some(present) = want.present {
            let is_same = begins_with(&mut file, (length, present), &mut hash)?;
            check_unchanged(&file, &before)?;
            if is_same {
                self.tally.add(&entry.path, length, present, true);
            }
            if is_same || !want.send {
                return Ok(FromSender::Same(is_same));
            }
        }
        let offset = match want.part.filter(|(had, _)| *had <= length) {
            Some(part) if begins_with(&mut file, part, &mut hash)? => part.0,
            _ => 0,
        };
        self.frames.write(&FromSender::Begin(Begin {
            offset,
            size: length,
            modified_seconds: before.modified.0,
            modified_nanoseconds: before.modified.1,
        }))?;
        let mut rest = (&file).take(length - offset);
        while let count @ 1.. = rest.read(&mut self.buffer)? {
            hash.update(&self.buffer[..count]);
            self.frames.write_data(&self.buffer[..count])?;
        }
        if hash.count() != length {
            return Err(io::Error::other(CHANGED).into());
        }
        check_unchanged(&file, &before)?;
        let hash = hash.finalize().into();
        self.tally.add(&entry.path, length, hash, false);
        Ok(FromSender::End(hash))
    }

    fn open(&mut self, source: &'a Source, path: &RelativePath) -> io::Result<(File, Stat)> {
        let kept = self.open.take().filter(|(last, ..)| std::ptr::eq(*last, source));
        let open = || source.root.open().map(|top| (source, top, LastFolder::default()));
        let (_, top, last) = self.open.insert(kept.map_or_else(open, Ok)?);
        let (folders, name) = path.split().ok_or(io::ErrorKind::IsADirectory)?;
        last.descend(top, folders)?.file(name, Access::Read)
    }
}

/// Whether the file's first bytes have that hash. If so, `hash` and the file stand after them, and
/// otherwise at the start.
fn begins_with(
    file: &mut File,
    (length, expected): (u64, Hash),
    hash: &mut blake3::Hasher,
) -> io::Result<bool> {
    hash_more(&*file, length, hash)?;
    let is_so = hash.finalize() == expected;
    if !is_so {
        hash.reset();
        file.rewind()?;
    }
    Ok(is_so)
}

fn check_unchanged(file: &File, before: &Stat) -> io::Result<()> {
    let marks = |it: &Stat| (it.size, it.modified, it.changed);
    (marks(&system::stat(file)?) == marks(before)).then_some(()).ok_or(io::Error::other(CHANGED))
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::File(error)
    }
}

impl From<hexis_protocol::frame::FrameError> for Fault {
    fn from(error: hexis_protocol::frame::FrameError) -> Self {
        Self::Stream(error.into())
    }
}
