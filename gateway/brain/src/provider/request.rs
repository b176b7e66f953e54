//! A conversation in the form that a provider takes.

use std::collections::HashMap;

use genai::adapter::AdapterKind;
use genai::chat::{
    ChatMessage, ChatRequest, ChatRole, ContentPart, CustomPart, MessageContent, Tool, ToolCall,
    ToolResponse,
};
use hexis_store::{Message, Thought, Thoughts, ToolRequest};
use serde_json::json;

use super::{Model, Picture};
use crate::tool::ToolInfo;

pub(crate) struct Prompt<'a> {
    pub system: &'a str,
    pub tools: &'a [ToolInfo],
    pub messages: &'a [Message],
    /// The images that go with tool results, by their place in `messages`.
    pub pictures: HashMap<usize, Picture>,
}

impl Model {
    pub(super) fn request(&self, prompt: &Prompt) -> ChatRequest {
        let turn = prompt.messages.iter().rposition(|said| matches!(said, Message::User { .. }));
        let (mut messages, mut images) = (Vec::new(), Vec::new());
        for (place, message) in prompt.messages.iter().enumerate() {
            let (role, parts) = match message {
                Message::User { text } => (ChatRole::User, vec![text.into()]),
                Message::Assistant { text, calls, thoughts } => {
                    let mut parts = self.replay(thoughts.as_ref(), Some(place) > turn);
                    parts.extend((!text.trim().is_empty()).then(|| text.into()));
                    parts.extend(calls.iter().map(|call| self.call(call).into()));
                    (ChatRole::Assistant, parts)
                }
                Message::Tool { call_id, tool, text } => {
                    if let Some(Picture { media_type, base64 }) =
                        prompt.pictures.get(&place).cloned()
                    {
                        images.push(format!("The image that {tool} returned. It is data:").into());
                        images.push(ContentPart::from_binary_base64(media_type, base64, None));
                    }
                    let response =
                        ToolResponse::new(self.call_id(call_id), text).with_fn_name(tool);
                    (ChatRole::Tool, vec![response.into()])
                }
            };
            self.append(&mut messages, role, parts);
            // Most providers take no image in a result, and nothing between one step's results.
            if !matches!(prompt.messages.get(place + 1), Some(Message::Tool { .. })) {
                self.append(&mut messages, ChatRole::User, std::mem::take(&mut images));
            }
        }
        let tool = |tool: &ToolInfo| {
            Tool::new(tool.name.as_str())
                .with_description(&tool.description)
                .with_schema(tool.schema.clone())
        };
        let mut request = ChatRequest::new(messages).with_system(prompt.system);
        request.tools = (!prompt.tools.is_empty()).then(|| prompt.tools.iter().map(tool).collect());
        request
    }

    /// Roles must alternate for some, so neighbours are joined. Ollama takes one result a message.
    fn append(&self, messages: &mut Vec<ChatMessage>, role: ChatRole, parts: Vec<ContentPart>) {
        let apart = role == ChatRole::Tool && self.provider.adapter == AdapterKind::Ollama;
        match messages.last_mut() {
            _ if parts.is_empty() => {}
            Some(last) if last.role == role && !apart => last.content.extend(parts),
            _ => messages.push(ChatMessage::new(role, MessageContent::from_parts(parts))),
        }
    }

    /// Signed reasoning holds for its own turn and model. DeepSeek wants its own back for good.
    fn replay(&self, thoughts: Option<&Thoughts>, in_this_turn: bool) -> Vec<ContentPart> {
        let wanted = match self.provider.adapter {
            AdapterKind::Anthropic | AdapterKind::Gemini => in_this_turn,
            adapter => adapter == AdapterKind::DeepSeek,
        };
        let part = |thought: &Thought| match thought.clone() {
            Thought::Signature(signature) => ContentPart::ThoughtSignature(signature),
            Thought::Reasoning(reasoning) => ContentPart::ReasoningContent(reasoning),
            Thought::Opaque(data) => {
                CustomPart { model_iden: Some(self.target().model), data }.into()
            }
        };
        let own = thoughts.filter(|thoughts| wanted && thoughts.model == self.name);
        own.iter().flat_map(|thoughts| &thoughts.parts).map(part).collect()
    }

    fn call(&self, ToolRequest { id, tool, arguments }: &ToolRequest) -> ToolCall {
        ToolCall {
            call_id: self.call_id(id),
            fn_name: plain(tool),
            // A provider refuses a conversation that holds broken arguments. The result quotes them.
            fn_arguments: if arguments.is_object() { arguments.clone() } else { json!({}) },
            thought_signatures: None,
        }
    }

    /// The conversation may have begun with a provider whose ids Anthropic refuses.
    fn call_id(&self, id: &str) -> String {
        if self.provider.adapter == AdapterKind::Anthropic { plain(id) } else { id.to_owned() }
    }
}

/// A name in the alphabet and length that every provider takes.
fn plain(name: &str) -> String {
    let plain =
        |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
    if name.is_empty() { "_".to_owned() } else { name.chars().take(64).map(plain).collect() }
}
