//! Making standing grants. Only an operator's request reaches this, and no tool does.

use std::time::Duration;

use hexis_contract::ToolCall;
use hexis_mesh::MeshError;
use hexis_policy::flow::Destination;
use hexis_policy::gate::{Contexts, DEFAULT_GRANT_LIFETIME, Grant, MAX_GRANT_LIFETIME, Target};
use hexis_protocol::{Alias, Call, Capability};
use hexis_store::StoredGrant;
use uuid::Uuid;

use crate::config::Config;
use crate::tool::{self, Entry, SeenTools};
use crate::{Brain, BrainError};

pub struct NewGrant {
    pub tool: String,
    pub reach: Option<Reach>,
    pub destination: Option<Destination>,
    pub contexts: Contexts,
    pub lifetime: Duration,
}

/// What a grant covers on one node, which is named as an operator names it.
pub struct Reach {
    pub node: String,
    /// Without one, the tool's usual capability.
    pub action: Option<Capability>,
    pub alias: Option<Alias>,
}

impl Brain {
    /// A grant for an alias covers its rule as the node offers it now, and no later one.
    pub async fn grant(&self, asked: NewGrant, operator: &str) -> Result<StoredGrant, BrainError> {
        let NewGrant { tool, reach, destination, contexts, lifetime } = asked;
        let invalid = |why: String| Err(BrainError::Invalid(why));
        let config = self.files.load()?;
        let entry = self.entry(&config, &tool).await?;
        let terms = entry.terms(&config.settings);
        if lifetime.is_zero() || lifetime > MAX_GRANT_LIFETIME {
            let days = MAX_GRANT_LIFETIME.as_secs() / 86400;
            return invalid(format!("a grant lasts more than 0 and at most {days} days"));
        }
        match (entry.sends_to_hosts(), &destination) {
            (false, Some(_)) => return invalid(format!("{tool} takes no URL. Leave --host out.")),
            (true, None) if !terms.needs_approval => {
                return invalid(format!(
                    "a grant for {tool} names one host. It takes --host HOST."
                ));
            }
            (false, None) if !terms.needs_approval && entry.destination.is_none() => {
                return invalid(format!("{tool} needs no approval. See: hexis tools list"));
            }
            _ => {}
        }
        if let Some(barred) = contexts.iter().find_map(|&context| terms.admit(&tool, context).err())
        {
            return invalid(format!("a grant would not help: {barred}"));
        }
        let (target, definition) = match (entry.actions(), reach) {
            ([], None) => {
                (None, self.foreign(&config, &tool, &entry.source).await?.map(|it| it.hash()))
            }
            ([], Some(_)) => return invalid(format!("{tool} reaches no node. Leave --node out.")),
            (
                [SeenTools::ACTION],
                Some(Reach { node, action: Some(action), alias: Some(alias) }),
            ) if action.mcp_server().is_some() => {
                let (target, definition) =
                    self.mcp_target(&config, &node, action, alias.as_str()).await?;
                (Some(target), Some(definition))
            }
            (_, None) => return Err(unfit(&entry)),
            (_, Some(reach)) => (Some(self.target(&entry, reach).await?), None),
        };
        let expires_at = self.now() + lifetime;
        let grant = Grant { tool, target, definition, destination, contexts, expires_at };
        self.add_grant(grant, operator).await
    }

    /// Approves a call, and grants calls like it: the same tool and context, and the same rule or host.
    pub async fn approve_always(&self, call: &str, operator: &str) -> Result<ToolCall, BrainError> {
        let asked = self.store().find_call(call).await?;
        if !asked.may_grant() {
            return Err(BrainError::Invalid(format!(
                "a grant for {} would cover any arguments, so it is not made from an approval. \
                 Approve this call alone, or make the grant by itself.",
                asked.tool
            )));
        }
        let call = self.approve(&asked.id.to_string(), operator).await?;
        let grant = Grant {
            tool: call.tool.clone(),
            target: call.binding.clone().map(|binding| binding.target),
            definition: call.definition.clone(),
            destination: call.destination.clone().filter(|_| call.binding.is_none()),
            contexts: [call.context].into(),
            expires_at: self.now() + DEFAULT_GRANT_LIFETIME,
        };
        self.add_grant(grant, operator).await.map(|_| call)
    }

    /// Whether the tool that a grant is for is known to have another definition now.
    pub async fn is_redefined(&self, grant: &Grant) -> bool {
        let (Some(then), Ok(config)) = (&grant.definition, self.files.load()) else { return false };
        match &grant.target {
            Some(Target { node_id, capability, command, .. }) => {
                self.seen_tools.hash(*node_id, capability, command).is_some_and(|now| now != *then)
            }
            None => self.has_changed(&config, &grant.tool, then).await,
        }
    }

    /// One tool of a node's MCP server, and the hash of its definition.
    async fn mcp_target(
        &self,
        config: &Config,
        node: &str,
        capability: Capability,
        tool: &str,
    ) -> Result<(Target, String), BrainError> {
        let node = self.store().find_node(node).await?;
        let found = self.tool_on(config, &node, &capability, tool).await;
        let definition = found.map_err(|why| BrainError::Invalid(why.to_string()))?;
        let call = Call {
            capability: capability.clone(),
            command: tool.to_owned(),
            args: vec!["{}".to_owned()],
        };
        let rule_hash =
            self.mesh.preview(&tool::order(config, &node.id.to_string(), call)).await?.rule_hash;
        Ok((
            Target { node_id: node.id, capability, command: tool.to_owned(), rule_hash },
            definition.hash,
        ))
    }

    async fn add_grant(&self, grant: Grant, operator: &str) -> Result<StoredGrant, BrainError> {
        let (id, created_by, created_at) = (Uuid::new_v4(), operator.to_owned(), self.now());
        let stored =
            self.store().add_grant(&StoredGrant { id, grant, created_by, created_at }).await?;
        tracing::info!("{operator} made the grant {id} for {}", stored.grant.tool);
        self.decided.send_replace(());
        Ok(stored)
    }

    async fn target(&self, tool: &Entry, reach: Reach) -> Result<Target, BrainError> {
        let action = match &reach.action {
            Some(asked) => tool.actions().iter().find(|action| **action == asked.as_str()),
            None => tool.actions().first(),
        };
        let (capability, command) = match (action.copied(), &reach.alias) {
            (Some(Capability::SYSTEM_RUN), Some(alias)) => {
                (Capability::system_run(), alias.as_str())
            }
            (Some(Capability::SCREEN_CAPTURE), None) => {
                (Capability::screen_capture(), Call::CAPTURE)
            }
            (Some(Capability::AUDIO_SPEAK), None) => (Capability::audio_speak(), Call::SAY),
            (Some(Capability::AUDIO_TRANSCRIBE), None) => {
                (Capability::audio_transcribe(), Call::TRANSCRIBE)
            }
            _ => return Err(unfit(tool)),
        };
        let node = self.mesh.current_node(&reach.node).await?;
        let rule_hash = match &reach.alias {
            None => String::new(),
            Some(alias) => {
                let rule = node.offer.aliases.into_iter().find(|rule| rule.name == *alias);
                let missing =
                    MeshError::AliasNotOffered { node: node.name, alias: alias.to_string() };
                rule.ok_or(missing)?.rule_hash
            }
        };
        Ok(Target { node_id: node.id, capability, command: command.into(), rule_hash })
    }
}

fn unfit(tool: &Entry) -> BrainError {
    let takes = match tool.actions() {
        [SeenTools::ACTION] => {
            "names one tool. It takes --node NODE --action mcp.SERVER --command TOOL"
        }
        [_] => "names one node. It takes --node NODE, and no alias or other action",
        _ => {
            "names one node and one alias. It takes --node NODE, and either --alias ALIAS or --action screen.capture"
        }
    };
    BrainError::Invalid(format!("a grant for {} {takes}.", tool.name))
}
