//! A model's reply, as a wire format's reader puts it together.

use std::collections::HashSet;

use hexis_contract::{Event, ToolRequest, Usage};
use hexis_store::{Thought, Thoughts};
use hexis_tools::EventSink;
use rand::distr::{Alphanumeric, SampleString};
use serde_json::{Value, json};

use super::request::Fields;
use super::request::Request;
use super::think_tags::{Shown, ThinkTags};
use super::{Model, names};

/// The one length that every server takes for a call's id.
const ID_LENGTH: usize = 9;

#[derive(Default)]
pub(crate) struct Reply {
    pub text: String,
    /// Empty unless the model stopped of its own accord.
    pub calls: Vec<ToolRequest>,
    pub thoughts: Option<Thoughts>,
    /// Of every attempt at it, if the provider said.
    pub usage: Option<Usage>,
}

pub(crate) enum Stop {
    Finished,
    TooLong,
    Filtered(String),
}

/// What a stream says of its end.
pub(super) enum End {
    Stop(Stop),
    /// With the provider's reason.
    Garbled(String),
    Error(Value),
}

/// One attempt at a reply. Its text is shown, and kept in `reply`, as it comes.
pub(super) struct Draft<'a> {
    pub end: Option<End>,
    /// Nothing of use can follow.
    pub is_over: bool,
    pub usage: Option<Usage>,
    reply: &'a mut Reply,
    sink: &'a EventSink,
    tags: ThinkTags,
    began_in_reasoning: bool,
    calls: Vec<ToolRequest>,
    parts: Vec<Thought>,
}

impl<'a> Draft<'a> {
    pub fn new(model: &Model, reply: &'a mut Reply, sink: &'a EventSink) -> Self {
        reply.text.clear();
        Self {
            end: None,
            is_over: false,
            usage: None,
            reply,
            sink,
            tags: ThinkTags::new(model.quirks.begins_in_reasoning),
            began_in_reasoning: false,
            calls: Vec::new(),
            parts: Vec::new(),
        }
    }

    pub fn written(&self) -> &str {
        &self.reply.text
    }

    /// Notes the place, among reasoning and calls, of the text from the byte `start` on.
    pub fn mark_text(&mut self, start: usize, fields: Fields) {
        self.parts.push(Thought::Text { start, fields });
    }

    pub fn text(&mut self, piece: &str) {
        let Shown { text, follows_reasoning } = self.tags.read(piece);
        if follows_reasoning {
            self.began_in_reasoning = true;
            self.parts.retain(|part| !matches!(part, Thought::Text { .. }));
            if !std::mem::take(&mut self.reply.text).is_empty() {
                self.sink.tell(Event::Text { text: "\n".to_owned() });
            }
        }
        self.show(text);
    }

    pub fn reasoning(&mut self, block: Value) {
        self.parts.push(Thought::Opaque(block));
    }

    pub fn call(&mut self, call: ToolRequest, fields: Fields) {
        self.calls.push(call);
        self.parts.push(Thought::Call(fields));
    }

    /// Counts that are missing are 0.
    pub fn count(&mut self, input: &[&Value], cached: &Value, output: &[&Value]) {
        let sum = |counts: &[&Value]| {
            let counts = counts.iter().filter_map(|count| count.as_u64());
            counts.fold(0, u64::saturating_add).try_into().unwrap_or(u32::MAX)
        };
        let (input_tokens, cached_tokens, output_tokens) =
            (sum(input), sum(&[cached]), sum(output));
        if input_tokens > 0 || output_tokens > 0 {
            self.usage = Some(Usage { input_tokens, cached_tokens, output_tokens });
        }
    }

    /// Only a reply that the model finished gets its calls and its reasoning.
    pub fn close(mut self, model: &mut Model, request: &Request) -> Option<End> {
        self.reply.usage = self.reply.usage.into_iter().chain(self.usage).reduce(Usage::plus);
        if !matches!(self.end, Some(End::Stop(Stop::Finished))) {
            return self.end;
        }
        let rest = self.tags.finish();
        self.show(rest);
        model.quirks.begins_in_reasoning |= self.began_in_reasoning;
        let mut seen = HashSet::from([String::new()]);
        for call in &mut self.calls {
            if !seen.insert(call.id.clone()) {
                call.id = Alphanumeric.sample_string(&mut rand::rng(), ID_LENGTH);
            }
            if call.arguments.is_null() || call.arguments == "" {
                call.arguments = json!({});
            }
            names::restore(call, &request.tools);
        }
        self.reply.thoughts = model.thoughts(request, &self.reply.text, self.parts);
        self.reply.calls = self.calls;
        self.end
    }

    fn show(&mut self, text: String) {
        if !text.is_empty() {
            self.reply.text += &text;
            self.sink.tell(Event::Text { text });
        }
    }
}
