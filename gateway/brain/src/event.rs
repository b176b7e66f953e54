//! What a turn or a single call tells whoever watches it.

use hexis_contract::Event;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio_util::sync::{CancellationToken, DropGuard};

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
