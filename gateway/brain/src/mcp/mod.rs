//! The MCP context: the tools that other agents get from Hexis.

mod shared_call;

use std::borrow::Borrow;
use std::sync::Arc;

use hexis_mcp::{Arguments, Definition, Progress, Reply, ToolResult, Toolbox};
use hexis_policy::gate::Context;
use serde_json::Value;

use self::shared_call::Claim;
pub(crate) use self::shared_call::SharedCall;
use crate::gate::Caller;
use crate::provider::Picture;
use crate::tool::Output;
use crate::{Brain, Events, lock};
/// In pixels. A client scales an image further, if its model needs that.
const IMAGE_EDGE: u32 = 4096;

#[derive(Clone)]
pub struct McpTools(pub Arc<Brain>);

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
        Ok(hexis_mcp::offered(tools))
    }

    async fn call(
        &self,
        caller: Option<&hexis_mcp::Caller>,
        tool: &str,
        arguments: Arguments,
        progress: &Progress,
    ) -> ToolResult {
        let token = caller.map(|caller| format!(", with the token {}", caller.0));
        let name = format!("an MCP client{}", token.unwrap_or_default());
        self.claim((name, tool.to_owned(), arguments.into())).result(progress).await
    }
}

impl McpTools {
    /// The same call, if it waits for approval, and otherwise a new one.
    fn claim(&self, asked: (String, String, Value)) -> Claim {
        let mut calls = lock(&self.0.mcp_calls);
        if let Some(claim) =
            calls.iter().filter(|it| it.asked == asked).find_map(|it| it.take_over())
        {
            return claim;
        }
        let (brain, (audience, events)) = (Arc::clone(&self.0), Events::open());
        let (call, claim) = SharedCall::new(asked.clone(), audience.cancelled.clone());
        calls.push(Arc::clone(&call));
        let (name, tool, arguments) = asked;
        let caller = Caller::new(Context::Mcp, name, audience);
        let caller = Caller { shared: Some(Arc::clone(&call)), ..caller };
        let gateway = Arc::clone(&brain);
        let work = tokio::spawn(async move { gateway.call(&caller, &tool, arguments).await });
        tokio::spawn(async move {
            let result = work.await.unwrap_or_else(|error| Err(error.to_string()));
            drop(events);
            lock(&brain.mcp_calls).retain(|other| !Arc::ptr_eq(other, &call));
            call.finish(reply(result).await.into());
        });
        claim
    }
}

async fn reply(result: Result<Output, String>) -> Reply {
    match result {
        Ok(Output { text, image: Some(image) }) => match Picture::of(image, IMAGE_EDGE).await {
            Ok(picture) => Reply { text, image: Some(picture.into()), failed: false },
            Err(why) => Reply::failure(format!("{text}\nIts image cannot be read: {why}")),
        },
        Ok(Output { text, image: None }) => Reply { text, ..Reply::default() },
        Err(why) => Reply::failure(why),
    }
}
