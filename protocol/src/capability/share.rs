//! A folder that a node's owner shares.

use super::{Argument, Command, Descriptor, Limit, Need, Returns, Rule, USUAL};
use crate::{Call, Capability, ShareName};

/// Stands for the capability of each share in a node's policy.
pub static SHARE: Descriptor = Descriptor {
    name: "share.NAME",
    rule: Rule::Share,
    commands: &[
        command(ShareCommand::List, "list it", &[PATH]),
        command(ShareCommand::Read, "send that file", &[PATH]),
        command(ShareCommand::ReadTree, "send that file or folder", &[PATH]),
        command(ShareCommand::Write, "store new files there", &[PATH, ONLY]),
        command(ShareCommand::Overwrite, "store files there, and replace any", &[PATH, ONLY]),
    ],
    ..USUAL
};

/// Each is a command of its own, so that a grant for one covers no other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShareCommand {
    List,
    Read,
    ReadTree,
    Write,
    Overwrite,
}

const PATH: Argument = Argument {
    name: "path",
    about: "Relative to the share",
    need: Need::Required,
    limit: Limit::Bytes(4096),
};

const ONLY: Argument = Argument {
    name: "name",
    about: "The one file or folder that the sender may bring",
    need: Need::Optional,
    limit: Limit::Characters(255),
};

impl ShareCommand {
    pub const ALL: [Self; 5] =
        [Self::List, Self::Read, Self::ReadTree, Self::Write, Self::Overwrite];

    pub const fn name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Read => "read",
            Self::ReadTree => "read-tree",
            Self::Write => "write",
            Self::Overwrite => "overwrite",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|command| command.name() == name)
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Overwrite)
    }

    pub fn call(self, share: &ShareName, args: Vec<String>) -> Call {
        Call { capability: Capability::share(share), command: self.name().to_owned(), args }
    }
}

const fn command(it: ShareCommand, does: &'static str, arguments: &'static [Argument]) -> Command {
    Command { name: it.name(), does, arguments, input: None, returns: Returns::Transfer }
}
