//! API keys, each under the name of the service that it is for, so that none goes to another.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hexis_files as files;
use hexis_protocol::{Secret, text};

use super::{ConfigError, ConfigFiles};
use crate::provider::Provider;

pub const REDACTED: &str = "<redacted>";

/// Each value is a key, or `env:NAME`.
pub struct Secrets(BTreeMap<String, String>);

impl Secrets {
    pub const TAVILY: &str = "tavily";

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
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
        let mut secrets = self.secrets()?.0;
        match value {
            Some(value) => secrets.insert(name.to_owned(), value.to_owned()),
            None => secrets.remove(name),
        };
        Ok(files::write_toml(&self.secrets_path(), &secrets)?)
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

/// A key goes into a header, and is often pasted with a line end.
fn clean<'a>(name: &str, key: &'a str) -> Result<&'a str, ConfigError> {
    let key = key.trim();
    let sound = !matches!(key, "" | "env:") && key.bytes().all(|byte| byte.is_ascii_graphic());
    sound.then_some(key).ok_or_else(|| ConfigError::BadKey(name.to_owned()))
}
