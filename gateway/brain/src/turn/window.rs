//! The part of a conversation that the model is shown. The stored conversation stays whole.

use std::collections::HashMap;

use hexis_contract::{Attachment, Ending, ToolInfo};
use hexis_store::Message;
use hexis_tools::EventSink;
use serde::Serialize;

use super::Cut;
use crate::provider::Picture;

/// Tokenizers differ. English prose has about four bytes a token, and JSON and other scripts fewer.
pub(super) const BYTES_PER_TOKEN: usize = 3;
/// Kept free for the reply, or a quarter of a smaller context.
const REPLY_TOKENS: usize = 4096;
const MAX_PICTURES: usize = 3;
const LEFT_OUT: &str = "[This result was left out to fit the context.]";

pub(super) struct Window {
    messages: Vec<Message>,
    /// Those of each message. A tool's are not stored, so only this turn's results have any.
    pictures: Vec<Vec<Picture>>,
    /// The tokens of the turns that have gone.
    dropped: usize,
    /// Whether something is left out, and whether the user has heard so in this turn.
    partial: bool,
    announced: bool,
}

impl Window {
    pub fn new(messages: Vec<Message>, partial: bool) -> Self {
        Self {
            pictures: vec![Vec::new(); messages.len()],
            messages,
            dropped: 0,
            partial,
            announced: false,
        }
    }

    pub fn push(&mut self, message: Message, picture: Option<Picture>) {
        self.messages.push(message);
        self.pictures.push(Vec::from_iter(picture));
        self.keep_pictures(MAX_PICTURES, "It is no longer shown.");
    }

    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The newest messages, which stay when older ones go to make room.
    pub fn recent(&self, context_tokens: usize) -> &[Message] {
        let mut used = 0;
        let older = self.messages.iter().rposition(|message| {
            used += tokens(message);
            used > context_tokens / 8
        });
        &self.messages[older.map_or(0, |place| place + 1)..]
    }

    pub fn pictures(&self) -> HashMap<usize, Vec<Picture>> {
        self.pictures.iter().cloned().enumerate().filter(|(_, all)| !all.is_empty()).collect()
    }

    /// As many as are shown at once, oldest first, each with its message's place.
    pub fn newest_attachments(&self) -> Vec<(usize, Attachment)> {
        let mut all = Vec::new();
        for (place, message) in self.messages.iter().enumerate() {
            if let Message::User { attachments, .. } = message {
                all.extend(attachments.iter().map(|attachment| (place, attachment.clone())));
            }
        }
        all.split_off(all.len().saturating_sub(MAX_PICTURES))
    }

    pub fn show(&mut self, place: usize, picture: Picture) {
        self.pictures[place].push(picture);
    }

    pub fn drop_pictures(&mut self) {
        self.keep_pictures(0, "You cannot see it: this model takes no images.");
    }

    /// Drops that of the earlier turns or, if they have none, this turn's.
    pub fn drop_reasoning(&mut self) {
        let turn = self.messages.iter().rposition(is_user).unwrap_or(0);
        let reasons = |it: &Message| matches!(it, Message::Assistant { thoughts: Some(_), .. });
        let end =
            if self.messages[..turn].iter().any(reasons) { turn } else { self.messages.len() };
        for message in &mut self.messages[..end] {
            if let Message::Assistant { thoughts, .. } = message {
                *thoughts = None;
            }
        }
    }

    /// Leaves out the oldest turns, and then this turn's older results, until the rest fits.
    /// Returns the request's tokens.
    pub fn fit(
        &mut self,
        context_tokens: usize,
        system: &str,
        tools: &[ToolInfo],
        sink: &EventSink,
    ) -> Result<usize, Cut> {
        let offered = tools.iter().map(tool_tokens);
        let fixed = tokens(&system) + offered.sum::<usize>();
        let fits = self
            .shrink_to(context_tokens.saturating_sub(fixed + REPLY_TOKENS.min(context_tokens / 4)));
        let limit = format!("the context limit of {context_tokens} tokens (llm.context_tokens)");
        if !fits {
            let advice = "Ask for less at once, or raise it if the model has more.";
            return Err(Cut(Ending::Bounded, format!("this turn is over {limit}. {advice}")));
        }
        if self.partial && !std::mem::replace(&mut self.announced, true) {
            sink.notice(format!("The model no longer sees the oldest part, to stay in {limit}."));
        }
        Ok(fixed + self.tokens(0..self.messages.len()))
    }

    fn shrink_to(&mut self, room: usize) -> bool {
        let mut used = self.tokens(0..self.messages.len());
        // A new start voids the provider's cache, so two thirds of the room are cleared at once.
        // Counted from the conversation's start, the cut falls in the same place in later turns.
        let excess = (self.dropped + used).saturating_sub(room);
        while self.dropped < excess.next_multiple_of(room * 2 / 3 + 1) {
            let Some(end) = self.messages.iter().skip(1).position(is_user) else { break };
            let size = self.tokens(0..end + 1);
            (used, self.dropped) = (used - size, self.dropped + size);
            self.messages.drain(..=end);
            self.pictures.drain(..=end);
            self.partial = true;
        }
        // The newest results are what the model has asked for and not yet seen.
        let newest = self
            .messages
            .iter()
            .rposition(|said| !matches!(said, Message::Tool { .. } | Message::Background { .. }));
        for place in 0..newest.unwrap_or(0) {
            let before = self.tokens(place..place + 1);
            if let (true, Message::Tool { text, .. }) = (used > room, &mut self.messages[place]) {
                (*text, self.pictures[place], self.partial) =
                    (LEFT_OUT.to_owned(), Vec::new(), true);
                used = used - before + self.tokens(place..place + 1);
            }
        }
        used <= room
    }

    fn keep_pictures(&mut self, newest: usize, why: &str) {
        let shown = self.messages.iter_mut().zip(&mut self.pictures).rev();
        for (message, picture) in shown.filter(|(_, picture)| !picture.is_empty()).skip(newest) {
            picture.clear();
            if let Message::Tool { text, .. } = message {
                text.extend(["\n", why]);
            }
        }
    }

    fn tokens(&self, places: std::ops::Range<usize>) -> usize {
        let pictures = self.pictures[places.clone()].iter().flatten().count();
        self.messages[places].iter().map(tokens).sum::<usize>() + pictures * Picture::TOKENS
    }
}

fn is_user(message: &Message) -> bool {
    matches!(message, Message::User { .. })
}

pub(super) fn tool_tokens(tool: &ToolInfo) -> usize {
    tokens(&(&tool.name, &tool.description, &tool.schema))
}

pub(super) fn tokens(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len().div_ceil(BYTES_PER_TOKEN))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn user(text: &str) -> Message {
        Message::user(text.to_owned())
    }

    fn step(result: &str) -> [Message; 2] {
        [
            Message::Assistant {
                text: String::new(),
                calls: Vec::new(),
                thoughts: None,
                usage: None,
            },
            Message::Tool {
                call_id: "1".into(),
                tool: "a".into(),
                text: result.to_owned(),
                failed: false,
                end: Default::default(),
            },
        ]
    }

    #[test]
    fn old_turns_go_whole_then_older_results_and_never_the_newest() {
        let long = "x".repeat(3000);
        let (old, current) = ([user("old")], [user("now")]);
        let all = [&old[..], &step(&long), &current, &step(&long), &step(&long)].concat();
        let shrunk = |room| {
            let mut window = Window::new(all.clone(), false);
            window.shrink_to(room).then_some((window.messages, window.partial))
        };
        assert_eq!(shrunk(3300), Some((all.clone(), false)));
        assert_eq!(shrunk(2300), Some((all[3..].to_vec(), true)));
        assert_eq!(
            shrunk(1300),
            Some(([&current[..], &step(LEFT_OUT), &step(&long)].concat(), true))
        );
        assert_eq!(shrunk(900), None);
    }

    #[test]
    fn a_full_window_keeps_its_start_for_many_turns() {
        let turn = |number| user(&format!("{number} {}", "x".repeat(300)));
        let start = |turns| {
            let mut window = Window::new((0..turns).map(turn).collect(), false);
            assert!(window.shrink_to(3000) && window.messages.len() >= 8);
            window.messages.remove(0)
        };
        let mut starts: Vec<_> = (30..130).map(start).collect();
        starts.dedup();
        assert!(starts.len() <= 6, "{}", starts.len());
    }
}
