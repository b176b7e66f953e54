//! Reading and changing settings by dotted names, with the file's comments kept.

use std::fs::File;

use hexis_contract::API_KEY;
use hexis_files::{self as files, FileError};
use hexis_text::{self as text, spelling};
use hexis_tools::{Entry, registry};
use serde_json::{Value as Json, json};
use toml_edit::{Array, DocumentMut, Item, Table, Value};

use super::{Config, ConfigError, ConfigFiles, Settings, is_for};

const PROVIDER: &str = "llm.provider";
const BASE_URL: &str = "llm.base_url";

/// A setting's name, and its value as a person types it. `None` brings the default back.
pub type Change<'a> = (&'a str, Option<&'a str>);

impl Config {
    /// Every setting as it holds now, with the provider's defaults and the keys.
    pub fn show(&self, redact: bool) -> Json {
        let mut all = json!(self.settings);
        if let Some(provider) = self.settings.llm.provider {
            let llm = &self.settings.llm;
            all["llm"]["model"] = json!(llm.model_name(provider));
            all["llm"]["base_url"] = json!(llm.address(provider));
            all["llm"]["context_tokens"] = json!(llm.context_size(provider));
        }
        all["transcription"]["base_url"] = json!(self.settings.transcription.address());
        let provider = self.settings.llm.provider;
        let keyed =
            provider.filter(|it| is_for(&self.secrets, it.name, &self.settings.llm.address(*it)));
        let key = keyed.and_then(|provider| self.secrets.shown(provider.name, redact));
        all["llm"]["api_key"] = json!(key);
        let keys = self.secrets.names().map(|name| (name, self.secrets.shown(name, redact)));
        all["keys"] = keys.collect();
        all
    }

    /// One setting, or a group of them.
    pub fn get(&self, key: &str) -> Result<Json, ConfigError> {
        let mut all = self.show(true);
        fill_tools(&mut all, &self.settings);
        lookup(&all, key).cloned()
    }
}

impl ConfigFiles {
    /// Like [`Self::change`], also for `llm.api_key` and `keys.NAME`. Returns the settings that had
    /// to go with them.
    pub fn apply(&self, changes: &[Change]) -> Result<Vec<String>, ConfigError> {
        let is_key = |(name, _): &Change| *name == API_KEY || name.starts_with("keys.");
        let (keys, mut settings): (Vec<Change>, Vec<Change>) =
            changes.iter().copied().partition(is_key);
        let asked = |name| changes.iter().rfind(|(key, _)| *key == name).map(|(_, value)| *value);

        let llm = self.load().map(|config| config.settings.llm).unwrap_or_default();
        let provider = asked(PROVIDER).map_or(llm.provider, |typed| typed?.trim().parse().ok());
        let mut secrets = Vec::new();
        for (key, value) in keys {
            let name = key.strip_prefix("keys.").or(provider.map(|provider| provider.name));
            let name = name.ok_or(ConfigError::NoProvider)?;
            secrets.push((name, value.map(|value| self.check_key(name, value)).transpose()?));
        }
        // One provider's key must not go to another's address.
        let is_stale =
            llm.base_url.is_some() && llm.provider.is_some_and(|was| Some(was) != provider);
        let removed = (is_stale && asked(BASE_URL).is_none()).then_some(BASE_URL);
        settings.extend(removed.map(|key| (key, None)));

        // A card would hide the character that is chosen now.
        if asked("agent.character").is_some() {
            settings.insert(0, ("agent.card", None));
        }

        if !settings.is_empty() {
            self.change(&settings)?;
        }
        secrets.into_iter().try_for_each(|(name, value)| self.set_key(name, value))?;
        Ok(removed.map(str::to_owned).into_iter().collect())
    }

    /// Makes all the changes or none.
    pub fn change(&self, changes: &[Change]) -> Result<(), ConfigError> {
        let (_editing, path) = (self.lock()?, self.settings_path());
        let source = files::read(&path)?.unwrap_or_default();
        // Only as TOML, so that a bad value in the file can be replaced.
        let earlier = files::parse_toml::<toml::Table>(&path, &source)?;
        let mut document: DocumentMut = source.parse().unwrap_or_default();
        for (key, typed) in changes {
            let value = typed.map(|typed| value_for(key, typed)).transpose()?;
            if !put(&mut document, key, value) {
                lookup(&shape(key), key)?;
            }
        }
        let edited = document.to_string();
        files::parse_toml::<Settings>(&path, &edited)?;
        if changes
            .iter()
            .any(|(key, _)| [PROVIDER, BASE_URL, "transcription.base_url"].contains(key))
        {
            self.bind_keys(&addressing(&earlier))?;
        }
        Ok(files::replace(&path, edited.as_bytes())?)
    }

    /// The settings file with `fields` as the table `key`, or without that table.
    pub(super) fn with_table(
        &self,
        key: &str,
        fields: Option<impl serde::Serialize>,
    ) -> Result<String, ConfigError> {
        let source = files::read(&self.settings_path())?.unwrap_or_default();
        let mut document: DocumentMut = source.parse().unwrap_or_default();
        put(&mut document, key, None);
        for (field, value) in json!(fields).as_object().into_iter().flatten() {
            let value = match value {
                Json::String(text) => Some(text.into()),
                Json::Number(number) => number.as_i64().map(Value::from),
                Json::Bool(true) => Some(true.into()),
                _ => None,
            };
            put(&mut document, &format!("{key}.{field}"), value);
        }
        Ok(document.to_string())
    }

    /// Keeps two edits apart. The files are replaced, so their folder carries the lock.
    pub(super) fn lock(&self) -> Result<File, FileError> {
        files::create_dir(&self.folder)?;
        let lock = || File::open(&self.folder).and_then(|folder| folder.lock().map(|()| folder));
        lock().map_err(FileError::of("lock", &self.folder))
    }
}

/// The settings that say where keys go, from a file in which others may be wrong.
fn addressing(file: &toml::Table) -> Settings {
    let text = |group: &str, name: &str| file.get(group)?.get(name)?.as_str();
    let base_url = |group| text(group, "base_url").and_then(|url| url.to_owned().try_into().ok());
    let mut settings = Settings::default();
    settings.llm.provider = text("llm", "provider").and_then(|name| name.parse().ok());
    (settings.llm.base_url, settings.transcription.base_url) =
        (base_url("llm"), base_url("transcription"));
    settings
}

/// Every name that can be set, with its default. Other tools than Hexis's own are there if `key`
/// names them.
fn shape(key: &str) -> Json {
    let mut all = json!(Settings::default());
    fill_tools(&mut all, &Settings::default());
    if let ["tools", group @ ("enabled" | "costs" | "contexts"), name] =
        key.split('.').collect::<Vec<_>>()[..]
        && registry::is_foreign(name)
    {
        all["tools"][group][name] = if group == "contexts" { json!([]) } else { Json::Null };
    }
    all
}

/// The file holds only what differs from a tool's own terms.
fn fill_tools(all: &mut Json, settings: &Settings) {
    for entry in Entry::all_built_in() {
        let (terms, tools) = (entry.terms(&settings.tools, 0), &mut all["tools"]);
        tools["enabled"][&entry.name] = json!(terms.enabled);
        tools["costs"][&entry.name] = json!(terms.cost);
        tools["contexts"][&entry.name] = json!(terms.contexts);
    }
}

fn lookup<'a>(all: &'a Json, key: &str) -> Result<&'a Json, ConfigError> {
    key.split('.').try_fold(all, |group, name| {
        let siblings = group.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
        let unknown = || ConfigError::NoSetting {
            asked: text::quote(key),
            hint: spelling::hint(name, siblings),
        };
        group.get(name).ok_or_else(unknown)
    })
}

/// The nodes that a change names, which only the database can vouch for.
pub fn nodes_named<'a>(&(key, value): &Change<'a>) -> Vec<&'a str> {
    value.filter(|_| key == "notify.nodes").into_iter().flat_map(list_items).collect()
}

fn list_items(typed: &str) -> impl Iterator<Item = &str> {
    typed.split(',').map(str::trim).filter(|word| !word.is_empty())
}

/// What `typed` means for this setting: a list, a number or a switch where it takes one, else text.
fn value_for(key: &str, typed: &str) -> Result<Value, ConfigError> {
    let literal = typed.trim().parse::<Value>().ok();
    let plain = match lookup(&shape(key), key)? {
        Json::Object(_) => {
            return Err(ConfigError::NoSetting { asked: text::quote(key), hint: String::new() });
        }
        Json::Array(_) => Array::from_iter(list_items(typed)).into(),
        _ => Value::from(typed.trim()),
    };
    let fault = |value: &Value| {
        let mut alone = DocumentMut::new();
        put(&mut alone, key, Some(value.clone()));
        toml::from_str::<Settings>(&alone.to_string()).err()
    };
    let why = match literal.map(|literal| (fault(&literal), literal)) {
        Some((None, literal)) => return Ok(literal),
        Some((why, _)) => fault(&plain).and(why),
        None => fault(&plain),
    };
    let refuse = |why: toml::de::Error| ConfigError::BadValue {
        key: key.to_owned(),
        why: spelling::improve(why.message()).replace("expected i64", "expected a whole number"),
    };
    why.map(refuse).map_or(Ok(plain), Err)
}

/// Sets or removes a value, and says whether there was one before.
pub(super) fn put(document: &mut DocumentMut, key: &str, value: Option<Value>) -> bool {
    let (groups, name) = key.rsplit_once('.').unwrap_or(("", key));
    let mut group = document.as_item_mut();
    for name in groups.split_terminator('.') {
        group = &mut group[name];
        if !group.is_table_like() {
            let mut table = Table::new();
            table.set_implicit(true);
            *group = Item::Table(table);
        }
    }
    let Some(mut value) = value else {
        return group.as_table_like_mut().and_then(|group| group.remove(name)).is_some();
    };
    let old = group
        .get(name)
        .and_then(Item::as_value)
        .map(|old| *value.decor_mut() = old.decor().clone());
    group[name] = Item::Value(value);
    old.is_some()
}
