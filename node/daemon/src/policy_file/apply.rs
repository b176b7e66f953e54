//! Makes the policy that of a file which suits many machines.

use std::collections::BTreeSet;
use std::path::Path;

use hexis_files::{self as files, FileError};
use hexis_policy::{NodePolicy, PolicyError, PolicySpec, Slot};
use hexis_protocol::{Capability, capability};
use hexis_text as text;
use serde::Serialize;
use toml_edit::{Array, DocumentMut, Item, TableLike, Value, value};

use super::PolicyFile;
use super::document::{ALIASES, SERVERS, SHARES};
use crate::{NodeError, paths, shares};

#[derive(Debug, Serialize)]
pub struct Change {
    /// `add`, `change` or `remove`.
    pub action: &'static str,
    /// Such as `alias logs`.
    pub what: String,
}

type Fix<'a> = &'a dyn Fn(&str) -> Result<String, NodeError>;

impl PolicyFile {
    /// Says what differs. Unless nothing does, or `is_trial`, the policy is then that file with its
    /// comments, and with its programs and folders fixed as they are here.
    pub fn apply(&self, path: &Path, is_trial: bool) -> Result<Vec<Change>, NodeError> {
        let missing = || FileError::of("read", path)(std::io::ErrorKind::NotFound.into());
        let source = files::read(path)?.ok_or_else(missing)?;
        let unfit = |why: String| NodeError::CannotApply { path: path.to_owned(), why };
        let broken = |error: PolicyError| unfit(error.to_string());
        PolicySpec::parse(&source).map_err(broken)?;
        let mut document: DocumentMut =
            source.parse().map_err(|error: toml_edit::TomlError| unfit(error.to_string()))?;
        if document.is_empty() {
            return Err(unfit(
                "it is empty. To allow nothing, write: capabilities = []".to_owned(),
            ));
        }
        pin(&mut document).map_err(unfit)?;
        // Before anything is added, so that a line is that line of the file.
        let parse =
            |source: &str| NodePolicy::parse(source, &capability::names(), [0; 32]).map_err(broken);
        let declared = parse(&document.to_string())?;
        if !document.contains_key("capabilities") {
            let all = declared
                .servers()
                .map(Capability::mcp)
                .chain(declared.shares().map(|(name, _)| Capability::share(name)));
            let all = [Capability::system_run()].into_iter().chain(all).map(String::from);
            document.insert("capabilities", value(Array::from_iter(all)));
        }
        let source = document.to_string();
        let wanted = parse(&source)?;
        if let Some(timed) = wanted.listed().iter().find(|it| it.is_whole_account()) {
            return Err(NodeError::NeedsTime(timed.clone()));
        }
        for (name, _) in wanted.shares() {
            if let Some(why) = shares::danger(&self.home, &wanted, name) {
                return Err(NodeError::UnsafeShare {
                    share: name.clone(),
                    why: text::escape(&why),
                });
            }
        }
        let _alone = self.lock()?;
        let changes = match self.read().and_then(|current| self.parse(&current, [0; 32])) {
            Ok(current) => differences(&current, &wanted),
            Err(_) => vec![Change {
                action: "change",
                what: "the whole policy, which is broken".to_owned(),
            }],
        };
        if !is_trial && !changes.is_empty() {
            files::replace(&self.path(), source.as_bytes())?;
        }
        Ok(changes)
    }
}

fn differences(current: &NodePolicy, wanted: &NodePolicy) -> Vec<Change> {
    let (current, wanted) = (current.outline(), wanted.outline());
    let change = |what: &String| {
        let action = match (current.get(what), wanted.get(what)) {
            (None, _) => "add",
            (_, None) => "remove",
            (old, new) => (old != new).then_some("change")?,
        };
        Some(Change { action, what: what.clone() })
    };
    BTreeSet::from_iter(current.keys().chain(wanted.keys()))
        .into_iter()
        .filter_map(change)
        .collect()
}

/// Spells out each `~`, and gives each program and folder its full path.
fn pin(document: &mut DocumentMut) -> Result<(), String> {
    for section in [ALIASES, SERVERS, SHARES] {
        let entries = document.get_mut(section).and_then(Item::as_table_like_mut);
        for (name, entry) in entries.into_iter().flat_map(TableLike::iter_mut) {
            let pinned = entry.as_table_like_mut().map_or(Ok(()), pin_entry);
            pinned.map_err(|error| format!("in {}, {error}", text::escape(name.get())))?;
        }
    }
    Ok(())
}

fn pin_entry(entry: &mut dyn TableLike) -> Result<(), NodeError> {
    let word: Fix = &|typed| Ok(paths::expand_home(typed));
    let folder: Fix = &|typed| paths::folder(Path::new(&anchored(typed)?));
    let program: Fix = &|typed| {
        paths::program(&if typed.contains('/') { anchored(typed)? } else { typed.to_owned() })
    };
    let slot: Fix = &|typed| match typed.parse::<Slot>()? {
        slot if slot.folder().is_none() => Ok(typed.to_owned()),
        slot => Ok(format!(
            "{}=path:{}",
            slot.name(),
            folder(&slot.folder().unwrap_or(Path::new("")).to_string_lossy())?
        )),
    };
    for (key, item) in entry.iter_mut() {
        if let Some(variables) = item.as_table_like_mut() {
            variables
                .iter_mut()
                .filter_map(|(_, it)| it.as_value_mut())
                .try_for_each(|it| replace(it, word))?;
        }
        match (key.get(), item.as_value_mut()) {
            ("argv", Some(Value::Array(argv))) => {
                argv.iter_mut().enumerate().try_for_each(|(place, it)| {
                    replace(it, if place == 0 { program } else { word })
                })?;
            }
            ("slots", Some(Value::Array(slots))) => {
                slots.iter_mut().try_for_each(|it| replace(it, slot))?
            }
            ("cwd" | "folder", Some(path)) => replace(path, folder)?,
            _ => {}
        }
    }
    Ok(())
}

/// A path that means the same wherever the command is run.
fn anchored(typed: &str) -> Result<String, NodeError> {
    Some(paths::expand_home(typed))
        .filter(|path| path.starts_with('/'))
        .ok_or_else(|| NodeError::Relative(text::quote(typed)))
}

/// A text that stays the same keeps its spelling, and any keeps its comment.
fn replace(written: &mut Value, fix: Fix) -> Result<(), NodeError> {
    if let Some(fixed) =
        written.as_str().map(fix).transpose()?.filter(|it| Some(it.as_str()) != written.as_str())
    {
        let decor = written.decor().clone();
        *written = fixed.into();
        *written.decor_mut() = decor;
    }
    Ok(())
}
