//! A file on its way in. It grows under a hidden name, and gets its real one only once it is whole
//! and on the disk.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use hexis_protocol::transfer::{Begin, Hash};

use crate::folder::Folder;
use crate::frames::hash_more;
use crate::path::{UNFINISHED, is_unfinished};
use crate::stat::{Access, Kind};
use crate::system;

/// A smaller part is not worth keeping for a later copy.
pub(crate) const WORTH_KEEPING: u64 = 1 << 20;
/// A part that nobody came back for in this time is removed.
const ABANDONED: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// The disk is set to work after each such amount, so that little is left for the end.
#[cfg(target_os = "linux")]
const WRITE_BEHIND: u64 = 8 << 20;
/// Why a file was not stored by a copy that replaces nothing.
pub const EXISTS: &str = "it exists already, and differs";

/// The parts that this process has open, over all of its copies.
static OPEN: AtomicU64 = AtomicU64::new(0);

/// It is locked for as long as it is open, which keeps two copies to one name apart.
pub(crate) struct Part {
    folder: Folder,
    name: OsString,
    file: File,
    /// It takes 2 KiB, and a batch has room for a thousand parts.
    hash: Box<blake3::Hasher>,
    is_void: bool,
    is_named: bool,
}

impl Part {
    /// What an earlier copy left of the file `name`, if that is worth going on with.
    pub fn resume(folder: &Folder, name: &OsStr) -> Option<Self> {
        let mut part = Self::open(folder, name, Access::Update).ok()?;
        hash_more(&part.file, u64::MAX, &mut part.hash).ok()?;
        Some(part).filter(|part| part.length() >= WORTH_KEEPING)
    }

    /// An empty one. `mode` loses its bits for executing, and those that the umask takes.
    pub fn create(folder: &Folder, name: &OsStr, mode: u32) -> io::Result<Self> {
        let create = || Self::open(folder, name, Access::Create(mode & 0o666 | 0o600));
        match create() {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                Self::open(folder, name, Access::Update)?.discard();
                create()
            }
            created => created,
        }
    }

    fn open(folder: &Folder, name: &OsStr, access: Access) -> io::Result<Self> {
        let hidden = hidden_name(name);
        let (file, stat) = folder.file(&hidden, access)?;
        let is_locked = matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock));
        // Whoever had it may have given it its real name since it was opened here.
        if is_locked || folder.stat(&hidden)?.is_none_or(|now| now.id.1 != stat.id.1) {
            return Err(io::Error::other("another copy is writing it"));
        }
        // Some disks give every file one owner, which is no fault in a file that was just made.
        let is_own =
            access != Access::Update || !(stat.has_other_names || system::is_foreign(&file));
        if !is_own {
            folder.remove(&hidden);
            drop(file);
            return Self::open(folder, name, Access::Create(0o600));
        }
        OPEN.fetch_add(1, Relaxed);
        let (folder, name, hash) = (folder.clone(), name.to_owned(), Box::default());
        Ok(Self { folder, name, file, hash, is_void: false, is_named: false })
    }

    /// Whether parts must be closed before more are opened. Each may hold its folder open too.
    pub fn are_many_open() -> bool {
        OPEN.load(Relaxed) >= system::most_open_files() / 4
    }

    pub fn length(&self) -> u64 {
        self.hash.count()
    }

    pub fn hash(&self) -> Hash {
        self.hash.finalize().into()
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// Fails now, and not after the bytes have come, if the disk has no room for a large file.
    pub fn check_room(&self, size: u64) -> io::Result<()> {
        let needed = size.saturating_sub(self.length());
        match (needed >= WORTH_KEEPING).then(|| system::free_space(&self.file)).flatten() {
            Some(free) if free < needed => Err(ErrorKind::StorageFull.into()),
            _ => Ok(()),
        }
    }

    pub fn append(&mut self, data: &[u8]) -> io::Result<()> {
        self.file.write_all(data)?;
        #[cfg(target_os = "linux")]
        if (self.length() + data.len() as u64) / WRITE_BEHIND > self.length() / WRITE_BEHIND {
            // This starts the writing of what is new, and frees the memory of what is written.
            let _ = rustix::fs::fadvise(&self.file, 0, None, rustix::fs::Advice::DontNeed);
        }
        self.hash.update(data);
        Ok(())
    }

    pub fn set_modified(&self, begin: &Begin) {
        let _ =
            system::set_modified(&self.file, begin.modified_seconds, begin.modified_nanoseconds);
    }

    /// Gives it its real name. A file that it replaces passes its permissions on.
    pub fn commit(mut self, replace: bool) -> io::Result<()> {
        self.is_void = true;
        let (folder, hidden, name) = (&self.folder, hidden_name(&self.name), &self.name);
        if replace && folder.stat(name)?.is_some_and(|old| old.kind == Kind::File) {
            let _ = system::copy_permissions(folder.handle(), name, &self.file, &hidden);
        }
        match system::rename(folder.handle(), &self.file, &hidden, name, replace) {
            Err(error) if !replace && error.kind() == ErrorKind::AlreadyExists => {
                return Err(io::Error::new(ErrorKind::AlreadyExists, EXISTS));
            }
            renamed => renamed?,
        }
        self.is_named = true;
        Ok(())
    }

    pub fn discard(mut self) {
        self.is_void = true;
    }
}

/// A part of some size stays, for the copy to go on with when it is run again.
impl Drop for Part {
    fn drop(&mut self) {
        OPEN.fetch_sub(1, Relaxed);
        if !self.is_named && (self.is_void || self.length() < WORTH_KEEPING) {
            self.folder.remove(&hidden_name(&self.name));
        }
    }
}

/// Puts the parts' contents on the disk, and says for each whether that went well.
pub(crate) fn sync(parts: &[&Part]) -> Vec<io::Result<()>> {
    // One flush of the whole disk takes the place of hundreds, after which each file's own is free.
    #[cfg(target_os = "linux")]
    if parts.len() > 8 && rustix::fs::syncfs(&parts[0].file).is_ok() {
        let disk = |part: &Part| system::stat(&part.file).map(|stat| stat.id.0).ok();
        let flushed = disk(parts[0]);
        let sync =
            |part: &&Part| if disk(part) == flushed { Ok(()) } else { part.file.sync_data() };
        return parts.iter().map(sync).collect();
    }
    parts.iter().map(|part| part.file.sync_data()).collect()
}

/// Removes the parts in `folder` that have been left for a week.
pub(crate) fn sweep(folder: &Folder) {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let cutoff = now.saturating_sub(ABANDONED).as_secs().cast_signed();
    for name in folder.names().into_iter().flatten().flatten().filter(|name| is_unfinished(name)) {
        if let Ok((file, stat)) = folder.file(&name, Access::Read)
            && stat.changed.0 < cutoff
            && file.try_lock().is_ok()
        {
            folder.remove(&name);
        }
    }
}

/// The hash of the plain file `name`, if it has that size.
pub(crate) fn hash_of(folder: &Folder, name: &OsStr, expected: u64) -> Option<Hash> {
    let (file, _) = folder.file(name, Access::Read).ok().filter(|(_, it)| it.size == expected)?;
    let mut hash = blake3::Hasher::new();
    hash_more(file, expected, &mut hash).ok().map(|()| hash.finalize().into())
}

/// The same each time, so that a later copy finds it. It fits however long `name` is.
pub(crate) fn hidden_name(name: &OsStr) -> OsString {
    let name = system::canonical_name(name);
    format!("{UNFINISHED}-{}", &blake3::hash(name.as_encoded_bytes()).to_hex()[..32]).into()
}
