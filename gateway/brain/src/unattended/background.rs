//! Bringing back the results of jobs that run in the background. Any gateway may, and one does.

use std::time::{Duration, Instant};

use hexis_contract::ToolCall;
use hexis_store::{Report, StoreError};
use hexis_text as text;
use hexis_tools::nodes::{Outcome, summarize};

use crate::{Brain, BrainError, lock};

/// In bytes. It is the same text for the user and the model, who can each ask for more.
const MAX_RESULT: usize = 1700;
/// How long a result waits for an open chat to show it, before it goes to the inbox.
const CHAT_PATIENCE: Duration = Duration::from_secs(6);

impl Brain {
    pub(super) async fn return_results(&self) -> Result<(), BrainError> {
        for call in self.store().background_calls().await? {
            if self.has_ended(&call).await? {
                let report = self.report(&call).await?;
                self.store().report_background(&call, &report, self.now()).await?;
            }
        }
        let unshown = self.store().unshown_results().await?;
        lock(&self.unattended.unshown).retain(|call, _| unshown.contains(call));
        for call in unshown {
            let since = *lock(&self.unattended.unshown).entry(call).or_insert_with(Instant::now);
            if since.elapsed() >= CHAT_PATIENCE {
                self.store().file_result(call, self.now()).await?;
            }
        }
        Ok(())
    }

    async fn has_ended(&self, call: &ToolCall) -> Result<bool, StoreError> {
        for binding in call.bindings.iter() {
            if self.store().job(binding.job).await?.is_some_and(|job| !job.state.is_settled()) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn report(&self, call: &ToolCall) -> Result<Report, BrainError> {
        let mut outcomes = self.services.nodes.outcomes(call, 2 * MAX_RESULT).await?;
        let what = text::escape(&call.bindings.summary().unwrap_or_default());
        let more = match &call.bindings[..] {
            [only] => format!("For more, see: hexis node jobs show {:.8}", only.job.to_string()),
            _ => "For more, see: hexis node jobs list".to_owned(),
        };
        let tell =
            |all: &[Outcome]| format!("{what} has ended.\n{}", summarize(all, MAX_RESULT, &more));
        let text = self.files.load()?.secrets.redact(&tell(&outcomes)).into_owned();
        let failed = !outcomes.iter().all(Outcome::has_succeeded);
        outcomes.iter_mut().for_each(Outcome::forget_words);
        Ok(Report { text, bare: tell(&outcomes), failed })
    }
}
