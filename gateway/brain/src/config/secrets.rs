//! API keys, each under the name of the service that it is for, so that none goes to another.
//! A provider's address can be changed, so its key is also bound to the one that it was given for.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hexis_contract::Provider;
use hexis_files as files;
use hexis_protocol::Secret;
use hexis_text as text;
use url::Url;

use super::{ConfigError, ConfigFiles, Settings};
use crate::provider;

pub const REDACTED: &str = "<redacted>";
/// Under a provider's name and this is the scheme, host and port that its key may go to.
const ADDRESS: &str = "_address";
/// In their place, for a key that was given before its server's address, and for one whose server
/// is no longer known.
const NEXT: &str = "next";
const UNKNOWN: &str = "unknown";

/// Each value is a key, `env:NAME`, or a key's address.
pub struct Secrets(BTreeMap<String, String>);

impl Secrets {
    pub const TAVILY: &str = "tavily";

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|name| !name.ends_with(ADDRESS))
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// One that was written into the file by hand is for the address that was set then.
    pub(super) fn is_for(&self, name: &str, address: &str) -> bool {
        let bound = self.0.get(&format!("{name}{ADDRESS}")).filter(|bound| *bound != NEXT);
        bound.is_none_or(|bound| Some(bound) == origin(address).as_ref())
    }

    /// Like [`Self::key`], if it was given for this address.
    pub(crate) fn key_at(&self, name: &str, address: &str) -> Result<Option<Secret>, ConfigError> {
        if self.is_for(name, address) { self.key(name) } else { Ok(None) }
    }

    /// What may be shown of a key.
    pub fn shown(&self, name: &str, redact: bool) -> Option<&str> {
        let stored = self.0.get(name)?;
        Some(if redact && !stored.starts_with("env:") { REDACTED } else { stored })
    }

    /// The key itself, with `env:NAME` looked up in this process.
    pub(crate) fn key(&self, name: &str) -> Result<Option<Secret>, ConfigError> {
        let Some(stored) = self.0.get(name) else { return Ok(None) };
        let key = match stored.strip_prefix("env:") {
            Some(variable) => std::env::var(variable).map_err(|_| ConfigError::NoVariable {
                name: name.to_owned(),
                variable: text::escape(variable),
            })?,
            None => stored.clone(),
        };
        clean(name, &key).map(|key| Some(Secret::new(key)))
    }

    /// Says what is wrong with storing `value` under `name`, and otherwise gives its clean form.
    pub fn check<'a>(name: &str, value: &'a str) -> Result<&'a str, ConfigError> {
        let known = Provider::ALL.iter().map(|provider| provider.name).chain([Self::TAVILY]);
        if !known.clone().any(|known| known == name) {
            // Only its start, in case the two arguments were swapped.
            let asked = text::quote(&name.chars().take(12).collect::<String>());
            return Err(ConfigError::NoSecret { asked, known: text::join(known) });
        }
        clean(name, value)
    }
}

impl ConfigFiles {
    /// Stores a key or `env:NAME`. `None` removes it.
    pub fn set_secret(&self, name: &str, value: Option<&str>) -> Result<(), ConfigError> {
        let value = value.map(|value| Secrets::check(name, value)).transpose()?;
        let _editing = self.lock()?;
        let (mut secrets, address) = (self.secrets()?.0, format!("{name}{ADDRESS}"));
        secrets.retain(|entry, _| entry != name && *entry != address);
        if let Some(value) = value {
            secrets.insert(name.to_owned(), value.to_owned());
            if let Ok(provider) = name.parse::<Provider>() {
                let settings = files::read_toml(&self.settings_path())?.unwrap_or_default();
                secrets.insert(
                    address,
                    origin(&provider::address(provider, &settings)).unwrap_or(NEXT.into()),
                );
            }
        }
        Ok(files::write_toml(&self.secrets_path(), &secrets)?)
    }

    /// Binds each key that is not yet bound to where `settings` send it. It takes the lock as held.
    pub(super) fn bind_keys(&self, settings: &Settings) -> Result<(), ConfigError> {
        let Secrets(before) = self.secrets()?;
        let mut secrets = before.clone();
        for provider in Provider::ALL.iter().filter(|provider| before.contains_key(provider.name)) {
            let (entry, now) =
                (format!("{provider}{ADDRESS}"), origin(&provider::address(*provider, settings)));
            match (secrets.get(&entry).map(String::as_str), now) {
                (None | Some(NEXT), Some(origin)) => secrets.insert(entry, origin),
                (None, None) => secrets.insert(entry, UNKNOWN.to_owned()),
                _ => None,
            };
        }
        if secrets != before {
            files::write_toml(&self.secrets_path(), &secrets)?;
        }
        Ok(())
    }

    pub(super) fn secrets(&self) -> Result<Secrets, ConfigError> {
        let path = self.secrets_path();
        let text = files::read_secret(&path)?.unwrap_or_default();
        Ok(Secrets(files::parse_toml(&path, &text)?))
    }

    fn secrets_path(&self) -> PathBuf {
        self.folder.join("secrets.toml")
    }
}

fn origin(address: &str) -> Option<String> {
    Some(Url::parse(address).ok()?.origin().ascii_serialization())
}

/// A key goes into a header, and is often pasted with a line end.
fn clean<'a>(name: &str, key: &'a str) -> Result<&'a str, ConfigError> {
    let key = key.trim();
    let sound = !matches!(key, "" | "env:") && key.bytes().all(|byte| byte.is_ascii_graphic());
    sound.then_some(key).ok_or_else(|| ConfigError::BadKey(name.to_owned()))
}
