//! Making standing grants. Only an operator's request reaches this, and no tool does.

use std::time::Duration;

use hexis_contract::ToolCall;
use hexis_mesh::MeshError;
use hexis_policy::flow::Destination;
use hexis_policy::gate::{Contexts, DEFAULT_GRANT_LIFETIME, Grant, MAX_GRANT_LIFETIME, Target};
use hexis_protocol::capability::{Descriptor, Rule};
use hexis_protocol::{Alias, Call, Capability};
use hexis_store::StoredGrant;
use hexis_tools::{GrantScope, Setup, nodes};
use uuid::Uuid;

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
        let (extensions, setup) = (&self.services.extensions, config.for_tools());
        let entry = extensions.entry(&setup, &tool).await?;
        let (terms, scope) =
            (entry.terms(setup.tools, setup.max_heartbeat_cost), entry.grant_scope());
        if lifetime.is_zero() || lifetime > MAX_GRANT_LIFETIME {
            let days = MAX_GRANT_LIFETIME.as_secs() / 86400;
            return invalid(format!("a grant lasts more than 0 and at most {days} days"));
        }
        match (matches!(scope, GrantScope::Host), &destination) {
            (false, Some(_)) => {
                return invalid(format!("{tool} takes no URL, so its grant names no host"));
            }
            (true, None) if !terms.needs_approval => {
                return invalid(format!("a grant for {tool} names one host"));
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
        let (target, definition) = match (scope, reach) {
            (GrantScope::Node(descriptors), reach) => {
                let (target, definition) = self.target(&setup, &tool, descriptors, reach).await?;
                (Some(target), definition)
            }
            (_, Some(_)) => {
                return invalid(format!("{tool} reaches no node, so its grant names none"));
            }
            (_, None) => {
                (None, extensions.foreign(&setup, &tool, &entry.source).await?.map(|it| it.hash()))
            }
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
            Some(Target { node_id, capability, command, .. }) => self
                .services
                .nodes
                .seen_hash(*node_id, capability, command)
                .is_some_and(|now| now != *then),
            None => {
                self.services.extensions.has_changed(&config.for_tools(), &grant.tool, then).await
            }
        }
    }

    async fn add_grant(&self, grant: Grant, operator: &str) -> Result<StoredGrant, BrainError> {
        let (id, created_by, created_at) = (Uuid::new_v4(), operator.to_owned(), self.now());
        let stored =
            self.store().add_grant(&StoredGrant { id, grant, created_by, created_at }).await?;
        tracing::info!("{operator} made the grant {id} for {}", stored.grant.tool);
        self.decided.send_replace(());
        Ok(stored)
    }

    /// What `reach` names and, for an MCP server's tool, the hash of its definition.
    async fn target(
        &self,
        setup: &Setup<'_>,
        tool: &str,
        descriptors: &[&Descriptor],
        reach: Option<Reach>,
    ) -> Result<(Target, Option<String>), BrainError> {
        let unfit = || unfit(tool, descriptors);
        let Reach { node, action, alias } = reach.ok_or_else(unfit)?;
        let usual = descriptors.first().filter(|usual| usual.rule != Rule::Server);
        let capability = action.or(usual.map(|usual| usual.capability())).ok_or_else(unfit)?;
        let is_taken = |asked: &&Descriptor| descriptors.iter().any(|it| it.name == asked.name);
        let descriptor = capability.descriptor().filter(is_taken).ok_or_else(unfit)?;
        if alias.is_some() == (descriptor.rule == Rule::Switch) {
            return Err(unfit());
        }
        let node = self.mesh.current_node(&node).await?;
        let command = alias.map_or_else(|| descriptor.call([]).command, |alias| alias.to_string());
        let (rule_hash, definition) = match descriptor.rule {
            Rule::Switch => (String::new(), None),
            Rule::Aliases => {
                let rule = node.offer.aliases.iter().find(|rule| rule.name.as_str() == command);
                let missing = || MeshError::AliasNotOffered {
                    node: node.name.clone(),
                    alias: command.clone(),
                };
                (rule.ok_or_else(missing)?.rule_hash.clone(), None)
            }
            Rule::Server => {
                let found = self.services.nodes.tool_on(setup, &node, &capability, &command).await;
                let definition = found.map_err(|why| BrainError::Invalid(why.to_string()))?;
                let args = vec!["{}".to_owned()];
                let call = Call { capability: capability.clone(), command: command.clone(), args };
                let preview =
                    self.mesh.preview(&nodes::order(setup, &node.id.to_string(), call)).await?;
                (preview.rule_hash, Some(definition.hash))
            }
        };
        Ok((Target { node_id: node.id, capability, command, rule_hash }, definition))
    }
}

fn unfit(tool: &str, descriptors: &[&Descriptor]) -> BrainError {
    let choice = |descriptor: &&Descriptor| match descriptor.rule {
        Rule::Aliases => "one alias".to_owned(),
        Rule::Server => format!("the action {} with one tool as its command", descriptor.name),
        Rule::Switch if descriptors.len() == 1 => "no alias or other action".to_owned(),
        Rule::Switch => format!("the action {}", descriptor.name),
    };
    let choices: Vec<_> = descriptors.iter().map(choice).collect();
    BrainError::Invalid(format!("a grant for {tool} names one node and {}", choices.join(", or ")))
}
