//! Finds all that a copy is to take.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use hexis_text as text;

use crate::error::cause;
use crate::folder::{Folder, LINK};
use crate::path::{MAX_DEPTH, is_unfinished};
use crate::stat::{Kind, Stat};
use crate::{RelativePath, Root, TransferError, system};

/// Why a source was not copied.
pub const FOLDER: &str = "it is a folder, which only a recursive copy takes";

/// A file or a folder to copy.
#[derive(Debug, Clone)]
pub struct Source {
    pub root: Root,
    pub path: RelativePath,
    /// What the receiver is told that it is called.
    pub name: OsString,
}

/// One thing in a source. `below` is its path from there, which is empty for the source itself.
pub(crate) struct Found {
    pub below: RelativePath,
    pub what: What,
}

pub(crate) enum What {
    /// A plain file, or a folder.
    Copied(Stat),
    Skipped(&'static str),
    Unreadable(String),
}

impl Source {
    /// A path that a person typed. That one is followed through links, as `cp` does.
    pub fn typed(path: &Path) -> Result<Self, TransferError> {
        let fail = |why: String| TransferError::at(text::quote(&path.to_string_lossy()), why);
        let real = path.canonicalize().map_err(|error| fail(cause(&error)))?;
        let (folder, own) =
            real.parent().zip(real.file_name()).ok_or(fail("it has no name".into()))?;
        let name = path.file_name().unwrap_or(own).to_owned();
        Ok(match real.is_dir() {
            true => Self { root: Root::at(&real), path: RelativePath::default(), name },
            false => Self {
                root: Root::at(folder),
                path: RelativePath::parse(own.as_encoded_bytes())?,
                name,
            },
        })
    }

    /// Fails as sending it would at the start.
    pub fn check(&self, recursive: bool) -> Result<(), TransferError> {
        match self.walk(recursive, &mut |_| Err(TransferError::BrokenOff)) {
            Err(TransferError::BrokenOff) => Ok(()),
            other => other,
        }
    }

    /// Shows `visit` the source, and then all that it holds. A folder comes before its contents.
    pub(crate) fn walk(
        &self,
        recursive: bool,
        visit: &mut dyn FnMut(Found) -> Result<(), TransferError>,
    ) -> Result<(), TransferError> {
        let shown = match self.path.name() {
            Some(_) => self.path.to_string(),
            None => text::quote(&self.name.to_string_lossy()),
        };
        let fail = |error: io::Error| TransferError::at(&shown, cause(&error));
        let top = self.root.open().map_err(fail)?;
        let stat = match self.path.split() {
            None => top.own_stat(),
            Some((folders, name)) => (top.descend(folders).and_then(|folder| folder.stat(name)))
                .and_then(|found| found.ok_or_else(system::not_found)),
        };
        let (stat, below) = (stat.map_err(fail)?, RelativePath::default());
        match stat.kind {
            Kind::File => visit(Found { below, what: What::Copied(stat) }),
            Kind::Folder if recursive => {
                let folder = top.descend(self.path.names()).map_err(fail)?;
                visit(Found { below: below.clone(), what: What::Copied(stat) })?;
                walk_in(&folder, &below, visit)
            }
            Kind::Folder => Err(TransferError::at(&shown, FOLDER)),
            other => Err(TransferError::at(&shown, why_skipped(other))),
        }
    }
}

fn walk_in(
    folder: &Folder,
    path: &RelativePath,
    visit: &mut dyn FnMut(Found) -> Result<(), TransferError>,
) -> Result<(), TransferError> {
    let unreadable = |below: &RelativePath, error: io::Error| Found {
        below: below.clone(),
        what: What::Unreadable(cause(&error)),
    };
    let names = match folder.names() {
        Ok(names) => names,
        Err(error) => return visit(unreadable(path, error)),
    };
    for name in names {
        let name = match name {
            Ok(name) if is_unfinished(&name) => continue,
            Ok(name) => name,
            Err(error) => return visit(unreadable(path, error)),
        };
        let below = path.join(std::slice::from_ref(&name));
        let look = || {
            let Some(stat) = folder.stat(&name)? else { return Ok(None) };
            if below.names().len() >= MAX_DEPTH {
                return Err(io::Error::other(format!("it lies {MAX_DEPTH} folders deep")));
            }
            Ok(Some(match stat.kind {
                _ if folder.admit(&stat).and(folder.admit_name(&name)).is_err() => {
                    (What::Skipped("it is Hexis's own state"), None)
                }
                Kind::File => (What::Copied(stat), None),
                Kind::Folder => (What::Copied(stat), Some(folder.enter(&name)?)),
                other => (What::Skipped(why_skipped(other)), None),
            }))
        };
        match look() {
            Ok(None) => {}
            Ok(Some((what, inner))) => {
                visit(Found { below: below.clone(), what })?;
                inner.map_or(Ok(()), |inner| walk_in(&inner, &below, visit))?;
            }
            Err(error) => visit(unreadable(&below, error))?,
        }
    }
    Ok(())
}

fn why_skipped(kind: Kind) -> &'static str {
    if kind == Kind::Link { LINK } else { "it is neither a file nor a folder" }
}
