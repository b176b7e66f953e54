//! The wire formats. Each module writes a request, and reads the frames of a streamed reply.
//!
//! Every body has its messages last, so that a request begins with the bytes of the one before.

mod anthropic;
mod chat;
mod fragments;
mod frames;
mod gemini;
mod ollama;
mod responses;

use hexis_contract::Provider;
use reqwest::RequestBuilder;
use reqwest::header::CONTENT_TYPE;
use serde_json::{Value, json};

pub(super) use self::frames::Frames;
use super::names::Tool;
use super::reply::Draft;
use super::request::{Fields, Request};
use super::{Model, Picture};
use crate::config::Wire;

pub(super) trait Reader: Send {
    fn read(&mut self, frame: Value, draft: &mut Draft);

    /// Hands over what it could not know to be whole before the stream's end.
    fn finish(&mut self, _draft: &mut Draft) {}
}

impl Wire {
    pub(super) fn reader(self) -> Box<dyn Reader> {
        match self {
            Self::Anthropic => Box::<anthropic::Events>::default(),
            Self::Responses => Box::new(responses::Events),
            Self::Chat => Box::<chat::Chunks>::default(),
            Self::Gemini => Box::<gemini::Chunks>::default(),
            Self::Ollama => Box::<ollama::Lines>::default(),
        }
    }
}

impl Model {
    pub(super) fn post(&self, http: &reqwest::Client, request: &Request) -> RequestBuilder {
        let (path, mut body) = match self.wire() {
            Wire::Anthropic => ("messages".to_owned(), anthropic::body(self, request)),
            Wire::Responses => ("responses".to_owned(), responses::body(self, request)),
            Wire::Chat => ("chat/completions".to_owned(), chat::body(self, request)),
            Wire::Gemini => (gemini::path(self), gemini::body(self, request)),
            Wire::Ollama => ("api/chat".to_owned(), ollama::body(self, request)),
        };
        if let Some(fields) = body.as_object_mut() {
            fields.retain(|_, value| !value.is_null() && *value != json!([]));
        }
        let mut post = http.post(format!("{}{path}", self.base_url));
        if self.wire() == Wire::Anthropic {
            post = post.header("anthropic-version", anthropic::VERSION);
        } else if self.provider == Provider::XAI {
            // It takes a conversation's requests to the server that has them in its cache.
            post = post.header("x-grok-conv-id", request.conversation.to_string());
        }
        let post = match (&self.key, self.wire()) {
            (Some(key), Wire::Anthropic) => post.header("x-api-key", key.reveal()),
            (Some(key), Wire::Gemini) => post.header("x-goog-api-key", key.reveal()),
            (Some(key), _) => post.bearer_auth(key.reveal()),
            (None, _) => post,
        };
        post.header(CONTENT_TYPE, "application/json").body(body.to_string())
    }
}

/// A tool as Chat Completions and Ollama take it.
fn function(tool: &Tool) -> Value {
    let Tool { name, own, schema, .. } = tool;
    let function = json!({"name": name, "description": own.description, "parameters": schema});
    json!({"type": "function", "function": function})
}

fn data_url(picture: &Picture) -> String {
    let Picture { media_type, base64, .. } = picture;
    format!("data:{media_type};base64,{base64}")
}

/// What is not JSON stays text, for the gate to refuse.
fn parse_arguments(written: String) -> Value {
    serde_json::from_str(&written).unwrap_or(Value::String(written))
}

fn pick(object: &Value, names: &[&str]) -> Fields {
    let given = names.iter().filter(|name| !object[**name].is_null());
    given.map(|name| ((*name).to_owned(), object[*name].clone())).collect()
}

fn with(mut object: Value, fields: &Fields) -> Value {
    for (name, value) in fields {
        object[name] = value.clone();
    }
    object
}

/// Adds a streamed piece to a text that may not have begun.
fn append(whole: &mut Value, piece: &str) {
    match whole {
        Value::String(whole) => *whole += piece,
        _ => *whole = piece.into(),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
