//! Making standing grants. Only an operator's request reaches this, and no tool does.

use std::time::Duration;

use hexis_mesh::MeshError;
use hexis_policy::gate::{Contexts, DEFAULT_GRANT_LIFETIME, Grant, MAX_GRANT_LIFETIME, Target};
use hexis_protocol::{Alias, Call, Capability};
use hexis_store::{StoredGrant, ToolCall};
use jiff::Timestamp;
use uuid::Uuid;

use crate::{Brain, BrainError, tool};

pub struct NewGrant {
    pub tool: String,
    pub reach: Option<Reach>,
    pub contexts: Contexts,
    pub lifetime: Duration,
}

/// What a grant covers on one node, which is named as an operator names it.
pub enum Reach {
    Alias { node: String, alias: Alias },
    Capture { node: String },
}

impl Brain {
    /// A grant for an alias covers its rule as the node offers it now, and no later one.
    pub async fn grant(&self, asked: NewGrant, operator: &str) -> Result<StoredGrant, BrainError> {
        let NewGrant { tool, reach, contexts, lifetime } = asked;
        let invalid = |why: String| Err(BrainError::Invalid(why));
        let entry = tool::find(&tool).map_err(BrainError::Invalid)?;
        let terms = entry.terms(&self.files.load()?.settings);
        if lifetime.is_zero() || lifetime > MAX_GRANT_LIFETIME {
            let days = MAX_GRANT_LIFETIME.as_secs() / 86400;
            return invalid(format!("a grant lasts more than 0 and at most {days} days"));
        }
        if !terms.needs_approval {
            return invalid(format!("{tool} needs no approval. See: hexis tools list"));
        }
        if let Some(barred) = contexts.iter().find_map(|&context| terms.admit(&tool, context).err())
        {
            return invalid(format!("a grant would not help: {barred}"));
        }
        let target = match (entry.reaches_nodes, reach) {
            (true, Some(reach)) => Some(self.target(reach).await?),
            (false, None) => None,
            (true, None) => {
                return invalid(format!(
                    "a grant for {tool} names one node and one alias. Add --node NODE, and \
                     --alias ALIAS or --action screen.capture."
                ));
            }
            (false, Some(_)) => {
                return invalid(format!("{tool} reaches no node. Leave --node out."));
            }
        };
        let grant = Grant { tool, target, contexts, expires_at: Timestamp::now() + lifetime };
        self.add_grant(grant, operator).await
    }

    /// Approves a call, and grants calls like it: the same tool, rule and context.
    pub async fn approve_always(&self, call: &str, operator: &str) -> Result<ToolCall, BrainError> {
        let call = self.approve(call, operator).await?;
        let grant = Grant {
            tool: call.tool.clone(),
            target: call.binding.clone().map(|binding| binding.target),
            contexts: [call.context].into(),
            expires_at: Timestamp::now() + DEFAULT_GRANT_LIFETIME,
        };
        self.add_grant(grant, operator).await.map(|_| call)
    }

    async fn add_grant(&self, grant: Grant, operator: &str) -> Result<StoredGrant, BrainError> {
        let (id, created_by, created_at) = (Uuid::new_v4(), operator.to_owned(), Timestamp::now());
        let stored = StoredGrant { id, grant, created_by, created_at };
        self.store().add_grant(&stored).await?;
        tracing::info!("{operator} made the grant {id} for {}", stored.grant.tool);
        Ok(stored)
    }

    async fn target(&self, reach: Reach) -> Result<Target, MeshError> {
        let (Reach::Alias { node, .. } | Reach::Capture { node }) = &reach;
        let node = self.store().find_node(node).await?;
        let (capability, command, rule_hash) = match &reach {
            Reach::Capture { .. } => (Capability::screen_capture(), Call::CAPTURE, ""),
            Reach::Alias { alias, .. } => {
                let rule = node.offer.aliases.iter().find(|rule| rule.name == *alias);
                let missing = || MeshError::AliasNotOffered {
                    node: node.name.clone(),
                    alias: alias.to_string(),
                };
                (Capability::system_run(), alias.as_str(), &*rule.ok_or_else(missing)?.rule_hash)
            }
        };
        Ok(Target {
            node_id: node.id,
            capability,
            command: command.into(),
            rule_hash: rule_hash.into(),
        })
    }
}
