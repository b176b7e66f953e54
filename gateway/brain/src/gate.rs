//! The one way from a request for a tool to its result. Every call is recorded before it runs.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use hexis_contract::{Decision, Ending, Event, ToolCall};
use hexis_policy::flow::{Flow, Marks};
use hexis_policy::gate::{Admitted, Context, Pass};
use hexis_policy::links;
use hexis_protocol::{JobId, NodeName};
use hexis_store::Intake;
use hexis_text as text;
use serde_json::Value;
use uuid::Uuid;

use crate::config::Config;
use crate::event::Audience;
use crate::mcp::SharedCall;
use crate::tool::{Entry, Failure, Output, Prepared, Scene, Source};
use crate::unattended::Conduct;
use crate::{Brain, Events, lock};

/// How much of a name or an error that a model had a hand in goes into the record.
const MAX_RECORDED: usize = 1000;

/// Who makes calls, and who watches them.
pub(crate) struct Caller {
    pub context: Context,
    pub name: String,
    pub conversation: Option<Uuid>,
    /// An operator who approved the call beforehand.
    pub approved_by: Option<String>,
    /// For a model, the tools that it has been shown. It can call no other of an MCP server's.
    pub offered: Option<BTreeSet<String>>,
    /// The beat that it is, whose energy it spends.
    pub beat: Option<Conduct>,
    /// For an MCP client, whose request may come and go while the call waits for approval.
    pub shared: Option<Arc<SharedCall>>,
    /// The job that its approval names.
    pub job: Option<JobId>,
    /// The node that says its replies aloud.
    pub room: Option<NodeName>,
    /// All that it has read.
    pub intake: Mutex<Intake>,
    /// What it had read when it wrote the calls at hand.
    pub marks: Marks,
    pub audience: Audience,
}

/// A call that fits its tool's terms and schema, bound to what it would run.
struct Ready {
    admitted: Admitted,
    prepared: Box<dyn Prepared>,
    flow: Flow,
    frees_links: bool,
}

impl Caller {
    pub fn new(context: Context, name: String, audience: Audience) -> Self {
        Self {
            context,
            name,
            conversation: None,
            approved_by: None,
            offered: None,
            beat: None,
            shared: None,
            job: None,
            room: None,
            intake: Mutex::default(),
            marks: context.marks(),
            audience,
        }
    }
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
        let (brain, (audience, events)) = (Arc::clone(self), Events::open());
        let ByHand { tool, arguments, context, caller: name, approved } = asked;
        let approved_by = approved.then(|| name.clone());
        let caller = Caller { approved_by, ..Caller::new(context, name, audience) };
        tokio::spawn(async move {
            let (ending, message) = match brain.call(&caller, &tool, arguments).await {
                Ok(_) => (Ending::Completed, None),
                Err(why) => (Ending::Failed, Some(why)),
            };
            caller.audience.tell(Event::Done { ending, message });
        });
        events
    }

    /// Takes a call through the gate. Either way, the text is bounded and is fit for a model.
    pub(crate) async fn call(
        &self,
        caller: &Caller,
        tool: &str,
        arguments: Value,
    ) -> Result<Output, String> {
        let (id, tool, audience) = (Uuid::new_v4(), recorded(tool), &caller.audience);
        audience.tell(Event::Call { id, tool: tool.clone(), arguments: arguments.clone() });
        let mut record = ToolCall {
            id,
            tool: tool.clone(),
            arguments,
            binding: None,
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
        let result = match self.files.load() {
            Ok(config) => {
                let scene = Scene { brain: self, config: &config, caller };
                match self.pass_and_run(&scene, &mut record).await {
                    Ok(output) => Ok(Output { text: scene.bound(&output.text), ..output }),
                    Err(failure) => Err(scene.bound(&failure.to_string())),
                }
            }
            Err(error) => Err(self.refuse(&mut record, error.into()).await.to_string()),
        };
        let text = result.as_ref().map_or_else(Clone::clone, |output| output.text.clone());
        audience.tell(Event::Result { id, tool, ok: result.is_ok(), text });
        result
    }

    async fn pass_and_run(
        &self,
        scene: &Scene<'_>,
        record: &mut ToolCall,
    ) -> Result<Output, Failure> {
        let Ready { admitted, prepared, flow, frees_links } = match prepare(scene, record).await {
            Ok(ready) => ready,
            Err(why) => return Err(self.refuse(record, why).await),
        };
        let cleared = self.clear(scene.caller, admitted, &flow, record).await?;
        let pass = match (cleared, &scene.caller.beat) {
            (Some(pass), None) => self.store().record_call(record).await.map(|()| pass)?,
            (Some(pass), Some(beat)) => self.charge(beat, record).await.map(|()| pass)?,
            (None, Some(beat)) => return self.defer(beat, record).await,
            (None, None) => self.await_pass(scene, &flow, record).await?,
        };
        let frees_links = frees_links && !pass.is_confined();
        let result = match scene.caller.audience.cancelled.is_cancelled() {
            true => Err("it was cancelled before it ran".into()),
            false => prepared.run(pass, scene).await,
        };
        if let Err(error) = self.store().finish_call(record.id, result.is_ok()).await {
            tracing::error!("Cannot note the end of the call {}: {error}", record.id);
        }
        if let Some(output) = result.as_ref().ok().filter(|_| frees_links) {
            // A search engine may repeat its query, which the model wrote.
            let asked = record.arguments.as_object().into_iter().flat_map(|all| all.values());
            let asked = asked.filter_map(Value::as_str).flat_map(links::written_in).collect();
            let links = &links::written_in(&output.text) - &asked;
            scene.take_in(Intake { links, ..Intake::default() }).await?;
        }
        result
    }

    /// Runs a call that an operator approved after its beat had ended, if it would still run the same.
    pub(crate) async fn run_approved(
        &self,
        scene: &Scene<'_>,
        approved: &ToolCall,
    ) -> Result<Output, Failure> {
        let mut now = approved.clone();
        let Ready { admitted, prepared, .. } =
            prepare(scene, &mut now).await.map_err(|why| format!("nothing was run: {why}"))?;
        let bound = |call: &ToolCall| {
            (call.binding.clone().map(|it| (it.target, it.argv)), call.definition.clone())
        };
        if approved.decision != Decision::Approved || bound(&now) != bound(approved) {
            return Err("nothing was run: what it would run has changed since the approval".into());
        }
        prepared.run(admitted.approved(), scene).await
    }

    /// Records a beat's call, if there is the energy for it.
    pub(crate) async fn charge(
        &self,
        beat: &Conduct,
        record: &mut ToolCall,
    ) -> Result<(), Failure> {
        match self.store().charge_call(beat.id, record).await {
            Ok(()) => Ok(()),
            Err(why) => Err(self.refuse(record, why.into()).await),
        }
    }

    /// A pass, unless an operator must be asked.
    async fn clear(
        &self,
        caller: &Caller,
        admitted: Admitted,
        flow: &Flow,
        record: &mut ToolCall,
    ) -> Result<Option<Pass>, Failure> {
        if let Some(pass) = admitted.unasked(flow) {
            record.decision = Decision::Allowed;
            return Ok(Some(pass));
        }
        if let Some(operator) = &caller.approved_by {
            (record.decision, record.reason) = (Decision::Approved, Some(format!("by {operator}")));
            return Ok(Some(admitted.approved()));
        }
        Ok(self.granted(&admitted, flow, record).await?.map(|(pass, reason)| {
            (record.decision, record.reason) = (Decision::Granted, Some(reason));
            pass
        }))
    }

    /// A pass from a grant that covers the call, and the words for the record.
    pub(crate) async fn granted(
        &self,
        admitted: &Admitted,
        flow: &Flow,
        call: &ToolCall,
    ) -> Result<Option<(Pass, String)>, Failure> {
        let (now, target) = (self.now(), call.binding.as_ref().map(|binding| &binding.target));
        Ok(self.store().grants(now).await?.iter().find_map(|stored| {
            let pass =
                admitted.under(&stored.grant, target, call.definition.as_deref(), flow, now)?;
            Some((pass, format!("by the grant {}", stored.id)))
        }))
    }

    async fn await_pass(
        &self,
        scene: &Scene<'_>,
        flow: &Flow,
        record: &mut ToolCall,
    ) -> Result<Pass, Failure> {
        let (_, admitted) = self.admit(scene.config, record).await?;
        self.await_approval(scene, &admitted, flow, record).await?;
        // The operator may have changed the tool's terms or the grant while it waited.
        let (_, admitted) = self.admit(&self.files.load()?, record).await?;
        if record.decision == Decision::Approved {
            return Ok(admitted.approved());
        }
        let granted = self.granted(&admitted, flow, record).await?;
        Ok(granted.ok_or("nothing was run: its grant has ended")?.0)
    }

    async fn admit(
        &self,
        config: &Config,
        record: &mut ToolCall,
    ) -> Result<(Entry, Admitted), Failure> {
        let tool = self.entry(config, &record.tool).await?;
        let terms = tool.terms(&config.settings);
        record.cost = terms.cost;
        let admitted = terms.admit(&record.tool, record.context)?;
        tool.obstacle(config).map_or(Ok((tool, admitted)), |obstacle| Err(obstacle.into()))
    }

    pub(crate) async fn refuse(&self, record: &mut ToolCall, why: Failure) -> Failure {
        (record.decision, record.expires_at) = (Decision::Refused, None);
        record.reason = Some(recorded(&why.to_string()));
        match self.store().record_call(record).await {
            Ok(()) => format!("nothing was run: {why}").into(),
            Err(error) => format!("nothing was run: {why}\nBesides, {error}").into(),
        }
    }
}

async fn prepare(scene: &Scene<'_>, record: &mut ToolCall) -> Result<Ready, Failure> {
    let (tool, admitted) = scene.brain.admit(scene.config, record).await?;
    if let (Source::Server(server), Some(offered)) = (&tool.source, &scene.caller.offered)
        && !offered.contains(&tool.name)
    {
        let how = format!("Load a skill that brings the MCP server {server}, with use_skill");
        return Err(format!("{} is not among your tools. {how}.", tool.name).into());
    }
    if !scene.may_show(tool.result()) {
        return Err(
            format!("what {} returns is private, and only for an operator", tool.name).into()
        );
    }
    let mut prepared = tool.parse(&record.arguments)?;
    // From here on, even a refusal can quote a node or a server.
    scene.mark(tool.result()).await?;
    record.binding = prepared.bind(scene).await?;
    record.definition = prepared.definition();
    let outward = prepared.outward(scene.config);
    let flow = Flow::of(outward, scene.caller.marks, &lock(&scene.caller.intake).links);
    record.destination = flow.destination.clone();
    Ok(Ready { admitted, prepared, flow, frees_links: tool.frees_links() })
}

fn recorded(said: &str) -> String {
    text::escape(&said[..said.floor_char_boundary(MAX_RECORDED)])
}
