//! A beat: one turn that nobody watches.

use std::sync::Arc;

use hexis_contract::{Action, Beat, BeatEnding, Ending, Event};
use hexis_policy::budget::Effort;
use hexis_policy::gate::Context;
use hexis_store::{Message, StoreError};
use hexis_text as text;
use hexis_tools::{BeatState, Events};
use tokio::sync::OwnedMutexGuard;

use super::allowance::Allowance;
use super::registry::Ticket;
use super::window::Window;
use super::{Cut, Surface, Turn};
use crate::provider::Model;
use crate::unattended::Agenda;
use crate::{Brain, BrainError};

/// Of why a beat ended, in a message.
const SUMMARY_CHARACTERS: usize = 1000;

/// How a beat ended, what it noted, and whether the user must hear of that.
struct Close(BeatEnding, String, bool);

impl Brain {
    /// Begins a beat, unless it must be due and is not. It goes on with no watcher.
    pub async fn beat(self: &Arc<Self>, only_if_due: bool) -> Result<Option<Events>, BrainError> {
        let (config, now) = (self.files.load()?, self.now());
        let rhythm = config.settings.heartbeat.rhythm();
        if !only_if_due {
            Model::new(&config)?;
        } else if rhythm.next(self.store().pulse().await?.last_at, now) > now {
            return Ok(None);
        }
        let begin = async {
            let alone = Arc::clone(&self.unattended.beating)
                .try_lock_owned()
                .or(Err(StoreError::Beating))?;
            Ok(self.store().begin_beat(rhythm, only_if_due, now).await?.map(|beat| (alone, beat)))
        };
        let (alone, beat) = match begin.await {
            Ok(Some(begun)) => begun,
            Ok(None) => return Ok(None),
            Err(StoreError::Beating) if only_if_due => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        self.run_beat(alone, beat, None).map(Some)
    }

    /// Runs the beat of the next prompt that has fired, unless one is under way. Returns when it is over.
    pub async fn beat_if_prompted(self: &Arc<Self>) -> Result<(), BrainError> {
        let Some(schedule) = self.store().prompted_schedule().await? else { return Ok(()) };
        let Action::RunPrompt { prompt } = schedule.action.clone() else { return Ok(()) };
        let Ok(alone) = Arc::clone(&self.unattended.beating).try_lock_owned() else {
            return Ok(());
        };
        // With settings that cannot be read, the beat begins all the same, and reports that.
        let settings =
            self.files.load().map(|config| config.settings.heartbeat).unwrap_or_default();
        match self.store().begin_prompted_beat(&schedule, settings.rhythm(), self.now()).await {
            Ok(Some(beat)) => self.run_beat(alone, beat, Some(prompt))?.owning().over().await,
            Ok(None) | Err(StoreError::Beating) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    fn run_beat(
        self: &Arc<Self>,
        alone: OwnedMutexGuard<()>,
        beat: Beat,
        task: Option<String>,
    ) -> Result<Events, BrainError> {
        let (brain, ticket) = (
            Arc::clone(self),
            self.turns.enter(uuid::Uuid::new_v4(), beat.id, Context::Heartbeat, None)?,
        );
        let events = ticket.sink.watch();
        tokio::spawn(async move {
            let Close(ending, said, is_trouble) =
                Turn::beat(&brain, &ticket, &beat, task.as_deref())
                    .await
                    .unwrap_or_else(|error| Close(BeatEnding::Failed, error.to_string(), true));
            let summary: String = said.chars().take(SUMMARY_CHARACTERS).collect();
            let trouble =
                is_trouble.then(|| format!("The heartbeat cannot do its work: {summary}"));
            if let Err(error) = brain
                .store()
                .end_beat(beat.id, ending, &said, trouble.as_deref(), brain.now())
                .await
            {
                tracing::error!("Cannot note the end of the beat {}: {error}", beat.id);
            }
            drop(alone);
            tracing::info!("The beat {} is over: {ending}", beat.id);
            let ending = match ending {
                BeatEnding::Completed | BeatEnding::Waiting => Ending::Completed,
                BeatEnding::Bounded => Ending::Bounded,
                BeatEnding::Cancelled => Ending::Cancelled,
                BeatEnding::Failed | BeatEnding::Interrupted => Ending::Failed,
            };
            ticket.sink.tell(Event::Done {
                ending,
                message: (ending != Ending::Completed).then(|| text::escape_lines(&summary)),
            });
        });
        Ok(events)
    }
}

impl Turn {
    async fn beat(
        brain: &Arc<Brain>,
        ticket: &Ticket,
        beat: &Beat,
        task: Option<&str>,
    ) -> Result<Close, BrainError> {
        let surface = beat.schedule.clone().map_or(Surface::Beat, Surface::Schedule);
        let mut turn =
            Self::new(Arc::clone(brain), ticket, surface, Window::new(Vec::new(), false))?;
        if let Some(why) = brain.withheld(&turn.config).await? {
            return Err(BrainError::Invalid(why));
        }
        let Agenda { text, subject, news, intake } =
            brain.agenda(beat, task, &turn.config, turn.model.context_tokens).await?;
        let text = turn.config.secrets.redact(&text).into_owned();
        let message = Message::User { text, attachments: Vec::new(), turn: Some(ticket.id) };
        let settings = &turn.config.settings.heartbeat;
        brain.store().add_message(beat.id, Some("A heartbeat"), &message, beat.started_at).await?;
        ticket.tell_start();
        // Ordinary beats must not use up the day before a scheduled task has had its turn.
        let prompts = if task.is_some() { 0 } else { brain.store().count_prompts().await? };
        turn.budget.steps = u32::MAX;
        turn.budget.allowance = Some(Allowance {
            beat: beat.id,
            of_beat: settings.of_beat(),
            of_day: settings.of_day().leaving(settings.of_beat(), prompts),
            earlier: brain.store().effort_of_day(beat.started_at).await?,
            used: Effort::default(),
            reserved: 0,
            unheard: news,
            is_day_spent: false,
        });
        turn.window.push(message, None);
        turn.caller.beat = Some(Arc::new(BeatState::new(beat.id)));
        turn.context().take_in(intake).await?;
        let ended = turn.steps(&subject).await;
        let is_stuck =
            turn.budget.allowance.is_some_and(|it| it.is_day_spent || it.used.steps == 0);
        Ok(
            match (
                ended,
                turn.caller.beat.as_deref().and_then(BeatState::left),
                turn.window.messages().last(),
            ) {
                (Err(Cut(Ending::Bounded, why)), ..) => Close(BeatEnding::Bounded, why, is_stuck),
                (Err(Cut(Ending::Cancelled, why)), ..) => Close(BeatEnding::Cancelled, why, false),
                (Err(Cut(_, why)), ..) => Close(BeatEnding::Failed, why, true),
                (Ok(()), Some(left), _) => Close(BeatEnding::Waiting, left.to_owned(), false),
                (Ok(()), None, Some(Message::Assistant { text, .. })) => {
                    Close(BeatEnding::Completed, text.clone(), false)
                }
                (Ok(()), None, _) => Close(BeatEnding::Completed, String::new(), false),
            },
        )
    }
}
