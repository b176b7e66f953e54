//! One turn: from a user's message, through the model's calls, to its answer.

mod allowance;
mod beat;
mod briefing;
mod history;
mod kit;
mod step;
mod window;

use std::sync::Arc;

use hexis_contract::{Conversation, Ending, Event, MAX_MESSAGE, ToolRequest, Usage};
use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use hexis_policy::links;
use hexis_protocol::NodeName;
use hexis_store::{Intake, Message, StoreError};
use jiff::Timestamp;
use uuid::Uuid;

use self::allowance::Allowance;
use self::kit::Kit;
use self::window::Window;
use crate::config::Config;
use crate::event::Audience;
use crate::gate::Caller;
use crate::provider::{Model, Picture, Profile};
use crate::tool::{self, Image, Output, Scene};
use crate::{Brain, BrainError, Events, lock};

/// Further calls in one reply are answered, and not run.
const MAX_CALLS_PER_STEP: usize = 16;
/// What the result of a call that failed begins with.
const FAILED: &str = "error: ";

/// Where a message came from.
pub(crate) enum Venue {
    /// With the name of the caller's token.
    Chat(String),
    Voice(NodeName),
    Beat,
}

struct Turn {
    venue: Venue,
    seat: Seat,
    caller: Caller,
    config: Config,
    model: Model,
    window: Window,
    /// For a beat.
    allowance: Option<Allowance>,
    /// Of its requests so far.
    usage: Option<Usage>,
}

/// The right to a conversation's next turn, held until this is dropped.
struct Seat {
    brain: Arc<Brain>,
    conversation: Uuid,
}

/// Why a turn ended with no answer.
struct Cut(Ending, String);

impl Brain {
    /// Stores `text` in a conversation, or in a new one, and starts the turn that answers it.
    /// `input` goes after it, and is not the operator's own writing.
    pub async fn chat(
        self: &Arc<Self>,
        conversation: Option<&str>,
        mut text: String,
        input: Option<&str>,
        caller: &str,
    ) -> Result<Events, BrainError> {
        let marks = Marks { foreign: input.is_some(), private: false };
        let intake = Intake { marks, links: links::typed_in(&text) };
        text.extend(input.into_iter().flat_map(|input| ["\n\n", input]));
        self.begin(conversation, text, intake, Venue::Chat(caller.to_owned())).await
    }

    /// `intake` is what `text` brings.
    pub(crate) async fn begin(
        self: &Arc<Self>,
        conversation: Option<&str>,
        text: String,
        intake: Intake,
        venue: Venue,
    ) -> Result<Events, BrainError> {
        if text.trim().is_empty() || text.len() > MAX_MESSAGE {
            let limit = MAX_MESSAGE / 1024;
            return Err(BrainError::Invalid(format!(
                "a message takes some text, and at most {limit} KiB"
            )));
        }
        let config = self.files.load()?;
        let model = Model::new(&config)?;
        let (id, title) = match conversation {
            Some(asked) => (self.store().find_conversation(asked).await?.id, None),
            None => (Uuid::new_v4(), Some(Conversation::title_of(&text))),
        };
        let (audience, events) = Events::open();
        match lock(&self.turns).entry(id) {
            std::collections::hash_map::Entry::Occupied(_) => return Err(BrainError::Busy),
            free => free.insert_entry(audience.cancelled.clone()),
        };
        let seat = Seat { brain: Arc::clone(self), conversation: id };
        let caller = venue.caller(id, audience);
        *lock(&caller.intake) = self.store().intake(id).await?;
        let scene = Scene { brain: self, config: &config, caller: &caller };
        if !scene.may_show(lock(&caller.intake).marks) {
            return Err(BrainError::Private);
        }
        let mut window = history::load(self.store(), id).await?;
        let message = Message::User { text: text.clone() };
        self.store().add_message(id, title.as_deref(), &message, Timestamp::now()).await?;
        scene.take_in(Intake { marks: intake.marks | caller.marks, ..intake }).await?;
        window.push(message, None);

        caller.audience.tell(Event::Started { conversation: id });
        tokio::spawn(
            Turn { venue, seat, caller, config, model, window, allowance: None, usage: None }
                .run(text),
        );
        Ok(events)
    }

    /// Ends the conversation's turn and its jobs, and says whether there was one.
    pub fn cancel_turn(&self, conversation: Uuid) -> bool {
        lock(&self.turns).get(&conversation).inspect(|turn| turn.cancel()).is_some()
    }
}

impl Venue {
    fn caller(&self, conversation: Uuid, audience: Audience) -> Caller {
        let (context, name) = match self {
            Self::Chat(caller) => (Context::Chat, format!("the model, in a chat with {caller}")),
            Self::Voice(node) => (Context::Voice, format!("the model, for a voice at {node}")),
            Self::Beat => (Context::Heartbeat, "the model, in a heartbeat".to_owned()),
        };
        let room = if let Self::Voice(node) = self { Some(node.clone()) } else { None };
        Caller { conversation: Some(conversation), room, ..Caller::new(context, name, audience) }
    }
}

impl Turn {
    async fn run(mut self, text: String) {
        let (ending, message) = match self.steps(&text).await {
            Ok(()) => (Ending::Completed, None),
            Err(Cut(ending, message)) => (ending, Some(message)),
        };
        // First, so that whoever hears of the end can begin the next turn.
        drop(self.seat);
        self.caller.audience.tell(Event::Done { ending, message });
    }

    async fn steps(&mut self, text: &str) -> Result<(), Cut> {
        let ended = self.take_steps(text).await;
        self.usage.inspect(|usage| self.caller.audience.tell(Event::Usage(*usage)));
        ended
    }

    async fn take_steps(&mut self, text: &str) -> Result<(), Cut> {
        let (mut kit, tools) = Kit::pack(&self.scene(), text).await;
        let system = briefing::system_prompt(&self.scene(), &self.venue, &kit.skills);
        let recent = self.window.recent(self.model.context_tokens);
        let text = briefing::for_message(&self.scene(), text, recent).await;
        self.keep(Message::Briefing { text, tools }, None).await?;
        // A beat's allowance bounds its steps.
        let most =
            self.allowance.as_ref().map_or(self.config.settings.chat.max_steps.get(), |_| u32::MAX);
        for _ in 0..most {
            self.caller.marks |= lock(&self.caller.intake).marks;
            let calls = self.ask_model(&system, &mut kit).await?;
            if calls.is_empty() {
                return Ok(());
            }
            for (number, call) in calls.into_iter().enumerate() {
                self.answer(call, number).await?;
                // The model may have called private what it knew when it wrote the next call.
                self.caller.marks.private |= lock(&self.caller.intake).marks.private;
            }
            if self.has_left() {
                return Ok(());
            }
        }
        let message = format!(
            "the turn reached its limit of {most} steps (chat.max_steps). Say \"go on\" for more."
        );
        Err(Cut(Ending::Bounded, message))
    }

    /// Whether it is a beat that has left a question or an approval, and so ends.
    fn has_left(&self) -> bool {
        self.caller.beat.as_ref().is_some_and(|beat| beat.left().is_some())
    }

    fn scene(&self) -> Scene<'_> {
        Scene { brain: &self.seat.brain, config: &self.config, caller: &self.caller }
    }

    /// Stores a result for the call, as a provider insists on, whether or not it runs.
    async fn answer(&mut self, call: ToolRequest, number: usize) -> Result<(), Cut> {
        let result = if self.caller.audience.cancelled.is_cancelled() {
            Err("nothing was run: the user cancelled the turn".to_owned())
        } else if self.has_left() {
            Err("nothing was run: the beat has ended".to_owned())
        } else if number >= MAX_CALLS_PER_STEP {
            let why = format!("one step may make {MAX_CALLS_PER_STEP} calls, which is the limit");
            if number == MAX_CALLS_PER_STEP {
                self.caller.audience.notice(format!("Further calls were not run: {why}."));
            }
            Err(format!("nothing was run: {why}"))
        } else {
            self.seat.brain.call(&self.caller, &call.tool, call.arguments).await
        };
        let (text, picture) = match result {
            Ok(Output { text, image: Some(image) }) => match self.look_at(image).await {
                Ok(picture) => (text, Some(picture)),
                Err(why) => (format!("{text}\nYou cannot see it: {why}."), None),
            },
            Ok(Output { text, image: None }) => (text, None),
            Err(why) => (format!("{FAILED}{why}"), None),
        };
        self.keep(Message::Tool { call_id: call.id, tool: call.tool, text }, picture).await
    }

    async fn look_at(&self, image: Image) -> Result<Picture, tool::Failure> {
        if self.model.vision == Some(false) {
            return Err("this model takes no images".into());
        }
        Picture::of(image, Profile::of(self.model.provider).image_edge).await
    }

    async fn keep(&mut self, message: Message, picture: Option<Picture>) -> Result<(), Cut> {
        let Seat { brain, conversation } = &self.seat;
        brain.store().add_message(*conversation, None, &message, Timestamp::now()).await?;
        self.window.push(message, picture);
        Ok(())
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        lock(&self.brain.turns).remove(&self.conversation);
    }
}

impl From<StoreError> for Cut {
    fn from(error: StoreError) -> Self {
        Self(Ending::Failed, error.to_string())
    }
}
