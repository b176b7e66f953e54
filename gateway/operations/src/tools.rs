//! The tools, calling one by hand, and the record of calls.

use hexis_brain::ByHand;
use hexis_contract::api::{CallTool, ListCalls, ListTools, ShowReachability, ShowTool};
use hexis_contract::{NewCall, Page, Reachability, ToolCall, ToolInfo};
use hexis_policy::gate::Context;
use hexis_policy::scope::Scope;
use hexis_text as text;

use crate::{Access, Events, OperationError, Result, Setup, chat, page};

pub async fn list(setup: Access<Setup>, ListTools(asked): ListTools) -> Result<Page<ToolInfo>> {
    let config = setup.files.load()?;
    let tools = match setup.brain() {
        Some(brain) => brain.services.extensions.all_tools(&config.for_tools()).await,
        None => hexis_tools::catalogue(&config.for_tools()),
    };
    Ok(page::slice(tools, asked))
}

pub async fn show(setup: Access<Setup>, ShowTool(name): ShowTool) -> Result<ToolInfo> {
    let config = setup.files.load()?;
    if let Some(brain) = setup.brain() {
        return Ok(brain.services.extensions.describe_tool(&config.for_tools(), &name).await?);
    }
    let built_in = hexis_tools::catalogue(&config.for_tools());
    built_in.iter().find(|tool| tool.name == name).cloned().ok_or_else(|| {
        OperationError::not_found(format!(
            "there is no tool {}.{} For those of plugins and MCP servers, first run: hexis up",
            text::quote(&name),
            text::spelling::hint(&name, built_in.iter().map(|tool| tool.name.as_str()))
        ))
    })
}

pub async fn reachability(
    gateway: Access,
    ShowReachability(): ShowReachability,
) -> Result<Reachability> {
    Ok(gateway.brain.reachability().await?)
}

pub async fn call(
    gateway: Access,
    CallTool(tool, NewCall { arguments, context, approved }): CallTool,
) -> Result<Events> {
    if approved {
        gateway.caller.require(Scope::Admin)?;
    }
    let (context, caller) = (context.unwrap_or(Context::Chat), gateway.caller.name.clone());
    Ok(chat::events(gateway.brain.call_by_hand(ByHand {
        tool,
        arguments,
        context,
        caller,
        approved,
    })))
}

pub async fn calls(gateway: Access, ListCalls(asked): ListCalls) -> Result<Page<ToolCall>> {
    let limit = page::limit(asked.limit);
    let found = gateway.store.calls(asked.cursor, limit + 1).await?;
    Ok(page::cut(found, limit, |last| last.id))
}
