//! Making standing grants. Only an operator's request reaches this, and no tool does.

use std::collections::BTreeSet;
use std::time::Duration;

use hexis_contract::ToolCall;
use hexis_mesh::{MeshError, Order, Stdin};
use hexis_policy::flow::Destination;
use hexis_policy::gate::{Contexts, DEFAULT_GRANT_LIFETIME, Grant, MAX_GRANT_LIFETIME, Target};
use hexis_policy::mail::MailAddress;
use hexis_protocol::capability::{Descriptor, Rule, ShareCommand};
use hexis_protocol::{Alias, Call, Capability, Tag};
use hexis_store::{Node, StoredGrant};
use hexis_tools::nodes::Selection;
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

/// What a grant covers on nodes.
pub struct Reach {
    pub nodes: Selection,
    /// Without one, the tool's usual capability.
    pub action: Option<Capability>,
    pub aliases: BTreeSet<Alias>,
}

impl Brain {
    /// A grant covers each rule as its node offers it now: no later one, and no node that is tagged later.
    pub async fn grant(&self, asked: NewGrant, operator: &str) -> Result<StoredGrant, BrainError> {
        let NewGrant { tool, reach, destination, contexts, lifetime } = asked;
        let invalid = |why: String| Err(BrainError::Invalid(why));
        let config = self.files.load()?;
        let (extensions, setup) = (&self.services.extensions, config.for_tools());
        let entry = extensions.entry(&setup, &tool).await?;
        let tool = entry.name.clone();
        let (terms, scope) =
            (entry.terms(setup.tools, setup.max_heartbeat_cost), entry.grant_scope());
        let scope = match scope {
            GrantScope::NodeOrHost(_) if destination.is_some() => GrantScope::Host,
            GrantScope::NodeOrHost(descriptors) => GrantScope::Node(descriptors),
            scope => scope,
        };
        if lifetime.is_zero() || lifetime > MAX_GRANT_LIFETIME {
            let days = MAX_GRANT_LIFETIME.as_secs() / 86400;
            return invalid(format!("a grant lasts more than 0 and at most {days} days"));
        }
        let destination = match (scope, destination) {
            (GrantScope::Addresses | GrantScope::Guests, Some(Destination::Recipient(typed))) => {
                let each = typed.split(',').map(|it| Ok(it.parse::<MailAddress>()?.folded()));
                let all: Result<_, hexis_protocol::Invalid> = each.collect();
                Some(Destination::Addresses(
                    all.map_err(|why| BrainError::Invalid(why.to_string()))?,
                ))
            }
            (_, destination) => destination,
        };
        match (scope, &destination) {
            (GrantScope::Addresses | GrantScope::Guests, Some(Destination::Addresses(_))) => {}
            (GrantScope::Addresses, _) => {
                return invalid(format!(
                    "a grant for {tool} names the addresses that it may send to"
                ));
            }
            (GrantScope::Host, Some(Destination::Host(_)))
            | (GrantScope::Recipient, Some(Destination::Recipient(_))) => {}
            (GrantScope::Recipient, _) => {
                return invalid(format!(
                    "a grant for {tool} names the one chat that it may send to"
                ));
            }
            (_, Some(Destination::Recipient(_))) => {
                return invalid(format!("{tool} sends no message, so its grant names no chat"));
            }
            (_, Some(_)) => {
                return invalid(format!("{tool} takes no URL, so its grant names no host"));
            }
            (GrantScope::Host, None) if !terms.needs_approval => {
                return invalid(format!("a grant for {tool} names one host"));
            }
            (_, None) if !terms.needs_approval && entry.destination.is_none() => {
                return invalid(format!("{tool} needs no approval. See: hexis tools list"));
            }
            _ => {}
        }
        if let Some(barred) = contexts.iter().find_map(|&context| terms.admit(&tool, context).err())
        {
            return invalid(format!("a grant would not help: {barred}"));
        }
        let tag = match &reach {
            Some(Reach { nodes: Selection::Tagged(tag), .. }) => Some(tag.clone()),
            _ => None,
        };
        let (targets, definition) = match (scope, reach) {
            (GrantScope::Node(descriptors), reach) => {
                self.targets(&setup, &tool, descriptors, reach).await?
            }
            (_, Some(_)) => {
                return invalid(format!("{tool} reaches no node, so its grant names none"));
            }
            (_, None) => {
                let foreign = extensions.foreign(&setup, &tool, &entry.source).await?;
                (Vec::new(), foreign.map(|it| it.hash()).or(setup.shell.definition(&tool)))
            }
        };
        let expires_at = self.now() + lifetime;
        let grant = Grant { tool, targets, definition, destination, contexts, expires_at };
        self.add_grant(grant, tag, operator).await
    }

    /// Approves a call, and grants calls like it: the same tool and context, and the same rules or destination.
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
        let mut targets = Vec::new();
        for binding in call.bindings.iter() {
            if !targets.contains(&binding.target) {
                targets.push(binding.target.clone());
            }
        }
        let grant = Grant {
            tool: call.tool.clone(),
            targets,
            definition: call.definition.clone(),
            destination: call.destination.clone().filter(|_| call.bindings.is_empty()),
            contexts: [call.context].into(),
            expires_at: self.now() + DEFAULT_GRANT_LIFETIME,
        };
        self.add_grant(grant, None, operator).await.map(|_| call)
    }

    /// Whether the tool that a grant is for is known to have another definition now.
    pub async fn is_redefined(&self, grant: &Grant) -> bool {
        let (Some(then), Ok(config)) = (&grant.definition, self.files.load()) else { return false };
        match grant.targets.first() {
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

    async fn add_grant(
        &self,
        grant: Grant,
        tag: Option<Tag>,
        operator: &str,
    ) -> Result<StoredGrant, BrainError> {
        let (id, created_by, created_at) = (Uuid::new_v4(), operator.to_owned(), self.now());
        let stored =
            self.store().add_grant(&StoredGrant { id, grant, tag, created_by, created_at }).await?;
        tracing::info!("{operator} made the grant {id} for {}", stored.grant.tool);
        self.decided.send_replace(());
        Ok(stored)
    }

    /// What `reach` names and, for an MCP server's tool, the hash of its definition.
    async fn targets(
        &self,
        setup: &Setup<'_>,
        tool: &str,
        descriptors: &[&Descriptor],
        reach: Option<Reach>,
    ) -> Result<(Vec<Target>, Option<String>), BrainError> {
        let unfit = || unfit(tool, descriptors);
        let Reach { nodes: selection, action, mut aliases } = reach.ok_or_else(unfit)?;
        let usual =
            descriptors.first().filter(|usual| !matches!(usual.rule, Rule::Server | Rule::Share));
        let capability = action.or(usual.map(|usual| usual.capability())).ok_or_else(unfit)?;
        let is_taken = |asked: &&Descriptor| descriptors.iter().any(|it| it.name == asked.name);
        let descriptor = capability.descriptor().filter(is_taken).ok_or_else(unfit)?;
        if aliases.is_empty() && descriptor.rule == Rule::Share {
            let looking = ShareCommand::ALL.into_iter().filter(|command| !command.writes());
            aliases.extend(looking.filter_map(|command| command.name().parse().ok()));
        }
        if aliases.is_empty() != (descriptor.rule == Rule::Switch) {
            return Err(unfit());
        }
        let chosen = self.services.nodes.select(&selection).await?;
        let current =
            chosen.iter().map(|node| async { self.mesh.current_node(&node.id.to_string()).await });
        let chosen: Result<Vec<_>, _> =
            nodes::in_parallel(current.collect()).await.into_iter().collect();
        let chosen = chosen?;
        let target = |node: &Node, command: String, rule_hash: String| Target {
            node_id: node.id,
            capability: capability.clone(),
            command,
            rule_hash,
        };
        let mut targets = Vec::new();
        match descriptor.rule {
            Rule::Switch => {
                // All of input's commands are one power, and the list of monitors is no tool's.
                let count = if descriptor.is_whole_account { usize::MAX } else { 1 };
                for command in descriptor.commands.iter().take(count) {
                    targets.extend(
                        chosen.iter().map(|it| target(it, command.name.to_owned(), String::new())),
                    );
                }
            }
            Rule::Share => {
                let each = chosen.iter().flat_map(|node| aliases.iter().map(move |it| (node, it)));
                for (node, command) in Vec::from_iter(each) {
                    let call = Call {
                        capability: capability.clone(),
                        command: command.to_string(),
                        args: vec![String::new()],
                    };
                    let order = Order {
                        stdin: Stdin::Available,
                        ..nodes::order(setup, &node.id.to_string(), call)
                    };
                    targets.push(target(
                        node,
                        command.to_string(),
                        self.mesh.preview(&order).await?.rule_hash,
                    ));
                }
            }
            Rule::Aliases => {
                for alias in &aliases {
                    let offered = rule_hashes(&chosen, &selection, alias)?.into_iter();
                    targets
                        .extend(offered.map(|(node, hash)| target(node, alias.to_string(), hash)));
                }
            }
            Rule::Server => {
                let ([node], Some(name), 1) = (&chosen[..], aliases.first(), aliases.len()) else {
                    let why = "a grant for an MCP server's tool names just one node and one tool";
                    return Err(BrainError::Invalid(why.to_owned()));
                };
                let command = name.to_string();
                let found = self.services.nodes.tool_on(setup, node, &capability, &command).await;
                let definition = found.map_err(|why| BrainError::Invalid(why.to_string()))?;
                let args = vec!["{}".to_owned()];
                let call = Call { capability: capability.clone(), command: command.clone(), args };
                let preview =
                    self.mesh.preview(&nodes::order(setup, &node.id.to_string(), call)).await?;
                return Ok((vec![target(node, command, preview.rule_hash)], Some(definition.hash)));
            }
        }
        Ok((targets, None))
    }
}

/// The hash of `alias` on each node that offers it. A node that was named must, and of a tag's
/// nodes at least one.
fn rule_hashes<'a>(
    nodes: &'a [Node],
    selection: &Selection,
    alias: &Alias,
) -> Result<Vec<(&'a Node, String)>, BrainError> {
    let mut found = Vec::new();
    for node in nodes {
        match (node.offer.aliases.iter().find(|rule| rule.name == *alias), selection) {
            (Some(rule), _) => found.push((node, rule.rule_hash.clone())),
            (None, Selection::Tagged(_)) => {}
            (None, Selection::Named(_)) => {
                let (node, alias) = (node.name.clone(), alias.to_string());
                return Err(MeshError::AliasNotOffered { node, alias }.into());
            }
        }
    }
    match selection {
        Selection::Tagged(tag) if found.is_empty() => {
            Err(BrainError::Invalid(format!("no node with the tag {tag} offers the alias {alias}")))
        }
        _ => Ok(found),
    }
}

fn unfit(tool: &str, descriptors: &[&Descriptor]) -> BrainError {
    let choice = |descriptor: &&Descriptor| match descriptor.rule {
        Rule::Aliases => "one alias".to_owned(),
        Rule::Server => format!("the action {} with one tool as its command", descriptor.name),
        Rule::Share => format!(
            "the action {} with, as its commands, any of: {}",
            descriptor.name,
            hexis_text::join(descriptor.commands.iter().map(|command| command.name))
        ),
        Rule::Switch if descriptors.len() == 1 => "no alias or other action".to_owned(),
        Rule::Switch => format!("the action {}", descriptor.name),
    };
    let choices: Vec<_> = descriptors.iter().map(choice).collect();
    BrainError::Invalid(format!(
        "a grant for {tool} names at least one node and {}",
        choices.join(", or ")
    ))
}
