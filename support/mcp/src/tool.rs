//! A tool's definition and its result, as Hexis uses them.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{ContentBlock, ResourceContents, Tool, ToolAnnotations};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::ToolResult;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    pub description: String,
    #[serde(rename = "inputSchema")]
    pub schema: Value,
    /// Of all that the server says about what the tool does.
    pub hash: String,
    #[serde(skip)]
    pub meta: Value,
    #[serde(skip)]
    pub read_only: bool,
}

/// What a node answers when it is asked for a server's tools.
#[derive(Debug, Serialize, Deserialize)]
pub struct Listing {
    pub tools: Vec<Definition>,
}

/// A result, reduced to what a model can take.
#[derive(Debug, Default)]
pub struct Reply {
    pub text: String,
    pub image: Option<Image>,
    pub failed: bool,
}

#[derive(Debug)]
pub struct Image {
    pub media_type: String,
    pub base64: String,
}

impl Definition {
    pub fn new(name: String, description: String, schema: Value) -> Self {
        Self { name, description, schema, hash: String::new(), meta: Value::Null, read_only: false }
    }

    /// A hash that also covers `origin`, so that another server's copy of a tool is another tool.
    pub fn hash_from(&self, origin: &str) -> String {
        hex::encode(Sha256::new_with_prefix(&self.hash).chain_update(origin).finalize())
    }

    /// The name that a model sees: `prefix` and the tool's own, if every provider would take that.
    pub fn name_under(&self, prefix: &str) -> String {
        const LONGEST: usize = 64;
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
        let whole = format!("{prefix}{}", self.name);
        if whole.len() <= LONGEST && whole.chars().all(is_plain) {
            return whole;
        }
        let mark = hex::encode(&Sha256::digest(&self.name)[..4]);
        let plain = whole.chars().map(|letter| if is_plain(letter) { letter } else { '_' });
        format!("{}_{mark}", plain.take(LONGEST - mark.len() - 1).collect::<String>())
    }
}

impl From<Tool> for Definition {
    fn from(tool: Tool) -> Self {
        let Tool {
            name, title, description, input_schema, output_schema, annotations, meta, ..
        } = tool;
        let mut said = json!([name, title, description, input_schema, output_schema, annotations]);
        said.sort_all_objects();
        // Providers insist on both.
        let mut schema = (*input_schema).clone();
        schema.entry("type").or_insert(json!("object"));
        schema.entry("properties").or_insert(json!({}));
        Self {
            name: name.into_owned(),
            description: description.map(String::from).or(title).unwrap_or_default(),
            schema: schema.into(),
            hash: hex::encode(Sha256::digest(said.to_string())),
            meta: json!(meta),
            read_only: annotations.is_some_and(|hints| hints.read_only_hint == Some(true)),
        }
    }
}

impl From<&Definition> for Tool {
    fn from(tool: &Definition) -> Self {
        let schema = tool.schema.as_object().cloned().unwrap_or_default();
        Self::new(tool.name.clone(), tool.description.clone(), schema)
            .with_annotations(ToolAnnotations::new().read_only(tool.read_only))
    }
}

impl Reply {
    pub fn failure(why: impl ToString) -> Self {
        Self { text: why.to_string(), image: None, failed: true }
    }
}

impl Image {
    pub fn bytes(&self) -> Result<Vec<u8>, base64::DecodeError> {
        BASE64_STANDARD.decode(&self.base64)
    }
}

impl From<ToolResult> for Reply {
    fn from(result: ToolResult) -> Self {
        let (mut image, mut lines) = (None, Vec::new());
        for block in result.content {
            lines.push(match block {
                ContentBlock::Text(block) => block.text,
                ContentBlock::Image(block) if image.is_none() => {
                    image = Some(Image { media_type: block.mime_type, base64: block.data });
                    "[An image]".to_owned()
                }
                ContentBlock::Image(_) => "[A further image, which is left out]".to_owned(),
                ContentBlock::Resource(block) => match block.resource {
                    ResourceContents::TextResourceContents { text, .. } => text,
                    _ => "[Binary data, which is left out]".to_owned(),
                },
                ContentBlock::ResourceLink(link) => format!("[A link to {}]", link.uri),
                _ => "[Content that is neither text nor an image, which is left out]".to_owned(),
            });
        }
        if lines.is_empty() {
            lines.push(result.structured_content.map_or("Done.".into(), |json| json.to_string()));
        }
        Self { text: lines.join("\n"), image, failed: result.is_error == Some(true) }
    }
}

impl From<Reply> for ToolResult {
    fn from(Reply { text, image, failed }: Reply) -> Self {
        let mut content = vec![ContentBlock::text(text)];
        content.extend(image.map(|image| ContentBlock::image(image.base64, image.media_type)));
        if failed { Self::error(content) } else { Self::success(content) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(json: &str) -> Definition {
        serde_json::from_str::<Tool>(json).unwrap().into()
    }

    #[test]
    fn a_hash_follows_what_a_tool_says_and_not_the_order_of_its_keys() {
        let first = parsed(r#"{"name": "a", "inputSchema": {"type": "object", "required": []}}"#);
        let same = parsed(r#"{"inputSchema": {"required": [], "type": "object"}, "name": "a"}"#);
        assert_eq!(first.hash, same.hash);
        for more in [r#""description": "b""#, r#""annotations": {"destructiveHint": true}"#] {
            let other = format!(
                r#"{{"name": "a", "inputSchema": {{"type": "object", "required": []}}, {more}}}"#
            );
            assert_ne!(first.hash, parsed(&other).hash);
        }
        assert_ne!(first.hash_from("one"), first.hash_from("another"));
    }

    #[test]
    fn names_that_a_provider_would_refuse_become_plain_and_stay_apart() {
        let name =
            |own: &str| Definition::new(own.into(), "".into(), json!({})).name_under("mcp_a_");
        assert_eq!(name("read_file"), "mcp_a_read_file");
        let long = "x".repeat(100);
        let names = ["a.b", "a/b", "a_b", "é", &long, &format!("{long}y")].map(name);
        assert_eq!(names.iter().collect::<std::collections::BTreeSet<_>>().len(), names.len());
        for name in names {
            assert!(name.len() <= 64 && name.is_ascii() && !name.contains(['.', '/']), "{name}");
        }
    }
}
