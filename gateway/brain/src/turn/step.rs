//! One request to the model, and what becomes of its reply.

use std::sync::Arc;

use hexis_contract::{Ending, ToolInfo, ToolRequest, Usage};
use hexis_store::Message;
use hexis_text as text;

use super::offer::ToolOffer;
use super::{Cut, Turn};
use crate::provider::{Failure, Prompt, Remedy, Reply, Stop};

/// Ends a stored reply that the model did not finish, for the model and for whoever reads it later.
pub(super) const CUT_OFF: &str = " [cut off]";
/// Stands for a reply that was never begun. Without it, the model would answer that message later.
pub(super) const WITHDRAWN: &str = "[stopped before an answer]";

impl Turn {
    /// Gets and stores the model's next message, and returns its calls.
    pub(super) async fn ask_model(
        &mut self,
        system: &str,
        offer: &mut ToolOffer,
    ) -> Result<Vec<ToolRequest>, Cut> {
        let (brain, sink) = (Arc::clone(&self.brain), self.caller.events.clone());
        let context_tokens = self.model.context_tokens;
        let mut tools = offer
            .tools(&brain.services, &self.context(), self.window.messages(), context_tokens)
            .await;
        let tokens = self.window.fit(context_tokens, system, &tools, &sink)?;
        if let Some(allowance) = &mut self.budget.allowance {
            allowance.reserve(brain.store(), 1, tokens).await?;
        }
        let (conversation, mut reply) = (self.conversation, Reply::default());
        let stop = loop {
            let (messages, pictures) = (self.window.messages(), self.window.pictures());
            let prompt = Prompt { conversation, system, tools: &tools, messages, pictures };
            let asking = self.model.reply(&brain.models, &prompt, &sink, &mut reply);
            match sink.cancelled.run_until_cancelled(asking).await {
                Some(Err(failure)) if self.leave_out(&failure, offer, &mut tools) => {}
                stop => break stop,
            }
        };
        self.clearance.offered = Some(tools.into_iter().map(|tool| tool.name).collect());
        self.budget.usage = self.budget.usage.into_iter().chain(reply.usage).reduce(Usage::plus);
        if let Some(allowance) = &mut self.budget.allowance {
            allowance.settle(brain.store(), &reply, matches!(stop, Some(Ok(_)))).await?;
        }
        self.keep_reply(reply, stop).await
    }

    /// Takes what the provider refused out of the turn, and says whether there was such a thing.
    fn leave_out(
        &mut self,
        failure: &Failure,
        offer: &mut ToolOffer,
        tools: &mut Vec<ToolInfo>,
    ) -> bool {
        let (Failure { message, remedy }, sink) = (failure, &self.caller.events);
        match remedy {
            Remedy::WithoutImages => {
                sink.notice(format!("The model takes no images: {message}"));
                self.model.vision = Some(false);
                self.window.drop_pictures();
            }
            Remedy::WithoutReasoning => {
                tracing::info!("Leaving the model's earlier reasoning out: {message}");
                self.window.drop_reasoning();
            }
            Remedy::WithoutTool(name) => {
                offer.leave_out(name, message, sink);
                tools.retain(|tool| tool.name != *name);
            }
            _ => return false,
        }
        true
    }

    /// `stop` is `None` if the turn was cancelled.
    async fn keep_reply(
        &mut self,
        Reply { mut text, calls, thoughts, usage }: Reply,
        stop: Option<Result<Stop, Failure>>,
    ) -> Result<Vec<ToolRequest>, Cut> {
        if !text.trim().is_empty() && !matches!(stop, Some(Ok(Stop::Finished))) {
            text += CUT_OFF;
        } else if stop.is_none() && self.budget.allowance.is_none() {
            text = WITHDRAWN.to_owned();
        }
        let is_empty = text.trim().is_empty() && calls.is_empty();
        if !is_empty {
            self.keep(Message::Assistant { text, calls: calls.clone(), thoughts, usage }, None)
                .await?;
        }
        let failed = |message: String| Err(Cut(Ending::Failed, message));
        match stop {
            None => Err(Cut(Ending::Cancelled, "the turn was cancelled".to_owned())),
            Some(Err(failure)) => failed(failure.message),
            Some(Ok(Stop::Finished)) if is_empty && self.budget.allowance.is_none() => {
                failed("the model's reply was empty. Ask again.".to_owned())
            }
            Some(Ok(Stop::Finished)) => Ok(calls),
            Some(Ok(Stop::Filtered(why))) => {
                failed(format!("the provider's filter stopped the reply ({})", text::escape(&why)))
            }
            Some(Ok(Stop::TooLong)) => {
                let why = "the reply reached its limit on length (llm.max_output_tokens), so no \
                           call in it was run";
                Err(Cut(Ending::Bounded, why.to_owned()))
            }
        }
    }
}
