//! Gets one reply from a model, as it is written. Nothing here runs a tool, so a retry cannot.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use futures_util::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatStreamEvent, ContentPart, StopReason, StreamEnd};
use hexis_store::{Message, Thought, Thoughts, ToolRequest};
use serde_json::{Value, json};
use uuid::Uuid;

use super::dialect::Calls;
use super::failure::{Failure, Remedy};
use super::{Clients, Model, Prompt};
use crate::config::Config;
use crate::event::Audience;
use crate::{Event, Events, lock};

/// A reply is cut off once its stream is this long. Framing takes most of that.
const MAX_STREAM: usize = 32 << 20;
/// And once its text is.
const MAX_TEXT: usize = 512 << 10;

#[derive(Default)]
pub(crate) struct Reply {
    pub text: String,
    /// Empty unless the model stopped of its own accord.
    pub calls: Vec<ToolRequest>,
    pub thoughts: Option<Thoughts>,
    /// Of the request and the reply, if the provider said.
    pub tokens: Option<u32>,
}

pub(crate) enum Stop {
    Finished,
    TooLong,
    Filtered(String),
}

/// What genai does not report, read from the raw frames.
#[derive(Default)]
struct Tap {
    bytes: usize,
    calls: Calls,
    /// genai takes some streams that break off for whole ones, and some whole ones for broken.
    finished: bool,
    too_long: bool,
    error: Option<Value>,
}

impl Model {
    /// Fills `reply`, which keeps the text that was shown even if this fails or is dropped.
    pub async fn reply(
        &self,
        clients: &Clients,
        prompt: &Prompt<'_>,
        audience: &Audience,
        reply: &mut Reply,
    ) -> Result<Stop, Failure> {
        let mut retries = 0;
        loop {
            let failure = match self.attempt(clients, prompt, audience, reply).await {
                Ok(stop) => return Ok(stop),
                Err(failure) => failure,
            };
            // Text that was shown cannot be taken back.
            let may_retry = reply.text.is_empty() && retries < self.max_retries;
            let Some(wait) = failure.wait(retries, rand::random()).filter(|_| may_retry) else {
                return Err(failure);
            };
            retries += 1;
            let (provider, seconds, most) = (self.provider, wait.as_secs_f64(), self.max_retries);
            tracing::warn!("{}", failure.message);
            audience.notice(format!(
                "No answer from {provider}. Retry {retries} of {most} in {seconds:.1} s."
            ));
            tokio::time::sleep(wait).await;
        }
    }

    async fn attempt(
        &self,
        clients: &Clients,
        prompt: &Prompt<'_>,
        audience: &Audience,
        reply: &mut Reply,
    ) -> Result<Stop, Failure> {
        let client = clients.for_model(self).map_err(|why| Failure::new(Remedy::None, why))?;
        let tap = Arc::new(Mutex::new(Tap::default()));
        let options = self.options(Arc::clone(&tap));
        let opened = client.exec_chat_stream(self.target(), self.request(prompt), Some(&options));
        let mut stream = opened.await.map_err(|error| self.explain(&error))?.stream;
        let end = loop {
            match stream.next().await.transpose().map_err(|error| self.explain(&error))? {
                Some(ChatStreamEvent::Chunk(chunk)) => {
                    reply.text += &chunk.content;
                    audience.tell(Event::Text { text: chunk.content });
                }
                Some(ChatStreamEvent::End(end)) => break end,
                None => break StreamEnd::default(),
                Some(_) => {}
            }
            if reply.text.len() > MAX_TEXT || lock(&tap).bytes > MAX_STREAM {
                return Ok(Stop::TooLong);
            }
        };
        let total = end.captured_usage.as_ref().and_then(|usage| usage.total_tokens);
        reply.tokens = total.and_then(|total| total.try_into().ok()).filter(|total| *total > 0);
        let tap = std::mem::take(&mut *lock(&tap));
        match &end.captured_stop_reason {
            _ if tap.error.is_some() => Err(self.explain_event(&tap.error.unwrap_or_default())),
            _ if tap.too_long => Ok(Stop::TooLong),
            None if !tap.finished && tap.bytes == 0 => Err(Failure::new(
                Remedy::None,
                format!(
                    "what answers at {} sent no stream of a reply. See: hexis config get llm",
                    self.base_url
                ),
            )),
            None if !tap.finished => Err(self.cut_short("the stream ended")),
            Some(StopReason::MaxTokens(_)) => Ok(Stop::TooLong),
            Some(StopReason::ContentFilter(why)) => Ok(Stop::Filtered(why.clone())),
            _ => {
                self.complete(reply, end, tap.calls.finish());
                Ok(Stop::Finished)
            }
        }
    }

    fn options(&self, tap: Arc<Mutex<Tap>>) -> ChatOptions {
        let mut options = ChatOptions::default()
            .with_capture_tool_calls(!self.provider.speaks_openai())
            .with_capture_usage(self.counts_tokens)
            .with_capture_reasoning_content(true)
            .with_stream_header_timeout(self.patience)
            .with_stream_read_timeout(self.patience)
            .with_raw_frame_fn(move |_, frame| lock(&tap).read(frame.data));
        options.max_tokens = self.max_output_tokens;
        if let (AdapterKind::Ollama, Some(key)) = (self.provider.adapter, &self.key) {
            let bearer = ("Authorization".to_owned(), format!("Bearer {}", key.reveal()));
            options = options.with_extra_headers(bearer);
        }
        options
    }

    /// Adds a whole reply's calls, whatever reason the provider gave for stopping.
    fn complete(&self, reply: &mut Reply, end: StreamEnd, mut calls: Vec<ToolRequest>) {
        let mut parts = Vec::new();
        for part in end.captured_content.into_iter().flatten() {
            match part {
                ContentPart::ThoughtSignature(signature) => {
                    parts.push(Thought::Signature(signature))
                }
                ContentPart::ReasoningContent(reasoning) => {
                    parts.push(Thought::Reasoning(reasoning))
                }
                ContentPart::Custom(custom) => parts.push(Thought::Opaque(custom.data)),
                ContentPart::ToolCall(call) => {
                    let (id, tool, arguments) = (call.call_id, call.fn_name, call.fn_arguments);
                    calls.push(ToolRequest { id, tool, arguments });
                }
                _ => {}
            }
        }
        if self.provider.adapter == AdapterKind::DeepSeek {
            parts = Vec::from_iter(end.captured_reasoning_content.map(Thought::Reasoning));
        }
        let mut seen = HashSet::from([String::new()]);
        for call in &mut calls {
            if !seen.insert(call.id.clone()) {
                call.id = format!("call_{}", Uuid::new_v4().simple());
            }
            if call.arguments.is_null() || call.arguments == "" {
                call.arguments = json!({});
            }
        }
        reply.thoughts = (!parts.is_empty()).then(|| Thoughts { model: self.name.clone(), parts });
        reply.calls = calls;
    }
}

impl Tap {
    fn read(&mut self, frame: &str) {
        self.bytes += frame.len();
        self.finished |= frame == "[DONE]";
        let Ok(frame) = serde_json::from_str::<Value>(frame) else { return };
        let choice = &frame["choices"][0];
        choice["delta"]["tool_calls"]
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|piece| self.calls.add(piece));
        let reason = choice["finish_reason"].as_str().unwrap_or_default();
        self.finished |=
            !reason.is_empty() || frame["done"] == true || frame["type"] == "message_stop";
        self.too_long |= reason == "length";
        if !frame["error"].is_null() {
            self.error = Some(frame);
        }
    }
}

/// Asks the configured model for one word, to learn whether the set-up works.
pub async fn probe(config: &Config) -> Result<(), String> {
    let model = Model { max_retries: 0, ..Model::new(config).map_err(|error| error.to_string())? };
    let messages = [Message::User { text: "Say OK.".to_owned() }];
    let prompt =
        Prompt { system: "Be brief.", tools: &[], messages: &messages, pictures: HashMap::new() };
    let (audience, _events) = Events::open();
    let asked = model.reply(&Clients::default(), &prompt, &audience, &mut Reply::default()).await;
    asked.map(drop).map_err(|failure| failure.message)
}
