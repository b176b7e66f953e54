//! Listing, reading and writing to other conversations. Each line that quotes one names it, so that
//! the line goes when that is deleted.

use hexis_contract::{BackgroundResult, Conversation, describe_call, short_id};
use hexis_policy::flow::Marks;
use hexis_store::{Message, Store};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::tool::{Group, Tool};
use crate::words::{MAX_TEXT, checked, glimpse};
use crate::{Output, ToolContext, ToolError};

/// Nobody has said which of the user's conversations others may hear.
const LISTED: u32 = 30;
const READ: u32 = 200;
/// Of one message, in bytes.
const QUOTED: usize = 3000;

#[derive(Clone)]
pub(crate) struct Conversations(pub Store);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListConversations {
    /// How many to pass over.
    offset: Option<u32>,
}

impl Tool for ListConversations {
    type Needs = Conversations;

    const NAME: &str = "list_conversations";
    const DESCRIPTION: &str = "List the user's conversations with you, the latest first.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 0;
    const READ_ONLY: bool = true;
    const RESULT: Marks = Marks::PRIVATE;

    async fn run(
        self,
        Conversations(store): Conversations,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let all = store.conversations(self.offset.unwrap_or(0), LISTED).await?;
        context.mark(all.iter().map(|it| it.marks).collect()).await?;
        let line = |Conversation { id, title, updated_at, .. }: &Conversation| {
            let time = context.setup.zone().to_datetime(*updated_at).strftime("%F %R");
            let own = if context.caller.conversation == Some(*id) { " (this one)" } else { "" };
            format!("- chat:{}{own}, {time}: {}", short_id(*id), hexis_text::quote(title))
        };
        Ok(context.listing(all.iter().map(line)).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReadConversation {
    id: String,
    /// How many of its latest messages to pass over.
    offset: Option<u32>,
}

impl Tool for ReadConversation {
    type Needs = Conversations;

    const NAME: &str = "read_conversation";
    const DESCRIPTION: &str = "Read the end of another conversation, or a sub-agent's.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 1;
    const READ_ONLY: bool = true;
    const RESULT: Marks = Marks::PRIVATE;

    async fn run(
        self,
        Conversations(store): Conversations,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let (id, offset) =
            (store.find_conversation(bare(&self.id)).await?.id, self.offset.unwrap_or(0));
        let messages = store.messages(id, offset.saturating_add(READ)).await?;
        // Afterwards, since a conversation is marked before the text that marks it is stored.
        context.mark(store.intake(id).await?.marks).await?;
        let line = |message: &Message| {
            let (who, said) = match message {
                Message::User { text, .. } => ("user", text.clone()),
                Message::Assistant { text, calls, .. } => {
                    let calls = calls
                        .iter()
                        .map(|it| format!(" → {}", describe_call(&it.tool, &it.arguments)));
                    ("you", format!("{text}{}", calls.collect::<String>()))
                }
                Message::Background { text, .. } => ("from the background", text.clone()),
                // They may quote a source whose deletion would not reach this copy.
                Message::Tool { .. } | Message::Briefing { .. } => return String::new(),
            };
            format!("chat:{}, {who}: {}", short_id(id), glimpse(said.trim(), QUOTED))
        };
        let mut lines = context.fitting(messages.iter().rev().skip(offset as usize).map(line));
        let next = offset.saturating_add(lines.len() as u32);
        if next < store.count_messages(id).await? {
            lines.push(format!("For what came before, use offset {next}."));
        }
        lines.retain(|line| !line.is_empty());
        lines.reverse();
        Ok(if lines.is_empty() { "There is no more.".to_owned() } else { lines.join("\n") }.into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct WriteToConversation {
    id: String,
    message: String,
}

impl Tool for WriteToConversation {
    type Needs = Conversations;

    const NAME: &str = "write_to_conversation";
    const DESCRIPTION: &str =
        "Leave a note in another conversation. The user sees it, and so do you when that goes on.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 1;
    const RESULT: Marks = Marks::PRIVATE;

    async fn run(
        self,
        Conversations(store): Conversations,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let message = checked("a note", &context.setup.secrets.redact(&self.message), MAX_TEXT)?;
        let id = store.find_own_conversation(bare(&self.id)).await?.id;
        if context.caller.conversation == Some(id) {
            return Err("that is this conversation, so say it in your reply".into());
        } else if let Some(beat) = &context.caller.beat {
            beat.count_message().map_err(ToolError::Forbidden)?;
        }
        let text = format!("A note from the agent, written elsewhere: {message}");
        let note =
            BackgroundResult { id: context.call, tool: Self::NAME.to_owned(), ok: true, text };
        match store.leave_note(id, &note, context.caller.marks, Timestamp::now()).await? {
            true => Ok("It is in that conversation.".to_owned().into()),
            false => Err(ToolError::Forbidden(
                "a note goes only to a conversation that the user alone reads".to_owned(),
            )),
        }
    }
}

fn bare(id: &str) -> &str {
    id.trim().trim_start_matches("chat:")
}
