//! One turn: from a user's message, through the model's calls, to its answer.

mod allowance;
mod beat;
mod briefing;
mod channel;
mod delegation;
mod history;
mod incoming;
mod offer;
mod portrayal;
mod registry;
mod results;
mod step;
mod surface;
mod window;

use std::sync::Arc;

use hexis_contract::{Attachment, CallOutcome, Conversation, Ending, Event, NewTurn, ToolRequest};
use hexis_store::{Intake, Message, StoreError};
use hexis_tools::agents::Task;
use hexis_tools::{Caller, Events, Image, Output, ToolContext, ToolError};
use jiff::Timestamp;
use tokio::sync::mpsc;
use uuid::Uuid;

pub use self::channel::{ChannelChat, ChatKind, Progress};
use self::delegation::{Budget, Parent};
pub(crate) use self::incoming::Incoming;
use self::offer::ToolOffer;
use self::registry::Ticket;
pub use self::registry::Turns;
pub(crate) use self::surface::Surface;
use self::window::Window;
use crate::config::{Config, Profile};
use crate::gate::Clearance;
use crate::provider::{Model, Picture};
use crate::{Brain, BrainError, lock};

/// Further calls in one reply are answered, and not run.
const MAX_CALLS_PER_STEP: usize = 16;
/// What the result of a call that failed begins with, for the model.
const FAILED: &str = "error: ";

struct Turn {
    surface: Surface,
    brain: Arc<Brain>,
    /// Where its messages are kept.
    conversation: Uuid,
    caller: Caller,
    clearance: Clearance,
    config: Config,
    model: Model,
    window: Window,
    budget: Budget,
    /// For its sub-agents.
    tasks: mpsc::UnboundedReceiver<Task>,
}

/// Why a turn ended with no answer.
struct Cut(Ending, String);

impl Brain {
    /// Takes a message for a conversation, or for a new one. Returns the id of the turn that answers it,
    /// and its events. That goes on with no watcher.
    pub async fn chat(
        self: &Arc<Self>,
        mut asked: NewTurn,
        caller: &str,
    ) -> Result<(Uuid, Events), BrainError> {
        let (conversation, may_wait) = (asked.conversation.take(), asked.wait);
        // Before a recording is transcribed in vain.
        Model::new(&self.files.load()?)?;
        let incoming = Incoming::written(asked, &self.services, caller).await?;
        let surface = Surface::Chat(caller.to_owned());
        self.begin(conversation.as_deref(), incoming, surface, may_wait).await
    }

    pub(crate) async fn begin(
        self: &Arc<Self>,
        conversation: Option<&str>,
        incoming: Incoming,
        surface: Surface,
        may_wait: bool,
    ) -> Result<(Uuid, Events), BrainError> {
        let conversation = match conversation {
            Some(asked) => Some(self.store().find_own_conversation(asked).await?.id),
            None => None,
        };
        let id = Uuid::new_v4();
        Ok((id, self.begin_as(id, conversation, incoming, surface, may_wait).await?))
    }

    /// Begins the turn `id`. A new conversation has the id of its first turn.
    async fn begin_as(
        self: &Arc<Self>,
        id: Uuid,
        conversation: Option<Uuid>,
        incoming: Incoming,
        surface: Surface,
        may_wait: bool,
    ) -> Result<Events, BrainError> {
        incoming.check()?;
        let config = self.files.load()?;
        Model::new(&config)?;
        let (conversation, is_new) = (conversation.unwrap_or(id), conversation.is_none());
        // What is said there from now on is not for a guest or a group.
        if !is_new && !matches!(surface, Surface::Channel(_)) {
            self.store().displace_guests(conversation).await?;
        }
        let shown = may_wait.then(|| config.secrets.redact(&incoming.text).into_owned());
        let mut ticket = self.turns.enter(id, conversation, surface.context(), shown.as_deref())?;
        let (begun, brain) = (ticket.sink.watch(), Arc::clone(self));
        if ticket.is_first() {
            tokio::spawn(Turn::open(brain, &ticket, incoming, surface, is_new).await?.run());
            return Ok(begun);
        }
        ticket.sink.wait_notice("The message waits for the turn that is under way.");
        tokio::spawn(async move {
            let (ending, why) = match ticket.wait().await {
                None => {
                    brain.turns.cancelled("the message was withdrawn before its turn".to_owned())
                }
                Some(()) => match Turn::open(brain, &ticket, incoming, surface, false).await {
                    Ok(turn) => return turn.run().await,
                    Err(why) => (Ending::Failed, why.to_string()),
                },
            };
            ticket.sink.tell(Event::Done { ending, message: Some(why) });
        });
        Ok(begun)
    }
}

impl Turn {
    fn new(
        brain: Arc<Brain>,
        ticket: &Ticket,
        surface: Surface,
        window: Window,
    ) -> Result<Self, BrainError> {
        let (config, conversation) = (brain.files.load()?, ticket.conversation);
        let (model, (delegates, tasks)) = (Model::new(&config)?, mpsc::unbounded_channel());
        let caller =
            Caller { tasks: Some(delegates), ..surface.caller(conversation, ticket.sink.clone()) };
        let budget = Budget { steps: config.settings.chat.max_steps.get(), ..Budget::default() };
        Ok(Self {
            surface,
            brain,
            conversation,
            caller,
            clearance: Clearance::default(),
            config,
            model,
            window,
            budget,
            tasks,
        })
    }

    /// With what the conversation holds so far.
    async fn load(
        brain: Arc<Brain>,
        ticket: &Ticket,
        surface: Surface,
    ) -> Result<Self, BrainError> {
        let (store, id) = (brain.store().clone(), ticket.conversation);
        let turn = Self::new(brain, ticket, surface, history::load(&store, id).await?)?;
        *lock(&turn.caller.intake) = store.intake(id).await?;
        let may_show = turn.context().may_show(lock(&turn.caller.intake).marks);
        may_show.then_some(turn).ok_or(BrainError::Private)
    }

    /// Stores the message.
    async fn open(
        brain: Arc<Brain>,
        ticket: &Ticket,
        Incoming { text, title, intake, images }: Incoming,
        surface: Surface,
        is_new: bool,
    ) -> Result<Self, BrainError> {
        let (store, id) = (brain.store().clone(), ticket.conversation);
        let mut turn = Self::load(brain, ticket, surface).await?;
        turn.hear_results().await?;
        let text = turn.config.secrets.redact(&text).into_owned();
        let title = title.map(|names| turn.config.secrets.redact(&names).into_owned());
        let title = is_new.then(|| Conversation::title_of(title.as_deref().unwrap_or(&text)));
        let attachments = images.iter().map(|(it, _)| it.clone()).collect();
        let message = Message::User { text, attachments, turn: Some(ticket.id) };
        store.add_message(id, title.as_deref(), &message, Timestamp::now()).await?;
        turn.context()
            .take_in(Intake { marks: intake.marks | turn.caller.marks, ..intake })
            .await?;
        for (attachment, bytes) in images {
            store.add_attachment(id, &attachment, bytes).await?;
        }
        turn.window.push(message, None);
        ticket.tell_start();
        Ok(turn)
    }

    async fn run(mut self) {
        let text = match self.own_messages().first() {
            Some(Message::User { text, .. }) => text.clone(),
            _ => String::new(),
        };
        self.show_attachments().await;
        let (ending, message) = match self.steps(&text).await {
            Ok(()) => (Ending::Completed, None),
            Err(Cut(Ending::Cancelled, why)) => {
                let (ending, why) = self.brain.turns.cancelled(why);
                (ending, Some(why))
            }
            Err(Cut(ending, message)) => (ending, Some(message)),
        };
        self.caller.events.tell(Event::Done { ending, message });
    }

    /// From the user's message on. A turn that is taken up again has more than that one.
    fn own_messages(&self) -> &[Message] {
        let all = self.window.messages();
        &all[all.iter().rposition(|it| matches!(it, Message::User { .. })).unwrap_or(0)..]
    }

    async fn show_attachments(&mut self) {
        for (place, Attachment { id, name, .. }) in self.window.newest_attachments() {
            let shown = async {
                let (_, bytes) = self.brain.store().attachment(id).await?.ok_or("it is gone")?;
                self.look_at(Image(bytes)).await
            };
            match shown.await {
                Ok(picture) => self.window.show(place, picture),
                Err(why) => {
                    self.caller.events.notice(format!("The model does not see {name}: {why}."))
                }
            }
        }
    }

    async fn steps(&mut self, text: &str) -> Result<(), Cut> {
        let ended = self.take_steps(text).await;
        self.budget.usage.inspect(|usage| self.caller.events.tell(Event::Usage(*usage)));
        ended
    }

    async fn take_steps(&mut self, text: &str) -> Result<(), Cut> {
        let (mut offer, mut tools) =
            ToolOffer::gather(&self.brain.services, &self.context(), text).await;
        self.brain.note_tools().await;
        let (mind, card) = (&self.brain.services.mind, &self.config.card);
        let portrait = mind.portrait(card, self.caller.is_with_operator, self.brain.now()).await;
        let portrait = portrait.map_err(|why| Cut(Ending::Failed, why.to_string()))?;
        self.context().mark(portrait.marks).await?;
        let system = briefing::system_prompt(
            &self.config,
            &self.context(),
            &self.surface,
            &portrait,
            &offer.skills,
        );
        if !self.own_messages().iter().any(|it| matches!(it, Message::Briefing { .. })) {
            let recent = self.window.recent(self.model.context_tokens);
            let text =
                briefing::for_message(&self.brain, &self.context(), text, recent, &mut tools).await;
            let text = text + &portrayal::for_message(&portrait, &mut tools);
            let text = self.config.secrets.redact(&text).into_owned();
            self.keep(Message::Briefing { text, tools }, None).await?;
        }
        while self.budget.steps > 0 {
            self.budget.steps -= 1;
            self.hear_results().await?;
            self.show_results().await?;
            self.caller.marks |= lock(&self.caller.intake).marks;
            let calls = self.ask_model(&system, &mut offer).await?;
            if calls.is_empty() {
                return Ok(());
            }
            self.await_last_word().await;
            for (number, call) in calls.into_iter().enumerate() {
                self.answer(call, number).await?;
                // The model may have called private what it knew when it wrote the next call.
                self.caller.marks.private |= lock(&self.caller.intake).marks.private;
            }
            if self.has_left() {
                return Ok(());
            }
        }
        let most = self.config.settings.chat.max_steps;
        let more = if self.is_delegated() { "" } else { ". Say \"go on\" for more." };
        let message = format!("the turn reached its limit of {most} steps (chat.max_steps){more}");
        Err(Cut(Ending::Bounded, message))
    }

    /// The model starts on spoken words at the first pause, and no tool runs on half a request.
    async fn await_last_word(&mut self) {
        let (Surface::Voice { settled, .. }, cancelled) =
            (&mut self.surface, &self.caller.events.cancelled)
        else {
            return;
        };
        if let Some(Err(_withdrawn)) =
            cancelled.run_until_cancelled(settled.wait_for(|it| *it)).await
        {
            cancelled.cancel();
        }
    }

    /// Whether it is a beat that has left a question or an approval, and so ends.
    fn has_left(&self) -> bool {
        self.caller.beat.as_ref().is_some_and(|beat| beat.left().is_some())
    }

    fn is_delegated(&self) -> bool {
        matches!(self.surface, Surface::Task { .. })
    }

    fn context(&self) -> ToolContext<'_> {
        self.brain.context(&self.config, &self.caller)
    }

    /// Stores a result for the call, as a provider insists on, whether or not it runs.
    async fn answer(&mut self, call: ToolRequest, number: usize) -> Result<(), Cut> {
        let not_run = |outcome: CallOutcome, why: &str| {
            (Err(format!("nothing was run: {why}")), outcome.into())
        };
        let (result, end) = if self.caller.events.cancelled.is_cancelled() {
            not_run(CallOutcome::Withdrawn, "the user cancelled the turn")
        } else if self.has_left() {
            not_run(CallOutcome::Withdrawn, "the beat has ended")
        } else if number >= MAX_CALLS_PER_STEP {
            let why = format!("one step may make {MAX_CALLS_PER_STEP} calls, which is the limit");
            if number == MAX_CALLS_PER_STEP {
                self.caller.events.notice(format!("Further calls were not run: {why}."));
            }
            not_run(CallOutcome::Refused, &why)
        } else {
            let Self { brain, caller, surface, budget, clearance, tasks, .. } = self;
            tokio::select! {
                ended = brain.call(caller, clearance, &call.tool, call.arguments) => ended,
                never = Parent { brain, caller, surface, budget }.serve(tasks) => match never {},
            }
        };
        let failed = result.is_err();
        if !failed && call.tool == hexis_tools::memory::FORGET {
            self.brain.turns.forget_ended();
            self.brain.finish_deleting().await?;
        }
        let (text, picture) = match result {
            Ok(Output { text, image: Some(image) }) => match self.look_at(image).await {
                Ok(picture) => (picture.caption(&text), Some(picture)),
                Err(why) => (format!("{text}\nYou cannot see it: {why}."), None),
            },
            Ok(Output { text, image: None }) => (text, None),
            Err(why) => (format!("{FAILED}{why}"), None),
        };
        let result = Message::Tool { call_id: call.id, tool: call.tool, text, failed, end };
        Ok(self.keep(result, picture).await?)
    }

    async fn look_at(&self, image: Image) -> Result<Picture, ToolError> {
        if self.model.vision == Some(false) {
            return Err("this model takes no images".into());
        }
        Picture::of(image, Profile::of(self.model.provider).image_edge).await
    }

    async fn keep(&mut self, message: Message, picture: Option<Picture>) -> Result<(), StoreError> {
        if self.is_delegated() {
            let marks = lock(&self.caller.intake).marks;
            self.brain
                .store()
                .take_in(self.conversation, &Intake { marks, ..Intake::default() })
                .await?;
        }
        self.brain.store().add_message(self.conversation, None, &message, Timestamp::now()).await?;
        self.window.push(message, picture);
        Ok(())
    }
}

impl From<StoreError> for Cut {
    fn from(error: StoreError) -> Self {
        Self(Ending::Failed, error.to_string())
    }
}
