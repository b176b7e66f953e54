//! `node_invoke`: the agent's only way to a node.

use std::fmt::Write;

use hexis_mesh::{MeshError, Order};
use hexis_policy::gate::Target;
use hexis_protocol::output::{Excerpt, Record};
use hexis_protocol::{Call, Capability, JobId, JobState, text};
use hexis_store::{Binding, Job};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Failure, Output, Scene, Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NodeInvoke {
    /// Its name, from node_list.
    node: String,
    action: Action,
    /// For system.run, one of the node's aliases. Never a shell command.
    command: Option<String>,
    /// One string for each of the alias's slots, in order. For screen.capture, a monitor's number or nothing.
    args: Option<Vec<String>>,
    /// The very job that was decided on.
    #[serde(skip)]
    order: Option<Order>,
}

#[derive(Deserialize, JsonSchema)]
enum Action {
    #[serde(rename = "system.run")]
    Run,
    #[serde(rename = "screen.capture")]
    Capture,
}

impl Tool for NodeInvoke {
    const NAME: &str = "node_invoke";
    const DESCRIPTION: &str = "Run an alias on one of the user's machines, or capture its screen.";
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;
    const REACHES_NODES: bool = true;

    async fn bind(&mut self, scene: &Scene<'_>) -> Result<Option<Binding>, Failure> {
        let command = self.command.take().filter(|command| !command.is_empty());
        let (capability, command) = match (&self.action, command) {
            (Action::Run, None) => {
                return Err("system.run needs a command: an alias from node_list".into());
            }
            (Action::Run, Some(alias)) => (Capability::system_run(), alias),
            (Action::Capture, command) => {
                (Capability::screen_capture(), command.unwrap_or_else(|| Call::CAPTURE.to_owned()))
            }
        };
        let timeout = scene.config.settings.tools.timeout_s.duration();
        let mut order = Order {
            id: JobId::random(),
            idempotency_key: None,
            node: self.node.clone(),
            call: Call { capability, command, args: self.args.take().unwrap_or_default() },
            rule_hash: None,
            timeout,
            queue: false,
            expiry: timeout,
        };
        let preview = scene.brain.mesh.preview(&order).await.map_err(explain)?;
        let (node_id, Call { capability, command, .. }) = (preview.node.id, order.call.clone());
        (order.node, order.rule_hash) = (node_id.to_string(), Some(preview.rule_hash.clone()));
        Ok(Some(Binding {
            target: Target { node_id, capability, command, rule_hash: preview.rule_hash },
            node: preview.node.name,
            argv: preview.argv.unwrap_or_default(),
            job: self.order.insert(order).id,
        }))
    }

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        let mesh = &scene.brain.mesh;
        let job =
            mesh.submit(&self.order.ok_or("the call was never bound")?).await.map_err(explain)?;
        let job = match scene.cancellable(mesh.settled(&job)).await {
            Ok(settled) => settled?,
            Err(_) => mesh.cancel(&job).await?,
        };
        let mut text = report(&job, &mesh.record(&job).await?);
        if job.state != JobState::Succeeded {
            return Err(text.into());
        }
        let image = job.asked.call.is_capture().then(|| mesh.capture_path(job.asked.id));
        text.extend(
            image.iter().map(|path| format!("\nThe capture is saved as {}", path.display())),
        );
        Ok(Output { text, image })
    }
}

/// The mesh's own advice is for a command line that has `--queue`.
fn explain(error: MeshError) -> Failure {
    match error {
        MeshError::Offline(node) => format!("{node} is offline").into(),
        other => other.into(),
    }
}

fn report(job: &Job, record: &Record) -> String {
    let Job { asked, node_name, state, exit_code, reason, .. } = job;
    let mut text = format!("state: {state}");
    text.extend(exit_code.map(|code| format!(", exit code {code}")));
    let _ = write!(text, " (job {} on {node_name})", asked.id);
    text.extend(reason.iter().map(|reason| format!("\nreason: {}", text::escape(reason))));
    if !state.is_settled() || *state == JobState::Unknown {
        text += "\nNobody knows whether it ran. Tell the user so, and do not run it again unasked.";
    }
    for (name, excerpt) in [("stdout", &record.stdout), ("stderr", &record.stderr)] {
        if excerpt.total > 0 {
            let _ = write!(
                text,
                "\n{name} ({} bytes):\n{}",
                excerpt.total,
                as_text(excerpt).trim_end()
            );
        }
    }
    text
}

fn as_text(excerpt: &Excerpt) -> String {
    let gap: &[u8] = if excerpt.omitted() > 0 { b"\n[...]\n" } else { b"" };
    String::from_utf8_lossy(&[&excerpt.head, gap, &excerpt.tail].concat()).into_owned()
}
