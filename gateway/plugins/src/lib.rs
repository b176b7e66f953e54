//! Python plugins. Each runs in a process of its own, under the host in `host/`, which speaks MCP.

mod folder;
mod plugin;
mod route;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use hexis_contract::Plugin as Report;
use hexis_mcp::{Definition, Server};
use tokio::sync::{Mutex, SetOnce, watch};

pub use crate::folder::{Folder, FolderError};
use crate::plugin::Plugin;
use crate::route::Route;
pub use crate::route::{MAX_BODY, Request, Response};

/// How long a turn or a call waits for the plugins of a gateway that has just started.
const START_PATIENCE: Duration = Duration::from_secs(10);

pub struct Plugins {
    folder: Folder,
    reserved: SetOnce<Reserved>,
    /// `None` until the first load has ended.
    roster: watch::Sender<Option<Arc<Roster>>>,
    /// The last good version of each.
    loaded: Mutex<BTreeMap<String, Arc<Plugin>>>,
}

/// What is built in, which no plugin may shadow.
#[derive(Default)]
pub struct Reserved {
    pub tools: BTreeSet<String>,
    pub paths: Vec<String>,
}

/// What the plugins offer, with every clash settled.
#[derive(Default)]
pub struct Roster {
    pub tools: Vec<PluginTool>,
    pub reports: Vec<Report>,
    routes: Vec<Route>,
}

#[derive(Clone)]
pub struct PluginTool {
    pub plugin: String,
    pub definition: Definition,
    /// Tier 2: offered only when it is relevant.
    pub contextual: bool,
    /// Whether its arguments may reach somebody other than an operator.
    pub outward: bool,
    /// Whether its result is only for an operator.
    pub private: bool,
    pub server: Arc<Server>,
}

impl Plugins {
    pub fn new(folder: Folder) -> Arc<Self> {
        let (reserved, roster, loaded) = Default::default();
        Arc::new(Self { folder, reserved, roster, loaded })
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// Loads them in the background.
    pub fn start(self: &Arc<Self>, reserved: Reserved) {
        self.folder.clear_scratch();
        let _ = self.reserved.set(reserved);
        let plugins = Arc::clone(self);
        tokio::spawn(async move { plugins.reload().await });
    }

    pub async fn roster(&self) -> Arc<Roster> {
        let mut roster = self.roster.subscribe();
        let _ = tokio::time::timeout(START_PATIENCE, roster.wait_for(Option::is_some)).await;
        roster.borrow().clone().unwrap_or_default()
    }

    /// `None` until the first load has ended.
    pub fn roster_now(&self) -> Option<Arc<Roster>> {
        self.roster.borrow().clone()
    }

    /// Starts each plugin anew. One that fails keeps its earlier process, and a process that is
    /// replaced ends when its calls have finished.
    pub async fn reload(&self) -> Arc<Roster> {
        // The API may be asked for this before `start` has cleared up and said which names are taken.
        let reserved = self.reserved.wait().await;
        let mut loaded = self.loaded.lock().await;
        let names = self.folder.names();
        let attempts = join_all(names.iter().map(|name| Plugin::load(&self.folder, name))).await;
        loaded.retain(|name, _| names.contains(name));
        let mut roster = Roster::default();
        for (name, attempt) in names.into_iter().zip(attempts) {
            let error = attempt.map(|new| loaded.insert(name.clone(), Arc::new(new))).err();
            let (error, fix) = error.map(|it| (it.message, it.fix)).unzip();
            let mut report = Report { name, error, fix: fix.flatten(), ..Report::default() };
            if let Some(plugin) = loaded.get(&report.name) {
                roster.admit(plugin, reserved, &mut report);
            }
            for trouble in report.error.iter().chain(&report.warnings) {
                let trouble = hexis_text::escape(trouble);
                tracing::warn!("The plugin {}: {trouble}", report.name);
            }
            roster.reports.push(report);
        }
        let roster = Arc::new(roster);
        self.roster.send_replace(Some(Arc::clone(&roster)));
        roster
    }

    /// Starts the processes that have ended, for plugins that work in the background.
    pub async fn revive(&self) {
        let loaded: Vec<_> = self.loaded.lock().await.values().cloned().collect();
        join_all(loaded.iter().map(|plugin| plugin.revive())).await;
    }
}

impl Roster {
    pub fn tool(&self, name: &str) -> Option<&PluginTool> {
        self.tools.iter().find(|tool| tool.definition.name == name)
    }

    /// The route that serves a request, or else one that has its path and will refuse its method.
    pub fn route(&self, method: &str, path: &str) -> Option<&Route> {
        let mut routes = self.routes.iter().filter(|route| route.has_path(path));
        routes.clone().find(|route| route.method == method).or(routes.next())
    }

    /// Of two plugins that want one name, the first in the alphabet gets it.
    fn admit(&mut self, plugin: &Plugin, reserved: &Reserved, report: &mut Report) {
        report.loaded = true;
        for definition in plugin.definitions.iter() {
            if let Some(route) = Route::of(definition, &plugin.server) {
                if reserved.paths.iter().any(|path| route.overlaps(path)) {
                    report.warnings.push(format!("{route} is left out, since Hexis has that path"));
                } else if self.routes.iter().any(|other| other.to_string() == route.to_string()) {
                    report.warnings.push(format!("{route} is left out, since it is taken"));
                } else {
                    report.routes.push(route.to_string());
                    self.routes.push(route);
                }
                continue;
            }
            let name = &definition.name;
            let holder = match self.tool(name) {
                Some(other) => format!("the plugin {}", other.plugin),
                None if reserved.tools.contains(name) || name.starts_with("mcp_") => "Hexis".into(),
                None => {
                    report.tools.push(name.clone());
                    self.tools.push(PluginTool {
                        plugin: report.name.clone(),
                        definition: definition.clone(),
                        contextual: definition.meta["tier"] == 2,
                        outward: definition.meta["outward"] != false,
                        private: definition.meta["private"] == true,
                        server: Arc::clone(&plugin.server),
                    });
                    continue;
                }
            };
            report
                .warnings
                .push(format!("the tool {name} is left out, since {holder} has that name"));
        }
    }
}
