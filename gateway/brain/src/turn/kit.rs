//! Which tools a model is offered at each step. None of this permits anything.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::time::Duration;

use futures_util::future::join_all;
use hexis_contract::{Skill, ToolInfo};
use hexis_protocol::ServerName;
use hexis_store::Message;

use super::window::tool_tokens;
use crate::config::{is_bound, tool_prefix};
use crate::event::Audience;
use crate::provider::fit_schema;
use crate::tool::{Scene, USE_SKILL};

/// The most that every provider takes.
const MAX_TOOLS: usize = 128;
/// How long a step waits for a server. One that is slower goes on starting, for a later turn.
const SERVER_PATIENCE: Duration = Duration::from_secs(15);

pub(super) struct Kit {
    pub skills: Vec<Skill>,
    at_hand: Vec<ToolInfo>,
    /// They are not waited for again in this turn.
    failed: BTreeSet<ServerName>,
    /// Tools that the provider cannot take.
    left_out: BTreeSet<String>,
}

impl Kit {
    /// With the tier 2 tools that the user's message bears on.
    pub async fn pack(scene: &Scene<'_>, message: &str) -> (Self, Vec<String>) {
        let mut at_hand = scene.brain.tools_at_hand(scene.config).await;
        at_hand.retain(|tool| tool.is_usable_in(scene.caller.context));
        let contextual = at_hand.iter().filter(|tool| tool.tier == 2);
        let topic =
            |tool: &ToolInfo| format!("{}: {}", tool.name.replace('_', " "), tool.description);
        let topics: Vec<_> = contextual.clone().map(topic).collect();
        let verdicts = scene.brain.memories.bears_on(message, &topics).await;
        let relevant = contextual.zip(verdicts).filter(|(_, bears)| *bears);
        let relevant = relevant.map(|(tool, _)| tool.name.clone()).collect();
        let has_skills = at_hand.iter().any(|tool| tool.name == USE_SKILL);
        let skills = if has_skills { scene.config.skills() } else { Vec::new() };
        (Self { skills, at_hand, failed: BTreeSet::new(), left_out: BTreeSet::new() }, relevant)
    }

    pub fn leave_out(&mut self, tool: &str, why: impl Display, audience: &Audience) {
        audience.notice(format!("This turn goes without the tool {tool}: {why}"));
        self.left_out.insert(tool.to_owned());
    }

    /// A skill stays loaded, and a tool stays offered, while `messages` show what brought it.
    pub async fn tools(
        &mut self,
        scene: &Scene<'_>,
        messages: &[Message],
        context_tokens: usize,
    ) -> Vec<ToolInfo> {
        let (used, loaded) = history(messages);
        let loaded: Vec<_> =
            self.skills.iter().filter(|skill| loaded.contains(skill.name.as_str())).collect();
        let bound: BTreeSet<&str> =
            loaded.iter().flat_map(|skill| &skill.tools).map(String::as_str).collect();
        let is_wanted = |tool: &&ToolInfo| {
            let name = tool.name.as_str();
            tool.tier == 1 || used.contains(name) || bound.contains(name)
        };
        let mut tools: Vec<_> = self.at_hand.iter().filter(is_wanted).cloned().collect();

        let mcp = &scene.config.settings.mcp;
        let is_whole = |server: &ServerName| {
            !mcp.skill_gated
                || (mcp.expose_unbound && !is_bound(server, &self.skills))
                || loaded
                    .iter()
                    .any(|skill| skill.mcp_servers.iter().any(|it| it == server.as_str()))
        };
        let wanted = scene.config.servers.keys().filter(|server| {
            let has_bound_tool = || bound.iter().any(|tool| tool.starts_with(&tool_prefix(server)));
            !self.failed.contains(*server) && (is_whole(server) || has_bound_tool())
        });
        let lists = join_all(wanted.map(|server| list(scene, server))).await;
        let mut failed = Vec::new();
        for (server, listed) in lists {
            match listed {
                Ok(listed) => tools.extend(listed.into_iter().filter(|tool| {
                    tool.is_usable_in(scene.caller.context)
                        && (is_whole(server) || bound.contains(tool.name.as_str()))
                })),
                Err(why) => {
                    scene.caller.audience.notice(format!("This turn goes without {server}: {why}"));
                    failed.push(server.clone());
                }
            }
        }
        self.failed.extend(failed);
        tools.retain(|tool| !self.left_out.contains(&tool.name));
        tools.retain_mut(|tool| {
            let fitted = fit_schema(&tool.schema).map(|fitted| tool.schema = fitted);
            fitted.map_err(|why| self.leave_out(&tool.name, why, &scene.caller.audience)).is_ok()
        });
        fit(tools, context_tokens / 2, scene)
    }
}

async fn list<'a>(
    scene: &Scene<'_>,
    server: &'a ServerName,
) -> (&'a ServerName, Result<Vec<ToolInfo>, String>) {
    let listing =
        tokio::time::timeout(SERVER_PATIENCE, scene.brain.tools_of(scene.config, server.as_str()));
    let listed = match scene.caller.audience.cancelled.run_until_cancelled(listing).await {
        Some(Ok(listed)) => listed.map_err(|error| error.to_string()),
        Some(Err(_)) => Err("the MCP server is not ready".to_owned()),
        None => Ok(Vec::new()),
    };
    (server, listed)
}

/// The tools that were called or relevant, and the skills that were loaded.
fn history(messages: &[Message]) -> (BTreeSet<&str>, BTreeSet<&str>) {
    let (mut used, mut loaded, mut step) = (BTreeSet::new(), BTreeSet::new(), [].iter());
    for message in messages {
        match message {
            Message::Assistant { calls, .. } => step = calls.iter(),
            // Results come in the order of their calls.
            Message::Tool { text, .. } => {
                let Some(call) = step.next() else { continue };
                used.insert(call.tool.as_str());
                if call.tool == USE_SKILL && !text.starts_with(super::FAILED) {
                    loaded.extend(call.arguments["name"].as_str());
                }
            }
            Message::Briefing { tools, .. } => used.extend(tools.iter().map(String::as_str)),
            Message::User { .. } => {}
        }
    }
    (used, loaded)
}

/// Other people's tools must leave room for the conversation.
fn fit(mut tools: Vec<ToolInfo>, mut room: usize, scene: &Scene<'_>) -> Vec<ToolInfo> {
    let (offered, mut kept) = (tools.len(), 0);
    tools.retain(|tool| {
        let (size, is_own) =
            (tool_tokens(tool), tool.plugin.is_none() && tool.mcp_server.is_none());
        let fits = is_own || (kept < MAX_TOOLS && size <= room);
        if fits {
            (kept, room) = (kept + 1, room.saturating_sub(size));
        }
        fits
    });
    if kept < offered {
        scene.caller.audience.notice(format!(
            "{} tools are left out: a model gets at most {MAX_TOOLS}, in half of its context. \
             To choose which, run: hexis tools disable TOOL",
            offered - kept
        ));
    }
    tools
}
