//! The one way from a request for a tool to its result. Every call is recorded before it runs.

mod approvals;
mod shared_call;

use std::collections::BTreeSet;
use std::sync::Arc;

use hexis_contract::{Binding, Bindings, CallEnd, CallOutcome, Decision, Ending, Event, ToolCall};
use hexis_policy::flow::{Destination, Flow};
use hexis_policy::gate::{Admitted, Context, Pass};
use hexis_policy::links;
use hexis_store::Intake;
use hexis_text as text;
use hexis_tools::{
    BeatState, Caller, Entry, EventSink, Events, Output, Prepared, Setup, Source, ToolContext,
    ToolError, registry,
};
use serde_json::Value;
use uuid::Uuid;

pub(crate) use self::shared_call::{Claim, SharedCall};
use crate::config::Config;
use crate::{Brain, lock};

/// How much of a name or an error that a model had a hand in goes into the record.
const MAX_RECORDED: usize = 1000;
/// Of a call's jobs, in its conversation.
const MAX_NAMED_JOBS: usize = 8;

/// What only the gate knows of a caller.
#[derive(Default)]
pub(crate) struct Clearance {
    /// An operator who approved the call beforehand.
    pub approved_by: Option<String>,
    /// For a model, the tools that it has been shown. It can call no other of an MCP server's.
    pub offered: Option<BTreeSet<String>>,
    /// For an MCP client, whose request may come and go while the call waits for approval.
    pub shared: Option<Arc<SharedCall>>,
}

/// A call that fits its tool's terms and schema, bound to what it would run.
struct Ready {
    admitted: Admitted,
    prepared: Box<dyn Prepared>,
    flow: Flow,
    frees_links: bool,
}

/// One call that a person makes.
pub struct ByHand {
    pub tool: String,
    pub arguments: Value,
    pub context: Context,
    pub caller: String,
    /// Whether the caller is an operator and approves it. That lifts none of the tool's terms.
    pub approved: bool,
}

impl Brain {
    pub fn call_by_hand(self: &Arc<Self>, asked: ByHand) -> Events {
        let ByHand { tool, arguments, context, caller: name, approved } = asked;
        let clearance = Clearance { approved_by: approved.then(|| name.clone()), ..<_>::default() };
        let (brain, caller) = (Arc::clone(self), Caller::new(context, name, EventSink::open()));
        let events = caller.events.watch().owning();
        tokio::spawn(async move {
            let (ending, message) = match brain.call(&caller, &clearance, &tool, arguments).await.0
            {
                Ok(_) => (Ending::Completed, None),
                Err(why) => (Ending::Failed, Some(why)),
            };
            caller.events.tell(Event::Done { ending, message });
        });
        events
    }

    /// Takes a call through the gate. Either way, the text is bounded and is fit for a model.
    pub(crate) async fn call(
        &self,
        caller: &Caller,
        clearance: &Clearance,
        tool: &str,
        arguments: Value,
    ) -> (Result<Output, String>, CallEnd) {
        let (id, tool, sink) = (Uuid::new_v4(), recorded(registry::own_name(tool)), &caller.events);
        sink.tell(Event::Call { id, tool: tool.clone(), arguments: arguments.clone() });
        let mut record = ToolCall {
            id,
            tool: tool.clone(),
            arguments,
            bindings: Bindings::default(),
            skipped: Vec::new(),
            definition: None,
            destination: None,
            marks: caller.marks,
            context: caller.context,
            asked_by: caller.name.clone(),
            conversation: caller.conversation,
            cost: 0,
            decision: Decision::Refused,
            reason: None,
            succeeded: None,
            created_at: self.now(),
            expires_at: None,
        };
        let (end, result) = match self.files.load() {
            Ok(config) => {
                let context = self.context(&config, caller).of_call(id);
                let ran = self.pass_and_run(&context, clearance, &config, &mut record).await;
                let CallEnd { files, delegated, .. } = std::mem::take(&mut *lock(&caller.shown));
                let end = CallEnd { files, delegated, ..end_of(&record, ran.as_ref().err()) };
                let bounded =
                    |output: Output| Output { text: context.bound(&output.text), ..output };
                (end, ran.map(bounded).map_err(|failure| context.bound(&failure.to_string())))
            }
            Err(error) => {
                let why = self.refuse(&mut record, error.into()).await;
                (CallOutcome::Refused.into(), Err(why.to_string()))
            }
        };
        let text = result.as_ref().map_or_else(Clone::clone, |output| output.text.clone());
        sink.tell(Event::Result { id, tool, ok: result.is_ok(), text });
        (result, end)
    }

    async fn pass_and_run(
        &self,
        context: &ToolContext<'_>,
        clearance: &Clearance,
        config: &Config,
        record: &mut ToolCall,
    ) -> Result<Output, ToolError> {
        let Ready { admitted, prepared, flow, frees_links } =
            match self.prepare(context, clearance, record).await {
                Ok(ready) => ready,
                Err(why) => return Err(self.refuse(record, why).await),
            };
        let cleared = self.clear(clearance, admitted, &flow, record).await?;
        let pass = match (cleared, &context.caller.beat) {
            (Some(pass), None) => self.store().record_call(record).await.map(|()| pass)?,
            (Some(pass), Some(beat)) => self.charge(beat, record).await.map(|()| pass)?,
            (None, Some(beat)) => return self.defer(beat, record).await,
            (None, None) => self.await_pass(context, clearance, config, &flow, record).await?,
        };
        let frees_links = frees_links && !pass.is_confined();
        let result = match context.caller.events.cancelled.is_cancelled() {
            true => Err(ToolError::NotRun("it was cancelled".to_owned())),
            false => prepared.run(pass, &self.services, context).await,
        };
        if let Err(error) = self.store().finish_call(record.id, result.is_ok()).await {
            tracing::error!("Cannot note the end of the call {}: {error}", record.id);
        }
        if let Some(output) = result.as_ref().ok().filter(|_| frees_links) {
            // A search engine may repeat its query, which the model wrote.
            let asked = record.arguments.as_object().into_iter().flat_map(|all| all.values());
            let asked = asked.filter_map(Value::as_str).flat_map(links::written_in).collect();
            let links = &links::written_in(&output.text) - &asked;
            context.take_in(Intake { links, ..Intake::default() }).await?;
        }
        result
    }

    /// Runs a call that an operator approved after its beat had ended, if it would still run the same.
    pub(crate) async fn run_approved(
        &self,
        context: &ToolContext<'_>,
        approved: &ToolCall,
    ) -> Result<Output, ToolError> {
        let mut now = approved.clone();
        let Ready { admitted, prepared, .. } = self
            .prepare(context, &Clearance::default(), &mut now)
            .await
            .map_err(|why| ToolError::NotRun(why.to_string()))?;
        let has = |all: &[Binding], one: &Binding| {
            all.iter().any(|it| it.job == one.job && it.runs_like(one))
        };
        // A tool may go on without a node that is offline, and without no other.
        let is_kept =
            |it: &Binding| has(&now.bindings, it) || !self.mesh.is_online(it.target.node_id);
        let changed = (approved.bindings.iter().find(|it| !is_kept(it)))
            .or_else(|| now.bindings.iter().find(|it| !has(&approved.bindings, it)));
        if approved.decision != Decision::Approved
            || now.definition != approved.definition
            || (now.destination.as_ref().is_some_and(Destination::is_chosen)
                && now.destination != approved.destination)
            || changed.is_some()
        {
            let on = changed.map(|it| format!(" on {}", it.node)).unwrap_or_default();
            return Err(ToolError::NotRun(format!(
                "what it would run{on} has changed since the approval"
            )));
        }
        let output = prepared.run(admitted.approved(), &self.services, context).await;
        output.map(|it| Output { text: context.setup.secrets.redact(&it.text).into_owned(), ..it })
    }

    /// Records a beat's call, if there is the energy for it.
    pub(crate) async fn charge(
        &self,
        beat: &BeatState,
        record: &mut ToolCall,
    ) -> Result<(), ToolError> {
        match self.store().charge_call(beat.id, record).await {
            Ok(()) => Ok(()),
            Err(why) => Err(self.refuse(record, why.into()).await),
        }
    }

    /// A pass, unless an operator must be asked.
    async fn clear(
        &self,
        clearance: &Clearance,
        admitted: Admitted,
        flow: &Flow,
        record: &mut ToolCall,
    ) -> Result<Option<Pass>, ToolError> {
        if let Some(pass) = admitted.unasked(flow) {
            record.decision = Decision::Allowed;
            return Ok(Some(pass));
        }
        if let Some(operator) = &clearance.approved_by {
            (record.decision, record.reason) = (Decision::Approved, Some(format!("by {operator}")));
            return Ok(Some(admitted.approved()));
        }
        Ok(self.granted(&admitted, flow, record).await?.map(|(pass, reason)| {
            (record.decision, record.reason) = (Decision::Granted, Some(reason));
            pass
        }))
    }

    /// A pass from grants that cover all of the call, and the words for the record.
    pub(crate) async fn granted(
        &self,
        admitted: &Admitted,
        flow: &Flow,
        call: &ToolCall,
    ) -> Result<Option<(Pass, String)>, ToolError> {
        let now = self.now();
        let stored = self.store().grants(now).await?;
        let grants: Vec<_> = stored.iter().map(|stored| &stored.grant).collect();
        let targets: Vec<_> = call.bindings.iter().map(|binding| &binding.target).collect();
        let under = admitted.under(&grants, &targets, call.definition.as_deref(), flow, now);
        Ok(under.map(|(pass, used)| {
            let plural = if used.len() > 1 { "s" } else { "" };
            let ids = text::join(used.into_iter().map(|place| stored[place].id));
            (pass, format!("by the grant{plural} {ids}"))
        }))
    }

    async fn await_pass(
        &self,
        context: &ToolContext<'_>,
        clearance: &Clearance,
        config: &Config,
        flow: &Flow,
        record: &mut ToolCall,
    ) -> Result<Pass, ToolError> {
        let (_, admitted) = self.admit(&context.setup, record).await?;
        let patience = config.settings.chat.approval_timeout_s;
        self.await_approval(context.caller, clearance, patience, &admitted, flow, record).await?;
        // The operator may have changed the tool's terms or the grant while it waited.
        let (_, admitted) = self.admit(&self.files.load()?.for_tools(), record).await?;
        if record.decision == Decision::Approved {
            return Ok(admitted.approved());
        }
        let granted = self.granted(&admitted, flow, record).await?;
        Ok(granted.ok_or_else(|| ToolError::NotRun("its grant has ended".to_owned()))?.0)
    }

    async fn admit(
        &self,
        setup: &Setup<'_>,
        record: &mut ToolCall,
    ) -> Result<(Entry, Admitted), ToolError> {
        let tool = self.services.extensions.entry(setup, &record.tool).await?;
        let terms = tool.terms(setup.tools, setup.max_heartbeat_cost);
        record.cost = terms.cost;
        let admitted = terms.admit(&record.tool, record.context)?;
        tool.obstacle(setup)
            .map_or(Ok((tool, admitted)), |obstacle| Err(ToolError::NotSetUp(obstacle)))
    }

    pub(crate) async fn refuse(&self, record: &mut ToolCall, why: ToolError) -> ToolError {
        (record.decision, record.expires_at) = (Decision::Refused, None);
        record.reason = Some(recorded(&why.to_string()));
        match self.store().record_call(record).await {
            Ok(()) => ToolError::NotRun(why.to_string()),
            Err(error) => ToolError::NotRun(format!("{why}\nBesides, {error}")),
        }
    }

    async fn prepare(
        &self,
        context: &ToolContext<'_>,
        clearance: &Clearance,
        record: &mut ToolCall,
    ) -> Result<Ready, ToolError> {
        let (tool, mut admitted) = self.admit(&context.setup, record).await?;
        if let (Source::Server(server), Some(offered)) = (&tool.source, &clearance.offered)
            && !offered.contains(&tool.name)
        {
            let how = format!("Load a skill that brings the MCP server {server}, with use_skill");
            return Err(ToolError::Forbidden(format!(
                "{} is not among your tools. {how}.",
                tool.name
            )));
        }
        if !context.may_show(tool.result()) {
            return Err(ToolError::Forbidden(format!(
                "what {} returns is private, and only for an operator",
                tool.name
            )));
        }
        let mut prepared = tool.parse(&record.arguments)?;
        let is_guest =
            context.caller.context == Context::Channel && !context.caller.is_with_operator;
        if is_guest && !tool.is_open_to_guests() {
            admitted = admitted.needing_approval();
        }
        if prepared.is_poll() {
            (admitted, record.cost) = (admitted.for_poll(), 0);
        }
        // From here on, even a refusal can quote a node or a server.
        context.mark(tool.result()).await?;
        record.bindings = prepared.bind(&self.services, context).await?.into();
        if prepared.must_ask() {
            admitted = admitted.needing_approval();
        }
        // The record may now quote what the tool has looked up.
        let pins = prepared.pins();
        record.marks.private |= !pins.is_empty() && lock(&context.caller.intake).marks.private;
        record.skipped = prepared.skipped();
        record.definition = prepared.definition();
        if let Some(all) = record.arguments.as_object_mut() {
            all.extend(pins.into_iter().map(|(name, value)| (name.to_owned(), value)));
        }
        let outward = prepared.outward(&context.setup);
        let flow = Flow::of(outward, context.caller.marks, &lock(&context.caller.intake).links);
        let flow =
            Flow { is_beyond_grants: prepared.is_beyond_grants(context.caller.marks), ..flow };
        record.destination = flow.destination.clone();
        Ok(Ready { admitted, prepared, flow, frees_links: tool.frees_links() })
    }
}

fn end_of(call: &ToolCall, failure: Option<&ToolError>) -> CallEnd {
    let outcome = match (call.decision, failure) {
        (Decision::Waiting, None) => return CallOutcome::Deferred.into(),
        (Decision::Denied, _) => return CallOutcome::Denied.into(),
        (Decision::Expired, _) => return CallOutcome::Expired.into(),
        (Decision::Withdrawn, _) => return CallOutcome::Withdrawn.into(),
        (_, Some(ToolError::NotRun(_))) => return CallOutcome::Refused.into(),
        (_, Some(ToolError::Cancelled)) => CallOutcome::Cancelled,
        (_, Some(_)) => CallOutcome::Failed,
        (_, None) => CallOutcome::Succeeded,
    };
    let jobs = call.bindings.iter().take(MAX_NAMED_JOBS).map(|binding| binding.job).collect();
    CallEnd { outcome: Some(outcome), jobs, ..CallEnd::default() }
}

fn recorded(said: &str) -> String {
    text::escape(&said[..said.floor_char_boundary(MAX_RECORDED)])
}
