//! What a tool is.

use futures_util::future::BoxFuture;
use hexis_contract::{Binding, Skipped};
use hexis_policy::flow::{Marks, Outward};
use hexis_policy::gate::{Context, Pass};
use hexis_protocol::capability::Descriptor;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Services, Setup, ToolContext, ToolError};

/// Where a person is there to watch.
pub(crate) const ATTENDED: &[Context] = &[Context::Chat, Context::Voice, Context::Channel];
pub(crate) const USUAL: &[Context] =
    &[Context::Chat, Context::Voice, Context::Heartbeat, Context::Channel];

pub type Pins = Vec<(&'static str, serde_json::Value)>;

/// A tool, as the type of its arguments. The schema is derived from the type, so the two agree.
pub(crate) trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    /// One service, a pair of them, or `()`.
    type Needs: Service;

    const NAME: &'static str;
    const DESCRIPTION: &'static str;
    const GROUP: &'static Group;
    const COST: u32;
    const CONTEXTS: &'static [Context] = USUAL;
    const NEEDS_APPROVAL: bool = false;
    /// Whether a channel's guest or group may use it unasked. Any other tool then needs approval.
    const OPEN_TO_GUESTS: bool = false;
    const GRANT: GrantScope = GrantScope::Tool;
    /// Whether it changes nothing. MCP clients are told, and the gate does not go by it.
    const READ_ONLY: bool = false;
    /// Whether its result is foreign, and whether it is private. That holds for a failure too. A tool
    /// that hands back what was stored takes in the marks of that itself.
    const RESULT: Marks = Marks::FOREIGN;
    /// Whether the URLs in its result may be fetched unasked. Only for text that the model cannot
    /// have written.
    const FREES_LINKS: bool = false;

    /// What keeps the tool from working as things are set up, if anything.
    fn obstacle(_: &Setup) -> Option<String> {
        None
    }

    /// Whether the call only asks after one that was let through. It then needs no approval of its
    /// own and costs nothing, so it must run nothing.
    fn is_poll(&self) -> bool {
        false
    }

    /// Fixes each job that the call would run, before anyone decides on it. It must change nothing.
    fn bind(
        &mut self,
        _: Self::Needs,
        _: &ToolContext,
    ) -> impl Future<Output = Result<Vec<Binding>, ToolError>> + Send {
        async { Ok(Vec::new()) }
    }

    /// Once it is bound, whether this call needs an approval that the tool's other calls do not.
    fn must_ask(&self) -> bool {
        false
    }

    /// Once it is bound, whether people whom it cannot name would read what it writes, as in a shared
    /// project. No grant covers that in a marked conversation.
    fn is_seen_by_others(&self) -> bool {
        false
    }

    /// Whether this call takes an approval even if it is granted.
    fn is_beyond_grants(&self) -> bool {
        false
    }

    /// Once it is bound, the nodes that it names and has no job for.
    fn skipped(&self) -> Vec<Skipped> {
        Vec::new()
    }

    /// Once it is bound, the hash of somebody else's definition that the call rests on.
    fn definition(&self) -> Option<String> {
        None
    }

    /// Once it is bound, arguments that are recorded with the others. They show an approver what the
    /// call acts on, and one that runs long after its approval acts on the same or not at all.
    fn pins(&self) -> Pins {
        Vec::new()
    }

    /// Once it is bound, what it would send out of Hexis. A node, the model's provider and the
    /// search engine are the operator's own.
    fn outward(&self, _: &Setup) -> Option<Outward> {
        None
    }

    /// Keeps the call to its destination. See [`Pass::is_confined`].
    fn confine(&mut self) {}

    /// Never dropped halfway. A tool that can take long ends itself when its caller cancels.
    fn run(
        self,
        needs: Self::Needs,
        context: &ToolContext,
    ) -> impl Future<Output = Result<Output, ToolError>> + Send;
}

pub(crate) trait Service: Send {
    fn pick(services: &Services) -> Self;
}

/// Tools that a model is offered together.
#[derive(Debug)]
pub(crate) struct Group {
    pub name: &'static str,
    /// What a model reads to decide whether to open it. `None` for a group that is in every request.
    pub opened_for: Option<&'static str>,
}

/// What a standing grant for a tool must name.
#[derive(Debug, Clone, Copy)]
pub enum GrantScope {
    /// Nothing but the tool.
    Tool,
    /// The one web server that it may send to.
    Host,
    /// The one chat that it may send to.
    Recipient,
    /// The mail addresses that it may send to.
    Addresses,
    /// The same or, for calls that tell nobody, nothing.
    Guests,
    /// Nodes, one of these capabilities, the usual one first, and commands of that.
    Node(&'static [&'static Descriptor]),
    /// Either, for a tool whose work a node or a service does.
    NodeOrHost(&'static [&'static Descriptor]),
}

/// A call whose arguments fit its tool's schema.
pub trait Prepared: Send {
    fn bind<'a>(
        &'a mut self,
        services: &'a Services,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Result<Vec<Binding>, ToolError>>;
    fn is_poll(&self) -> bool;
    fn must_ask(&self) -> bool {
        false
    }
    /// For a call whose author had read text with these marks.
    fn is_beyond_grants(&self, _: Marks) -> bool {
        false
    }
    fn skipped(&self) -> Vec<Skipped>;
    fn definition(&self) -> Option<String>;
    fn pins(&self) -> Pins {
        Vec::new()
    }
    fn outward(&self, setup: &Setup) -> Option<Outward>;
    fn run<'a>(
        self: Box<Self>,
        pass: Pass,
        services: &'a Services,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Result<Output, ToolError>>;
}

pub struct Output {
    pub text: String,
    pub image: Option<Image>,
}

/// A PNG or a JPEG that somebody else made.
pub struct Image(pub Vec<u8>);

impl Group {
    pub const fn core(name: &'static str) -> Self {
        Self { name, opened_for: None }
    }
}

impl Service for () {
    fn pick(_: &Services) {}
}

impl<A: Service, B: Service> Service for (A, B) {
    fn pick(services: &Services) -> Self {
        (A::pick(services), B::pick(services))
    }
}

impl<T: Tool> Prepared for T {
    fn bind<'a>(
        &'a mut self,
        services: &'a Services,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Result<Vec<Binding>, ToolError>> {
        Box::pin(Tool::bind(self, T::Needs::pick(services), context))
    }

    fn is_poll(&self) -> bool {
        Tool::is_poll(self)
    }

    fn must_ask(&self) -> bool {
        Tool::must_ask(self)
    }

    fn skipped(&self) -> Vec<Skipped> {
        Tool::skipped(self)
    }

    fn definition(&self) -> Option<String> {
        Tool::definition(self)
    }

    fn is_beyond_grants(&self, marks: Marks) -> bool {
        Tool::is_beyond_grants(self) || (marks != Marks::NONE && self.is_seen_by_others())
    }

    fn pins(&self) -> Pins {
        Tool::pins(self)
    }

    fn outward(&self, setup: &Setup) -> Option<Outward> {
        Tool::outward(self, setup)
    }

    fn run<'a>(
        mut self: Box<Self>,
        pass: Pass,
        services: &'a Services,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Result<Output, ToolError>> {
        if pass.is_confined() {
            self.confine();
        }
        Box::pin(Tool::run(*self, T::Needs::pick(services), context))
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, image: None }
    }
}

impl Output {
    pub(crate) fn of(reply: hexis_mcp::Reply) -> Result<Self, ToolError> {
        let hexis_mcp::Reply { mut text, image, failed } = reply;
        if failed {
            return Err(ToolError::Failed(text));
        }
        let image = image.map(|sent| sent.bytes().map(Image)).transpose();
        let image = image.unwrap_or_else(|why| {
            text += &format!("\nIts image cannot be read: {why}");
            None
        });
        Ok(Self { text, image })
    }
}
