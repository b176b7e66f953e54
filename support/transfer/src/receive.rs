//! The end of a copy that stores the files. It trusts nothing that the sender says.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use hexis_protocol::transfer::{
    Begin, Entry, FromReceiver, FromSender, Hash, LeftOut, MAX_BATCH, Total, Want,
};
use hexis_text as text;

use crate::error::cause;
use crate::folder::{Folder, LINK, LastFolder};
use crate::frames::{Frames, Piece};
use crate::report::Tally;
use crate::staging::{self, EXISTS, Part, WORTH_KEEPING, hidden_name};
use crate::stat::{Access, Kind};
use crate::{RelativePath, Report, Root, Summary, TransferError, system};

use crate::CONTENTS;

/// Whole files get their names in groups of up to so many, or of so many bytes, after one flush.
const GROUP: usize = 500;
const GROUP_BYTES: u64 = 64 << 20;
/// The most that is passed on of a sender's own words.
const MAX_WHY: usize = 300;

/// Where a copy goes. As with `cp`, one thing goes into a folder that is there, and otherwise takes
/// the path's last name.
#[derive(Debug, Clone)]
pub struct Destination {
    pub root: Root,
    pub path: RelativePath,
    /// Whether the path is a folder to copy into, also if it is not there yet.
    pub is_folder: bool,
    /// The name of the one thing that the sender may bring. Without it, the path is a folder.
    pub only: Option<OsString>,
    pub overwrite: bool,
}

struct Receiver<'a, R: Read, W: Write> {
    frames: Frames<R, W>,
    destination: &'a Destination,
    root: Folder,
    last: LastFolder,
    /// Whether the one thing takes the destination's own name. Known from the first entry on.
    is_renamed: Option<bool>,
    /// A folder that is being made under that name, with the file that says so.
    unfinished: Option<(Folder, OsString)>,
    /// Files that wait for their names, in the order that they came. One that was there has no part.
    whole: Vec<(Wanted, Hash, Option<Part>)>,
    /// The folders whose new names are not yet on the disk.
    unsynced: Vec<Folder>,
    tally: Tally,
    report: &'a mut dyn FnMut(Report),
}

struct Wanted {
    entry: Entry,
    path: RelativePath,
    size: u64,
    want: Want,
    part: Option<Part>,
}

impl Destination {
    /// `written` is relative to `root`.
    pub fn new(
        root: Root,
        written: &[u8],
        only: Option<OsString>,
        overwrite: bool,
    ) -> Result<Self, TransferError> {
        let (path, is_folder) = (RelativePath::parse(written)?, written.ends_with(b"/"));
        Ok(Self { root, path, is_folder, only, overwrite })
    }

    /// A path that a person typed. The folders of it that exist are followed through links.
    pub fn typed(
        path: &Path,
        only: Option<OsString>,
        overwrite: bool,
    ) -> Result<Self, TransferError> {
        let folder = path.ancestors().find(|it| it.is_dir()).unwrap_or(Path::new(""));
        let rest = slashed(path.strip_prefix(folder).unwrap_or(path));
        let own = Self::new(Root::at(Path::new(".").join(folder)), &rest, only, overwrite)?;
        Ok(Self { is_folder: slashed(path).ends_with(b"/"), ..own })
    }
}

/// Stores what the sender writes to `input`, and answers it on `output`.
pub fn receive(
    destination: &Destination,
    input: impl Read,
    output: impl Write,
    report: &mut dyn FnMut(Report),
) -> Result<Summary, TransferError> {
    let root = destination.root.open();
    let mut receiver = Receiver {
        frames: Frames::new(input, output),
        destination,
        root: root.map_err(|error| TransferError::at("the folder", cause(&error)))?,
        last: LastFolder::default(),
        is_renamed: None,
        unfinished: None,
        whole: Vec::new(),
        unsynced: Vec::new(),
        tally: Tally::default(),
        report,
    };
    // What came whole is kept, also if the rest never comes.
    let received = receiver.take_all();
    let committed = receiver.commit();
    receiver.sync_folders();
    received.and(committed)?;
    let summary = receiver.tally.finish();
    if let Some((folder, marker)) = receiver.unfinished.filter(|_| summary.problems == 0) {
        folder.remove(&marker);
    }
    (receiver.report)(Report::Done(summary.clone()));
    Ok(summary)
}

impl<R: Read, W: Write> Receiver<'_, R, W> {
    fn take_all(&mut self) -> Result<(), TransferError> {
        loop {
            match self.frames.read()? {
                Piece::Message(FromSender::Total(Total { files, bytes })) => {
                    (self.report)(Report::Total { files, bytes });
                }
                Piece::Message(FromSender::Entries(batch)) if batch.len() <= MAX_BATCH => {
                    self.take_batch(batch)?;
                }
                Piece::Message(FromSender::LeftOut(LeftOut { path, why, is_fault })) => {
                    let (path, why) = (clipped(&String::from_utf8_lossy(&path)), clipped(&why));
                    match is_fault {
                        true => self.problem(path, why),
                        false => (self.report)(Report::Skipped { path, why }),
                    }
                }
                Piece::Message(FromSender::Done(())) => return Ok(()),
                _ => return Err(TransferError::Violation("a frame out of its place")),
            }
        }
    }

    fn take_batch(&mut self, batch: Vec<Entry>) -> Result<(), TransferError> {
        let (mut wants, mut wanted) = (Vec::new(), Vec::new());
        for entry in batch {
            let (path, size) = (self.place(&entry)?, entry.size.unwrap_or(0));
            match self.weigh(&entry, &path) {
                Ok((want, part)) if want != Want::default() => {
                    wants.push(want);
                    wanted.push(Wanted { entry, path, size, want, part });
                }
                other => {
                    wants.push(Want::default());
                    other.map(drop).or_else(|error| self.fail(&path, &error))?;
                }
            }
        }
        self.frames.write(&FromReceiver::Wants(wants))?;
        self.frames.flush()?;
        wanted.into_iter().try_for_each(|file| self.take_file(file))
    }

    /// Where an entry goes. The first one decides, and has the folders on the way made.
    fn place(&mut self, entry: &Entry) -> Result<RelativePath, TransferError> {
        let (sent, to) = (RelativePath::parse(&entry.path)?, self.destination);
        let is_asked_for = |top: &OsString| {
            to.only.as_ref().is_none_or(|only| {
                only == CONTENTS || only.to_string_lossy() == top.to_string_lossy()
            })
        };
        let Some((top, below)) = sent.names().split_first().filter(|(top, _)| is_asked_for(top))
        else {
            return Err(TransferError::Violation("a file that was not asked for"));
        };
        let is_renamed = match self.is_renamed {
            Some(known) => known,
            None => {
                self.prepare(top, entry).map_err(|it| TransferError::at(&to.path, cause(&it)))?
            }
        };
        self.is_renamed = Some(is_renamed);
        Ok(to.path.join(if is_renamed { below } else { sent.names() }))
    }

    /// Says whether `top` takes the destination's own name. A folder that an earlier copy of `top`
    /// left unfinished is that copy, and not a folder to copy into.
    fn prepare(&mut self, top: &OsStr, first: &Entry) -> io::Result<bool> {
        let (to, marker) =
            (self.destination, hidden_name(&[top, OsStr::new("/")].join(OsStr::new(""))));
        let is_folder_to_copy_into =
            |folder: Folder| folder.stat(&marker).is_ok_and(|found| found.is_none());
        let is_merged = to.only.as_ref().is_some_and(|only| only == CONTENTS);
        let is_renamed = is_merged
            || (to.only.is_some()
                && !to.is_folder
                && !self.root.descend(to.path.names()).is_ok_and(is_folder_to_copy_into));
        let (folders, own) = match to.path.split().filter(|_| is_renamed) {
            Some((folders, own)) => (folders, Some(own)),
            None => (to.path.names(), None),
        };
        let mut folder = self.root.clone();
        for name in folders {
            folder = folder.make(name, 0o777)?.0;
        }
        staging::sweep(&folder);
        if is_renamed && !is_merged && first.size.is_none() {
            let copy =
                own.map_or(Ok(folder.clone()), |own| folder.make(own, first.mode).map(|it| it.0))?;
            copy.file(&marker, Access::Touch)?;
            self.unfinished = Some((copy, marker));
        }
        Ok(is_renamed)
    }

    /// Makes a folder, or finds out what is needed of a file.
    fn weigh(&mut self, entry: &Entry, path: &RelativePath) -> io::Result<(Want, Option<Part>)> {
        let (folders, name) = match path.split() {
            None if entry.size.is_none() => return Ok((Want::default(), None)),
            split => split.ok_or(ErrorKind::IsADirectory)?,
        };
        let (folder, overwrite) =
            (self.last.descend(&self.root, folders)?, self.destination.overwrite);
        let Some(size) = entry.size else {
            if let (old, false) = folder.make(name, entry.mode)? {
                staging::sweep(&old);
            }
            return Ok((Want::default(), None));
        };
        let found = folder.stat(name)?;
        found.iter().try_for_each(|found| folder.admit(found))?;
        let present = match found.map(|found| found.kind) {
            None => None,
            Some(Kind::File) => staging::hash_of(&folder, name, size),
            Some(Kind::Link) => return Err(io::Error::other(LINK)),
            Some(_) => return Err(io::Error::other("something that is no file has its name")),
        };
        let send = found.is_none() || overwrite;
        if !send && present.is_none() {
            return Err(io::Error::new(ErrorKind::AlreadyExists, EXISTS));
        }
        let may_resume = send && size >= WORTH_KEEPING && !Part::are_many_open();
        let part = may_resume.then(|| Part::resume(&folder, name)).flatten();
        Ok((Want { present, send, part: part.as_ref().map(|it| (it.length(), it.hash())) }, part))
    }

    fn take_file(&mut self, mut file: Wanted) -> Result<(), TransferError> {
        let (want, earlier) = (file.want, file.part.take());
        let had = earlier.as_ref().map_or(0, Part::length);
        let taken = match (self.frames.read()?, want.present) {
            (Piece::Message(FromSender::Same(true)), Some(hash)) => {
                earlier.into_iter().for_each(Part::discard);
                (self.report)(Report::Progress { bytes: file.size });
                Ok((hash, None))
            }
            (Piece::Message(FromSender::Same(false)), _) => Err(io::Error::other(EXISTS)),
            (Piece::Message(FromSender::Failed(why)), _) => Err(io::Error::other(clipped(&why))),
            (Piece::Message(FromSender::Begin(begin)), _)
                if want.send && [0, had].contains(&begin.offset) =>
            {
                let part = match earlier {
                    Some(part) if begin.offset > 0 => {
                        (self.report)(Report::Progress { bytes: had });
                        Ok(part)
                    }
                    useless => {
                        useless.into_iter().for_each(Part::discard);
                        self.create(&file)
                    }
                };
                file.size = begin.size;
                self.fill(part, &begin)?.map(|part| (part.hash(), Some(part)))
            }
            _ => return Err(TransferError::Violation("a frame out of its place")),
        };
        match taken {
            Ok((hash, part)) => self.whole.push((file, hash, part)),
            Err(error) => return self.fail(&file.path, &error),
        }
        let bytes = self.whole.iter().fold(0, |sum, (file, ..)| file.size.saturating_add(sum));
        let is_due = self.whole.len() >= GROUP || bytes >= GROUP_BYTES || Part::are_many_open();
        if is_due { self.commit() } else { Ok(()) }
    }

    fn create(&mut self, file: &Wanted) -> io::Result<Part> {
        let (folders, name) = file.path.split().ok_or(ErrorKind::IsADirectory)?;
        let folder = self.last.descend(&self.root, folders)?;
        // Until it has the permissions of the file that it replaces, it is no more open than that.
        let old = if self.destination.overwrite { folder.stat(name)? } else { None };
        Part::create(&folder, name, old.map_or(file.entry.mode, |old| old.mode))
    }

    /// Takes a file's data. After a fault it reads on to the file's end, unless the disk is full.
    fn fill(
        &mut self,
        part: io::Result<Part>,
        begin: &Begin,
    ) -> Result<io::Result<Part>, TransferError> {
        let mut part = part.and_then(|part| part.check_room(begin.size).map(|()| part));
        let mut length = begin.offset;
        let fault = loop {
            if part.as_ref().is_err_and(is_full) {
                return Ok(part);
            }
            match self.frames.read()? {
                Piece::Data(data) => {
                    length += data.len() as u64;
                    if length > begin.size {
                        return Err(TransferError::Violation("more than a file's size"));
                    }
                    if let Ok(Err(error)) = part.as_mut().map(|part| part.append(data)) {
                        std::mem::replace(&mut part, Err(error))
                            .into_iter()
                            .for_each(Part::discard);
                    }
                }
                Piece::Message(FromSender::End(hash)) => match part {
                    Ok(part) if part.hash() == hash && length == begin.size => {
                        part.set_modified(begin);
                        return Ok(Ok(part));
                    }
                    _ => break "it arrived damaged. Copy it again".to_owned(),
                },
                Piece::Message(FromSender::Failed(why)) => break clipped(&why),
                Piece::Message(_) => {
                    return Err(TransferError::Violation("a frame out of its place"));
                }
            }
        };
        Ok(part.map(Part::discard).and(Err(io::Error::other(fault))))
    }

    /// Gives the whole files their names, once their contents are on the disk.
    fn commit(&mut self) -> Result<(), TransferError> {
        let whole = std::mem::take(&mut self.whole);
        let parts: Vec<_> = whole.iter().filter_map(|(.., part)| part.as_ref()).collect();
        let mut synced = staging::sync(&parts).into_iter();
        // The flush took the names that the last group got.
        if parts.len() > 8 && cfg!(target_os = "linux") {
            self.unsynced.clear();
        }
        self.sync_folders();
        let mut outcome = Ok(());
        for (Wanted { entry, path, size: bytes, .. }, hash, part) in whole {
            let was_there = part.is_none();
            let named = part.map_or(Ok(()), |part| {
                if self.unsynced.last().is_none_or(|last| !last.is(part.folder())) {
                    self.unsynced.push(part.folder().clone());
                }
                match synced.next().unwrap_or(Ok(())) {
                    Ok(()) => part.commit(self.destination.overwrite),
                    Err(error) => {
                        part.discard();
                        Err(error)
                    }
                }
            });
            match named {
                Ok(()) => {
                    let blake3 = self.tally.add(&entry.path, bytes, hash, was_there);
                    (self.report)(Report::File { path: path.to_text(), bytes, blake3, was_there });
                }
                Err(error) => outcome = outcome.and(self.fail(&path, &error)),
            }
        }
        outcome
    }

    fn sync_folders(&mut self) {
        for folder in self.unsynced.drain(..) {
            let _ = system::sync_folder(folder.handle());
        }
    }

    /// Reports one file's trouble. A full disk ends the whole copy.
    fn fail(&mut self, path: &RelativePath, error: &io::Error) -> Result<(), TransferError> {
        if is_full(error) {
            return Err(TransferError::at(path, "the disk has no room for it"));
        }
        self.problem(path.to_text(), cause(error));
        Ok(())
    }

    fn problem(&mut self, path: String, why: String) {
        self.tally.summary.problems += 1;
        (self.report)(Report::Problem { path, why });
    }
}

/// With `/` between its names, whatever else this system takes for that.
fn slashed(path: &Path) -> Vec<u8> {
    let slash = |byte: &u8| if std::path::is_separator(char::from(*byte)) { b'/' } else { *byte };
    path.as_os_str().as_encoded_bytes().iter().map(slash).collect()
}

fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
}

fn clipped(said: &str) -> String {
    text::escape(&said.chars().take(MAX_WHY).collect::<String>())
}
