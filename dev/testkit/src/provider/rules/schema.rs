//! What vendors refuse in a tool's schema.

use std::collections::HashSet;
use std::sync::{LazyLock, Mutex};

use serde_json::Value;

use super::{Verdict, is_name, require};
use crate::provider::Vendor;
use crate::provider::wire::items;

/// Those that were found valid. Compiling each again for every request is slow.
static VALID: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);

pub(super) fn check(vendor: Vendor, schema: &Value) -> Verdict {
    // anthropic/types/tool_param.py, ollama/_types.py and Gemini's FunctionDeclaration.
    require(schema["type"] == "object", "schema must have type 'object'")?;
    // Anthropic: anthropics/claude-code#5319. OpenAI: nspady/google-calendar-mcp#39.
    for keyword in ["oneOf", "anyOf", "allOf", "enum", "not"] {
        require(schema[keyword].is_null(), format!("'{keyword}' at the top level"))?;
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        // Anthropic's own words, as many projects on GitHub quote them.
        let pattern = "Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'";
        require(vendor != Vendor::Anthropic || is_name(name, "_.-"), pattern)?;
        // ollama/_types.py
        require(vendor != Vendor::Ollama || property.is_object(), "a property is no object")?;
    }
    // OpenAI: apify/apify-mcp-server#36. Gemini behind OpenRouter: NousResearch/hermes-agent#77617.
    require(vendor == Vendor::Anthropic || has_its_items(schema), "array schema missing items")?;
    // Anthropic: kintone/mcp-server#553. OpenAI: MarkusPfundstein/mcp-gsuite#34.
    require(is_valid(schema), "JSON schema is invalid. It must match JSON Schema draft 2020-12")
}

fn has_its_items(schema: &Value) -> bool {
    let is_array = schema["type"] == "array" || items(&schema["type"]).any(|kind| kind == "array");
    let mut inner = items(schema).chain(schema.as_object().into_iter().flat_map(|it| it.values()));
    (!is_array || !schema["items"].is_null()) && inner.all(has_its_items)
}

fn is_valid(schema: &Value) -> bool {
    let (mut valid, written) = (VALID.lock().unwrap(), schema.to_string());
    let compiles = || {
        let (mut compiler, mut schema) = (boon::Compiler::new(), schema.clone());
        schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
        compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
        compiler.add_resource("urn:tool", schema).is_ok()
            && compiler.compile("urn:tool", &mut boon::Schemas::new()).is_ok()
    };
    valid.contains(&written) || (compiles() && valid.insert(written))
}
