//! Turns, conversations and the questions that a turn asks.

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures_util::stream;
use hexis_brain::{Events, Question};
use hexis_store::{Conversation, Message};
use uuid::Uuid;

use super::guard::Bearer;
use super::{Answer, ApiError, Shared, page};
use crate::model::{NewTurn, Page, Paging, QuestionAnswer, Transcript};

pub(super) const EVENTS: &str = "application/x-ndjson";
const HISTORY: u32 = 100;

pub(super) async fn turn(
    State(api): Shared,
    Extension(bearer): Extension<Bearer>,
    Json(NewTurn { conversation, message, input }): Json<NewTurn>,
) -> Result<Response, ApiError> {
    Ok(lines(
        api.brain.chat(conversation.as_deref(), message, input.as_deref(), &bearer.name).await?,
    ))
}

pub(super) async fn cancel(State(api): Shared, Path(id): Path<String>) -> Answer<Conversation> {
    let conversation = api.mesh.store().find_conversation(&id).await?;
    api.brain.cancel_turn(conversation.id);
    Ok(Json(conversation))
}

pub(super) async fn list(
    State(api): Shared,
    Query(asked): Query<Paging<u32>>,
) -> Answer<Page<Conversation>> {
    let (limit, skip) = (page::limit(asked.limit), asked.cursor.unwrap_or(0));
    let found = api.mesh.store().conversations(skip, limit + 1).await?;
    Ok(Json(page::cut(found, limit, |_| skip.saturating_add(limit))))
}

pub(super) async fn show(State(api): Shared, Path(id): Path<String>) -> Answer<Transcript> {
    let conversation = api.mesh.store().find_conversation(&id).await?;
    let mut messages = api.mesh.store().messages(conversation.id, u32::MAX).await?;
    // Briefings and thoughts are the model's business, and no part of the API.
    messages.retain(|message| !matches!(message, Message::Briefing { .. }));
    for message in &mut messages {
        if let Message::Assistant { thoughts, .. } = message {
            *thoughts = None;
        }
    }
    Ok(Json(Transcript { conversation, messages }))
}

pub(super) async fn delete(
    State(api): Shared,
    Path(id): Path<String>,
) -> Result<StatusCode, ApiError> {
    api.brain.delete_conversation(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn history(State(api): Shared) -> Answer<Vec<Message>> {
    Ok(Json(api.mesh.store().users_messages(HISTORY).await?))
}

pub(super) async fn questions(
    State(api): Shared,
    Query(asked): Query<Paging<u32>>,
) -> Json<Page<Question>> {
    page::slice(api.brain.questions(), asked)
}

pub(super) async fn answer(
    State(api): Shared,
    Path(id): Path<Uuid>,
    Json(QuestionAnswer { answer }): Json<QuestionAnswer>,
) -> Result<StatusCode, ApiError> {
    api.brain.answer(id, answer)?;
    Ok(StatusCode::NO_CONTENT)
}

/// One event a line. A client that hangs up drops the events, which cancels the work.
pub(super) fn lines(events: Events) -> Response {
    let lines = stream::unfold(events, async |mut events| {
        let line = serde_json::to_string(&events.next().await?).map(|json| json + "\n");
        Some((line, events))
    });
    ([(header::CONTENT_TYPE, EVENTS)], Body::from_stream(lines)).into_response()
}
