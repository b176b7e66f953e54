//! `telegram_send` and its like. A message goes through the channel's outbox, as a reply does.

use std::marker::PhantomData;
use std::time::Duration;

use hexis_contract::{Binding, Channel, SenderRole};
use hexis_policy::flow::{Destination, Marks, Outward};
use hexis_store::{Address, Delivery, Outgoing, Store};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::timeout;

use crate::tool::{Group, Pins, Tool};
use crate::words::{MAX_TITLE, checked};
use crate::{GrantScope, Output, Setup, ToolContext, ToolError};

const GROUP: Group =
    Group { name: "messages", opened_for: Some("Send a message on a chat service.") };
const MAX_CHARACTERS: usize = 8000;
const PATIENCE: Duration = Duration::from_secs(15);
/// How soon it is noticed that another gateway has sent the message.
const RECHECK: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(crate) struct Outbox(pub Store);

pub(crate) trait ChatService: JsonSchema + Send + 'static {
    const CHANNEL: Channel;
    const TOOL: &'static str;
    const DESCRIPTION: &'static str;
}

macro_rules! services {
    ($($name:ident $tool:literal,)+) => {$(
        #[derive(JsonSchema)]
        pub(crate) struct $name;

        impl ChatService for $name {
            const CHANNEL: Channel = Channel::$name;
            const TOOL: &str = $tool;
            const DESCRIPTION: &str =
                concat!("Send a message on ", stringify!($name), ". It is not for your reply.");
        }
    )+};
}

services! {
    Telegram "telegram_send",
    Discord "discord_send",
    Slack "slack_send",
    Signal "signal_send",
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SendMessage<S> {
    /// The service's id for a person or a chat. Leave it out to write to the user.
    to: Option<String>,
    /// Markdown.
    message: String,
    #[serde(skip)]
    address: Address,
    #[serde(skip)]
    service: PhantomData<S>,
}

impl<S: ChatService> Tool for SendMessage<S> {
    type Needs = Outbox;

    const NAME: &str = S::TOOL;
    const DESCRIPTION: &str = S::DESCRIPTION;
    const GROUP: &Group = &GROUP;
    const COST: u32 = 5;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Recipient;
    const RESULT: Marks = Marks::NONE;

    fn obstacle(setup: &Setup) -> Option<String> {
        let channel = S::CHANNEL;
        (!setup.channels.contains_key(&channel))
            .then(|| format!("{channel} is not set up. Run: hexis channels setup {channel}"))
    }

    async fn bind(
        &mut self,
        Outbox(store): Outbox,
        _: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        self.message = checked("a message", &self.message, MAX_CHARACTERS)?;
        let mut known = store.channel_senders().await?;
        known.retain(|it| it.party.channel == S::CHANNEL);
        let approvers: Vec<_> = known.iter().filter(|it| it.role == SenderRole::Approver).collect();
        let to = match (&self.to, &approvers[..]) {
            (Some(to), _) => checked("a recipient", to, MAX_TITLE)?,
            (None, [only]) => only.party.sender.clone(),
            (None, _) => {
                return Err("say whom it is for, since the user has no one chat there".into());
            }
        };
        // On some services, the chat with a person has an id of its own.
        let chat = known.iter().find(|it| it.party.sender == to).and_then(|it| it.chat.clone());
        (self.address.chat, self.to) = (chat.unwrap_or_else(|| to.clone()), Some(to));
        Ok(Vec::new())
    }

    fn pins(&self) -> Pins {
        vec![("to", self.to.clone().into())]
    }

    fn outward(&self, _: &Setup) -> Option<Outward> {
        Some(Outward::Arguments(Destination::Recipient(self.to.clone()?)))
    }

    async fn run(
        self,
        Outbox(store): Outbox,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        // Its subject is not the call's id, which is that of the request for its approval.
        let words = context.setup.secrets.redact(&self.message);
        let message = Outgoing::new(&self.address, uuid::Uuid::new_v4(), words);
        let mut changes = store.channel_changes();
        store.queue_message(S::CHANNEL, &message, Timestamp::now()).await?;
        let sent = async {
            loop {
                match store.delivery(S::CHANNEL, &message.to.chat, &message.subject).await? {
                    Some(Delivery::Sent) => return Ok("It was sent."),
                    Some(Delivery::Failed(why)) => {
                        context.mark(Marks::FOREIGN).await?;
                        return Err(ToolError::Failed(format!("it was not sent: {why}")));
                    }
                    _ => drop(timeout(RECHECK, changes.changed()).await),
                }
            }
        };
        let queued = "It is queued, and goes out when the service answers. Do not send it again.";
        let ended = context.cancellable(timeout(PATIENCE, sent)).await.ok().and_then(Result::ok);
        Ok(ended.unwrap_or(Ok(queued))?.to_owned().into())
    }
}
