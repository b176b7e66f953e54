//! The names of tools and of their arguments, as a model gets them. One that its provider would
//! refuse, or take for a tool of its own, is changed on the way out and changed back in each call.

use hexis_contract::{ToolInfo, ToolRequest};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Model;

const LONGEST: usize = 64;
/// Grok's hosted tools, whose names no function may have.
const RESERVED_BY_GROK: [&str; 8] = [
    "web_search",
    "x_search",
    "tool_search",
    "file_search",
    "collections_search",
    "code_execution",
    "code_interpreter",
    "image_generation",
];

/// A tool as a model is offered it.
pub(super) struct Tool<'a> {
    pub own: &'a ToolInfo,
    pub name: String,
    pub schema: Value,
    /// Each argument that has another name here: its own, and that one.
    renamed: Vec<(String, String)>,
}

impl Model {
    pub(super) fn offer<'a>(&self, own: &'a ToolInfo) -> Tool<'a> {
        let arguments = own.schema["properties"].as_object().into_iter().flatten();
        let refused = arguments.filter(|(name, _)| !is_plain(name, "_.-") && self.is_of("claude"));
        let renamed: Vec<_> = refused.map(|(name, _)| (name.clone(), substitute(name))).collect();
        let mut schema = own.schema.clone();
        for (own, sent) in &renamed {
            schema["properties"][own]["title"] = json!(own);
            rename(&mut schema["properties"], own, sent);
            let required = schema.get_mut("required").and_then(Value::as_array_mut);
            for name in required.into_iter().flatten().filter(|name| *name == own) {
                *name = json!(sent);
            }
        }
        Tool { own, name: self.tool_name(&own.name), schema, renamed }
    }

    /// A stored call, as the model is shown it again.
    pub(super) fn shown_call(&self, call: &ToolRequest, tools: &[Tool]) -> ToolRequest {
        // A provider refuses a conversation that holds broken arguments. The result quotes them.
        let mut arguments =
            if call.arguments.is_object() { call.arguments.clone() } else { json!({}) };
        let tool = tools.iter().find(|tool| tool.own.name == call.tool);
        for (own, sent) in tool.iter().flat_map(|tool| &tool.renamed) {
            rename(&mut arguments, own, sent);
        }
        ToolRequest { id: call.id.clone(), tool: self.tool_name(&call.tool), arguments }
    }

    fn tool_name(&self, own: &str) -> String {
        let is_reserved = RESERVED_BY_GROK.contains(&own) && self.is_of("grok");
        let begins_well =
            own.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
        match is_plain(own, "_-") && begins_well && !is_reserved {
            true => own.to_owned(),
            false => substitute(own),
        }
    }
}

impl Tool<'_> {
    pub fn is_foreign(&self) -> bool {
        self.own.plugin.is_some() || self.own.mcp_server.is_some()
    }
}

/// Gives a model's call the names that the gate knows.
pub(super) fn restore(call: &mut ToolRequest, tools: &[Tool]) {
    let Some(tool) = tools.iter().find(|tool| tool.name == call.tool) else { return };
    call.tool.clone_from(&tool.own.name);
    for (own, sent) in &tool.renamed {
        rename(&mut call.arguments, sent, own);
    }
}

pub(super) fn is_plain(name: &str, marks: &str) -> bool {
    (1..=LONGEST).contains(&name.len())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
}

/// A name that every provider takes. It resembles `name`, and differs from that of any other.
pub(super) fn substitute(name: &str) -> String {
    let mark = hex::encode(&Sha256::digest(name)[..4]);
    let plain = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let plain = plain.trim_start_matches(|first: char| first.is_ascii_digit());
    format!("{}_{mark}", &plain[..plain.len().min(LONGEST - mark.len() - 1)])
}

fn rename(object: &mut Value, from: &str, to: &str) {
    if let Some(fields) = object.as_object_mut().filter(|fields| fields.contains_key(from)) {
        let renamed = |(name, value)| (if name == from { to.to_owned() } else { name }, value);
        *fields = std::mem::take(fields).into_iter().map(renamed).collect();
    }
}
