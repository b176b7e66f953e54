//! What every tool that reaches a node does: bind one job, and then see it through.

use std::fmt::Write;

use hexis_mesh::{MeshError, Order};
use hexis_policy::gate::Target;
use hexis_protocol::output::{Excerpt, Record};
use hexis_protocol::{Call, JobId, JobState, text};
use hexis_store::{Binding, Job};
use tokio::fs::File;

use super::{Failure, Output, Scene};

/// The very job that was decided on.
#[derive(Default)]
pub(super) struct NodeJob {
    order: Option<Order>,
    pub input: Option<File>,
}

impl NodeJob {
    pub async fn bind(
        &mut self,
        scene: &Scene<'_>,
        node: &str,
        call: Call,
    ) -> Result<Option<Binding>, Failure> {
        let timeout = match scene.config.settings.tools.timeout_s.duration() {
            set if call.is_audio() => set.max(call.default_timeout()),
            set => set,
        };
        let mut order = Order {
            id: JobId::random(),
            idempotency_key: None,
            node: node.to_owned(),
            call,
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

    pub async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        let (mesh, order) = (&scene.brain.mesh, self.order.ok_or("the call was never bound")?);
        if let Some(file) = self.input {
            mesh.stage_input(order.id, file).await?;
        }
        let job = mesh.submit(&order).await.map_err(explain)?;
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
