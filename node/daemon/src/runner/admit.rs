//! All that stands between a job's start and its spawn: a free slot, the policy, the owner's word,
//! the first of its input, its rate, and the journal.

use std::time::Duration;

use hexis_protocol::message::Start;
use hexis_protocol::receipt::Statement;
use hexis_protocol::{Call, JobState, Outcome, Queue};
use hexis_text as text;
use tokio::sync::SemaphorePermit;
use tokio::task::spawn_blocking;

use super::expected::{self, Reserving};
use super::job::Wait;
use super::{Job, Runner};
use crate::capability::Work;
use crate::journal::Page;
use crate::owner::{Running, Stage, desktop};

/// How long a job waits for the owner.
const CONFIRM_PATIENCE: Duration = Duration::from_secs(10 * 60);
/// Jobs that wait for the owner at once, so that a gateway cannot bury one among many.
const MAX_CONFIRMING: usize = 8;
/// A longer argv does not fit in a notification, which then has no buttons.
const MAX_SHOWN: usize = 400;

pub(super) struct Admitted<'a> {
    pub slot: SemaphorePermit<'a>,
    pub work: Work,
    pub begun: Statement,
    pub page: Page,
}

impl Runner {
    /// The work that `call` may do now, or a reason that is fit for the gateway.
    pub fn decide(&self, call: &Call) -> Result<Work, String> {
        let work = self.policy.decide(call)?;
        work.permit.quota().map_or(Ok(()), |quota| self.quotas.check(quota)).map(|()| work)
    }

    /// The error is the end of a job that never ran.
    pub(super) async fn admit(
        &self,
        start: &Start,
        mut reserving: Option<Reserving>,
        job: &Job,
    ) -> Result<Admitted<'_>, Outcome> {
        let (slot, work) = tokio::select! {
            biased;
            reason = job.stopped() => return Err(Outcome::new(JobState::Cancelled, reason)),
            cleared = self.clear(start, &mut reserving, job) => cleared.map_err(refused)?,
        };
        self.notary.check_room().map_err(refused)?;
        let reserved =
            reserving.unwrap_or_else(|| expected::reserve(&self.journal, start.job)).await;
        let unwritten = |error| refused(format!("nothing was run, since it {error}"));
        let reservation = reserved.map_err(refused)?.map_err(unwritten)?;
        if let Some(quota) = work.permit.quota().cloned() {
            let quotas = self.quotas.clone();
            spawn_blocking(move || quotas.take(&quota)).await.map_err(refused)?.map_err(refused)?;
        }
        let begun = Statement::begun(start, work.permit.argv().to_vec());
        let page = reservation.begin(begun.clone()).map_err(unwritten)?;
        Ok(Admitted { slot, work, begun, page })
    }

    /// After each wait the policy is asked again, since it may have changed meanwhile.
    async fn clear(
        &self,
        start: &Start,
        reserving: &mut Option<Reserving>,
        job: &Job,
    ) -> Result<(SemaphorePermit<'_>, Work), String> {
        let (slots, mut confirmed) =
            (&self.slots[Queue::of(&start.call.capability) as usize], None);
        // After a power cut, a job that was only waiting must still be known not to have run.
        let mut unreserve = async || {
            if let Some(reserving) = reserving.take() {
                drop(reserving.await);
            }
        };
        loop {
            if slots.available_permits() == 0 {
                job.set_wait(Wait::Slot);
                unreserve().await;
            }
            let slot = slots.acquire().await.map_err(|error| error.to_string())?;
            job.set_wait(Wait::None);
            let mut work = self.decide(&start.call)?;
            work.permit = work.permit.as_seen(&start.rule_hash).map_err(|why| why.to_string())?;
            let (options, argv) = (work.permit.options(), work.permit.argv());
            if options.follow && !job.has_caller() {
                return Err(
                    "that rule runs only for as long as a caller stays, and none does".to_owned()
                );
            } else if options.confirm && confirmed.as_deref() != Some(argv) {
                drop(slot);
                unreserve().await;
                Box::pin(self.confirm(start, argv, job)).await?;
                confirmed = Some(argv.to_vec());
            } else if options.stdin && !job.stdin.has_begun() {
                drop(slot);
                tokio::select! {
                    () = job.stdin.begun() => {}
                    () = job.stdin_lost() => return Err("that rule takes input, and none came".to_owned()),
                }
            } else {
                if start.call.capability.is_whole_account() {
                    self.indicator.require().await?;
                    if self.activity.count(|job| job.stage == Stage::Confirming) > 0 {
                        return Err(
                            "a job waits for the node's owner, and input could answer for them"
                                .to_owned(),
                        );
                    }
                }
                return Ok((slot, work));
            }
        }
    }

    async fn confirm(&self, start: &Start, argv: &[String], job: &Job) -> Result<(), String> {
        let (id, shown) = (start.job, text::argv(argv));
        if self.activity.count(|job| job.stage == Stage::Confirming) >= MAX_CONFIRMING {
            return Err(format!(
                "{MAX_CONFIRMING} jobs wait for its owner already. Try again later."
            ));
        }
        let asker = self.activity.asked_by(id).unwrap_or_else(|| "its gateway".to_owned());
        let decided = self.activity.ask(id, argv);
        job.set_wait(Wait::Owner);
        let short = &id.to_string()[..8];
        tracing::info!(
            "Job {id} waits to run {shown}. To let it, run: hexis node confirm approve {short}"
        );
        let by_button = async {
            if shown.chars().count() > MAX_SHOWN {
                let body =
                    format!("{asker} asks to run a long command. See: hexis node confirm list");
                desktop::notify("Hexis waits for you", body);
                return std::future::pending().await;
            }
            // Input that is under way could press the button.
            let is_input =
                |job: &Running| job.stage == Stage::Running && job.capability.is_whole_account();
            while self.activity.count(is_input) > 0 {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
            let body =
                format!("{shown}\nAsked by {asker}.\nOr run: hexis node confirm approve {short}");
            desktop::ask("Let Hexis run this?", &body).await
        };
        let verdict = tokio::select! {
            verdict = decided => verdict.ok(),
            verdict = by_button => Some(verdict),
            () = tokio::time::sleep(CONFIRM_PATIENCE) => None,
            // Nobody expects it to run any more.
            () = job.abandoned(), if start.live => return Err("its caller left while it waited for the node's owner".to_owned()),
        };
        self.activity.advance(id, Stage::Waiting, argv);
        match verdict {
            Some(true) => Ok(()),
            Some(false) => Err("its owner denied it".to_owned()),
            None => Err(format!(
                "its owner did not answer in {} minutes",
                CONFIRM_PATIENCE.as_secs() / 60
            )),
        }
    }
}

fn refused(reason: impl ToString) -> Outcome {
    Outcome::new(JobState::Refused, reason)
}
