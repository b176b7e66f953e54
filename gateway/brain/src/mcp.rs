//! The MCP context: the tools that other agents get from Hexis.

use std::borrow::Borrow;
use std::sync::Arc;

use hexis_mcp::{Arguments, Definition, Reply, ToolResult, Toolbox};
use hexis_policy::gate::Context;

use crate::gate::Caller;
use crate::provider::Picture;
use crate::tool::{Output, ToolInfo};
use crate::{Brain, Events};

/// In pixels. A client scales an image further, if its model needs that.
const IMAGE_EDGE: u32 = 4096;

#[derive(Clone)]
pub struct McpTools(pub Arc<Brain>);

/// Those of `tools` that an MCP client is offered.
pub fn for_mcp(tools: Vec<ToolInfo>) -> Vec<Definition> {
    let usable = tools.into_iter().filter(|tool| tool.is_usable_in(Context::Mcp));
    usable.map(|tool| Definition::new(tool.name, tool.description, tool.schema)).collect()
}

impl Toolbox for McpTools {
    async fn tools(&self) -> Result<Vec<Definition>, String> {
        let config = self.0.files.load().map_err(|error| error.to_string())?;
        let mut tools = self.0.tools_at_hand(&config).await;
        for (name, contexts) in &config.settings.tools.contexts {
            let name: &str = name.borrow();
            if name.starts_with("mcp_") && contexts.contains(&Context::Mcp) {
                tools.extend(self.0.describe_tool(&config, name).await);
            }
        }
        Ok(for_mcp(tools))
    }

    async fn call(
        &self,
        caller: Option<&hexis_mcp::Caller>,
        tool: &str,
        arguments: Arguments,
    ) -> ToolResult {
        // When this future is dropped, the events go, which cancels the call.
        let (brain, tool, (audience, _events)) =
            (Arc::clone(&self.0), tool.to_owned(), Events::open());
        let token = caller.map(|caller| format!(", with the token {}", caller.0));
        let caller = Caller::new(
            Context::Mcp,
            format!("an MCP client{}", token.unwrap_or_default()),
            audience,
        );
        let call = tokio::spawn(async move { brain.call(&caller, &tool, arguments.into()).await });
        let reply = match call.await.unwrap_or_else(|error| Err(error.to_string())) {
            Ok(Output { text, image: Some(image) }) => match Picture::of(image, IMAGE_EDGE).await {
                Ok(picture) => Reply { text, image: Some(picture.into()), failed: false },
                Err(why) => Reply::failure(format!("{text}\nIts image cannot be read: {why}")),
            },
            Ok(Output { text, image: None }) => Reply { text, ..Reply::default() },
            Err(why) => Reply::failure(why),
        };
        reply.into()
    }
}
