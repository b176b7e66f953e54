//! `NODE:SHARE/PATH`, and the calls that reach it.

use std::fmt;
use std::str::FromStr;

use hexis_protocol::capability::ShareCommand;
use hexis_protocol::{Call, Invalid, ShareName};

use crate::{CONTENTS, RelativePath};

/// A place in a node's share.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    /// A name, or at least 8 characters of an id.
    pub node: String,
    pub share: ShareName,
    /// As it was typed. With a `/` last, it is a folder.
    pub path: String,
}

impl Location {
    /// As with scp, a colon before any slash names a node. `./a:b` is a file, and so is `C:\a` on Windows.
    pub fn is_meant_by(typed: &str) -> bool {
        let (start, shortest) =
            (typed.split(std::path::is_separator).next(), 1 + usize::from(cfg!(windows)));
        start.is_some_and(|start| start.find(':').is_some_and(|at| at >= shortest))
    }

    /// What a copy of it is called.
    pub fn name(&self) -> String {
        if self.path.rsplit('/').next() == Some(CONTENTS) {
            return CONTENTS.to_owned();
        }
        let path = RelativePath::parse(self.path.as_bytes()).unwrap_or_default();
        path.name().map_or_else(|| self.share.to_string(), |it| it.to_string_lossy().into_owned())
    }

    pub fn list(&self) -> Call {
        self.call(ShareCommand::List, None)
    }

    pub fn read(&self, recursive: bool) -> Call {
        self.call(if recursive { ShareCommand::ReadTree } else { ShareCommand::Read }, None)
    }

    /// `only` is the name of the one thing that is copied. Without it, this is a folder.
    pub fn write(&self, overwrite: bool, only: Option<String>) -> Call {
        self.call(if overwrite { ShareCommand::Overwrite } else { ShareCommand::Write }, only)
    }

    fn call(&self, command: ShareCommand, only: Option<String>) -> Call {
        command.call(&self.share, [self.path.clone()].into_iter().chain(only).collect())
    }
}

impl FromStr for Location {
    type Err = Invalid;

    fn from_str(typed: &str) -> Result<Self, Invalid> {
        let invalid = |rule| Invalid::new(typed, "a place on a node", rule);
        let form =
            "Write NODE:SHARE/PATH, such as desk:photos/2026. `hexis ls NODE:` lists the shares.";
        let (place, path) = typed.split_once('/').unwrap_or((typed, ""));
        let (node, share) = place.rsplit_once(':').ok_or_else(|| invalid(form))?;
        let share = share.parse().ok().filter(|_| !node.is_empty()).ok_or_else(|| invalid(form))?;
        if path.split('/').any(|name| name == "..") {
            return Err(invalid("A path cannot leave its share, and has no `..` in it."));
        }
        Ok(Self { node: node.to_owned(), share, path: path.to_owned() })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}/{}", self.node, self.share, self.path)
    }
}
