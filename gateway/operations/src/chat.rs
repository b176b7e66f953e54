//! Turns, conversations and the questions that a turn asks.

use std::convert::Infallible;

use futures_util::stream;
use hexis_contract::api::{
    AnswerQuestion, CancelConversation, CancelTurn, Chat, ChatHistory, ClaimResults,
    DeleteConversation, FetchAttachment, ListConversations, ListQuestions, ListTurns,
    ShowConversation, StartTurn, WatchTurn,
};
use hexis_contract::{
    ClaimedResults, Conversation, MAX_ATTACHED, Message, NewTurn, Offset, Page, Question,
    QuestionAnswer, Transcript, Turn,
};
use hexis_store as store;

use crate::{Access, Download, Events, OperationError, Result, page};

/// The largest message with its attachments in base64.
pub const MAX_TURN: usize = MAX_ATTACHED * 3 / 2;
const HISTORY: u32 = 100;
const JOBS: usize = 50;

pub async fn turn(gateway: Access, Chat(asked): Chat) -> Result<Events> {
    Ok(events(gateway.brain.chat(asked, &gateway.caller.name).await?.1.owning()))
}

pub async fn start(gateway: Access, StartTurn(asked): StartTurn) -> Result<Turn> {
    let (id, _) = gateway.brain.chat(NewTurn { wait: true, ..asked }, &gateway.caller.name).await?;
    Ok(gateway.brain.turns.describe(id)?)
}

pub async fn turns(gateway: Access, ListTurns(asked): ListTurns) -> Result<Page<Turn>> {
    Ok(page::slice(gateway.brain.turns.all(), asked))
}

pub async fn watch(gateway: Access, WatchTurn(id, Offset { from }): WatchTurn) -> Result<Events> {
    Ok(events(gateway.brain.turns.watch(id, from)?))
}

pub async fn cancel_turn(gateway: Access, CancelTurn(id): CancelTurn) -> Result {
    gateway.brain.turns.watch(id, 0)?.cancel();
    Ok(())
}

pub async fn attachment(gateway: Access, FetchAttachment(id): FetchAttachment) -> Result<Download> {
    let found = gateway.store.attachment(id).await?;
    let (kind, bytes) =
        found.ok_or_else(|| OperationError::not_found("there is no such attachment"))?;
    let media_type =
        ["image/png", "image/jpeg", "video/mp4"].into_iter().find(|known| *known == kind);
    Ok(Download { media_type, ..Download::of(stream::iter([Ok::<_, Infallible>(bytes)])) })
}

pub async fn cancel(
    gateway: Access,
    CancelConversation(id): CancelConversation,
) -> Result<Conversation> {
    let conversation = gateway.store.find_conversation(&id).await?;
    gateway.brain.turns.cancel_all_in(conversation.id);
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
    let unheard = gateway.store.unheard_results(conversation.id).await?;
    let mut messages = gateway.brain.messages(conversation.id).await?;
    for result in unheard.into_iter().map(store::Message::from) {
        // A turn may have taken it between the two readings.
        if !messages.contains(&result) {
            messages.push(result);
        }
    }
    let messages: Vec<_> = messages.into_iter().filter_map(store::Message::shown).collect();
    let (mut named, mut jobs) = (Vec::new(), Vec::new());
    for message in &messages {
        if let Message::Tool { end, .. } = message {
            named.extend(&end.jobs);
        }
    }
    for &id in &named[named.len().saturating_sub(JOBS)..] {
        jobs.extend(gateway.store.job(id).await?.map(Into::into));
    }
    Ok(Transcript { conversation, messages, jobs })
}

pub async fn claim_results(
    gateway: Access,
    ClaimResults(id): ClaimResults,
) -> Result<ClaimedResults> {
    let id = gateway.store.find_conversation(&id).await?.id;
    // Counted first, so that a call which ends meanwhile is in at least one of the two.
    let calls = gateway.store.background_calls().await?;
    let running = calls.iter().filter(|call| call.conversation == Some(id)).count();
    Ok(ClaimedResults { results: gateway.store.claim_results(id).await?, running })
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
    Ok(page::slice(gateway.brain.services.questions.all(), asked))
}

pub async fn answer(
    gateway: Access,
    AnswerQuestion(id, QuestionAnswer { answer }): AnswerQuestion,
) -> Result {
    gateway.brain.services.questions.answer(id, answer)?;
    Ok(())
}

pub(crate) fn events(events: hexis_tools::Events) -> Events {
    Box::pin(stream::unfold(events.for_client(), async |mut events| {
        Some((events.next().await?, events))
    }))
}
