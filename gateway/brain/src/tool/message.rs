//! `queue_user_message`.

use hexis_policy::flow::Marks;
use hexis_store::NewItem;
use schemars::JsonSchema;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{Failure, Output, Scene, Tool};
use crate::unattended::{MAX_TEXT, checked};

/// The sender of the model's own items.
pub(super) const AGENT: &str = "the agent";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct QueueUserMessage {
    /// Plain text that stands alone.
    message: String,
}

impl Tool for QueueUserMessage {
    const NAME: &str = "queue_user_message";
    const DESCRIPTION: &str =
        "Leave a message in the user's inbox now. It is not for your reply in a conversation.";
    const COST: u32 = 0;
    const RESULT: Marks = Marks::NONE;

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        let (message, now) = (checked("a message", &self.message, MAX_TEXT)?, scene.brain.now());
        scene.caller.beat.iter().try_for_each(|beat| beat.count_message())?;
        // Said again on a later day, it may be about another event.
        let item = NewItem::message(AGENT, &message, scene.caller.marks)
            .about(topic(&now.strftime("%F").to_string(), &message));
        let said = match scene.brain.store().file_item(&item, now).await?.times {
            1 => "It is in the user's inbox.",
            _ => "It was in the user's inbox already.",
        };
        Ok(said.to_owned().into())
    }
}

pub(super) fn topic(kind: &str, text: &str) -> String {
    format!("{kind} {:02x?}", &Sha256::digest(text)[..16])
}
