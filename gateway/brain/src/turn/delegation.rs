//! Sub-agents. One is a turn with a conversation of its own for its messages. Its calls, marks and
//! files are its parent's, and so are the steps and the tokens that it spends.

use std::convert::Infallible;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use hexis_contract::{Conversation, Ending, Event, short_id};
use hexis_store::Message;
use hexis_tools::agents::{Task, Work};
use hexis_tools::{Caller, Events, ToolError};
use jiff::Timestamp;
use tokio::sync::mpsc::UnboundedReceiver;
use uuid::Uuid;

use super::allowance::Allowance;
use super::window::{BYTES_PER_TOKEN, Window};
use super::{Cut, Surface, Turn};
use crate::{Brain, BrainError, lock};

/// A sub-agent may have sub-agents, and those may not.
const MAX_DEPTH: u8 = 2;

/// What a turn and its sub-agents spend together.
#[derive(Default)]
pub(super) struct Budget {
    /// The requests that are left. A beat goes by its allowance instead.
    pub steps: u32,
    pub allowance: Option<Allowance>,
    /// Of the requests so far.
    pub usage: Option<hexis_contract::Usage>,
}

/// A turn, while one of its calls is under way.
pub(super) struct Parent<'a> {
    pub brain: &'a Arc<Brain>,
    pub caller: &'a Caller,
    pub surface: &'a Surface,
    pub budget: &'a mut Budget,
}

impl<'a> Parent<'a> {
    /// Runs a sub-agent for each task. The call waits for its answer, so none is dropped halfway.
    pub fn serve(mut self, tasks: &'a mut UnboundedReceiver<Task>) -> BoxFuture<'a, Infallible> {
        Box::pin(async move {
            while let Some(Task { work, answer }) = tasks.recv().await {
                let _ = answer.send(match work {
                    Work::SubAgent(task) => self.delegate(task).await,
                    Work::Allow { requests, bytes } => self.allow(requests, bytes).await,
                });
            }
            std::future::pending().await
        })
    }

    async fn allow(&mut self, requests: u32, bytes: usize) -> Result<String, ToolError> {
        if let Some(allowance) = &mut self.budget.allowance {
            let reserved =
                allowance.reserve(self.brain.store(), requests, bytes / BYTES_PER_TOKEN).await;
            reserved.map_err(|Cut(_, why)| {
                ToolError::Forbidden(format!("it would take {requests} steps, and then {why}"))
            })?;
        }
        Ok(String::new())
    }

    async fn delegate(&mut self, task: String) -> Result<String, ToolError> {
        let depth = if let Surface::Task { depth, .. } = self.surface { depth + 1 } else { 1 };
        if depth > MAX_DEPTH {
            return Err(ToolError::Forbidden(
                "a sub-agent's sub-agent cannot delegate. Do it yourself".into(),
            ));
        } else if self.budget.steps < 2 {
            return Err(ToolError::Forbidden("this turn has no steps left for a sub-agent".into()));
        }
        let opened = self.open(&task, depth).await;
        let mut child = opened.map_err(|why| ToolError::Failed(why.to_string()))?;
        let (id, sink) = (child.conversation, child.caller.events.clone());
        lock(&self.caller.shown).delegated = Some(id);
        self.caller.events.tell(Event::Delegated { conversation: id, turn: id });

        // The parent keeps one step, to tell of what came of it.
        child.budget = std::mem::take(self.budget);
        child.budget.steps -= 1;
        let (patience, mut is_late) = (child.config.settings.chat.sub_agent_timeout_s, false);
        let work = async {
            let ended = child.take_steps(&task).await;
            let (ending, message) = match &ended {
                Ok(()) => (Ending::Completed, None),
                Err(Cut(ending, why)) => (*ending, Some(why.clone())),
            };
            sink.tell(Event::Done { ending, message });
            ended
        };
        let stop = async {
            let cancelled = self.caller.events.cancelled.cancelled();
            is_late = tokio::time::timeout(patience.duration(), cancelled).await.is_err();
            sink.cancelled.cancel();
            std::future::pending::<Infallible>().await
        };
        let (ended, ()) = tokio::select! {
            both = async { tokio::join!(work, pass_on(sink.watch(), self.caller)) } => both,
            never = stop => match never {},
        };
        *self.budget = std::mem::take(&mut child.budget);
        self.budget.steps += 1;

        // The conversation has these already.
        *lock(&self.caller.intake) = lock(&child.caller.intake).clone();
        let said = child.window.messages().iter().rev().find_map(|message| match message {
            Message::Assistant { text, .. } if !text.trim().is_empty() => Some(text.as_str()),
            _ => None,
        });
        let (name, said) =
            (format!("The sub-agent chat:{}", short_id(id)), said.unwrap_or("nothing"));
        let why = match ended {
            Ok(()) if child.has_left() => {
                return Ok(format!("{name} has left something for the user."));
            }
            Ok(()) => return Ok(format!("{name} answers:\n{said}")),
            Err(_) if self.caller.events.cancelled.is_cancelled() => {
                return Err(ToolError::Cancelled);
            }
            Err(_) if is_late => {
                format!("it took more than {patience} s (chat.sub_agent_timeout_s)")
            }
            Err(Cut(_, why)) => why,
        };
        Err(ToolError::Failed(format!("{name} did not finish: {why}\nIt last said: {said}")))
    }

    async fn open(&self, task: &str, depth: u8) -> Result<Turn, BrainError> {
        let (parent, store, id, now) =
            (self.caller, self.brain.store(), Uuid::new_v4(), Timestamp::now());
        let surface = Surface::Task { context: parent.context, depth };
        let ticket = self.brain.turns.enter(id, id, parent.context, None)?;
        let mut child =
            Turn::new(Arc::clone(self.brain), &ticket, surface, Window::new(Vec::new(), false))?;
        child.caller = Caller {
            name: format!("a sub-agent of {}", parent.name),
            conversation: parent.conversation,
            beat: parent.beat.clone(),
            room: parent.room.clone(),
            is_with_operator: parent.is_with_operator,
            intake: lock(&parent.intake).clone().into(),
            marks: parent.marks,
            ..child.caller
        };
        let text = child.config.secrets.redact(task).into_owned();
        store
            .begin_delegated(
                id,
                parent.conversation.unwrap_or_default(),
                &Conversation::title_of(&text),
                now,
            )
            .await?;
        child.keep(Message::User { text, attachments: Vec::new(), turn: Some(id) }, None).await?;
        ticket.tell_start();
        Ok(child)
    }
}

/// Tells the parent's watchers what they must see or decide.
async fn pass_on(mut events: Events, parent: &Caller) {
    let mut is_asking = false;
    while let Some(event) = events.next().await {
        match event {
            Event::Call { tool, .. } => {
                parent.events.wait_notice(format!("The sub-agent calls {tool}."))
            }
            // Whoever shows a question takes it down at the next event.
            Event::Result { .. } if std::mem::take(&mut is_asking) => {
                parent.events.wait_notice("The sub-agent goes on.");
            }
            Event::Question(_) => {
                is_asking = true;
                parent.events.tell(event);
            }
            Event::File(file) => {
                lock(&parent.shown).files.push(file.clone());
                parent.events.tell(Event::File(file));
            }
            Event::Approval(_)
            | Event::Decided { .. }
            | Event::Notice { .. }
            | Event::Delegated { .. } => {
                parent.events.tell(event);
            }
            _ => {}
        }
    }
}
