//! Folders by their descriptors. Each step below a root opens one plain name and follows no link,
//! so nothing that changes meanwhile can lead outside.

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::stat::{Access, Kind, Stat};
use crate::system;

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
    handle: Rc<File>,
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
        let tops = self
            .barred
            .iter()
            .filter_map(|path| Some((path.clone(), system::stat_path(path, true).ok()?)));
        let barred = Rc::new(Barred { tops: tops.collect(), linked: OnceCell::new() });
        let folder = Folder { handle: Rc::new(system::open_root(&self.path)?), barred };
        folder.admit(&folder.own_stat()?).map(|()| folder)
    }
}

impl Folder {
    pub fn enter(&self, name: &OsStr) -> io::Result<Self> {
        self.admit_name(name)?;
        let handle =
            system::open_folder(&self.handle, name).map_err(|it| self.explain(name, it))?;
        self.admit(&system::stat(&handle)?)?;
        Ok(Self { handle: Rc::new(handle), barred: Rc::clone(&self.barred) })
    }

    pub fn descend(&self, names: &[OsString]) -> io::Result<Self> {
        names.iter().try_fold(self.clone(), |folder, name| folder.enter(name))
    }

    /// Enters a folder, and makes it first if it is missing. Says whether it was.
    pub fn make(&self, name: &OsStr, mode: u32) -> io::Result<(Self, bool)> {
        self.admit_name(name)?;
        let is_new = match system::make_folder(&self.handle, name, mode & 0o777 | 0o700) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => false,
            made => made.map(|()| true)?,
        };
        Ok((self.enter(name)?, is_new))
    }

    /// A plain file.
    pub fn file(&self, name: &OsStr, access: Access) -> io::Result<(File, Stat)> {
        let file =
            system::open_file(&self.handle, name, access).map_err(|it| self.explain(name, it))?;
        let stat = system::stat(&file)?;
        self.admit(&stat)?;
        match stat.kind {
            Kind::File => Ok((file, stat)),
            _ => Err(io::Error::other("it is not a plain file")),
        }
    }

    /// Of the link itself, if it is one. `None` if nothing has that name.
    pub fn stat(&self, name: &OsStr) -> io::Result<Option<Stat>> {
        match system::stat_in(&self.handle, name) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    pub fn own_stat(&self) -> io::Result<Stat> {
        system::stat(&self.handle)
    }

    pub fn handle(&self) -> &File {
        &self.handle
    }

    pub fn names(&self) -> io::Result<impl Iterator<Item = io::Result<OsString>> + use<>> {
        let names = system::names(&self.handle)?;
        Ok(names.filter(|name| !name.as_ref().is_ok_and(|name| name == "." || name == "..")))
    }

    pub fn remove(&self, name: &OsStr) {
        let _ = system::remove(&self.handle, name);
    }

    pub fn admit(&self, stat: &Stat) -> io::Result<()> {
        let is_it = |it: &Stat| it.id == stat.id;
        let is_linked = || stat.has_other_names && self.barred.linked().iter().any(is_it);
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
        Rc::ptr_eq(&self.handle, &other.handle)
    }

    /// Why `name` was not opened.
    fn explain(&self, name: &OsStr, error: io::Error) -> io::Error {
        match self.stat(name) {
            Ok(Some(found)) if found.kind == Kind::Link => io::Error::other(LINK),
            _ => error,
        }
    }
}

impl Barred {
    fn linked(&self) -> &[Stat] {
        self.linked.get_or_init(|| {
            let tops = self.tops.iter().map(|it| &it.0).filter(|path| system::is_stored(path));
            let (mut found, mut ahead) = (Vec::new(), Vec::from_iter(tops.cloned()));
            while let Some(path) = ahead.pop() {
                for entry in std::fs::read_dir(path).into_iter().flatten().flatten() {
                    match system::stat_path(&entry.path(), false) {
                        Ok(stat) if stat.kind == Kind::Folder => ahead.push(entry.path()),
                        stat => found.extend(stat.ok().filter(|stat| stat.has_other_names)),
                    }
                }
            }
            found
        })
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
