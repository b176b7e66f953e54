//! A path that cannot leave the folder which it is relative to.

use std::ffi::{OsStr, OsString};
use std::fmt;

use hexis_text as text;

use crate::{TransferError, system};

/// Deeper folders are refused, since each level on the way takes a descriptor.
pub(crate) const MAX_DEPTH: usize = 100;
/// How the names of unfinished files begin. No copy brings such a name, and no list shows one.
pub(crate) const UNFINISHED: &str = ".hexis-part";

/// In whoever's home folder it lies, a folder of this name holds Hexis's keys.
pub const STATE: &str = ".hexis";
/// In place of the name of the one thing that is copied: a folder's contents, without the folder.
pub const CONTENTS: &str = ".";

/// Plain names, none of which is `.` or `..`. With none, it is the folder itself.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RelativePath(Vec<OsString>);

impl RelativePath {
    /// Names with `/` between them. A `/` first means the folder's top, and not the system's.
    pub fn parse(written: &[u8]) -> Result<Self, TransferError> {
        let shown = || text::quote(&String::from_utf8_lossy(written));
        let names = written.split(|byte| *byte == b'/').filter(|name| !matches!(*name, b"" | b"."));
        let names: Vec<_> = names.map(system::name_from).collect();
        if names.iter().any(|name| *name == ".." || name.as_encoded_bytes().contains(&0)) {
            Err(TransferError::Outside(shown()))
        } else if names.iter().any(|name| is_unfinished(name)) {
            Err(TransferError::at(shown(), "that name is kept for unfinished copies"))
        } else if names.len() > MAX_DEPTH {
            Err(TransferError::at(shown(), format!("it lies over {MAX_DEPTH} folders deep")))
        } else {
            Ok(Self(names))
        }
    }

    pub fn name(&self) -> Option<&OsStr> {
        self.0.last().map(OsString::as_os_str)
    }

    pub(crate) fn names(&self) -> &[OsString] {
        &self.0
    }

    /// The names of the folders on the way, and its own.
    pub(crate) fn split(&self) -> Option<(&[OsString], &OsStr)> {
        self.0.split_last().map(|(name, folders)| (folders, name.as_os_str()))
    }

    /// `names` come from another such path, or from a folder's entries.
    pub(crate) fn join(&self, names: &[OsString]) -> Self {
        Self([&self.0, names].concat())
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.0.join(OsStr::new("/")).into_encoded_bytes()
    }

    pub(crate) fn to_text(&self) -> String {
        String::from_utf8_lossy(&self.to_bytes()).into_owned()
    }
}

pub(crate) fn is_unfinished(name: &OsStr) -> bool {
    let start = name.as_encoded_bytes().get(..UNFINISHED.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(UNFINISHED.as_bytes()))
}

/// In quotes, with hidden characters spelt out.
impl fmt::Display for RelativePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.is_empty() {
            true => formatter.write_str("the folder"),
            false => formatter.write_str(&text::quote(&self.to_text())),
        }
    }
}
