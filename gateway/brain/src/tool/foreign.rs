//! A call of an MCP server's tool or a plugin's.

use futures_util::future::BoxFuture;
use hexis_contract::Binding;
use hexis_mcp::Arguments;
use hexis_policy::flow::{Destination, Outward};
use hexis_policy::gate::Pass;

use super::{Entry, Failure, Output, Prepared, Scene, Source, schema};
use crate::config::Config;
use crate::extensions::Foreign;

pub(super) struct ForeignCall {
    name: String,
    source: Source,
    destination: Option<Destination>,
    arguments: Arguments,
    /// The very definition that was decided on.
    bound: Option<Foreign>,
}

impl ForeignCall {
    pub fn new(entry: &Entry, arguments: Arguments) -> Self {
        let (name, source) = (entry.name.clone(), entry.source.clone());
        Self { name, source, destination: entry.destination.clone(), arguments, bound: None }
    }
}

impl Prepared for ForeignCall {
    fn bind<'a>(&'a mut self, scene: &'a Scene) -> BoxFuture<'a, Result<Option<Binding>, Failure>> {
        Box::pin(async {
            let finding = scene.brain.foreign(scene.config, &self.name, &self.source);
            let tool = scene.cancellable(finding).await??.ok_or("it is a built-in tool")?;
            schema::check(&tool.definition.schema, &self.arguments.clone().into())
                .map_err(|why| schema::wrong(&self.name, &why))?;
            self.bound = Some(tool);
            Ok(None)
        })
    }

    fn definition(&self) -> Option<String> {
        self.bound.as_ref().map(Foreign::hash)
    }

    fn outward(&self, _: &Config) -> Option<Outward> {
        self.destination.clone().filter(|_| !self.arguments.is_empty()).map(Outward::Arguments)
    }

    fn run<'a>(
        self: Box<Self>,
        _: Pass,
        scene: &'a Scene,
    ) -> BoxFuture<'a, Result<Output, Failure>> {
        Box::pin(async move {
            let Foreign { server, definition, .. } =
                self.bound.ok_or("the call was never bound")?;
            let patience = scene.config.settings.tools.timeout_s.duration();
            let call =
                server.call(&definition.name, Some(&definition.hash), self.arguments, patience);
            Output::of(scene.cancellable(call).await?.map_err(|error| error.in_full())?.into())
        })
    }
}
