//! What may leave. A model that has read a stranger's text may be working for that stranger, so
//! these decisions rest on what it has read, and never on what it says.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::{BitOr, BitOrAssign};

use hexis_protocol::{Invalid, NodeName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::links::{Link, Links};

/// What has gone into a text. A conversation takes on the marks of all that it reads, and passes
/// them to all that it writes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Marks {
    /// Somebody other than an operator may have written it.
    pub foreign: bool,
    /// It is only for an operator to see or hear.
    pub private: bool,
}

/// Where a call's arguments go.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "name", rename_all = "snake_case")]
pub enum Destination {
    /// A web server, with its port unless that is 80 or 443.
    Host(String),
    /// An MCP server, which may pass them on.
    Server(String),
    /// A plugin, which may pass them on.
    Plugin(String),
    /// A chat on the channel that the tool sends through, by the service's id for it.
    Recipient(String),
    /// Mail addresses, in lower case: a mail's recipients, or an event's guests.
    Addresses(BTreeSet<String>),
    /// Whoever is within earshot of a node.
    Room(NodeName),
    /// A spoken turn can read it, and so can a channel's sender.
    Workspace,
    /// Another machine that runs the shell, by its name and where that leads.
    Backend(String),
    /// The call itself chooses, as a shell with a network does.
    Anywhere,
}

/// What a call would send out.
#[derive(Debug, Clone)]
pub enum Outward {
    /// This URL, and nothing else.
    Url(Url),
    /// Words for a room, which the operator may have opened to private things.
    Speech {
        node: NodeName,
        is_open: bool,
    },
    /// A file in the workspace, which matters only for private things.
    File,
    Arguments(Destination),
}

/// What the gate makes of that.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Flow {
    pub destination: Option<Destination>,
    /// Whether it takes an approval, or a grant for the destination.
    pub is_held: bool,
    /// Whether it takes an approval, whatever is granted.
    pub is_beyond_grants: bool,
}

impl Marks {
    pub const NONE: Self = Self { foreign: false, private: false };
    pub const FOREIGN: Self = Self { foreign: true, private: false };
    pub const PRIVATE: Self = Self { foreign: false, private: true };
    pub const BOTH: Self = Self { foreign: true, private: true };

    /// Whether text with these marks may be shown where private things may, or may not, be.
    pub fn may_show(self, shows_private: bool) -> bool {
        shows_private || !self.private
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { foreign: self.foreign | other.foreign, private: self.private | other.private }
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl FromIterator<Self> for Marks {
    fn from_iter<T: IntoIterator<Item = Self>>(all: T) -> Self {
        all.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}

impl Flow {
    /// For a call whose author had read text with `marks`, and had been given the URLs in `free`.
    pub fn of(outward: Option<Outward>, marks: Marks, free: &Links) -> Self {
        let is_marked = marks != Marks::NONE;
        let (destination, is_held) = match outward {
            Some(Outward::File) if marks.private => (Destination::Workspace, true),
            None | Some(Outward::File) => return Self::default(),
            Some(Outward::Url(url)) => {
                (Destination::of(&url), is_marked && !free.contains(&Link::of(&url)))
            }
            Some(Outward::Speech { node, is_open }) => {
                (Destination::Room(node), !marks.may_show(is_open))
            }
            Some(Outward::Arguments(destination)) => (destination, is_marked),
        };
        Self { destination: Some(destination), is_held, is_beyond_grants: false }
    }

    /// One for each address, since each may have a grant of its own.
    pub(crate) fn parts(&self) -> Vec<Self> {
        let one = |address: &String| Some(Destination::Addresses([address.clone()].into()));
        match &self.destination {
            Some(Destination::Addresses(all)) if !all.is_empty() => {
                all.iter().map(|it| Self { destination: one(it), ..self.clone() }).collect()
            }
            _ => vec![self.clone()],
        }
    }

    /// Whether a grant for the call's tool, which names `granted` or no destination, lets it go.
    pub(crate) fn is_covered(&self, granted: Option<&Destination>) -> bool {
        match (granted, &self.destination) {
            _ if self.is_beyond_grants => false,
            (Some(Destination::Addresses(granted)), Some(Destination::Addresses(asked))) => {
                asked.is_subset(granted)
            }
            (Some(granted), destination) => destination.as_ref() == Some(granted),
            (None, Some(Destination::Addresses(_))) => false,
            // Such a tool has one destination, so to name the tool is to name that.
            (None, Some(Destination::Server(_) | Destination::Plugin(_))) => true,
            (None, _) => !self.is_held,
        }
    }
}

impl Destination {
    pub fn of(url: &Url) -> Self {
        let port = url.port().filter(|port| ![80, 443].contains(port));
        let port = port.map(|port| format!(":{port}")).unwrap_or_default();
        Self::Host(format!("{}{port}", url.host_str().unwrap_or_default()))
    }

    /// Whether it is one of many that a call can choose from, so that a grant must name it.
    pub fn is_chosen(&self) -> bool {
        matches!(self, Self::Host(_) | Self::Recipient(_) | Self::Addresses(_))
    }

    /// A host as an operator types it: alone, with a port, or as a site's address.
    pub fn host(typed: &str) -> Result<Self, Invalid> {
        let scheme = if typed.contains("://") { "" } else { "https://" };
        let is_site = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.as_str() == format!("{}/", url.origin().ascii_serialization())
                && !url.as_str().contains('*')
        };
        let url = Url::parse(&format!("{scheme}{}", typed.trim())).ok().filter(is_site);
        let rule = "Write one name, such as example.com or nas.lan:8080, with no path or wildcard.";
        url.as_ref().map(Self::of).ok_or_else(|| Invalid::new(typed, "a host", rule))
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host(host) => formatter.write_str(host),
            Self::Server(name) => write!(formatter, "the MCP server {name}"),
            Self::Plugin(name) => write!(formatter, "the plugin {name}"),
            Self::Recipient(id) => write!(formatter, "the chat {id}"),
            Self::Addresses(all) => formatter.write_str(&Vec::from_iter(all.clone()).join(", ")),
            Self::Room(node) => write!(formatter, "whoever can hear {node}"),
            Self::Workspace => formatter.write_str("the workspace, which a spoken turn can read"),
            Self::Backend(name) => write!(formatter, "the backend {name}"),
            Self::Anywhere => formatter.write_str("anywhere on the network"),
        }
    }
}
