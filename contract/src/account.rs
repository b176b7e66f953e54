//! The user's mailboxes, calendars, address books and task lists, and the vault.

use hexis_protocol::{AccountName, Secret, SecretName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::AuthProvider;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AccountKind {
    #[default]
    Mail,
    Calendar,
    Contacts,
    Todoist,
    Asana,
}

hexis_policy::words!(AccountKind);

/// What `config.toml` holds of an account. Its password is among the secrets.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AccountSettings {
    pub kind: AccountKind,
    /// The user's mail address: a mail's sender, or an event's organizer.
    pub address: Option<String>,
    /// The name that recipients see beside it.
    pub sender_name: Option<String>,
    /// The name to sign in with.
    pub user: Option<String>,
    /// The IMAP, CalDAV or CardDAV server. Of a feed only the origin, since its path is a secret.
    pub url: Option<String>,
    pub smtp: Option<String>,
    /// Whether it is an iCalendar file at a URL, which can only be read.
    #[serde(default)]
    pub feed: bool,
    /// Whose login it uses in the place of a password.
    pub login: Option<AuthProvider>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAccount {
    pub kind: AccountKind,
    /// A mail address or, for a calendar and contacts, also a URL.
    pub target: Option<String>,
    /// Its kind, with a number if that is taken, unless it is given.
    #[schemars(with = "Option<String>")]
    pub name: Option<AccountName>,
    pub user: Option<String>,
    /// A password or a token, or `env:NAME`. Without one, a login for the address is used.
    pub password: Option<Secret>,
    pub imap: Option<String>,
    pub smtp: Option<String>,
    pub sender_name: Option<String>,
    /// For a calendar, the address to invite from, if its server does not say.
    pub address: Option<String>,
    /// For a relay that has no mailbox.
    #[serde(default)]
    pub send_only: bool,
    /// Replace the account of that name.
    #[serde(default)]
    pub replace: bool,
}

/// Where an account is, found without its password.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AccountPlan {
    pub settings: AccountSettings,
    pub needs_password: bool,
    /// Whether its provider takes no password, and has not been signed in to.
    pub needs_login: bool,
    /// Where its password comes from.
    pub advice: Option<String>,
    /// Whose login would serve it.
    pub offers_login: Option<AuthProvider>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AccountInfo {
    #[schemars(with = "String")]
    pub name: AccountName,
    pub settings: AccountSettings,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AccountTest {
    #[schemars(with = "String")]
    pub name: AccountName,
    pub ok: bool,
    /// What was found there, or what is wrong.
    pub detail: String,
}

/// A secret in the vault, without its value.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct VaultEntry {
    #[schemars(with = "String")]
    pub name: SecretName,
    /// The only ones that it is sent to.
    pub hosts: Vec<String>,
    /// The header that carries it. Without one it is a bearer token, or the password of `user`.
    pub header: Option<String>,
    pub user: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSecret {
    /// The secret, or `env:NAME`.
    pub value: Secret,
    pub hosts: Vec<String>,
    pub header: Option<String>,
    pub user: Option<String>,
}
