//! Reads the policy file, and edits it with its comments kept.

use std::fs::File;
use std::path::{Path, PathBuf};

use hexis_files::{self as files, FileError};
use hexis_policy::{NodePolicy, Rule, RuleSpec};
use hexis_protocol::{Alias, Capability, ServerName, capability};
use hexis_text as text;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value, value};

use crate::{NodeError, paths};

const TEMPLATE: &str = include_str!("policy_template.toml");
const ALIASES: &str = "aliases";
const SERVERS: &str = "mcp";

#[derive(Debug, Clone)]
pub struct PolicyFile {
    folder: PathBuf,
}

impl PolicyFile {
    pub(crate) fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join("policy.toml")
    }

    /// Adds an alias, with its paths fixed as they are now.
    pub fn allow(&self, alias: &Alias, spec: RuleSpec, replace: bool) -> Result<Rule, NodeError> {
        let rule = Rule::new(paths::pin(spec)?)?;
        self.edit(|document, policy| {
            if !replace && policy.rule(alias).is_some() {
                return Err(NodeError::AliasExists(alias.clone()));
            }
            put(section(document, ALIASES)?, alias.as_str(), table_of(rule.spec()));
            Ok(())
        })?;
        Ok(rule)
    }

    pub fn disallow(&self, alias: &Alias) -> Result<(), NodeError> {
        self.edit(|document, _| {
            let removed = section(document, ALIASES)?.remove(alias.as_str());
            removed.map(drop).ok_or_else(|| NodeError::NoAlias(alias.clone()))
        })
    }

    /// Adds an MCP server, or only its `tools` if any are named, and enables its capability.
    pub fn allow_server(
        &self,
        name: &ServerName,
        spec: RuleSpec,
        tools: &[String],
        replace: bool,
    ) -> Result<Rule, NodeError> {
        let rule = Rule::new(paths::pin(spec)?)?;
        self.edit(|document, policy| {
            if !replace && policy.servers().any(|other| other == name) {
                return Err(NodeError::ServerExists(name.clone()));
            }
            let mut table = table_of(rule.spec());
            table.extend(
                (!tools.is_empty())
                    .then(|| ("tools", Array::from_iter(tools)))
                    .map(|(key, list)| (key, value(list))),
            );
            put(section(document, SERVERS)?, name.as_str(), table);
            switch(document, policy, &Capability::mcp(name), true);
            Ok(())
        })?;
        Ok(rule)
    }

    pub fn disallow_server(&self, name: &ServerName) -> Result<(), NodeError> {
        self.edit(|document, policy| {
            switch(document, policy, &Capability::mcp(name), false);
            let removed = section(document, SERVERS)?.remove(name.as_str());
            removed.map(drop).ok_or_else(|| NodeError::NoServer(name.clone()))
        })
    }

    pub fn set_enabled(&self, capability: &Capability, enabled: bool) -> Result<(), NodeError> {
        self.edit(|document, policy| match capability.mcp_server() {
            Some(name) if !policy.servers().any(|other| *other == name) => {
                Err(NodeError::NoServer(name))
            }
            None if !capability::names().contains(&capability.as_str()) => {
                let known = text::join(capability::names());
                Err(NodeError::NoCapability { asked: text::quote(capability.as_str()), known })
            }
            _ => {
                switch(document, policy, capability, enabled);
                Ok(())
            }
        })
    }

    pub(crate) fn create_if_missing(&self) -> Result<(), NodeError> {
        if !self.path().exists() {
            files::create(&self.path(), TEMPLATE.as_bytes())?;
        }
        Ok(())
    }

    pub(crate) fn read(&self) -> Result<String, NodeError> {
        files::read(&self.path())?.ok_or_else(|| NodeError::MissingPolicy(self.path()))
    }

    pub(crate) fn parse(&self, source: &str, salt: [u8; 32]) -> Result<NodePolicy, NodeError> {
        NodePolicy::parse(source, &capability::names(), salt)
            .map_err(|source| NodeError::BrokenPolicy { path: self.path(), source })
    }

    /// Changes a sound file into another sound file, or leaves it alone.
    fn edit(
        &self,
        change: impl FnOnce(&mut DocumentMut, &NodePolicy) -> Result<(), NodeError>,
    ) -> Result<(), NodeError> {
        // The file is replaced, so its folder carries the lock that keeps two edits apart.
        let folder = File::open(&self.folder).map_err(FileError::of("open", &self.folder))?;
        folder.lock().map_err(FileError::of("lock", &self.folder))?;

        let source = files::read(&self.path())?.unwrap_or_else(|| TEMPLATE.to_owned());
        let policy = self.parse(&source, [0; 32])?;
        let mut document =
            source.parse::<DocumentMut>().map_err(|error| NodeError::BadEdit(error.to_string()))?;
        change(&mut document, &policy)?;
        let edited = document.to_string();
        NodePolicy::parse(&edited, &capability::names(), [0; 32])
            .map_err(|error| NodeError::BadEdit(error.message))?;
        Ok(files::replace(&self.path(), edited.as_bytes())?)
    }
}

fn switch(document: &mut DocumentMut, policy: &NodePolicy, capability: &Capability, on: bool) {
    let current = || value(Array::from_iter(policy.enabled().iter().map(Capability::as_str)));
    if let Some(list) = document.entry("capabilities").or_insert_with(current).as_array_mut() {
        if !on {
            list.retain(|entry| entry.as_str() != Some(capability.as_str()));
        } else if !policy.enabled().contains(capability) {
            list.push(capability.as_str());
        }
    }
}

fn section<'a>(
    document: &'a mut DocumentMut,
    name: &str,
) -> Result<&'a mut dyn TableLike, NodeError> {
    let mut unwritten = Table::new();
    unwritten.set_implicit(true);
    let section = document.entry(name).or_insert(Item::Table(unwritten)).as_table_like_mut();
    section.ok_or_else(|| NodeError::BadEdit(format!("{name} is not a table")))
}

/// A table that is replaced keeps its place and its comment.
fn put(section: &mut dyn TableLike, name: &str, mut table: Table) {
    if let Some(old) = section.get(name).and_then(Item::as_table) {
        *table.decor_mut() = old.decor().clone();
        table.set_position(old.position());
    }
    section.insert(name, Item::Table(table));
}

fn table_of(spec: &RuleSpec) -> Table {
    let RuleSpec { argv, slots, allow_args, description, cwd, env, timeout_seconds } = spec;
    let seconds = |seconds: f64| -> Value {
        if seconds.fract() == 0.0 { (seconds as i64).into() } else { seconds.into() }
    };
    let fields: [(&str, Option<Value>); 7] = [
        ("description", description.as_ref().map(Value::from)),
        ("argv", Some(Array::from_iter(argv).into())),
        ("slots", (!slots.is_empty()).then(|| Array::from_iter(slots).into())),
        ("allow_args", allow_args.then(|| true.into())),
        ("cwd", cwd.as_ref().map(Value::from)),
        ("env", (!env.is_empty()).then(|| InlineTable::from_iter(env).into())),
        ("timeout_seconds", timeout_seconds.map(seconds)),
    ];
    fields.into_iter().filter_map(|(key, field)| Some((key, field?))).collect()
}
