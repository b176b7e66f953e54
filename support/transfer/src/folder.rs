//! Folders by their descriptors. Each step below a root opens one plain name and follows no link,
//! so nothing that changes meanwhile can lead outside.

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustix::fs::{self, AtFlags, Dir, FileType, Mode, OFlags, Stat};
use rustix::io::Errno;

pub(crate) const LINK: &str = "it is a link, and a copy follows none";

/// A folder that a copy stays inside.
#[derive(Debug, Clone)]
pub struct Root {
    pub path: PathBuf,
    /// What is never entered or read, under whatever name it is found.
    pub barred: Vec<PathBuf>,
}

#[derive(Clone)]
pub(crate) struct Folder {
    fd: Rc<OwnedFd>,
    barred: Rc<Barred>,
}

struct Barred {
    tops: Vec<(PathBuf, Stat)>,
    /// The files in those that have a second name somewhere. Few copies meet such a file at all.
    linked: OnceCell<Vec<Stat>>,
}

impl Root {
    /// For a person's own folder, in which nothing is barred.
    pub fn at(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), barred: Vec::new() }
    }

    pub(crate) fn open(&self) -> io::Result<Folder> {
        let tops = self.barred.iter().filter_map(|path| Some((path.clone(), fs::stat(path).ok()?)));
        let barred = Rc::new(Barred { tops: tops.collect(), linked: OnceCell::new() });
        let fd = fs::open(&self.path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        let folder = Folder { fd: Rc::new(fd), barred };
        folder.admit(&fs::fstat(&folder)?).map(|()| folder)
    }
}

impl Folder {
    pub fn enter(&self, name: &OsStr) -> io::Result<Self> {
        self.admit_name(name)?;
        let fd = self.open(name, OFlags::DIRECTORY, Mode::empty())?;
        self.admit(&fs::fstat(&fd)?)?;
        Ok(Self { fd: Rc::new(fd), barred: Rc::clone(&self.barred) })
    }

    pub fn descend(&self, names: &[OsString]) -> io::Result<Self> {
        names.iter().try_fold(self.clone(), |folder, name| folder.enter(name))
    }

    /// Enters a folder, and makes it first if it is missing. Says whether it was.
    pub fn make(&self, name: &OsStr, mode: u32) -> io::Result<(Self, bool)> {
        self.admit_name(name)?;
        let is_new = match fs::mkdirat(self, name, permissions(mode & 0o777 | 0o700)) {
            Err(Errno::EXIST) => false,
            made => made.map(|()| true)?,
        };
        Ok((self.enter(name)?, is_new))
    }

    /// A plain file. Opening does not wait, should a pipe have taken its name.
    pub fn file(&self, name: &OsStr, flags: OFlags, mode: u32) -> io::Result<(File, Stat)> {
        let fd = self.open(name, flags | OFlags::NONBLOCK | OFlags::NOCTTY, permissions(mode))?;
        let stat = fs::fstat(&fd)?;
        self.admit(&stat)?;
        match kind(&stat) {
            FileType::RegularFile => Ok((fd.into(), stat)),
            _ => Err(io::Error::other("it is not a plain file")),
        }
    }

    /// Of the link itself, if it is one. `None` if nothing has that name.
    pub fn stat(&self, name: &OsStr) -> io::Result<Option<Stat>> {
        match fs::statat(self, name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    pub fn names(&self) -> io::Result<impl Iterator<Item = io::Result<OsString>> + use<>> {
        let name = |entry: fs::DirEntry| OsStr::from_bytes(entry.file_name().to_bytes()).to_owned();
        let names = Dir::read_from(self)?.map(move |entry| Ok(name(entry?)));
        Ok(names.filter(|name| !name.as_ref().is_ok_and(|name| name == "." || name == "..")))
    }

    pub fn remove(&self, name: &OsStr) {
        let _ = fs::unlinkat(self, name, AtFlags::empty());
    }

    pub fn admit(&self, stat: &Stat) -> io::Result<()> {
        let is_it = |it: &Stat| (it.st_dev, it.st_ino) == (stat.st_dev, stat.st_ino);
        let is_linked = || has_other_names(stat) && self.barred.linked().iter().any(is_it);
        match self.barred.tops.iter().any(|(_, top)| is_it(top)) || is_linked() {
            true => Err(io::Error::new(ErrorKind::PermissionDenied, "it is Hexis's own state")),
            false => Ok(()),
        }
    }

    /// Another account's state is known only by its name.
    pub fn admit_name(&self, name: &OsStr) -> io::Result<()> {
        match !self.barred.tops.is_empty() && name.eq_ignore_ascii_case(crate::STATE) {
            true => Err(io::Error::new(ErrorKind::PermissionDenied, "it is Hexis's own state")),
            false => Ok(()),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.fd, &other.fd)
    }

    fn open(&self, name: &OsStr, flags: OFlags, mode: Mode) -> io::Result<OwnedFd> {
        fs::openat(self, name, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, mode).map_err(|error| {
            match self.stat(name) {
                Ok(Some(found)) if kind(&found) == FileType::Symlink => io::Error::other(LINK),
                _ => error.into(),
            }
        })
    }
}

impl Barred {
    fn linked(&self) -> &[Stat] {
        self.linked.get_or_init(|| {
            // A folder with no blocks, such as /proc, is on no disk that could have links into it.
            let is_stored =
                |path: &&PathBuf| fs::statvfs(*path).is_ok_and(|disk| disk.f_blocks > 0);
            let (mut found, mut ahead) = (
                Vec::new(),
                Vec::from_iter(self.tops.iter().map(|it| &it.0).filter(is_stored).cloned()),
            );
            while let Some(path) = ahead.pop() {
                for entry in std::fs::read_dir(path).into_iter().flatten().flatten() {
                    match fs::lstat(entry.path()) {
                        Ok(stat) if kind(&stat).is_dir() => ahead.push(entry.path()),
                        stat => found.extend(stat.ok().filter(has_other_names)),
                    }
                }
            }
            found
        })
    }
}

fn has_other_names(stat: &Stat) -> bool {
    stat.st_nlink > 1 && kind(stat).is_file()
}

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}

/// The folder that a path was last looked up in, since the next is likely to be there too.
#[derive(Default)]
pub(crate) struct LastFolder(Option<(Vec<OsString>, Folder)>);

impl LastFolder {
    pub fn descend(&mut self, top: &Folder, names: &[OsString]) -> io::Result<Folder> {
        if let Some((_, folder)) = self.0.as_ref().filter(|(last, _)| last == names) {
            return Ok(folder.clone());
        }
        Ok(self.0.insert((names.to_vec(), top.descend(names)?)).1.clone())
    }
}

pub(crate) fn kind(stat: &Stat) -> FileType {
    FileType::from_raw_mode(stat.st_mode)
}

#[allow(clippy::useless_conversion, reason = "a mode has 16 bits on macOS")]
pub(crate) fn mode(stat: &Stat) -> u32 {
    u32::from(stat.st_mode) & 0o777
}

pub(crate) fn size(stat: &Stat) -> u64 {
    stat.st_size.cast_unsigned()
}

pub(crate) fn permissions(mode: u32) -> Mode {
    Mode::from_raw_mode(mode as fs::RawMode)
}
