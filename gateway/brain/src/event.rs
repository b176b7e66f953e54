//! What a turn or a single call tells whoever watches it.

use hexis_store::{Decision, ToolCall, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio_util::sync::{CancellationToken, DropGuard};
use uuid::Uuid;

use crate::Question;

/// This is the API's JSON too, so kinds and fields are only ever added.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    /// The first event of a turn.
    Started {
        conversation: Uuid,
    },
    /// A piece of the model's reply.
    Text {
        text: String,
    },
    Call {
        id: Uuid,
        tool: String,
        arguments: Value,
    },
    /// The call waits for an operator. `Decided` follows.
    Approval(Box<ToolCall>),
    Decided {
        id: Uuid,
        decision: Decision,
    },
    /// `Result` follows, when it is answered or its time is over.
    Question(Question),
    Result {
        id: Uuid,
        tool: String,
        ok: bool,
        text: String,
    },
    /// A retry, a bound that was reached, or something that is not set up.
    Notice {
        text: String,
    },
    /// The tokens of the whole turn, before `Done`, if the provider counted them.
    Usage(Usage),
    /// The last event. `message` says why, unless it completed.
    Done {
        ending: Ending,
        message: Option<String>,
    },
    /// A kind from a later version.
    #[serde(other)]
    #[schemars(skip)]
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Completed,
    /// It reached a bound on steps, context or the reply's length.
    Bounded,
    Cancelled,
    Failed,
}

/// The events of some work. Dropping this cancels the work.
pub struct Events {
    receiver: UnboundedReceiver<Event>,
    _cancel: DropGuard,
}

/// The work's end of [`Events`].
#[derive(Clone)]
pub(crate) struct Audience {
    /// Unbounded, since the work's own bounds limit what it can say.
    sender: UnboundedSender<Event>,
    pub cancelled: CancellationToken,
}

impl Events {
    pub(crate) fn open() -> (Audience, Self) {
        let ((sender, receiver), cancelled) = (mpsc::unbounded_channel(), CancellationToken::new());
        let events = Self { receiver, _cancel: cancelled.clone().drop_guard() };
        (Audience { sender, cancelled }, events)
    }

    pub async fn next(&mut self) -> Option<Event> {
        self.receiver.recv().await
    }
}

impl Audience {
    pub fn tell(&self, event: Event) {
        let _ = self.sender.send(event);
    }

    pub fn notice(&self, text: impl ToString) {
        self.tell(Event::Notice { text: text.to_string() });
    }
}
