//! Whether the tools that are set up can be got at, and the record of which are on offer. Neither
//! stops any work.

use std::collections::BTreeMap;
use std::sync::Mutex;

use hexis_contract::{BrokenPath, Reachability, ToolInfo};
use hexis_policy::gate::Context;
use hexis_text as text;
use hexis_tools::Setup;
use hexis_tools::servers::tool_prefix;
use hexis_tools::skills::USE_SKILL;
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::{Brain, BrainError, lock};

#[derive(Default)]
pub(crate) struct State {
    /// The tools as this process last noted them. It is held meanwhile, so that changes go in order.
    noted: tokio::sync::Mutex<Option<BTreeMap<String, String>>>,
    /// When the gateway last looked, and what it found.
    checked: Mutex<Option<(Timestamp, Vec<BrokenPath>)>>,
}

impl Brain {
    /// As things stand now. It changes nothing.
    pub async fn reachability(&self) -> Result<Reachability, BrainError> {
        let config = self.files.load()?;
        let tools = self.services.extensions.all_tools(&config.for_tools()).await;
        let count = |context| (context, tools.iter().filter(|it| it.is_usable_in(context)).count());
        let unchanged_since = self.store().offered_tools(&machine()).await?.map(|it| it.since);
        Ok(Reachability {
            reachable: Context::ALL.map(count).into(),
            broken: broken_paths(&config.for_tools(), &tools),
            checked_at: lock(&self.reachability.checked).as_ref().map(|(at, _)| *at),
            unchanged_since,
        })
    }

    /// Logs each path that has broken since the last look.
    pub(crate) async fn check_tools(&self) -> Result<(), BrainError> {
        let broken = self.reachability().await?.broken;
        self.note_tools().await;
        let earlier = lock(&self.reachability.checked).replace((self.now(), broken.clone()));
        let (_, known) = earlier.unwrap_or_default();
        for path in broken.iter().filter(|it| !known.contains(it)) {
            tracing::warn!("A tool cannot be reached: {}", text::escape(&path.to_string()));
        }
        Ok(())
    }

    /// Puts any change to the tools on offer into the audit chain.
    pub async fn note_tools(&self) {
        let mut noted = self.reachability.noted.lock().await;
        // Settings that cannot be read offer nothing, and are reported wherever they are needed.
        let Ok(config) = self.files.load() else { return };
        let Some(now) = self.on_offer(&config.for_tools()) else { return };
        if noted.as_ref() != Some(&now) {
            match self.store().note_offered_tools(&machine(), now.clone(), self.now()).await {
                Ok(()) => *noted = Some(now),
                Err(error) => tracing::warn!("Cannot record the tools on offer: {error}"),
            }
        }
    }

    /// An MCP server is one entry, since its tools are known only while it is connected.
    fn on_offer(&self, setup: &Setup) -> Option<BTreeMap<String, String>> {
        let digest = |of: &str| -> String {
            Sha256::digest(of).iter().take(6).map(|byte| format!("{byte:02x}")).collect()
        };
        let mut all = BTreeMap::new();
        for (entry, definition) in self.services.extensions.entries_at_hand()? {
            let terms = entry.terms(setup.tools, setup.max_heartbeat_cost);
            let contexts =
                terms.contexts.iter().filter(|it| terms.admit(&entry.name, **it).is_ok());
            let contexts = text::join(contexts);
            if !contexts.is_empty() && entry.obstacle(setup).is_none() {
                let asks = if terms.needs_approval { "; needs approval" } else { "" };
                let defined =
                    definition.map(|it| format!("; defined as {it:.12}")).unwrap_or_default();
                all.insert(
                    entry.name,
                    format!("in {contexts}; costs {}{asks}{defined}", terms.cost),
                );
            }
        }
        for (name, server) in setup.servers {
            let asks = if server.no_approval { "" } else { "; needs approval" };
            let own = format!("{:?}", setup.tools.set_for(&tool_prefix(name)));
            let terms = format!("from {}{asks}; set as {}", digest(&server.origin()), digest(&own));
            all.insert(format!("{}*", tool_prefix(name)), terms);
        }
        Some(all)
    }
}

/// Plugins and programs differ from one gateway's machine to the next.
fn machine() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

fn broken_paths(setup: &Setup, tools: &[ToolInfo]) -> Vec<BrokenPath> {
    let path = |name: &str, context, skill: Option<&str>, why| BrokenPath {
        tool: name.to_owned(),
        context,
        skill: skill.map(str::to_owned),
        why,
    };
    let obstacle = |name: &str, context| {
        let tool = tools.iter().find(|tool| tool.name == name)?;
        let barred = tool.terms.admit(name, context).err().map(|why| why.to_string());
        barred.or_else(|| tool.unavailable.clone()).or_else(|| tool.unfit.clone())
    };
    let mut broken = Vec::new();
    // What an operator has given a context is meant to run there.
    for tool in tools.iter().filter(|tool| tool.terms.enabled && tool.unavailable.is_none()) {
        for &context in setup.tools.contexts.get(tool.key().as_str()).into_iter().flatten() {
            broken.extend(
                obstacle(&tool.name, context).map(|why| path(&tool.name, context, None, why)),
            );
        }
    }
    for skill in setup.skills().iter().filter(|it| it.folder.is_some() || setup.mcp.skill_gated) {
        let mut note =
            |name: &str, why| broken.push(path(name, Context::Chat, Some(&skill.name), why));
        // A skill that was written for another agent names that one's tools too, which is no fault.
        for name in skill.tools.iter().map(String::as_str).chain([USE_SKILL]) {
            obstacle(name, Context::Chat).into_iter().for_each(|why| note(name, why));
        }
        for server in &skill.mcp_servers {
            if setup.servers.keys().all(|known| known.as_str() != server) {
                note(&format!("the MCP server {server}"), "it is not set up".to_owned());
            }
        }
    }
    broken
}
