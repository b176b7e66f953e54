//! The secrets, as their file holds them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hexis_files::{self as files, FileError};
use hexis_protocol::Secret;
use hexis_text::{self as text, REDACTED};

use crate::entry::{Bound, Entry, Holder, Login};

/// Before the name of a login.
const LOGIN: &str = "login/";
/// Under a secret's name and this is the one address that it may be sent to.
const ADDRESS: &str = "_address";

/// Each value is a secret, or `env:NAME` for a variable of the gateway's.
#[derive(Clone, PartialEq)]
pub struct Secrets {
    path: PathBuf,
    entries: BTreeMap<String, Entry>,
    /// Those that were written out in other settings.
    strays: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum SecretError {
    #[error(
        "the key for {name} is env:{variable}, which is not set where the gateway runs. Export it, \
         and run: hexis down; hexis up"
    )]
    NoVariable { name: String, variable: String },
    #[error("{name} needs the secret {secret}. Run: hexis tools set-api-key {secret} KEY")]
    Missing { name: String, secret: String },
    #[error("the key for {0} is empty, or has a space or a hidden character in it. Copy it again.")]
    BadKey(String),
}

impl Secrets {
    pub const FILE: &str = "secrets.toml";

    pub fn load(folder: &Path) -> Result<Self, FileError> {
        let path = folder.join(Self::FILE);
        let entries = files::parse_toml(&path, &files::read_secret(&path)?.unwrap_or_default())?;
        Ok(Self { path, entries, strays: Vec::new() })
    }

    pub fn save(&self) -> Result<(), FileError> {
        files::write_toml(&self.path, &self.entries)
    }

    /// The keys of providers, channels and servers.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let plain = self.entries.keys().map(String::as_str).filter(|name| self.has(name));
        plain.filter(|name| !name.ends_with(ADDRESS))
    }

    pub fn has(&self, name: &str) -> bool {
        self.plain(name).is_some()
    }

    fn plain(&self, name: &str) -> Option<&str> {
        self.entries.get(name)?.plain()
    }

    /// Each of a holder's, with its name.
    pub fn all_bound(&self, holder: Holder) -> impl Iterator<Item = (&str, &Bound)> {
        self.entries.iter().filter_map(move |(key, entry)| match entry {
            Entry::Bound(bound) => Some((key.strip_prefix(&holder.key(""))?, bound)),
            _ => None,
        })
    }

    pub fn bound(&self, holder: Holder, name: &str) -> Option<&Bound> {
        self.all_bound(holder).find(|(own, _)| *own == name).map(|(_, bound)| bound)
    }

    /// `None` removes it.
    pub fn set_bound(&mut self, holder: Holder, name: &str, bound: Option<Bound>) {
        self.entries.remove(&holder.key(name));
        self.entries.extend(bound.map(|bound| (holder.key(name), Entry::Bound(bound))));
    }

    pub fn logins(&self) -> impl Iterator<Item = (&str, &Login)> {
        self.entries.iter().filter_map(|(key, entry)| match entry {
            Entry::Login(login) => Some((key.strip_prefix(LOGIN)?, login)),
            _ => None,
        })
    }

    pub fn login(&self, name: &str) -> Option<&Login> {
        self.logins().find(|(own, _)| *own == name).map(|(_, login)| login)
    }

    pub fn set_login(&mut self, name: &str, login: Login) {
        self.entries.insert(format!("{LOGIN}{name}"), Entry::Login(login));
    }

    /// What was stored for `name`, with `env:NAME` looked up in this process.
    pub fn look_up(name: &str, stored: &str) -> Result<String, SecretError> {
        stored.strip_prefix("env:").map_or(Ok(stored.to_owned()), |it| variable_for(name, it))
    }

    /// `None` removes it. Either way, it is no longer bound to an address.
    pub fn set(&mut self, name: &str, value: Option<&str>) {
        self.entries.retain(|entry, _| entry != name && *entry != format!("{name}{ADDRESS}"));
        self.entries.extend(value.map(|value| (name.to_owned(), Entry::Plain(value.to_owned()))));
    }

    pub fn address(&self, name: &str) -> Option<&str> {
        self.plain(&format!("{name}{ADDRESS}"))
    }

    pub fn bind(&mut self, name: &str, address: String) {
        self.entries.insert(format!("{name}{ADDRESS}"), Entry::Plain(address));
    }

    /// What may be shown of one.
    pub fn shown(&self, name: &str, redact: bool) -> Option<&str> {
        let stored = self.plain(name)?;
        Some(if redact && !stored.starts_with("env:") { REDACTED } else { stored })
    }

    /// The secret itself, with `env:NAME` looked up in this process.
    pub fn value(&self, name: &str) -> Result<Option<String>, SecretError> {
        self.plain(name).map(|stored| Self::look_up(name, stored)).transpose()
    }

    /// Like [`Self::value`], for one that goes into a header.
    pub fn key(&self, name: &str) -> Result<Option<Secret>, SecretError> {
        self.value(name)?.map(|key| Self::clean(name, &key).map(Secret::new)).transpose()
    }

    /// A key is often pasted with a line end.
    pub fn clean<'a>(name: &str, key: &'a str) -> Result<&'a str, SecretError> {
        let key = key.trim();
        let sound = !matches!(key, "" | "env:") && key.bytes().all(|byte| byte.is_ascii_graphic());
        sound.then_some(key).ok_or_else(|| SecretError::BadKey(name.to_owned()))
    }

    /// A setting of `owner`'s, with a last word `secret:NAME` or `env:NAME` filled in.
    pub fn fill_in(&self, owner: &str, setting: &str) -> Result<String, SecretError> {
        let (start, last) = setting.split_at(setting.rfind(' ').map_or(0, |space| space + 1));
        let value = match last.split_once(':') {
            Some(("env", variable)) => variable_for(owner, variable)?,
            Some(("secret", name)) => self.value(name)?.ok_or_else(|| SecretError::Missing {
                name: owner.to_owned(),
                secret: text::escape(name),
            })?,
            _ => return Ok(setting.to_owned()),
        };
        Ok(format!("{start}{value}"))
    }

    /// Has [`Self::redact`] look for this too.
    pub fn note_stray(&mut self, value: String) {
        self.strays.push(value);
    }

    /// The text with [`REDACTED`] in the place of each secret.
    pub fn redact<'a>(&self, said: &'a str) -> Cow<'a, str> {
        text::redact(said, &self.values())
    }

    /// The same, for many texts.
    pub fn redactor(&self) -> impl Fn(&str) -> String + use<> {
        let values = self.values();
        move |said| text::redact(said, &values).into_owned()
    }

    fn values(&self) -> Vec<String> {
        let secret = self
            .entries
            .iter()
            .filter(|(name, it)| it.plain().is_none() || !name.ends_with(ADDRESS));
        let stored = secret.flat_map(|(_, entry)| entry.values());
        let values = stored.filter_map(|it| Self::look_up("", it).ok()).chain(self.strays.clone());
        // A password may have characters that quoting changes, or a form or a script that puts it in a URL.
        let forms = |value: String| {
            let quoted = text::quote(&value);
            let by_form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            let by_script = "!'()~".chars().fold(by_form.replace('+', "%20"), |all, kept| {
                all.replace(&format!("%{:X}", kept as u32), &kept.to_string())
            });
            let mut all = vec![quoted[1..quoted.len() - 1].to_owned(), by_form, by_script];
            all.retain(|it| *it != value);
            all.into_iter().chain([value])
        };
        values.flat_map(forms).collect()
    }
}

fn variable_for(name: &str, variable: &str) -> Result<String, SecretError> {
    std::env::var(variable).map_err(|_| SecretError::NoVariable {
        name: name.to_owned(),
        variable: text::escape(variable),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(entries: &[(&str, &str)]) -> Secrets {
        let mut secrets = Secrets::load(Path::new("/nowhere")).unwrap();
        entries.iter().for_each(|(name, value)| secrets.set(name, Some(value)));
        secrets
    }

    #[test]
    fn secrets_are_redacted_longest_first_and_addresses_and_short_words_stay() {
        let mut secrets = stored(&[("a", "sk-12345678"), ("b", "sk-12345678-more"), ("c", "none")]);
        secrets.bind("a", "https://example.org".into());
        assert_eq!(
            secrets.redact("sk-12345678-more, sk-12345678, none at https://example.org"),
            "<redacted>, <redacted>, none at https://example.org"
        );
    }

    #[test]
    fn only_a_last_word_is_filled_in() {
        let secrets = stored(&[("mcp:wiki:Authorization", "abc")]);
        let filled = |setting| secrets.fill_in("wiki", setting).map_err(|why| why.to_string());
        assert_eq!(filled("Bearer secret:mcp:wiki:Authorization").unwrap(), "Bearer abc");
        assert_eq!(filled("top-secret:x and more").unwrap(), "top-secret:x and more");
        assert!(filled("secret:gone").unwrap_err().contains("set-api-key gone"));
    }
}
