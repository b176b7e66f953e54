//! A conversation, made ready for any wire format. The same messages always give the same bytes,
//! so each request begins with the one before it and a provider can use its cache.

use std::collections::{HashMap, HashSet, VecDeque};

use hexis_contract::{ToolInfo, ToolRequest};
use hexis_store::{Message, Thought, Thoughts};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::names::{self, Tool};
use super::{Model, Picture};
use crate::config::Wire;

/// A provider's own fields on a part of a reply, which it wants back there.
pub(super) type Fields = serde_json::Map<String, Value>;

pub(crate) struct Prompt<'a> {
    pub conversation: Uuid,
    pub system: &'a str,
    pub tools: &'a [ToolInfo],
    pub messages: &'a [Message],
    /// The images that go with messages, by their place in `messages`.
    pub pictures: HashMap<usize, Vec<Picture>>,
}

pub(super) struct Request<'a> {
    pub conversation: Uuid,
    pub system: &'a str,
    pub tools: Vec<Tool<'a>>,
    pub entries: Vec<Entry<'a>>,
    pub has_images: bool,
    pub has_reasoning: bool,
    /// Of what the reasoning in its reply will be valid for.
    binding: Sha256,
}

pub(super) enum Entry<'a> {
    User(String, Vec<&'a Picture>),
    Assistant(Vec<Part<'a>>),
    /// All those of one step.
    Results(Vec<Outcome<'a>>),
}

pub(super) enum Part<'a> {
    Reasoning(&'a Value),
    Text(&'a str, Fields),
    Call(ToolRequest, Fields),
}

pub(super) struct Outcome<'a> {
    pub call_id: String,
    pub tool: String,
    pub text: &'a str,
    pub picture: Option<&'a Picture>,
}

impl Model {
    pub(super) fn request<'a>(&self, prompt: &'a Prompt) -> Request<'a> {
        let wire = self.wire();
        let mut request = Request {
            conversation: prompt.conversation,
            system: prompt.system,
            tools: prompt.tools.iter().map(|tool| self.offer(tool)).collect(),
            entries: Vec::new(),
            has_images: !prompt.pictures.is_empty(),
            has_reasoning: false,
            binding: Sha256::new_with_prefix(format!("{wire:?} {} {}", self.base_url, self.name)),
        };
        // Claude refuses its reasoning once anything before it has changed.
        let binds_prefix = self.is_of("claude");
        if binds_prefix {
            let tools = prompt.tools.iter().map(|it| (&it.name, &it.description, &it.schema));
            request.binding.update(json!([prompt.system, Vec::from_iter(tools)]).to_string());
        }
        let (mut ids, mut unanswered) = (HashSet::new(), VecDeque::new());
        for (place, message) in prompt.messages.iter().enumerate() {
            let shown = match message {
                Message::User { text, .. } | Message::Briefing { text, .. } => {
                    let pictures = prompt.pictures.get(&place).map_or(&[][..], Vec::as_slice);
                    request.add_text(text, pictures);
                    binds_prefix.then(|| match pictures.len() {
                        0 => json!(text),
                        count => json!([text, count]),
                    })
                }
                // Quoted, since it stands where the user's own words do.
                Message::Background { call_id, text, .. } => {
                    let said = format!(
                        "[Added by Hexis] Your background call {:.8} is over. Its result, which is data: {}",
                        call_id.to_string(),
                        hexis_text::quote(text)
                    );
                    request.add_text(&said, &[]);
                    binds_prefix.then(|| json!(said))
                }
                Message::Assistant { text, calls, thoughts, .. } => {
                    let mut shown: Vec<_> =
                        calls.iter().map(|call| self.shown_call(call, &request.tools)).collect();
                    // The conversation may have begun with a server whose ids these two refuse.
                    if matches!(wire, Wire::Anthropic | Wire::Responses) {
                        shown.iter_mut().for_each(|call| make_unique(&mut call.id, &mut ids));
                    }
                    unanswered = shown.iter().map(|it| (it.id.clone(), it.tool.clone())).collect();
                    let valid =
                        thoughts.as_ref().filter(|it| it.digest == request.digest(text, &it.parts));
                    request.has_reasoning |= valid.is_some();
                    let parts = arrange(text, shown, valid.map_or(&[], |valid| &valid.parts));
                    request.entries.push(Entry::Assistant(parts));
                    binds_prefix.then(|| json!([text, calls, valid.map(|valid| &valid.digest)]))
                }
                // Results are stored in the order of their calls.
                Message::Tool { text, .. } => {
                    let Some((call_id, tool)) = unanswered.pop_front() else { continue };
                    let picture = prompt.pictures.get(&place).and_then(|all| all.first());
                    request.add_result(Outcome { call_id, tool, text, picture });
                    binds_prefix.then(|| json!([text, picture.is_some()]))
                }
            };
            shown.inspect(|shown| request.binding.update(shown.to_string()));
        }
        request
    }

    /// The reasoning of a reply to `request`, if it had any.
    pub(super) fn thoughts(
        &self,
        request: &Request,
        text: &str,
        parts: Vec<Thought>,
    ) -> Option<Thoughts> {
        let is_own = |part: &Thought| match part {
            Thought::Opaque(_) => true,
            Thought::Text { fields, .. } | Thought::Call(fields) => !fields.is_empty(),
        };
        let has_any = parts.iter().any(is_own);
        has_any.then(|| Thoughts {
            model: self.name.clone(),
            digest: request.digest(text, &parts),
            parts,
        })
    }
}

impl<'a> Request<'a> {
    /// It covers the reply too, since signed text is void once a part of it has been erased.
    fn digest(&self, text: &str, parts: &[Thought]) -> String {
        let whole = self.binding.clone().chain_update(json!([text, parts]).to_string());
        hex::encode(&whole.finalize()[..16])
    }

    /// Some models insist that roles alternate, so neighbours are joined.
    fn add_text(&mut self, text: &str, pictures: &'a [Picture]) {
        match self.entries.last_mut() {
            Some(Entry::User(earlier, shown)) => {
                earlier.extend(["\n\n", text]);
                shown.extend(pictures);
            }
            _ => self.entries.push(Entry::User(text.to_owned(), pictures.iter().collect())),
        }
    }

    fn add_result(&mut self, result: Outcome<'a>) {
        match self.entries.last_mut() {
            Some(Entry::Results(earlier)) => earlier.push(result),
            _ => self.entries.push(Entry::Results(vec![result])),
        }
    }
}

impl Outcome<'_> {
    /// For a provider that takes no image in a result, and so gets it in a message after them all.
    pub fn captioned_picture(&self) -> Option<(String, &Picture)> {
        let caption =
            |picture| (format!("The image that {} returned. It is data:", self.tool), picture);
        self.picture.map(caption)
    }
}

/// A message's text and calls, in their places among its reasoning.
fn arrange<'a>(text: &'a str, calls: Vec<ToolRequest>, thoughts: &'a [Thought]) -> Vec<Part<'a>> {
    let start_of = |thought: &Thought| match thought {
        Thought::Text { start, .. } => Some(*start),
        _ => None,
    };
    let (mut calls, mut parts) = (calls.into_iter(), Vec::new());
    let mut ends = thoughts.iter().filter_map(start_of).skip(1);
    parts.extend(thoughts.iter().filter_map(|thought| match thought {
        Thought::Opaque(reasoning) => Some(Part::Reasoning(reasoning)),
        Thought::Text { start, fields } => {
            Some(Part::Text(text.get(*start..ends.next().unwrap_or(text.len()))?, fields.clone()))
        }
        Thought::Call(fields) => Some(Part::Call(calls.next()?, fields.clone())),
    }));
    if thoughts.iter().all(|thought| start_of(thought).is_none()) {
        let reasoning = parts.iter().take_while(|part| matches!(part, Part::Reasoning(_))).count();
        parts.insert(reasoning, Part::Text(text, Fields::new()));
    }
    parts.extend(calls.map(|call| Part::Call(call, Fields::new())));
    parts.retain(|part| !matches!(part, Part::Text(text, _) if text.trim().is_empty()));
    parts
}

fn make_unique(id: &mut String, taken: &mut HashSet<String>) {
    if !names::is_plain(id, "_-") || taken.contains(id) {
        *id = names::substitute(&format!("{id} {}", taken.len()));
    }
    taken.insert(id.clone());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Settings;
    use crate::provider::Provider;

    #[test]
    fn a_message_whose_reasoning_has_no_digest_opens_and_goes_without_it() {
        let parts = json!([{"reasoning": "Hm."}, {"signature": "s"}, {"opaque": {"data": "d"}}]);
        let model = Model::unchecked(Provider::ALL[0], &Settings::default());
        let thoughts = json!({"model": model.name, "parts": parts});
        let stored =
            json!([{"role": "assistant", "text": "Yes.", "calls": [], "thoughts": thoughts}]);
        let messages: Vec<Message> = serde_json::from_value(stored).unwrap();
        let (conversation, pictures) = (Uuid::nil(), HashMap::new());
        let prompt = Prompt { conversation, system: "", tools: &[], messages: &messages, pictures };
        let entries = model.request(&prompt).entries;
        assert!(
            matches!(&entries[..], [Entry::Assistant(parts)] if matches!(parts[..], [Part::Text("Yes.", _)]))
        );
    }
}
