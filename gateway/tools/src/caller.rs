//! Who makes calls, and who watches them.

use std::sync::{Arc, Mutex};

use hexis_contract::{Binding, CallEnd, Skipped};
use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use hexis_protocol::{JobId, NodeName};
use hexis_store::Intake;
use tokio::sync::mpsc::UnboundedSender;
use uuid::Uuid;

use crate::agents::Task;
use crate::{BeatState, EventSink, lock};

pub struct Caller {
    pub context: Context,
    pub name: String,
    /// For a sub-agent, the one that it works for.
    pub conversation: Option<Uuid>,
    /// The beat that it is, whose energy it spends.
    pub beat: Option<Arc<BeatState>>,
    /// For a turn, which runs its sub-agents.
    pub tasks: Option<UnboundedSender<Task>>,
    /// The files that the call at hand has shown, and the sub-agent that it has begun.
    pub shown: Mutex<CallEnd>,
    /// For a call that is bound again after its approval: the jobs that the approval names, and
    /// that have not been bound again yet.
    pub approved: Mutex<Vec<Binding>>,
    /// For such a call, the nodes that got no job when it was made.
    pub skipped: Vec<Skipped>,
    /// The node that says its replies aloud.
    pub room: Option<NodeName>,
    /// Whether only an operator writes to it and reads its replies.
    pub is_with_operator: bool,
    /// All that it has read.
    pub intake: Mutex<Intake>,
    /// What it had read when it wrote the calls at hand.
    pub marks: Marks,
    pub events: EventSink,
}

impl Caller {
    pub fn new(context: Context, name: String, events: EventSink) -> Self {
        let (conversation, beat, approved, skipped, room, intake) = Default::default();
        Self {
            context,
            name,
            conversation,
            beat,
            tasks: None,
            shown: Mutex::default(),
            approved,
            skipped,
            room,
            is_with_operator: matches!(context, Context::Chat | Context::Heartbeat),
            intake,
            marks: context.marks(),
            events,
        }
    }

    /// The id that the approval gave this job. Each is handed out once.
    pub(crate) fn take_approved_id(&self, binding: &Binding) -> Option<JobId> {
        let mut approved = lock(&self.approved);
        let place = approved.iter().position(|it| it.runs_like(binding))?;
        Some(approved.remove(place).job)
    }
}
