//! Turns, conversations and the questions that a turn asks.

use futures_util::stream;
use hexis_contract::api::{
    AnswerQuestion, CancelConversation, Chat, ChatHistory, DeleteConversation, ListConversations,
    ListQuestions, ShowConversation,
};
use hexis_contract::{Conversation, Message, NewTurn, Page, Question, QuestionAnswer, Transcript};
use hexis_store as store;

use crate::{Access, Events, Result, page};

const HISTORY: u32 = 100;

pub async fn turn(
    gateway: Access,
    Chat(NewTurn { conversation, message, input }): Chat,
) -> Result<Events> {
    let (conversation, input) = (conversation.as_deref(), input.as_deref());
    Ok(events(gateway.brain.chat(conversation, message, input, &gateway.caller.name).await?))
}

pub async fn cancel(
    gateway: Access,
    CancelConversation(id): CancelConversation,
) -> Result<Conversation> {
    let conversation = gateway.store.find_conversation(&id).await?;
    gateway.brain.cancel_turn(conversation.id);
    Ok(conversation)
}

pub async fn list(
    gateway: Access,
    ListConversations(asked): ListConversations,
) -> Result<Page<Conversation>> {
    let (limit, skip) = (page::limit(asked.limit), asked.cursor.unwrap_or(0));
    let found = gateway.store.conversations(skip, limit + 1).await?;
    Ok(page::cut(found, limit, |_| skip.saturating_add(limit)))
}

pub async fn show(gateway: Access, ShowConversation(id): ShowConversation) -> Result<Transcript> {
    let conversation = gateway.store.find_conversation(&id).await?;
    let messages = gateway.store.messages(conversation.id, u32::MAX).await?;
    let messages = messages.into_iter().filter_map(store::Message::shown).collect();
    Ok(Transcript { conversation, messages })
}

pub async fn delete(gateway: Access, DeleteConversation(id): DeleteConversation) -> Result {
    gateway.brain.delete_conversation(&id).await?;
    Ok(())
}

pub async fn history(gateway: Access, ChatHistory(): ChatHistory) -> Result<Vec<Message>> {
    let said = gateway.store.users_messages(HISTORY).await?;
    Ok(said.into_iter().filter_map(store::Message::shown).collect())
}

pub async fn questions(
    gateway: Access,
    ListQuestions(asked): ListQuestions,
) -> Result<Page<Question>> {
    Ok(page::slice(gateway.brain.questions(), asked))
}

pub async fn answer(
    gateway: Access,
    AnswerQuestion(id, QuestionAnswer { answer }): AnswerQuestion,
) -> Result {
    gateway.brain.answer(id, answer)?;
    Ok(())
}

/// Dropping the stream cancels the work.
pub(crate) fn events(events: hexis_brain::Events) -> Events {
    Box::pin(stream::unfold(events, async |mut events| Some((events.next().await?, events))))
}
