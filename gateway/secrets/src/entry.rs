//! What the file of secrets holds under one name.

use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a secret is a text in quotes")]
pub(crate) enum Entry {
    Plain(String),
    Bound(Bound),
    Login(Login),
}

/// An account's password, or a secret in the vault.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bound {
    /// The secret, or `env:NAME`.
    pub value: String,
    /// The only ones that it may be sent to.
    pub hosts: Vec<String>,
    pub header: Option<String>,
    pub user: Option<String>,
}

/// What an OAuth provider has issued. After a logout, only the ids are left.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Login {
    pub client_id: String,
    pub client_secret: Option<String>,
    /// What the provider knows this installation by.
    pub host_id: Option<String>,
    pub access_token: Option<String>,
    pub refresh_token: Option<String>,
    /// When the access token ends, in seconds since 1970.
    pub expires_at: Option<i64>,
}

/// Whose a bound secret is. Nothing that asks as one can get the other's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Account,
    Vault,
}

impl Login {
    pub fn is_active(&self) -> bool {
        self.access_token.is_some()
    }

    /// What is kept after a logout, so that the next login is that of the same client.
    pub fn ended(&self) -> Self {
        Self { client_id: self.client_id.clone(), host_id: self.host_id.clone(), ..Self::default() }
    }
}

impl Holder {
    pub(crate) fn key(self, name: &str) -> String {
        match self {
            Self::Account => format!("account/{name}"),
            Self::Vault => format!("vault/{name}"),
        }
    }
}

impl Entry {
    pub fn plain(&self) -> Option<&str> {
        if let Self::Plain(value) = self { Some(value) } else { None }
    }

    /// All in it that is secret, as it is stored.
    pub fn values(&self) -> Vec<&String> {
        match self {
            Self::Plain(value) | Self::Bound(Bound { value, .. }) => vec![value],
            Self::Login(Login { client_secret, access_token, refresh_token, .. }) => {
                [client_secret, access_token, refresh_token].into_iter().flatten().collect()
            }
        }
    }
}
