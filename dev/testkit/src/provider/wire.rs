//! The wire formats, and where each keeps the parts of a request.

use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wire {
    /// OpenAI's Chat Completions, which DeepSeek, xAI and most servers speak.
    OpenAi,
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

impl Wire {
    /// The text of each tool result in a request.
    pub fn results(self, request: &Value) -> Vec<String> {
        let found: Vec<&Value> = match self {
            Self::OpenAi | Self::Ollama => with(self.messages(request), "role", "tool", "content"),
            Self::Responses => {
                with(self.messages(request), "type", "function_call_output", "output")
            }
            Self::Anthropic => {
                with(self.parts(request, "content"), "type", "tool_result", "content")
            }
            Self::Gemini => (self.parts(request, "parts"))
                .filter_map(|part| part.pointer("/functionResponse/response/output"))
                .collect(),
        };
        found.into_iter().map(|it| it.as_str().unwrap_or(text(&it[0]["text"])).to_owned()).collect()
    }

    /// Each image in a request, as base64.
    pub fn images(self, request: &Value) -> Vec<String> {
        let (field, pointer) = match self {
            Self::OpenAi => ("content", "/image_url/url"),
            Self::Responses => ("output", "/image_url"),
            Self::Anthropic => ("content", "/content/1/source/data"),
            Self::Gemini => ("parts", "/inlineData/data"),
            Self::Ollama => ("images", ""),
        };
        let found = self.parts(request, field).filter_map(|part| part.pointer(pointer)?.as_str());
        found.map(|data| data.trim_start_matches("data:image/png;base64,").to_owned()).collect()
    }

    /// The name and the schema of each function that a request offers.
    pub fn tools(self, request: &Value) -> Vec<(String, Value)> {
        let (list, within, schema) = match self {
            Self::OpenAi | Self::Ollama => (&request["tools"], "/function", "parameters"),
            Self::Responses => (&request["tools"], "", "parameters"),
            Self::Anthropic => (&request["tools"], "", "input_schema"),
            Self::Gemini => {
                (&request["tools"][0]["functionDeclarations"], "", "parametersJsonSchema")
            }
        };
        let tools = items(list).filter_map(|tool| tool.pointer(within));
        tools.map(|tool| (text(&tool["name"]).to_owned(), tool[schema].clone())).collect()
    }

    pub fn messages(self, request: &Value) -> impl Iterator<Item = &Value> {
        items(match self {
            Self::Responses => &request["input"],
            Self::Gemini => &request["contents"],
            _ => &request["messages"],
        })
    }

    /// What a request's path ends with.
    pub(super) fn endpoint(self) -> &'static str {
        match self {
            Self::OpenAi => "/chat/completions",
            Self::Responses => "/v1/responses",
            Self::Anthropic => "/v1/messages",
            Self::Gemini => ":streamGenerateContent?alt=sse",
            Self::Ollama => "/api/chat",
        }
    }

    pub(super) fn content_type(self) -> &'static str {
        if self == Self::Ollama { "application/x-ndjson" } else { "text/event-stream" }
    }

    fn parts<'a>(self, request: &'a Value, field: &'a str) -> impl Iterator<Item = &'a Value> {
        self.messages(request).flat_map(move |message| items(&message[field]))
    }
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The `field` of each of `all` whose `tag` is `value`.
pub(super) fn with<'a>(
    all: impl Iterator<Item = &'a Value>,
    tag: &str,
    value: &str,
    field: &str,
) -> Vec<&'a Value> {
    all.filter(|one| one[tag] == value).map(|one| &one[field]).collect()
}
