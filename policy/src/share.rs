//! A folder that a node's owner shares.

use std::path::Path;

use hexis_protocol::capability::ShareCommand;
use hexis_protocol::{Call, RuleOptions, ShareName};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::limits::Limits;
use crate::rule::absolute;
use crate::slot::unmoved;
use crate::{FileTask, Paths, Permit, Refusal, RuleError, Task};

/// As it is written in the policy file.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShareSpec {
    pub folder: String,
    #[serde(default)]
    pub write: bool,
    #[serde(default)]
    pub confirm: bool,
    pub at_most: Option<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Share {
    pub spec: ShareSpec,
    limits: Limits,
}

impl Share {
    pub fn new(spec: ShareSpec) -> Result<Self, RuleError> {
        absolute("the folder", Some(Path::new(&spec.folder)))?;
        Ok(Self { limits: Limits::new(spec.confirm, spec.at_most.as_deref())?, spec })
    }

    pub fn options(&self) -> RuleOptions {
        RuleOptions { write: self.spec.write, ..self.limits.options() }
    }

    pub fn hash(&self, salt: &[u8; 32]) -> String {
        let hash = Sha256::new_with_prefix(salt).chain_update([u8::from(self.spec.write)]);
        hex::encode(hash.chain_update(&self.spec.folder).finalize())
    }

    /// The permit's argv describes the call, and leaves out where the folder is.
    pub fn permit(
        &self,
        name: ShareName,
        call: &Call,
        paths: &impl Paths,
        salt: &[u8; 32],
    ) -> Result<Permit, Refusal> {
        call.check_described().map_err(Refusal::OverLimit)?;
        let folder = Path::new(&self.spec.folder);
        let command = match ShareCommand::named(&call.command) {
            Some(command) if self.spec.write || !command.writes() => command,
            _ => return Err(Refusal::ReadOnly(name)),
        };
        if unmoved(folder, paths).is_none() {
            return Err(Refusal::ShareMoved(name));
        }
        let (path, only) = (call.args[0].clone(), call.args.get(1).cloned());
        Ok(Permit {
            options: RuleOptions {
                stdin: command != ShareCommand::List,
                follow: true,
                ..self.limits.options()
            },
            quota: self.limits.rate.map(|rate| (call.capability.to_string(), rate)),
            rule_hash: self.hash(salt),
            ..Permit::describing(
                call,
                Task::Files(FileTask { folder: folder.into(), command, path, only }),
            )
        })
    }
}
