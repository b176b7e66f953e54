//! The registry. A new tool is a type that implements [`Tool`], and a line in [`REGISTRY`].

mod ask_user;
mod audio;
mod files;
mod memory;
mod node_invoke;
mod node_job;
mod node_list;
mod scene;
mod schema;
mod shell;
mod web;

use std::path::PathBuf;

use futures_util::future::BoxFuture;
use hexis_local::web::{FetchArgs, SearchArgs};
use hexis_local::{EditArgs, GlobArgs, GrepArgs, ReadArgs, WriteArgs};
use hexis_policy::gate::{Context, Pass, Terms};
use hexis_protocol::text;
use hexis_store::Binding;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::memory::describe as describe_memory;
pub(crate) use self::scene::Scene;
use crate::config::{Config, Settings};

pub(crate) const REGISTRY: &[Entry] = &[
    Entry::of::<ask_user::AskUser>(),
    Entry::of::<node_list::NodeList>(),
    Entry::of::<node_invoke::NodeInvoke>(),
    Entry::of::<audio::Speak>(),
    Entry::of::<audio::Transcribe>(),
    Entry::of::<memory::Remember>(),
    Entry::of::<memory::Recall>(),
    Entry::of::<memory::Sense>(),
    Entry::of::<ReadArgs>(),
    Entry::of::<WriteArgs>(),
    Entry::of::<EditArgs>(),
    Entry::of::<GlobArgs>(),
    Entry::of::<GrepArgs>(),
    Entry::of::<hexis_local::shell::Args>(),
    Entry::of::<FetchArgs>(),
    Entry::of::<SearchArgs>(),
];

/// Where a person is there to watch.
const ATTENDED: &[Context] = &[Context::Chat, Context::Voice];
const USUAL: &[Context] = &[Context::Chat, Context::Voice, Context::Heartbeat];

/// Its text says, to a model or a person, why a call gave no result.
pub(crate) type Failure = Box<dyn std::error::Error + Send + Sync>;

/// A tool, as the type of its arguments. The schema is derived from the type, so the two agree.
trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;
    const DESCRIPTION: &'static str;
    const COST: u32;
    const CONTEXTS: &'static [Context] = USUAL;
    const NEEDS_APPROVAL: bool = false;
    /// The capabilities that it uses on a node, the usual one first.
    const ACTIONS: &'static [&'static str] = &[];

    /// What keeps the tool from working as things are set up, if anything.
    fn obstacle(_config: &Config) -> Option<String> {
        None
    }

    /// Fixes what the call would run, before anyone decides on it. It must change nothing.
    fn bind(
        &mut self,
        _scene: &Scene,
    ) -> impl Future<Output = Result<Option<Binding>, Failure>> + Send {
        async { Ok(None) }
    }

    /// Never dropped halfway. A tool that can take long ends itself when its caller cancels.
    fn run(self, scene: &Scene) -> impl Future<Output = Result<Output, Failure>> + Send;
}

/// A call whose arguments fit its tool's schema.
pub(crate) trait Prepared: Send {
    fn bind<'a>(&'a mut self, scene: &'a Scene) -> BoxFuture<'a, Result<Option<Binding>, Failure>>;
    fn run<'a>(
        self: Box<Self>,
        pass: Pass,
        scene: &'a Scene,
    ) -> BoxFuture<'a, Result<Output, Failure>>;
}

pub(crate) struct Output {
    pub text: String,
    /// A PNG.
    pub image: Option<PathBuf>,
}

type Parser = fn(&Value) -> Result<Box<dyn Prepared>, String>;

pub(crate) struct Entry {
    pub name: &'static str,
    pub actions: &'static [&'static str],
    description: &'static str,
    cost: u32,
    contexts: &'static [Context],
    needs_approval: bool,
    schema: fn() -> Value,
    obstacle: fn(&Config) -> Option<String>,
    parse: Parser,
}

/// A tool as the settings make it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ToolInfo {
    pub name: String,
    pub description: String,
    #[serde(flatten)]
    pub terms: Terms,
    /// Why it cannot work as things are set up, while it cannot.
    pub unavailable: Option<String>,
    pub schema: Value,
}

/// Every tool.
pub fn catalogue(config: &Config) -> Vec<ToolInfo> {
    let describe = |entry: &Entry| ToolInfo {
        name: entry.name.to_owned(),
        description: entry.description.to_owned(),
        terms: entry.terms(&config.settings),
        unavailable: entry.obstacle(config),
        schema: (entry.schema)(),
    };
    REGISTRY.iter().map(describe).collect()
}

/// The terms of the tool called `name`.
pub fn terms(name: &str, settings: &Settings) -> Result<Terms, String> {
    Ok(find(name)?.terms(settings))
}

/// Whether the settings have no say over a tool.
pub fn is_fixed(name: &str) -> bool {
    name == ask_user::AskUser::NAME
}

pub(crate) fn find(name: &str) -> Result<&'static Entry, String> {
    REGISTRY.iter().find(|entry| entry.name == name).ok_or_else(|| {
        let known = text::join(REGISTRY.iter().map(|entry| entry.name));
        format!("there is no tool {}. There are: {known}.", text::quote(name))
    })
}

impl ToolInfo {
    pub fn is_usable_in(&self, context: Context) -> bool {
        self.unavailable.is_none() && self.terms.admit(&self.name, context).is_ok()
    }
}

impl Entry {
    const fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            actions: T::ACTIONS,
            description: T::DESCRIPTION,
            cost: T::COST,
            contexts: T::CONTEXTS,
            needs_approval: T::NEEDS_APPROVAL,
            schema: schema::of::<T>,
            obstacle: T::obstacle,
            parse: |arguments| Ok(Box::new(schema::parse::<T>(arguments)?)),
        }
    }

    pub fn terms(&self, settings: &Settings) -> Terms {
        let (contexts, needs_approval) =
            (self.contexts.iter().copied().collect(), self.needs_approval);
        let own = Terms { enabled: true, cost: self.cost, contexts, needs_approval };
        if is_fixed(self.name) {
            return own;
        }
        let (tools, name) = (&settings.tools, self.name);
        Terms {
            enabled: tools.enabled.get(name).copied().unwrap_or(own.enabled),
            cost: tools.costs.get(name).map_or(own.cost, |cost| cost.get()),
            contexts: tools.contexts.get(name).cloned().unwrap_or(own.contexts),
            needs_approval: own.needs_approval || tools.ask_first.contains(name),
        }
    }

    pub fn obstacle(&self, config: &Config) -> Option<String> {
        (self.obstacle)(config)
    }

    pub fn parse(&self, arguments: &Value) -> Result<Box<dyn Prepared>, String> {
        (self.parse)(arguments)
            .map_err(|why| format!("the arguments of {} are wrong: {why}", self.name))
    }
}

impl<T: Tool> Prepared for T {
    fn bind<'a>(&'a mut self, scene: &'a Scene) -> BoxFuture<'a, Result<Option<Binding>, Failure>> {
        Box::pin(Tool::bind(self, scene))
    }

    fn run<'a>(
        self: Box<Self>,
        _: Pass,
        scene: &'a Scene,
    ) -> BoxFuture<'a, Result<Output, Failure>> {
        Box::pin(Tool::run(*self, scene))
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, image: None }
    }
}
