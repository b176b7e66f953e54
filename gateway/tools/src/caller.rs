//! Who makes calls, and who watches them.

use std::sync::Mutex;

use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use hexis_protocol::{JobId, NodeName};
use hexis_store::Intake;
use uuid::Uuid;

use crate::{BeatState, EventSink};

pub struct Caller {
    pub context: Context,
    pub name: String,
    pub conversation: Option<Uuid>,
    /// The beat that it is, whose energy it spends.
    pub beat: Option<BeatState>,
    /// The job that its approval names.
    pub job: Option<JobId>,
    /// The node that says its replies aloud.
    pub room: Option<NodeName>,
    /// All that it has read.
    pub intake: Mutex<Intake>,
    /// What it had read when it wrote the calls at hand.
    pub marks: Marks,
    pub events: EventSink,
}

impl Caller {
    pub fn new(context: Context, name: String, events: EventSink) -> Self {
        let (conversation, beat, job, room, intake) = Default::default();
        Self {
            context,
            name,
            conversation,
            beat,
            job,
            room,
            intake,
            marks: context.marks(),
            events,
        }
    }
}
