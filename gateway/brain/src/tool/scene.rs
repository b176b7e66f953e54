//! What a tool has to work with.

use hexis_local::Workspace;

use super::Failure;
use crate::Brain;
use crate::config::Config;
use crate::gate::Caller;
use crate::provider::Model;

pub(crate) struct Scene<'a> {
    pub brain: &'a Brain,
    pub config: &'a Config,
    pub caller: &'a Caller,
}

impl Scene<'_> {
    /// The text, or its two ends and how much lay between them. A cut is announced.
    pub fn bound(&self, text: &str) -> String {
        let most = self.most();
        if text.len() <= most {
            return text.to_owned();
        }
        let (head, tail) =
            (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len() - most / 2));
        self.caller.audience.notice(format!(
            "A result of {} bytes was cut to {most}, the limit on a tool's output.",
            text.len()
        ));
        format!(
            "{}\n[… {} bytes left out: the result was too long …]\n{}",
            &text[..head],
            tail - head,
            &text[tail..]
        )
    }

    /// For a tool that cuts its own output, which leaves it room to say so.
    pub(super) fn limit(&self) -> usize {
        self.most() * 4 / 5
    }

    /// Runs `work`, and drops it if the caller cancels.
    pub(super) async fn cancellable<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        let done = self.caller.audience.cancelled.run_until_cancelled(work).await;
        Ok(done.ok_or("the user cancelled it")?)
    }

    pub(super) fn workspace(&self) -> Result<Workspace, Failure> {
        Ok(Workspace::open(&self.config.settings.tools.workspace_path.0, &self.brain.hidden)?)
    }

    /// One result may take about a third of the model's context.
    pub fn most(&self) -> usize {
        let settings = &self.config.settings;
        let model = settings.llm.provider.map(|provider| Model::unchecked(provider, settings));
        let set = settings.tools.max_output_bytes.get() as usize;
        model.map_or(set, |model| set.min(model.context_tokens))
    }
}
