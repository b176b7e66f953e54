//! Where a message came from, which decides who makes its turn's calls.

use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use hexis_protocol::NodeName;
use hexis_tools::{Caller, EventSink};
use tokio::sync::watch;
use uuid::Uuid;

use super::{ChannelChat, ChatKind};

pub(crate) enum Surface {
    /// With the name of the caller's token.
    Chat(String),
    Voice {
        node: NodeName,
        /// Whether the speaker has not gone on from the message.
        settled: watch::Receiver<bool>,
    },
    Channel(ChannelChat),
    Beat,
    /// A beat that runs the prompt of the schedule with this name.
    Schedule(String),
    /// A sub-agent, in its parent's context.
    Task {
        context: Context,
        depth: u8,
    },
}

impl Surface {
    pub(super) fn context(&self) -> Context {
        match self {
            Self::Chat(_) => Context::Chat,
            Self::Voice { .. } | Self::Channel(ChannelChat { kind: ChatKind::Speaker, .. }) => {
                Context::Voice
            }
            Self::Channel(_) => Context::Channel,
            Self::Beat | Self::Schedule(_) => Context::Heartbeat,
            Self::Task { context, .. } => *context,
        }
    }

    pub(super) fn caller(&self, conversation: Uuid, sink: EventSink) -> Caller {
        let name = match self {
            Self::Chat(caller) => format!("the model, in a chat with {caller}"),
            Self::Voice { node, .. } => format!("the model, for a voice at {node}"),
            Self::Channel(ChannelChat { channel, name, .. }) => {
                format!("the model, for {} on {channel}", hexis_text::escape(name))
            }
            Self::Beat => "the model, in a heartbeat".to_owned(),
            Self::Schedule(name) => {
                format!("the model, for the schedule {}", hexis_text::escape(name))
            }
            Self::Task { .. } => "a sub-agent".to_owned(),
        };
        let room = if let Self::Voice { node, .. } = self { Some(node.clone()) } else { None };
        let usual = Caller::new(self.context(), name, sink);
        let caller = Caller { conversation: Some(conversation), room, ..usual };
        match self {
            Self::Channel(ChannelChat { kind: ChatKind::Operator, .. }) => {
                Caller { is_with_operator: true, marks: Marks::NONE, ..caller }
            }
            _ => caller,
        }
    }
}
