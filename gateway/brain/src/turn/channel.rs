//! Turns for messages on channels. The message gives its turn an id, so that a gateway which has
//! restarted can tell how far it got, and go on from there.

use std::sync::Arc;

use hexis_contract::{CallOutcome, Channel, NewTurn};
use hexis_policy::flow::Marks;
use hexis_store::{Message, StoreError};
use hexis_tools::Events;
use jiff::Timestamp;
use uuid::Uuid;

use super::step::{CUT_OFF, WITHDRAWN};
use super::{Incoming, Surface, Turn};
use crate::{Brain, BrainError};

#[derive(Debug, Clone)]
pub struct ChannelChat {
    pub channel: Channel,
    /// The name under which the store keeps the conversation that this chat is in.
    pub key: String,
    /// Who writes, for the record of calls.
    pub name: String,
    pub kind: ChatKind,
}

/// Who writes in a chat, and who reads the replies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChatKind {
    Operator,
    Guest,
    Group,
    /// Whoever is near a smart speaker.
    Speaker,
}

/// How far a message's turn has come.
pub enum Progress {
    NotBegun,
    Running(Events),
    Answered(String),
    /// It was cut off, and can go on in this conversation.
    Resumable(Uuid),
    /// It was cut off during a call of this tool, which may or may not have run.
    InDoubt(String),
    /// It has ended with no whole answer, or its conversation has gone on without it.
    Ended,
}

impl Brain {
    /// Begins the turn `id`, in the chat's conversation or a new one.
    pub async fn answer_on(
        self: &Arc<Self>,
        chat: &ChannelChat,
        id: Uuid,
        mut asked: NewTurn,
    ) -> Result<Events, BrainError> {
        let is_operator = chat.kind == ChatKind::Operator;
        let mut conversation = self.conversation_on(chat).await?;
        // An operator may have brought private things into it from elsewhere.
        if let Some(earlier) = conversation.filter(|_| !is_operator) {
            let marks = self.store().intake(earlier).await?.marks;
            conversation = conversation.filter(|_| !marks.private);
        }
        asked.message = asked.message.trim().to_owned();
        let mut incoming = Incoming::written(asked, &self.services, &chat.name).await?;
        if !is_operator {
            incoming.intake.links.clear();
        }
        let events =
            self.begin_as(id, conversation, incoming, Surface::Channel(chat.clone()), true).await?;
        if conversation.is_none() {
            self.store().place_sender(&chat.key, id, self.now()).await?;
        }
        Ok(events)
    }

    pub async fn conversation_on(&self, chat: &ChannelChat) -> Result<Option<Uuid>, StoreError> {
        self.store().conversation_of(&chat.key, Timestamp::UNIX_EPOCH).await
    }

    pub async fn progress(&self, chat: &ChannelChat, id: Uuid) -> Result<Progress, BrainError> {
        if let Some(events) = self.turns.watch(id, 0).ok().filter(|it| !it.is_over()) {
            return Ok(Progress::Running(events));
        }
        let (store, mut conversation) = (self.store(), id);
        let mut messages = store.messages_from_turn(id, id).await?;
        if messages.is_empty()
            && let Some(earlier) = self.conversation_on(chat).await?
        {
            (conversation, messages) = (earlier, store.messages_from_turn(earlier, id).await?);
        }
        let Some((_, rest)) = messages.split_first() else { return Ok(Progress::NotBegun) };
        let own = rest.split(|it| matches!(it, Message::User { .. })).next().unwrap_or_default();
        let is_last = own.len() == rest.len();
        if is_last && conversation == id {
            store.place_sender(&chat.key, id, self.now()).await?;
        }
        if let Some(Message::Assistant { text, calls, .. }) = own.last()
            && calls.is_empty()
        {
            let is_whole = text != WITHDRAWN && !text.ends_with(CUT_OFF);
            return Ok(if is_whole { Progress::Answered(text.clone()) } else { Progress::Ended });
        } else if !is_last {
            return Ok(Progress::Ended);
        }
        // With the results that are known to be "nothing was run".
        let whole = self.messages(conversation).await?;
        let results = whole.iter().rev().take_while(|it| matches!(it, Message::Tool { .. }));
        let unknown = results.clone().find_map(|it| match it {
            Message::Tool { tool, end, .. } if end.outcome == Some(CallOutcome::Unknown) => {
                Some(tool)
            }
            _ => None,
        });
        let unanswered = super::history::unanswered(&whole).first().map(|call| &call.tool);
        Ok(unknown
            .or(unanswered)
            .cloned()
            .map_or(Progress::Resumable(conversation), Progress::InDoubt))
    }

    /// Goes on with a turn that is [`Progress::Resumable`]. `marks` are those of its message, which
    /// may not have been stored with it.
    pub async fn resume(
        self: &Arc<Self>,
        chat: &ChannelChat,
        id: Uuid,
        conversation: Uuid,
        marks: Marks,
    ) -> Result<Events, BrainError> {
        let surface = Surface::Channel(chat.clone());
        let ticket = self.turns.enter(id, conversation, surface.context(), None)?;
        let turn = Turn::load(Arc::clone(self), &ticket, surface).await?;
        turn.context().mark(marks | turn.caller.marks).await?;
        ticket.tell_start();
        let events = ticket.sink.watch();
        tokio::spawn(turn.run());
        Ok(events)
    }
}
