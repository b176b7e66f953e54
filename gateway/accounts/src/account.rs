//! An account that is ready for use, and what it signs in with.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use hexis_contract::{AccountKind, AccountSettings};
use hexis_protocol::{AccountName, Secret};
use hexis_secrets::{Bound, Secrets};
use url::Url;

use crate::{AccountError, Result, asana, oauth, todoist};

/// Keeps the logins fresh.
pub trait Tokens: Send + Sync {
    /// An access token of the login with this name, and another one than `rejected`.
    fn token<'a>(
        &'a self,
        login: &'a str,
        rejected: Option<&'a Secret>,
    ) -> BoxFuture<'a, Result<Secret>>;
}

#[derive(Clone)]
pub struct Account {
    pub name: AccountName,
    pub settings: AccountSettings,
    /// For each connection, from its start to its end.
    pub(crate) patience: Duration,
    credential: Credential,
}

#[derive(Clone)]
enum Credential {
    /// For a feed, its URL.
    Password(Secret),
    Login(String, Arc<dyn Tokens>),
}

impl Account {
    /// Refuses settings that would take its password or its token to a host that it is not for.
    pub fn new(
        name: AccountName,
        settings: AccountSettings,
        password: Option<&Bound>,
        tokens: &Arc<dyn Tokens>,
        patience: Duration,
    ) -> Result<Self> {
        let again = format!("Run: {}", command_to_replace(&name, &settings));
        let (credential, allowed) = match (settings.login, password) {
            (Some(provider), _) => (
                Credential::Login(
                    oauth::name(provider, settings.address.as_deref()),
                    tokens.clone(),
                ),
                oauth::hosts(provider).iter().map(|host| (*host).to_owned()).collect(),
            ),
            (None, Some(Bound { value, hosts, .. })) => {
                let value = Secrets::look_up(name.as_str(), value)?;
                (Credential::Password(Secret::new(&value)), hosts.clone())
            }
            (None, None) => {
                return Err(format!("the account {name} has no password. {again}").into());
            }
        };
        match hosts_of(&settings)?.iter().find(|host| !allowed.contains(host)) {
            Some(host) => Err(format!(
                "what the account {name} signs in with is not for {host}, and is not sent there. {again}"
            )
            .into()),
            None => Ok(Self { name, settings, patience, credential }),
        }
    }

    pub(crate) fn user(&self) -> &str {
        self.settings.user.as_ref().or(self.settings.address.as_ref()).map_or("", String::as_str)
    }

    pub(crate) fn has_login(&self) -> bool {
        self.settings.login.is_some()
    }

    /// Tries with the password or the token. A token that is rejected is renewed, once.
    pub(crate) async fn signed_in<T, F>(&self, attempt: impl Fn(Secret) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let mut rejected = None;
        loop {
            let secret = match &self.credential {
                Credential::Password(password) => password.clone(),
                Credential::Login(login, tokens) => tokens.token(login, rejected.as_ref()).await?,
            };
            match attempt(secret.clone()).await {
                Err(AccountError::Rejected(_)) if self.has_login() && rejected.is_none() => {
                    rejected = Some(secret);
                }
                done => return done.map_err(|error| error.without(secret.reveal())),
            }
        }
    }

    /// The error with the account's name and, for a password that no longer works, the next step.
    pub fn blame(&self, error: AccountError) -> AccountError {
        let advice = match (&error, self.settings.login) {
            (AccountError::Rejected(why), _) if why.contains("hexis auth") => String::new(),
            (AccountError::Rejected(_), Some(provider)) => {
                format!(". Run: hexis auth {provider} login {}", self.user())
            }
            (AccountError::Rejected(_), None) => {
                format!(". Run: {}", command_to_replace(&self.name, &self.settings))
            }
            _ => String::new(),
        };
        error.reworded(|why| format!("the account {}: {why}{advice}", self.name))
    }
}

fn command_to_replace(name: &AccountName, settings: &AccountSettings) -> String {
    let target = if settings.feed { " URL" } else { "" };
    format!("hexis accounts add {}{target} --name {name} --replace", settings.kind)
}

/// Every host that an account's password goes to.
pub(crate) fn hosts_of(settings: &AccountSettings) -> Result<Vec<String>> {
    let servers = match settings.kind {
        AccountKind::Todoist => vec![todoist::API],
        AccountKind::Asana => vec![asana::API],
        _ => [&settings.url, &settings.smtp].into_iter().flatten().map(String::as_str).collect(),
    };
    let host = |server: &str| {
        let host = Url::parse(server).ok().and_then(|url| Some(url.host_str()?.to_lowercase()));
        host.ok_or_else(|| format!("{} is not a server's URL", hexis_text::quote(server)).into())
    };
    let mut hosts: Vec<_> = servers.into_iter().map(host).collect::<Result<_>>()?;
    hosts.dedup();
    Ok(hosts)
}
