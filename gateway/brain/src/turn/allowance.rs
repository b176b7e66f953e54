//! A beat's steps and tokens. A request is noted before it is sent, so a crash hides none.

use hexis_contract::Ending;
use hexis_policy::budget::Effort;
use hexis_store::Store;
use uuid::Uuid;

use super::Cut;
use super::window::tokens;
use crate::provider::Reply;

pub(super) struct Allowance {
    pub beat: Uuid,
    pub of_beat: Effort,
    pub of_day: Effort,
    /// What the day's other beats have used.
    pub earlier: Effort,
    pub used: Effort,
    /// The estimate for the request under way.
    pub reserved: u32,
    /// The news in its first message, until the model has replied to that.
    pub unheard: Vec<i64>,
    pub is_day_spent: bool,
}

impl Allowance {
    pub async fn reserve(&mut self, store: &Store, steps: u32, tokens: usize) -> Result<(), Cut> {
        let tokens = tokens.try_into().unwrap_or(u32::MAX);
        // As it would be before the last of them.
        let used = Effort { steps: self.used.steps + steps - 1, ..self.used };
        let today = Effort {
            steps: self.earlier.steps.saturating_add(used.steps),
            tokens: self.earlier.tokens.saturating_add(used.tokens),
        };
        if let Some(what) = today.excess(tokens, self.of_day) {
            self.is_day_spent = steps == 1;
            let why = format!(
                "the beats of the last 24 hours have used their {what} (heartbeat.max_{what}_per_day)"
            );
            return Err(Cut(Ending::Bounded, why));
        }
        if let Some(what) = used.excess(tokens, self.of_beat) {
            return Err(Cut(
                Ending::Bounded,
                format!("the beat has used its {what} (heartbeat.max_{what})"),
            ));
        }
        (self.used, self.reserved) =
            (Effort { steps: used.steps + 1, tokens: used.tokens + tokens }, tokens);
        Ok(store.note_effort(self.beat, self.used, &[]).await?)
    }

    /// Before any call of the reply runs, so that no two beats act on one answer.
    pub async fn settle(
        &mut self,
        store: &Store,
        reply: &Reply,
        is_whole: bool,
    ) -> Result<(), Cut> {
        let written = tokens(&(&reply.text, &reply.calls, &reply.thoughts)) as u32;
        let estimate = if is_whole || !reply.text.is_empty() { self.reserved + written } else { 0 };
        let counted = reply.usage.map(|it| it.input_tokens.saturating_add(it.output_tokens));
        self.used.tokens =
            (self.used.tokens - self.reserved).saturating_add(counted.unwrap_or(estimate));
        let heard = if is_whole { std::mem::take(&mut self.unheard) } else { Vec::new() };
        Ok(store.note_effort(self.beat, self.used, &heard).await?)
    }
}
