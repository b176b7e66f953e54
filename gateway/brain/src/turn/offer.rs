//! Which tools a model is offered at each step. None of this permits anything.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::time::Duration;

use futures_util::future::join_all;
use hexis_contract::{Skill, ToolInfo};
use hexis_protocol::ServerName;
use hexis_store::Message;
use hexis_text as text;
use hexis_tools::groups::{self, OPEN_TOOLS};
use hexis_tools::nodes::NODE_JOB;
use hexis_tools::servers::tool_prefix;
use hexis_tools::skills::{USE_SKILL, is_bound};
use hexis_tools::{EventSink, Services, ToolContext, fit_schema};

use super::window::tool_tokens;

/// The most that every provider takes.
const MAX_TOOLS: usize = 128;
/// How long a step waits for a server. One that is slower goes on starting, for a later turn.
const SERVER_PATIENCE: Duration = Duration::from_secs(15);

pub(super) struct ToolOffer {
    pub skills: Vec<Skill>,
    at_hand: Vec<ToolInfo>,
    /// They are not waited for again in this turn.
    failed: BTreeSet<ServerName>,
    /// Tools that the provider cannot take.
    left_out: BTreeSet<String>,
}

/// What a conversation has brought in.
#[derive(Default)]
struct History<'a> {
    /// The tools that were called, or were relevant to a message.
    used: BTreeSet<&'a str>,
    /// Skills.
    loaded: BTreeSet<&'a str>,
    /// Groups.
    opened: BTreeSet<&'a str>,
}

impl ToolOffer {
    /// With the tools outside the core that the user's message bears on.
    pub async fn gather(
        services: &Services,
        context: &ToolContext<'_>,
        message: &str,
    ) -> (Self, Vec<String>) {
        let mut at_hand = services.extensions.tools_at_hand(&context.setup).await;
        at_hand.retain(|tool| tool.is_usable_in(context.caller.context));
        let contextual = at_hand.iter().filter(|tool| !tool.is_core());
        let topic =
            |tool: &ToolInfo| format!("{}: {}", tool.name.replace('_', " "), tool.description);
        let topics: Vec<_> = contextual.clone().map(topic).collect();
        let verdicts = services.memories.bears_on(message, &topics).await;
        let relevant = contextual.zip(verdicts).filter(|(_, bears)| *bears);
        let relevant = relevant.map(|(tool, _)| tool.name.clone()).collect();
        introduce_groups(&mut at_hand);
        let has_skills = at_hand.iter().any(|tool| tool.name == USE_SKILL);
        let skills = if has_skills { context.setup.skills() } else { Vec::new() };
        (Self { skills, at_hand, failed: BTreeSet::new(), left_out: BTreeSet::new() }, relevant)
    }

    pub fn leave_out(&mut self, tool: &str, why: impl Display, sink: &EventSink) {
        sink.notice(format!("This turn goes without the tool {tool}: {why}"));
        self.left_out.insert(tool.to_owned());
    }

    /// A skill stays loaded, a group open and a tool offered while `messages` show what brought it.
    pub async fn tools(
        &mut self,
        services: &Services,
        context: &ToolContext<'_>,
        messages: &[Message],
        context_tokens: usize,
    ) -> Vec<ToolInfo> {
        let History { used, loaded, opened } = History::of(messages);
        let loaded: Vec<_> =
            self.skills.iter().filter(|skill| loaded.contains(skill.name.as_str())).collect();
        let bound: BTreeSet<&str> =
            loaded.iter().flat_map(|skill| &skill.tools).map(String::as_str).collect();
        let is_wanted = |tool: &&ToolInfo| {
            let name = tool.name.as_str();
            tool.is_core()
                || opened.contains(tool.group.as_str())
                || used.contains(name)
                || bound.contains(name)
        };
        let mut tools: Vec<_> = self.at_hand.iter().filter(is_wanted).cloned().collect();

        let mcp = context.setup.mcp;
        let is_whole = |server: &ServerName| {
            !mcp.skill_gated
                || (mcp.expose_unbound && !is_bound(server, &self.skills))
                || loaded
                    .iter()
                    .any(|skill| skill.mcp_servers.iter().any(|it| it == server.as_str()))
        };
        let wanted = context.setup.servers.keys().filter(|server| {
            let has_bound_tool = || bound.iter().any(|tool| tool.starts_with(&tool_prefix(server)));
            !self.failed.contains(*server) && (is_whole(server) || has_bound_tool())
        });
        let lists = join_all(wanted.map(|server| list(services, context, server))).await;
        let mut failed = Vec::new();
        for (server, listed) in lists {
            match listed {
                Ok(listed) => tools.extend(listed.into_iter().filter(|tool| {
                    tool.is_usable_in(context.caller.context)
                        && (is_whole(server) || bound.contains(tool.name.as_str()))
                })),
                Err(why) => {
                    context.caller.events.notice(format!("This turn goes without {server}: {why}"));
                    failed.push(server.clone());
                }
            }
        }
        self.failed.extend(failed);
        tools.retain(|tool| !self.left_out.contains(&tool.name));
        tools.retain_mut(|tool| {
            let fitted = fit_schema(&tool.schema).map(|fitted| tool.schema = fitted);
            fitted.map_err(|why| self.leave_out(&tool.name, why, &context.caller.events)).is_ok()
        });
        fit(tools, context_tokens / 2, context)
    }
}

async fn list<'a>(
    services: &Services,
    context: &ToolContext<'_>,
    server: &'a ServerName,
) -> (&'a ServerName, Result<Vec<ToolInfo>, String>) {
    let listing = tokio::time::timeout(
        SERVER_PATIENCE,
        services.extensions.tools_of(&context.setup, server.as_str()),
    );
    let listed = match context.caller.events.cancelled.run_until_cancelled(listing).await {
        Some(Ok(listed)) => listed.map_err(|error| error.to_string()),
        Some(Err(_)) => Err("the MCP server is not ready".to_owned()),
        None => Ok(Vec::new()),
    };
    (server, listed)
}

/// Has `open_tools` name the groups, or takes it away if there are none. Without it, as when it is
/// disabled, Hexis's own groups are all open.
fn introduce_groups(tools: &mut Vec<ToolInfo>) {
    let closed = groups::closed(tools);
    let lines: String = closed
        .iter()
        .map(|(name, about)| format!("\n- {name}: {}", text::quote(about.trim())))
        .collect();
    match tools.iter().position(|tool| tool.name == OPEN_TOOLS) {
        Some(place) if lines.is_empty() => drop(tools.remove(place)),
        Some(place) => tools[place].description += &lines,
        None => {
            tools.iter_mut().filter(|tool| tool.plugin.is_none()).for_each(|tool| tool.tier = 1)
        }
    }
}

impl<'a> History<'a> {
    fn of(messages: &'a [Message]) -> Self {
        let (mut history, mut step) = (Self::default(), [].iter());
        for message in messages {
            match message {
                Message::Assistant { calls, .. } => step = calls.iter(),
                // Results come in the order of their calls.
                Message::Tool { failed, text, .. } => {
                    let Some(call) = step.next() else { continue };
                    history.used.insert(&call.tool);
                    match (call.tool.as_str(), failed) {
                        // The model has been told to call it.
                        ("node_invoke", _) if text.contains(NODE_JOB) => {
                            history.used.insert(NODE_JOB);
                        }
                        (USE_SKILL, false) => {
                            history.loaded.extend(call.arguments["name"].as_str())
                        }
                        (OPEN_TOOLS, false) => {
                            history.opened.extend(call.arguments["group"].as_str())
                        }
                        _ => {}
                    }
                }
                Message::Briefing { tools, .. } => {
                    history.used.extend(tools.iter().map(String::as_str))
                }
                Message::Background { .. } => drop(history.used.insert(NODE_JOB)),
                Message::User { .. } => {}
            }
        }
        history
    }
}

/// Other people's tools must leave room for the conversation.
fn fit(mut tools: Vec<ToolInfo>, mut room: usize, context: &ToolContext<'_>) -> Vec<ToolInfo> {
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
        context.caller.events.notice(format!(
            "{} tools are left out: a model gets at most {MAX_TOOLS}, in half of its context. \
             To choose which, run: hexis tools disable TOOL",
            offered - kept
        ));
    }
    tools
}
