//! One name at a time below an open folder, with no link followed, on Linux and macOS.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{self, AtFlags, Dir, FileType, Mode, OFlags, RenameFlags, Timespec, Timestamps};
use rustix::io::Errno;
use rustix::process::{Resource, geteuid, getrlimit};

use crate::stat::{Access, Kind, Stat};

pub fn name_from(bytes: &[u8]) -> OsString {
    OsStr::from_bytes(bytes).to_owned()
}

/// The same for all names that are one file's.
pub fn canonical_name(name: &OsStr) -> OsString {
    name.to_owned()
}

pub fn not_found() -> io::Error {
    Errno::NOENT.into()
}

/// Follows links.
pub fn open_root(path: &Path) -> io::Result<File> {
    Ok(fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?.into())
}

pub fn open_folder(folder: &File, name: &OsStr) -> io::Result<File> {
    open(folder, name, OFlags::DIRECTORY, 0)
}

/// It does not wait, should a pipe have taken the name.
pub fn open_file(folder: &File, name: &OsStr, access: Access) -> io::Result<File> {
    let (flags, mode) = match access {
        Access::Read => (OFlags::RDONLY, 0),
        Access::Update => (OFlags::RDWR, 0),
        Access::Create(mode) => (OFlags::RDWR | OFlags::CREATE | OFlags::EXCL, mode),
        Access::Touch => (OFlags::WRONLY | OFlags::CREATE, 0o600),
    };
    open(folder, name, flags | OFlags::NONBLOCK | OFlags::NOCTTY, mode)
}

fn open(folder: &File, name: &OsStr, flags: OFlags, mode: u32) -> io::Result<File> {
    let flags = flags | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(fs::openat(folder, name, flags, permissions(mode))?.into())
}

pub fn make_folder(folder: &File, name: &OsStr, mode: u32) -> io::Result<()> {
    Ok(fs::mkdirat(folder, name, permissions(mode))?)
}

pub fn names(folder: &File) -> io::Result<impl Iterator<Item = io::Result<OsString>> + use<>> {
    Ok(Dir::read_from(folder)?.map(|entry| Ok(name_from(entry?.file_name().to_bytes()))))
}

pub fn remove(folder: &File, name: &OsStr) -> io::Result<()> {
    Ok(fs::unlinkat(folder, name, AtFlags::empty())?)
}

/// `file` is the one that is called `from`.
pub fn rename(
    folder: &File,
    _file: &File,
    from: &OsStr,
    to: &OsStr,
    replace: bool,
) -> io::Result<()> {
    if replace {
        return Ok(fs::renameat(folder, from, folder, to)?);
    }
    match fs::renameat_with(folder, from, folder, to, RenameFlags::NOREPLACE) {
        // NFS has no such rename, and has links.
        Err(Errno::INVAL | Errno::NOTSUP) => {
            fs::linkat(folder, from, folder, to, AtFlags::empty())?;
            let _ = remove(folder, from);
            Ok(())
        }
        renamed => Ok(renamed?),
    }
}

pub fn sync_folder(folder: &File) -> io::Result<()> {
    Ok(fs::fsync(folder)?)
}

pub fn stat(file: &File) -> io::Result<Stat> {
    Ok(fs::fstat(file)?.into())
}

pub fn stat_in(folder: &File, name: &OsStr) -> io::Result<Stat> {
    Ok(fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?.into())
}

pub fn stat_path(path: &Path, follow: bool) -> io::Result<Stat> {
    Ok(if follow { fs::stat(path) } else { fs::lstat(path) }?.into())
}

/// Whether another user could have put `file` there, and could still change it.
pub fn is_foreign(file: &File) -> bool {
    !fs::fstat(file).is_ok_and(|stat| stat.st_uid == geteuid().as_raw())
}

/// A folder with no blocks, such as /proc, is on no disk that could have links into it.
pub fn is_stored(path: &Path) -> bool {
    fs::statvfs(path).is_ok_and(|disk| disk.f_blocks > 0)
}

/// In bytes, on the disk of `file`.
pub fn free_space(file: &File) -> Option<u64> {
    let disk = fs::fstatvfs(file).ok().filter(|disk| disk.f_blocks > 0)?;
    Some(disk.f_bfree.saturating_mul(disk.f_frsize))
}

pub fn most_open_files() -> u64 {
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}

pub fn set_modified(file: &File, seconds: i64, nanoseconds: u32) -> io::Result<()> {
    let time = Timespec { tv_sec: seconds, tv_nsec: nanoseconds.into() };
    Ok(fs::futimens(file, &Timestamps { last_access: time, last_modification: time })?)
}

/// Gives a file the permissions of the one called `old`, but for those to execute.
pub fn copy_permissions(folder: &File, old: &OsStr, file: &File, _name: &OsStr) -> io::Result<()> {
    Ok(fs::fchmod(file, permissions(stat_in(folder, old)?.mode & 0o666))?)
}

fn permissions(mode: u32) -> Mode {
    Mode::from_raw_mode(mode as fs::RawMode)
}

impl From<fs::Stat> for Stat {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    fn from(stat: fs::Stat) -> Self {
        let kind = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => Kind::File,
            FileType::Directory => Kind::Folder,
            FileType::Symlink => Kind::Link,
            _ => Kind::Other,
        };
        Self {
            kind,
            size: stat.st_size.cast_unsigned(),
            mode: stat.st_mode as u32 & 0o777,
            modified: (stat.st_mtime, stat.st_mtime_nsec as u32),
            changed: (stat.st_ctime, stat.st_ctime_nsec as u32),
            id: (stat.st_dev as u64, stat.st_ino),
            has_other_names: kind == Kind::File && stat.st_nlink > 1,
        }
    }
}
