//! What came of a call on each of its nodes, told within a limit.

use std::fmt::Write;

use hexis_contract::{Binding, Skipped, ToolCall};
use hexis_mesh::MeshError;
use hexis_protocol::{JobId, JobState, NodeName};
use hexis_store::{Job, StoreError};
use hexis_text as text;

use super::fitting::{ends, largest};
use super::{Nodes, job};
use crate::ToolError;

const MAX_REASON: usize = 200;
/// Less of a node's output than this tells nothing.
const LEAST_OUTPUT: usize = 80;

pub struct Outcome {
    pub node: NodeName,
    pub job: Option<JobId>,
    /// `None` if there is no job.
    pub state: Option<JobState>,
    /// Why it failed, or why there is no job.
    detail: Option<String>,
    output: String,
}

#[derive(Clone, Copy)]
enum Outputs {
    All,
    OfFailures,
    None,
}

impl Nodes {
    /// A job as it stands, with at most `most` bytes of its output.
    pub(super) async fn outcome(&self, job: &Job, most: usize) -> Result<Outcome, StoreError> {
        let record = self.mesh.record(job).await?;
        let [stdout, stderr] = [&record.stdout, &record.stderr].map(job::as_text);
        let mut output = stdout.trim_end().to_owned();
        if !stderr.trim().is_empty() {
            let _ = write!(output, "\nstderr: {}", stderr.trim_end());
        }
        let code = job.exit_code.filter(|code| *code != 0).map(|code| format!("exit code {code}"));
        let reason = job.reason.as_deref().map(shorten);
        let detail = text::join(code.into_iter().chain(reason));
        Ok(Outcome {
            node: job.node_name.clone(),
            job: Some(job.asked.id),
            state: Some(job.state),
            detail: Some(detail).filter(|detail| !detail.is_empty()),
            output: ends(output.trim_start_matches('\n'), most),
        })
    }

    /// Each node of a call that has run, as it stands now.
    pub async fn outcomes(&self, call: &ToolCall, most: usize) -> Result<Vec<Outcome>, StoreError> {
        let mut all = Vec::new();
        for Binding { job, node, .. } in call.bindings.iter() {
            all.push(match self.mesh.store().job(*job).await? {
                Some(job) => self.outcome(&job, most).await?,
                None => Outcome::not_run(node.clone(), "its job was not started".to_owned()),
            });
        }
        all.extend(call.skipped.iter().cloned().map(Outcome::from));
        all.sort_by_cached_key(|outcome| outcome.node.folded());
        Ok(all)
    }
}

impl From<Skipped> for Outcome {
    fn from(Skipped { node, reason }: Skipped) -> Self {
        Self::not_run(node, reason)
    }
}

impl Outcome {
    pub(super) fn not_run(node: NodeName, reason: String) -> Self {
        Self { node, job: None, state: None, detail: Some(reason), output: String::new() }
    }

    pub(super) fn started(job: &Job) -> Self {
        let (node, state) = (job.node_name.clone(), Some(job.state));
        Self { node, job: Some(job.asked.id), state, detail: None, output: String::new() }
    }

    pub(super) fn unknown(node: NodeName, job: Option<JobId>, why: &ToolError) -> Self {
        Self { job, state: Some(JobState::Unknown), ..Self::not_run(node, reason(why)) }
    }

    pub fn has_succeeded(&self) -> bool {
        self.state == Some(JobState::Succeeded)
    }

    /// Leaves only its state.
    pub fn forget_words(&mut self) {
        (self.detail, self.output) = (None, String::new());
    }

    pub(super) fn status(&self) -> String {
        match &self.detail {
            Some(detail) => format!("{}, {detail}", self.word()),
            None => self.word(),
        }
    }

    fn word(&self) -> String {
        self.state.map_or("not run".to_owned(), |state| state.to_string())
    }

    fn shown(&self, outputs: Outputs) -> &str {
        match outputs {
            Outputs::All => &self.output,
            Outputs::OfFailures if !self.has_succeeded() => &self.output,
            _ => "",
        }
    }
}

/// Why a node gets no job. It does not name the node, so that nodes with one reason share a line.
pub(super) fn reason(error: &ToolError) -> String {
    shorten(&match error {
        ToolError::Mesh(MeshError::Offline(_)) => "it is offline".to_owned(),
        ToolError::Mesh(MeshError::Refused { reason, .. }) => format!("it refused: {reason}"),
        ToolError::Mesh(MeshError::NotOffered { capability, .. }) => {
            format!("it does not offer {capability}")
        }
        other => other.to_string(),
    })
}

fn shorten(reason: &str) -> String {
    ends(&text::escape(reason), MAX_REASON)
}

/// Every outcome in at most `limit` bytes. Nodes that came out alike share a line. To make room, it
/// cuts the outputs, then leaves them out, and last of all names. It then ends with `more`, which
/// says how to get the rest.
pub fn summarize(outcomes: &[Outcome], limit: usize, more: &str) -> String {
    let mut head = String::new();
    if outcomes.len() > 1 {
        let counts = group(outcomes, Outcome::word);
        let counts = counts.iter().map(|(word, members)| format!("{} {word}", members.len()));
        head = format!("{} nodes: {}.\n", outcomes.len(), text::join(counts));
    }
    if outcomes.iter().any(|it| it.state == Some(JobState::Unknown)) {
        head += "Where it is unknown, it may have run. Do not run it again unasked.\n";
    }
    let render = |outputs, most: usize, names_all: bool| {
        let groups = group(outcomes, |it| (it.status(), it.shown(outputs)));
        let commonest = groups.iter().map(|(_, members)| members.len()).enumerate();
        let unnamed = commonest.max_by_key(|(_, size)| *size).filter(|_| !names_all);
        let mut is_whole = names_all && outcomes.iter().all(|it| it.shown(outputs) == it.output);
        let (mut said, mut rest) = (head.clone(), String::new());
        for (place, ((status, output), members)) in groups.iter().enumerate() {
            if let Some((_, size)) = unnamed.filter(|(commonest, _)| *commonest == place) {
                rest = format!("Each of the other {size} nodes: {status}\n");
                continue;
            }
            let _ = write!(said, "{}: {status}", text::join(members.iter().map(|it| &it.node)));
            if let ([Outcome { job: Some(job), .. }], Outputs::All) = (&members[..], outputs) {
                let _ = write!(said, " (job {job})");
            }
            let kept = ends(output, most);
            is_whole &= kept == *output;
            // The bar keeps a node's output from passing for another node's outcome.
            said.extend(kept.lines().flat_map(|line| ["\n  | ", line]));
            said += "\n";
        }
        [said.as_str(), &rest, if is_whole { "" } else { more }].concat().trim_end().to_owned()
    };
    let cut = |outputs| largest(LEAST_OUTPUT..=limit, limit, |most| render(outputs, most, true));
    let bare = |names_all| Some(render(Outputs::None, 0, names_all)).filter(|it| it.len() <= limit);
    (cut(Outputs::All).or_else(|| cut(Outputs::OfFailures)))
        .or_else(|| bare(true))
        .or_else(|| bare(false))
        .unwrap_or_else(|| format!("{head}{more}"))
}

/// In the order of their first members.
fn group<'a, Key: PartialEq>(
    outcomes: &'a [Outcome],
    key: impl Fn(&'a Outcome) -> Key,
) -> Vec<(Key, Vec<&'a Outcome>)> {
    let mut groups = Vec::<(Key, Vec<_>)>::new();
    for outcome in outcomes {
        let key = key(outcome);
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, members)) => members.push(outcome),
            None => groups.push((key, vec![outcome])),
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each with an output of its own. Every `every`th has failed.
    fn fleet(size: usize, every: usize) -> Vec<Outcome> {
        let outcome = |number: usize| Outcome {
            node: format!("machine-{number:03}").parse().unwrap(),
            job: Some(JobId::random()),
            state: Some(match number.is_multiple_of(every) {
                true => JobState::Failed,
                false => JobState::Succeeded,
            }),
            detail: None,
            output: format!("from {number} {} end {number}", "é".repeat(400)),
        };
        (1..=size).map(outcome).collect()
    }

    #[test]
    fn outputs_give_way_before_names_and_successes_before_failures() {
        let whole = summarize(&fleet(3, 2), 5000, "MORE");
        assert!(whole.starts_with("3 nodes: 2 succeeded, 1 failed.") && !whole.contains("MORE"));
        let cut = summarize(&fleet(3, 2), 800, "MORE");
        assert!(
            cut.contains("| from 3 ") && cut.contains("end 3") && cut.ends_with("MORE"),
            "{cut}"
        );

        let many = fleet(500, 100);
        let named = summarize(&many, 12_800, "MORE");
        assert!(many.iter().all(|it| named.contains(it.node.as_str())));
        assert!(named.contains("end 200") && !named.contains("end 201"));
        let short = summarize(&many, 800, "MORE");
        assert!(short.contains("machine-400, machine-500: failed"), "{short}");
        assert!(short.ends_with("Each of the other 495 nodes: succeeded\nMORE"), "{short}");
        let counted = summarize(&fleet(500, 2), 800, "MORE");
        assert_eq!(counted, "500 nodes: 250 succeeded, 250 failed.\nMORE");
    }

    #[test]
    fn no_size_passes_the_limit() {
        for (size, limit) in [1, 2, 7, 60, 500].into_iter().flat_map(|it| [(it, 800), (it, 3000)]) {
            assert!(summarize(&fleet(size, 3), limit, "MORE").len() <= limit, "{size} in {limit}");
        }
    }
}
