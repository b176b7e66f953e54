//! One call on many nodes: a job for each that will take it, a bounded number at a time.

use futures_util::{StreamExt, stream};
use hexis_contract::{Binding, Skipped};
use hexis_mesh::MeshError;
use hexis_protocol::{Call, NodeName, Tag};
use hexis_store::Node;
use hexis_text as text;

use super::Nodes;
use super::job::NodeJob;
use super::outcomes::{Outcome, reason, summarize};
use crate::{Output, ToolContext, ToolError, lock};

const AT_ONCE: usize = 32;
/// Of the tags that an error suggests.
const MAX_SUGGESTED: usize = 20;

/// Nodes as a caller names them.
pub enum Selection {
    Named(Vec<String>),
    Tagged(Tag),
}

pub(super) struct FanOut {
    pub jobs: Vec<(NodeName, NodeJob)>,
    pub skipped: Vec<Skipped>,
}

impl Nodes {
    /// At least one node, each once, by name.
    pub async fn select(&self, selection: &Selection) -> Result<Vec<Node>, ToolError> {
        let (store, mut found) = (self.mesh.store(), Vec::new());
        match selection {
            Selection::Named(names) => {
                for name in names {
                    found.push(store.find_node(name).await?);
                }
                found.sort_by_cached_key(|node| node.name.folded());
                found.dedup_by_key(|node| node.id);
            }
            Selection::Tagged(tag) => {
                let others;
                (found, others) =
                    store.nodes().await?.into_iter().partition(|node| node.tags.contains(tag));
                if found.is_empty() {
                    return Err(no_such_tag(tag, &others));
                }
            }
        }
        Ok(found)
    }
}

fn no_such_tag(tag: &Tag, nodes: &[Node]) -> ToolError {
    let known: hexis_protocol::Tags = nodes.iter().flat_map(|node| node.tags.clone()).collect();
    ToolError::Invalid(match known.is_empty() {
        true => format!("no node has the tag {tag}, or any other"),
        false => {
            let known = text::join(known.iter().take(MAX_SUGGESTED));
            format!("no node has the tag {tag}. Tags in use: {known}")
        }
    })
}

impl FanOut {
    /// Fails if no node would take the call.
    pub async fn bind(
        nodes: &Nodes,
        context: &ToolContext<'_>,
        selection: &Selection,
        call: &Call,
        job: impl Fn() -> NodeJob,
    ) -> Result<(Self, Vec<Binding>), ToolError> {
        // An approval is of the nodes that were chosen then, whichever have the tag or the name now.
        let approved = lock(&context.caller.approved).clone();
        let chosen: Vec<_> = match approved.is_empty() {
            true => nodes.select(selection).await?.into_iter().map(|it| (it.id, it.name)).collect(),
            false => approved.into_iter().map(|it| (it.target.node_id, it.node)).collect(),
        };
        let chosen: Vec<_> = chosen.into_iter().map(|(id, name)| (id, name, job())).collect();
        let asked = chosen.into_iter().map(|(id, name, mut job)| async move {
            let bound = job.try_bind(nodes, context, &id.to_string(), call.clone()).await;
            (name, job, bound)
        });
        let (mut fan_out, mut bindings) =
            (Self { jobs: Vec::new(), skipped: context.caller.skipped.clone() }, Vec::new());
        for (node, job, bound) in context.cancellable(in_parallel(asked.collect())).await? {
            match bound {
                Ok(binding) => {
                    fan_out.jobs.push((node, job));
                    bindings.push(binding);
                }
                Err(error @ MeshError::OverLimit(_)) => return Err(error.into()),
                Err(why) => fan_out.skipped.push(Skipped { node, reason: reason(&why.into()) }),
            }
        }
        if bindings.is_empty() {
            let skipped: Vec<_> = fan_out.skipped.into_iter().map(Outcome::from).collect();
            let why = summarize(&skipped, context.limit(), "node_list shows what each offers.");
            return Err(ToolError::Failed(format!("no node takes it.\n{why}")));
        }
        Ok((fan_out, bindings))
    }

    /// It counts as failed only if no job has succeeded, so that a caller does not repeat it everywhere.
    pub async fn run(self, nodes: &Nodes, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let runs = self.jobs.into_iter().map(|(node, job)| async move {
            if context.caller.events.cancelled.is_cancelled() {
                return Outcome::not_run(node, "the call was cancelled first".to_owned());
            }
            let id = job.id();
            match job.settle(nodes, context).await {
                Ok(job) => match nodes.outcome(&job, context.limit()).await {
                    Ok(outcome) => outcome,
                    Err(why) => Outcome::unknown(node, id, &why.into()),
                },
                // The database may have failed after the job was sent.
                Err(why @ ToolError::Store(_)) => Outcome::unknown(node, id, &why),
                Err(why) => Outcome::not_run(node, reason(&why)),
            }
        });
        let mut outcomes = in_parallel(runs.collect()).await;
        outcomes.extend(self.skipped.into_iter().map(Outcome::from));
        let text = summarize(&outcomes, context.limit(), &super::how_to_look(context.call));
        match outcomes.iter().any(Outcome::has_succeeded) {
            true => Ok(text.into()),
            false => Err(ToolError::Failed(text)),
        }
    }
}

/// The results, in the order of the work. One that is slow holds up no other.
pub async fn in_parallel<F: Future>(work: Vec<F>) -> Vec<F::Output> {
    async fn numbered<F: Future>((place, work): (usize, F)) -> (usize, F::Output) {
        (place, work.await)
    }
    let work: Vec<_> = work.into_iter().enumerate().map(numbered).collect();
    let mut done: Vec<_> = stream::iter(work).buffer_unordered(AT_ONCE).collect().await;
    done.sort_by_key(|(place, _)| *place);
    done.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[tokio::test]
    async fn a_bounded_number_run_at_once_and_the_slowest_holds_up_no_other() {
        let (running, most, ended) = (Cell::new(0), Cell::new(0), Cell::new(0));
        let work = async |number: usize| {
            running.set(running.get() + 1);
            most.set(most.get().max(running.get()));
            tokio::task::yield_now().await;
            while number == 0 && ended.get() < 499 {
                tokio::task::yield_now().await;
            }
            running.set(running.get() - 1);
            ended.set(ended.get() + 1);
            number
        };
        assert_eq!(in_parallel((0..500).map(&work).collect()).await, Vec::from_iter(0..500));
        assert_eq!(most.get(), AT_ONCE);
    }
}
