//! The registry. A new built-in tool is a type that implements [`Tool`], and a line in [`REGISTRY`].

mod ask_user;
mod audio;
mod entry;
mod files;
mod foreign;
mod goals;
mod memory;
mod message;
mod node_invoke;
mod node_job;
mod node_list;
mod node_mcp;
mod scene;
mod schedules;
mod schema;
mod shell;
mod skill;
mod web;

use std::path::PathBuf;

use futures_util::future::BoxFuture;
use hexis_contract::{Binding, ToolInfo};
use hexis_local::web::{FetchArgs, SearchArgs};
use hexis_local::{EditArgs, GlobArgs, GrepArgs, ReadArgs, WriteArgs};
use hexis_policy::flow::{Marks, Outward};
use hexis_policy::gate::{Context, Pass};
use hexis_text as text;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::entry::catalogue;
pub(crate) use self::entry::{Entry, Source};
pub(crate) use self::goals::{describe as describe_goal, intake as intake_of_goals};
pub(crate) use self::memory::describe as describe_memory;
pub(crate) use self::node_job::{order, report};
pub(crate) use self::node_mcp::SeenTools;
pub(crate) use self::scene::Scene;
pub(crate) use self::skill::USE_SKILL;
use crate::config::Config;
const REGISTRY: &[BuiltIn] = &[
    BuiltIn::of::<ask_user::AskUser>(),
    BuiltIn::of::<message::QueueUserMessage>(),
    BuiltIn::of::<goals::ManageGoals>(),
    BuiltIn::of::<schedules::ManageSchedule>(),
    BuiltIn::of::<node_list::NodeList>(),
    BuiltIn::of::<node_invoke::NodeInvoke>(),
    BuiltIn::of::<node_mcp::NodeMcp>(),
    BuiltIn::of::<audio::Speak>(),
    BuiltIn::of::<audio::Transcribe>(),
    BuiltIn::of::<memory::Remember>(),
    BuiltIn::of::<memory::Recall>(),
    BuiltIn::of::<memory::Sense>(),
    BuiltIn::of::<ReadArgs>(),
    BuiltIn::of::<WriteArgs>(),
    BuiltIn::of::<EditArgs>(),
    BuiltIn::of::<GlobArgs>(),
    BuiltIn::of::<GrepArgs>(),
    BuiltIn::of::<hexis_local::shell::Args>(),
    BuiltIn::of::<FetchArgs>(),
    BuiltIn::of::<SearchArgs>(),
    BuiltIn::of::<skill::UseSkill>(),
    BuiltIn::of::<skill::UnpackSkill>(),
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
    /// Whether it changes nothing. MCP clients are told, and the gate does not go by it.
    const READ_ONLY: bool = false;
    /// The capabilities that it uses on a node, the usual one first.
    const ACTIONS: &'static [&'static str] = &[];
    /// What its result bears, a failure's too. A tool that hands back what was stored takes in
    /// the marks of that itself.
    const RESULT: Marks = Marks::FOREIGN;
    /// Whether the URLs in its result may be fetched unasked. Only for text that the model cannot
    /// have written.
    const FREES_LINKS: bool = false;
    /// Whether a grant for it can name a host.
    const SENDS_TO_HOSTS: bool = false;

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

    /// Once it is bound, the hash of somebody else's definition that the call rests on.
    fn definition(&self) -> Option<String> {
        None
    }

    /// Once it is bound, what it would send out of Hexis. A node, the model's provider and the
    /// search engine are the operator's own.
    fn outward(&self, _config: &Config) -> Option<Outward> {
        None
    }

    /// Keeps the call to its destination. See [`Pass::is_confined`].
    fn confine(&mut self) {}

    /// Never dropped halfway. A tool that can take long ends itself when its caller cancels.
    fn run(self, scene: &Scene) -> impl Future<Output = Result<Output, Failure>> + Send;
}

/// A call whose arguments fit its tool's schema.
pub(crate) trait Prepared: Send {
    fn bind<'a>(&'a mut self, scene: &'a Scene) -> BoxFuture<'a, Result<Option<Binding>, Failure>>;
    fn definition(&self) -> Option<String>;
    fn outward(&self, config: &Config) -> Option<Outward>;
    fn run<'a>(
        self: Box<Self>,
        pass: Pass,
        scene: &'a Scene,
    ) -> BoxFuture<'a, Result<Output, Failure>>;
}

pub(crate) struct Output {
    pub text: String,
    pub image: Option<Image>,
}

pub(crate) enum Image {
    Capture(PathBuf),
    Sent(hexis_mcp::Image),
}

type Parser = fn(&Value) -> Result<Box<dyn Prepared>, String>;

pub(crate) struct BuiltIn {
    name: &'static str,
    actions: &'static [&'static str],
    description: &'static str,
    cost: u32,
    contexts: &'static [Context],
    needs_approval: bool,
    read_only: bool,
    result: Marks,
    frees_links: bool,
    sends_to_hosts: bool,
    schema: fn() -> Value,
    obstacle: fn(&Config) -> Option<String>,
    parse: Parser,
}

pub(crate) fn built_in(name: &str) -> Result<&'static BuiltIn, String> {
    REGISTRY.iter().find(|tool| tool.name == name).ok_or_else(|| {
        let known = text::join(REGISTRY.iter().map(|tool| tool.name));
        let hint = hexis_text::spelling::hint(name, REGISTRY.iter().map(|tool| tool.name));
        format!("there is no tool {}.{hint} There are: {known}.", text::quote(name))
    })
}

/// Whether a name in the settings is that of an MCP server's tool or a plugin's.
pub(crate) fn is_foreign(key: &str) -> bool {
    key.starts_with("mcp_") || key.starts_with(ToolInfo::PLUGIN)
}

impl BuiltIn {
    const fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            actions: T::ACTIONS,
            description: T::DESCRIPTION,
            cost: T::COST,
            contexts: T::CONTEXTS,
            needs_approval: T::NEEDS_APPROVAL,
            read_only: T::READ_ONLY,
            result: T::RESULT,
            frees_links: T::FREES_LINKS,
            sends_to_hosts: T::SENDS_TO_HOSTS,
            schema: schema::of::<T>,
            obstacle: T::obstacle,
            parse: |arguments| Ok(Box::new(schema::parse::<T>(arguments)?)),
        }
    }
}

impl<T: Tool> Prepared for T {
    fn bind<'a>(&'a mut self, scene: &'a Scene) -> BoxFuture<'a, Result<Option<Binding>, Failure>> {
        Box::pin(Tool::bind(self, scene))
    }

    fn definition(&self) -> Option<String> {
        Tool::definition(self)
    }

    fn outward(&self, config: &Config) -> Option<Outward> {
        Tool::outward(self, config)
    }

    fn run<'a>(
        mut self: Box<Self>,
        pass: Pass,
        scene: &'a Scene,
    ) -> BoxFuture<'a, Result<Output, Failure>> {
        if pass.is_confined() {
            self.confine();
        }
        Box::pin(Tool::run(*self, scene))
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, image: None }
    }
}

impl Output {
    fn of(reply: hexis_mcp::Reply) -> Result<Self, Failure> {
        match reply.failed {
            true => Err(reply.text.into()),
            false => Ok(Self { text: reply.text, image: reply.image.map(Image::Sent) }),
        }
    }
}
