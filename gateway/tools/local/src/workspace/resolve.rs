//! Follows a path one name at a time, from an open folder to the next.
//!
//! The kernel is never given more than one name and never follows a link, so nothing that changes
//! meanwhile can lead outside. Having it resolve the whole path beneath the root would not do: that
//! cannot leave out a folder within, and refuses absolute links that stay inside.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, FileType, Mode, OFlags, Stat, fstat, openat, readlinkat, statat};
use rustix::io::Errno;

use super::{State, Workspace};
use crate::Error;

/// Each level holds a descriptor open.
pub(super) const MAX_DEPTH: usize = 64;
/// As in Linux.
const MAX_LINKS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;

/// Without NONBLOCK, a pipe that took a file's place would wait for a writer for ever.
const OPEN: OFlags =
    OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::NOCTTY).union(OFlags::CLOEXEC);

/// An open folder in the workspace.
pub(super) struct Folder {
    pub(super) fd: OwnedFd,
    pub(super) path: PathBuf,
}

/// Where a path leads.
pub(super) enum Place {
    Folder(Folder),
    File {
        folder: Folder,
        name: OsString,
    },
    /// Neither `name` exists, nor the folders `between` it and `folder`.
    Missing {
        folder: Folder,
        between: Vec<OsString>,
        name: OsString,
    },
}

impl Workspace {
    pub(super) fn top(&self) -> Result<Folder, Error> {
        match rustix::fs::open(&self.root, OPEN | OFlags::DIRECTORY, Mode::empty()) {
            Ok(fd) => Ok(Folder { fd, path: self.root.clone() }),
            Err(errno) => Err(Error::NoWorkspace { path: self.root.clone(), source: errno.into() }),
        }
    }

    pub(super) fn resolve(&self, path: &Path, state: &State) -> Result<Place, Error> {
        if path.as_os_str().len() > MAX_PATH_BYTES {
            return Err(Error::argument("path", format!("is longer than {MAX_PATH_BYTES} bytes")));
        }
        let failed = Error::io("open", path);
        let outside = || Error::Outside { path: path.to_owned(), root: self.root.clone() };
        let in_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
        let start = in_home.map_or_else(|| path.to_owned(), |(rest, home)| home.join(rest));

        let mut pending = self.steps(&start).ok_or_else(outside)?;
        let (mut folder, mut parents, mut links) = (self.top()?, Vec::new(), 0);
        while let Some(name) = pending.pop() {
            if name == ".." {
                folder = parents.pop().ok_or_else(outside)?;
                continue;
            }
            if parents.len() >= MAX_DEPTH {
                return Err(failed(Errno::NAMETOOLONG));
            }
            let stat = match statat(&folder.fd, &name, AtFlags::SYMLINK_NOFOLLOW) {
                Ok(stat) => stat,
                Err(Errno::NOENT) => return folder.missing(name, pending, path, state),
                Err(errno) => return Err(failed(errno)),
            };
            if state.covers(&folder.path.join(&name), Some(&stat)) {
                return Err(Error::Hidden(path.to_owned()));
            }
            match FileType::from_raw_mode(stat.st_mode) {
                FileType::Symlink if links == MAX_LINKS => return Err(failed(Errno::LOOP)),
                FileType::Symlink => {
                    links += 1;
                    let target = readlinkat(&folder.fd, &name, Vec::new()).map_err(failed)?;
                    let target = Path::new(OsStr::from_bytes(target.as_bytes()));
                    pending.extend(self.steps(target).ok_or_else(outside)?);
                    if target.is_absolute() {
                        (folder, parents) = (self.top()?, Vec::new());
                    }
                }
                FileType::Directory => {
                    let child = folder.enter(&name, state)?;
                    parents.push(std::mem::replace(&mut folder, child));
                }
                _ if !pending.is_empty() => return Err(failed(Errno::NOTDIR)),
                FileType::RegularFile => return Ok(Place::File { folder, name }),
                _ => return Err(Error::Special(path.to_owned())),
            }
        }
        Ok(Place::Folder(folder))
    }

    /// The folder and the name of a regular file that exists.
    pub(super) fn resolve_file(
        &self,
        path: &Path,
        state: &State,
    ) -> Result<(Folder, OsString), Error> {
        match self.resolve(path, state)? {
            Place::File { folder, name } => Ok((folder, name)),
            Place::Folder(_) => Err(Error::Folder(path.to_owned())),
            Place::Missing { .. } => Err(Error::io("open", path)(Errno::NOENT)),
        }
    }

    pub(super) fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// The names in `path`, last first. An absolute path has to start with the workspace.
    fn steps(&self, path: &Path) -> Option<Vec<OsString>> {
        let inside = path.strip_prefix(&self.root).or_else(|_| path.strip_prefix(&self.alias));
        let path = inside.ok().or(path.is_relative().then_some(path))?;
        let steps = path.components().rev().filter(|step| *step != Component::CurDir);
        Some(steps.map(|step| step.as_os_str().to_owned()).collect())
    }
}

impl Folder {
    pub(super) fn enter(&self, name: &OsStr, state: &State) -> Result<Self, Error> {
        let (fd, _) = self.open(name, OFlags::DIRECTORY, state)?;
        Ok(Self { fd, path: self.path.join(name) })
    }

    pub(super) fn file(&self, name: &OsStr, state: &State) -> Result<(File, Stat), Error> {
        let (fd, stat) = self.open(name, OFlags::empty(), state)?;
        if !FileType::from_raw_mode(stat.st_mode).is_file() {
            return Err(Error::Special(self.path.join(name)));
        }
        Ok((fd.into(), stat))
    }

    /// Judges what was really opened, which need not be what had this name a moment ago.
    fn open(&self, name: &OsStr, flags: OFlags, state: &State) -> Result<(OwnedFd, Stat), Error> {
        let path = self.path.join(name);
        let fd = openat(&self.fd, name, OPEN | flags, Mode::empty())
            .map_err(Error::io("open", &path))?;
        let stat = fstat(&fd).map_err(Error::io("open", &path))?;
        if state.covers(&path, Some(&stat)) { Err(Error::Hidden(path)) } else { Ok((fd, stat)) }
    }

    fn missing(
        self,
        mut name: OsString,
        mut pending: Vec<OsString>,
        asked: &Path,
        state: &State,
    ) -> Result<Place, Error> {
        let (mut path, mut between) = (self.path.join(&name), Vec::new());
        while let Some(next) = pending.pop() {
            if next == ".." {
                return Err(Error::io("open", asked)(Errno::NOENT));
            }
            if between.len() == MAX_DEPTH {
                return Err(Error::io("open", asked)(Errno::NAMETOOLONG));
            }
            path.push(&next);
            between.push(std::mem::replace(&mut name, next));
        }
        if state.covers(&path, None) {
            return Err(Error::Hidden(asked.to_owned()));
        }
        Ok(Place::Missing { folder: self, between, name })
    }
}
