//! Reads the policy file, and edits it with its comments kept.

mod apply;
mod document;

use std::fs::File;
use std::path::{Path, PathBuf};

use hexis_files::{self as files, FileError};
use hexis_policy::{LimitSpec, NodePolicy, Rule, RuleSpec, ShareSpec};
use hexis_protocol::{Alias, Capability, ServerName, ShareName, capability};
use hexis_text as text;
use jiff::Timestamp;
use toml_edit::{Array, DocumentMut, value};

pub use self::apply::Change;
use self::document::{
    ALIASES, LIMITS, SERVERS, SHARES, flag, limit_fields, put, section, set_limits, switch, table,
    table_of,
};
use crate::{NodeError, NodeHome, paths, shares};

const TEMPLATE: &str = include_str!("template.toml");

#[derive(Debug, Clone)]
pub struct PolicyFile {
    home: NodeHome,
}

impl PolicyFile {
    pub(crate) fn new(home: &NodeHome) -> Self {
        Self { home: home.clone() }
    }

    pub fn path(&self) -> PathBuf {
        self.home.folder().join("policy.toml")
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

    /// Adds rules all at once. One that is there already as it would be is no conflict.
    pub fn allow_all(&self, rules: &[(Alias, Rule)], replace: bool) -> Result<(), NodeError> {
        self.edit(|document, policy| {
            for (alias, rule) in rules {
                if !replace && policy.rule(alias).is_some_and(|old| old.spec() != rule.spec()) {
                    return Err(NodeError::AliasExists(alias.clone()));
                }
                put(section(document, ALIASES)?, alias.as_str(), table_of(rule.spec()));
            }
            Ok(())
        })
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

    /// Adds a share, with its folder fixed as it is now, and enables its capability.
    pub fn share(
        &self,
        name: &ShareName,
        spec: ShareSpec,
        replace: bool,
    ) -> Result<ShareSpec, NodeError> {
        let spec = ShareSpec { folder: paths::folder(Path::new(&spec.folder))?, ..spec };
        self.edit(|document, policy| {
            if !replace && policy.shares().any(|(other, _)| other == name) {
                return Err(NodeError::ShareExists(name.clone()));
            }
            let ShareSpec { folder, write, confirm, at_most } = &spec;
            let fields = [("folder", Some(folder.into())), ("write", flag(*write))];
            put(
                section(document, SHARES)?,
                name.as_str(),
                table(fields.into_iter().chain(limit_fields(*confirm, at_most))),
            );
            switch(document, policy, &Capability::share(name), true);
            Ok(())
        })?;
        Ok(spec)
    }

    pub fn unshare(&self, name: &ShareName) -> Result<(), NodeError> {
        self.edit(|document, policy| {
            switch(document, policy, &Capability::share(name), false);
            section(document, LIMITS)?.remove(Capability::share(name).as_str());
            let removed = section(document, SHARES)?.remove(name.as_str());
            removed.map(drop).ok_or_else(|| NodeError::NoShare(name.clone()))
        })
    }

    /// A confirmation or a rate that it has stays, unless `limits` gives another. Disabling drops them.
    pub fn enable(&self, capability: &Capability, limits: &LimitSpec) -> Result<(), NodeError> {
        let is_short = |until: Timestamp| {
            until.duration_since(Timestamp::now()) <= hexis_policy::MAX_WHOLE_ACCOUNT
        };
        if capability.is_whole_account() && !limits.until.is_some_and(is_short) {
            return Err(NodeError::NeedsTime(capability.clone()));
        }
        self.edit(|document, policy| {
            require_known(policy, capability)?;
            switch(document, policy, capability, true);
            let had = policy.limit_spec(capability);
            let (confirm, at_most) =
                (limits.confirm || had.confirm, limits.at_most.clone().or(had.at_most));
            set_limits(document, capability, &LimitSpec { confirm, at_most, until: limits.until })
        })
    }

    pub fn disable(&self, capability: &Capability) -> Result<(), NodeError> {
        self.edit(|document, policy| {
            require_known(policy, capability)?;
            switch(document, policy, capability, false);
            set_limits(document, capability, &LimitSpec::default())
        })
    }

    /// Takes what was enabled for a time that is over off the list. Its other limits stay.
    pub(crate) fn disable_expired(&self) -> Result<(), NodeError> {
        self.edit(|document, policy| {
            for capability in policy.listed() {
                let limits = policy.limit_spec(capability);
                if limits.until.is_some_and(|until| until <= Timestamp::now()) {
                    switch(document, policy, capability, false);
                    set_limits(document, capability, &LimitSpec { until: None, ..limits })?;
                }
            }
            Ok(())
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
            .map(|policy| policy.at(Timestamp::now()))
            .map_err(|source| NodeError::BrokenPolicy { path: self.path(), source })
    }

    /// The file is replaced, so its folder carries the lock that keeps two edits apart.
    fn lock(&self) -> Result<File, FileError> {
        let path = self.home.folder();
        let folder = hexis_system::file::lock_file_of(path).map_err(FileError::of("open", path))?;
        folder.lock().map(|()| folder).map_err(FileError::of("lock", path))
    }

    /// Changes a sound file into another sound file, or leaves it alone.
    fn edit(
        &self,
        change: impl FnOnce(&mut DocumentMut, &NodePolicy) -> Result<(), NodeError>,
    ) -> Result<(), NodeError> {
        let _alone = self.lock()?;
        let source = files::read(&self.path())?.unwrap_or_else(|| TEMPLATE.to_owned());
        let policy = self.parse(&source, [0; 32])?;
        let mut document =
            source.parse::<DocumentMut>().map_err(|error| NodeError::BadEdit(error.to_string()))?;
        change(&mut document, &policy)?;
        let edited = document.to_string();
        let changed = NodePolicy::parse(&edited, &capability::names(), [0; 32])
            .map_err(|error| NodeError::BadEdit(error.message))?;
        // A share that was unsafe before is not served, and stands in the way of no other edit.
        for (name, spec) in changed.shares() {
            let was_unsafe = || {
                policy.shares().any(|it| it == (name, spec))
                    && shares::danger(&self.home, &policy, name).is_some()
            };
            if let Some(why) = shares::danger(&self.home, &changed, name).filter(|_| !was_unsafe())
            {
                return Err(NodeError::UnsafeShare {
                    share: name.clone(),
                    why: text::escape(&why),
                });
            }
        }
        Ok(files::replace(&self.path(), edited.as_bytes())?)
    }
}

fn require_known(policy: &NodePolicy, capability: &Capability) -> Result<(), NodeError> {
    match (capability.mcp_server(), capability.share_name()) {
        (Some(name), _) if !policy.servers().any(|other| *other == name) => {
            Err(NodeError::NoServer(name))
        }
        (_, Some(name)) if !policy.shares().any(|(other, _)| *other == name) => {
            Err(NodeError::NoShare(name))
        }
        (None, None) if !capability::names().contains(&capability.as_str()) => {
            let known = text::join(capability::names());
            Err(NodeError::NoCapability { asked: text::quote(capability.as_str()), known })
        }
        _ => Ok(()),
    }
}
