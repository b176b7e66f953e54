//! A stored conversation, made fit to go on with.

use hexis_contract::ToolRequest;
use hexis_store::{Message, Store, StoreError};
use jiff::Timestamp;
use uuid::Uuid;

use super::window::Window;

/// More than a context holds, unless they are all very short.
const MAX_MESSAGES: u32 = 1000;
/// The oldest go this many at a time, so that the start of a request seldom changes.
const STRIDE: u32 = 250;

const INTERRUPTED: &str = "error: the gateway stopped before this call's result was known, so it may \
                           or may not have run. Do not run it again unasked.";

/// A call that a crash left without a result gets one that says so.
pub(super) async fn load(store: &Store, conversation: Uuid) -> Result<Window, StoreError> {
    let stored = store.count_messages(conversation).await?;
    let skipped = stored.saturating_sub(MAX_MESSAGES).next_multiple_of(STRIDE);
    let mut messages = store.messages(conversation, stored - skipped).await?;
    for ToolRequest { id, tool, .. } in unanswered(&messages).to_vec() {
        let result =
            Message::Tool { call_id: id, tool, text: INTERRUPTED.to_owned(), failed: true };
        store.add_message(conversation, None, &result, Timestamp::now()).await?;
        messages.push(result);
    }
    let first_turn = messages.iter().position(|message| matches!(message, Message::User { .. }));
    messages.drain(..first_turn.unwrap_or(messages.len()));
    Ok(Window::new(messages, skipped > 0))
}

/// Results are stored in the order of their calls.
fn unanswered(messages: &[Message]) -> &[ToolRequest] {
    let results =
        messages.iter().rev().take_while(|last| matches!(last, Message::Tool { .. })).count();
    match messages.iter().nth_back(results) {
        Some(Message::Assistant { calls, .. }) => calls.get(results..).unwrap_or_default(),
        _ => &[],
    }
}
