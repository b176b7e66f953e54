//! Names that are checked once, where they come in.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use hexis_text as text;

/// Text that is not what it was offered as.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{shown} is not {what}. {rule}")]
pub struct Invalid {
    shown: String,
    what: &'static str,
    rule: &'static str,
}

impl Invalid {
    pub fn new(given: &str, what: &'static str, rule: &'static str) -> Self {
        const SHOWN: usize = 100;
        let start: String = given.chars().take(SHOWN).collect();
        let more = if start.len() < given.len() { "…" } else { "" };
        Self { shown: text::quote(&start) + more, what, rule }
    }
}

/// Lets a type with `FromStr` and `Display` be `#[serde(try_from = "String", into = "String")]`.
macro_rules! travels_as_text {
    ($name:ident) => {
        impl TryFrom<String> for $name {
            type Error = $crate::Invalid;
            fn try_from(text: String) -> Result<Self, Self::Error> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> String {
                value.to_string()
            }
        }
    };
}
pub(crate) use travels_as_text;

/// Declares a string type. `$clean` gives the canonical form of a valid text.
macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $clean:expr, $what:literal, $rule:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String", into = "String")]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = Invalid;
            fn from_str(text: &str) -> Result<Self, Invalid> {
                $clean(text).map(Self).ok_or_else(|| Invalid::new(text, $what, $rule))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(&self.0)
            }
        }

        travels_as_text!($name);
    };
}

checked_text!(
    /// What people call a node.
    NodeName,
    |text: &str| visible(text.trim_matches(' '), 64).filter(|name| !name.starts_with('-')),
    "a node name",
    "Use 1 to 64 visible characters, and no dash first."
);
checked_text!(
    /// The name of a rule in a node's policy.
    Alias,
    word,
    "an alias",
    "Use 1 to 64 letters, digits, dots, dashes and underscores, with a letter or digit first."
);
checked_text!(
    /// An operator's label for a group of nodes, in lower case.
    Tag,
    |text: &str| word(&text.to_ascii_lowercase()),
    "a tag",
    "Use 1 to 64 letters, digits, dots, dashes and underscores, with a letter or digit first."
);
checked_text!(
    /// The name of an API token.
    TokenName,
    word,
    "a token name",
    "Use 1 to 64 letters, digits, dots, dashes and underscores, with a letter or digit first."
);
checked_text!(
    /// What an MCP server is called. It becomes part of tools' names, which cannot have dots.
    ServerName,
    |text: &str| word(text).filter(|name| name.len() <= 32 && !name.contains('.')),
    "an MCP server's name",
    "Use 1 to 32 letters, digits, dashes and underscores, with a letter or digit first."
);
checked_text!(
    /// What the user calls a mailbox, a calendar or the like, in lower case.
    AccountName,
    |text: &str| word(&text.to_ascii_lowercase()).filter(|it| it.len() <= 32 && !it.contains('.')),
    "an account's name",
    "Use 1 to 32 letters, digits, dashes and underscores, with a letter or digit first."
);
checked_text!(
    /// The name of an execution backend, in lower case.
    BackendName,
    |text: &str| word(&text.to_ascii_lowercase()).filter(|word| !word.contains('.')),
    "a backend's name",
    "Use 1 to 64 letters, digits, dashes and underscores, with a letter or digit first."
);
checked_text!(
    /// The name of a secret in the vault, in lower case.
    SecretName,
    |text: &str| word(&text.to_ascii_lowercase()),
    "a secret's name",
    "Use 1 to 64 letters, digits, dots, dashes and underscores, with a letter or digit first."
);
checked_text!(
    /// What a node's owner calls a folder that is shared.
    ShareName,
    |text: &str| word(text).filter(|name| name.len() <= 32),
    "a share's name",
    "Use 1 to 32 letters, digits, dots, dashes and underscores, with a letter or digit first."
);
checked_text!(
    /// The name of one gateway's folder, in lower case, since some file systems ignore case.
    InstanceName,
    |text: &str| word(&text.to_ascii_lowercase()).filter(|name| name.len() <= 32 && !name.contains('.')),
    "an instance's name",
    "Use 1 to 32 letters, digits, dashes and underscores, with a letter or digit first."
);
checked_text!(
    /// A kind of work that a node can offer. A peer may know kinds that this build does not.
    Capability,
    |text| visible(text, 128).filter(|name| name.bytes().all(|byte| byte.is_ascii_graphic())),
    "a capability",
    "Capabilities look like system.run or screen.capture."
);
checked_text!(
    /// An operator's remark on a decision.
    Note,
    |text| visible(text, 200),
    "a note",
    "Use one line of 1 to 200 visible characters."
);
checked_text!(
    /// A caller's own name for a job.
    IdempotencyKey,
    |text| visible(text, 256),
    "an idempotency key",
    "Use 1 to 256 visible characters."
);
checked_text!(
    /// What a waiting node shows, and its operator types.
    PairingCode,
    code,
    "a pairing code",
    "Codes look like K7QM-2XPA."
);

pub type Capabilities = BTreeSet<Capability>;
pub type Tags = BTreeSet<Tag>;

impl Default for InstanceName {
    fn default() -> Self {
        Self("default".to_owned())
    }
}

impl NodeName {
    /// The form in which names are unique and are looked up.
    pub fn folded(&self) -> String {
        self.0.to_lowercase()
    }
}

impl Capability {
    pub(crate) fn known(name: &'static str) -> Self {
        Self(name.to_owned())
    }

    pub fn mcp(server: &ServerName) -> Self {
        Self(format!("mcp.{server}"))
    }

    pub fn mcp_server(&self) -> Option<ServerName> {
        self.0.strip_prefix("mcp.")?.parse().ok()
    }

    pub fn share(name: &ShareName) -> Self {
        Self(format!("share.{name}"))
    }

    pub fn share_name(&self) -> Option<ShareName> {
        self.0.strip_prefix("share.")?.parse().ok()
    }
}

/// No 0, 1, I, L or O, which people misread, and no U.
const CODE_ALPHABET: &[u8] = b"23456789ABCDEFGHJKMNPQRSTVWXYZ";
const CODE_HALF: usize = 4;

impl PairingCode {
    pub fn random() -> Self {
        let pick = |_| char::from(CODE_ALPHABET[rand::random_range(0..CODE_ALPHABET.len())]);
        let half = || (0..CODE_HALF).map(pick).collect::<String>();
        Self(format!("{}-{}", half(), half()))
    }
}

fn code(text: &str) -> Option<String> {
    let mut code = text.trim().to_ascii_uppercase().replace('-', "");
    (code.len() == 2 * CODE_HALF && code.bytes().all(|byte| byte.is_ascii_alphanumeric())).then(
        || {
            code.insert(CODE_HALF, '-');
            code
        },
    )
}

fn visible(text: &str, most: usize) -> Option<String> {
    let fits = (1..=most).contains(&text.chars().count());
    (fits && !text.chars().any(text::is_hidden)).then(|| text.to_owned())
}

fn word(text: &str) -> Option<String> {
    visible(text, 64).filter(|word| {
        word.starts_with(|first: char| first.is_ascii_alphanumeric())
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_be_anything_that_can_be_seen() {
        assert_eq!(" Zoë's Mac ".parse::<NodeName>().unwrap().as_str(), "Zoë's Mac");
        for bad in ["", " ", "-x", "desk\u{200b}", "a\nb", "\u{202e}ksed", &"x".repeat(65)] {
            let error = bad.parse::<NodeName>().unwrap_err().to_string();
            assert!(!error.chars().any(text::is_hidden), "{error}");
        }
    }

    #[test]
    fn a_code_is_the_same_however_it_is_typed() {
        let code = PairingCode::random();
        let typed = format!(" {}\n", code.as_str().to_lowercase().replace('-', ""));
        assert_eq!(typed.parse::<PairingCode>().unwrap(), code);
        assert!(code.as_str()[..8].parse::<PairingCode>().is_err());
    }
}
