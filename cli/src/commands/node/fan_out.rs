//! `hexis run` with `--tag`, `--all` or a list of nodes: one job for each node, a bounded number at a time.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hexis_contract::api::{CancelJob, ListNodes, ShowJob, ShowNode};
use hexis_contract::{NewJob, Node};
use hexis_protocol::{Call, JobId, JobState, NodeId, Tag};
use hexis_text as text;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::invoke::{JobOptions, start};
use super::job_stdin::JobStdin;
use super::labelled::Labelled;
use crate::attach::{self, AfterGap, Sinks};
use crate::client::Client;
use crate::exit::HEXIS_FAILED;
use crate::home::Home;
use crate::table::list;
use crate::{Result, signals};

const POLL: Duration = Duration::from_millis(20);
/// The summary names this many nodes for each way of failing.
const NAMED: usize = 10;

#[derive(clap::Args)]
#[command(next_help_heading = "On many nodes", group = clap::ArgGroup::new("many").args(["tags", "all"]))]
pub struct Fleet {
    /// Run on each node that has this tag. With several, on each that has them all
    #[arg(long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<Tag>,
    /// Run on every node
    #[arg(long)]
    all: bool,
    /// How many at once
    #[arg(long, value_name = "N", default_value_t = 32)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=512))]
    parallel: u16,
    /// Print the job with its output as JSON, or an array of them for many nodes
    #[arg(long, help_heading = None::<&str>)]
    pub json: bool,
    #[arg(skip)]
    listed: Vec<NodeId>,
}

/// One node's part.
struct Task {
    node: Node,
    label: String,
    asked: NewJob,
    id: OnceLock<JobId>,
    /// The job's state, if there is a job, and what went wrong, if anything did.
    result: OnceLock<(Option<JobState>, Option<String>)>,
}

impl Fleet {
    pub fn is_chosen(&self) -> bool {
        self.all || !self.tags.is_empty()
    }

    /// Chooses the nodes in `typed`, if that is a list of them and not one name with a comma in it.
    pub fn take_list(&mut self, home: &Home, typed: &str) -> Result<bool> {
        if typed.contains(',') {
            let client = Client::connect(&home.instance)?;
            let find = |node: &str| client.call(ShowNode(node.to_owned())).map(|node| node.node_id);
            if find(typed).is_err() {
                let names = typed.split(',').map(str::trim).filter(|name| !name.is_empty());
                self.listed = names.map(find).collect::<std::result::Result<_, _>>()?;
            }
        }
        Ok(!self.listed.is_empty())
    }

    pub fn run(&self, home: &Home, call: &Call, options: &JobOptions) -> Result<ExitCode> {
        call.check_limits()?;
        let client = Client::connect(&home.instance)?;
        let stdin = options.job_stdin(JobStdin::Spooled(Arc::default()));
        let tasks = self.tasks(client.all(ListNodes::default())?, call, options)?;
        // Nodes that are away come last, since with --queue each keeps its place while it waits.
        let mut order: Vec<_> = tasks.iter().collect();
        order.sort_by_key(|task| !task.node.online || task.node.paused);

        let (next, stop) = (AtomicUsize::new(0), signals::stop_flag()?);
        let work = || {
            let mut client = client.clone();
            while let Some(task) =
                order.get(next.fetch_add(1, SeqCst)).filter(|_| !stop.load(SeqCst))
            {
                self.perform(task, &mut client, options.detach, &stdin, &stop);
            }
        };
        let done = AtomicBool::new(false);
        std::thread::scope(|scope| {
            let canceller = scope.spawn(|| cancel_on(&stop, &done, &client, &tasks));
            std::thread::scope(|workers| {
                (0..tasks.len().min(self.parallel.into())).for_each(|_| drop(workers.spawn(work)));
            });
            done.store(true, SeqCst);
            canceller.thread().unpark();
        });
        if self.json {
            print_json(&Client::connect(&home.instance).unwrap_or(client), &tasks)?;
        }
        if stop.load(SeqCst) && signals::is_stdout_closed() {
            return Ok(HEXIS_FAILED.into());
        }
        let succeeded = summarise(&tasks, options.detach);
        Ok(if stop.load(SeqCst) { HEXIS_FAILED } else { u8::from(!succeeded) }.into())
    }

    fn tasks(&self, mut nodes: Vec<Node>, call: &Call, options: &JobOptions) -> Result<Vec<Task>> {
        let known: std::collections::BTreeSet<_> =
            nodes.iter().flat_map(|node| node.tags.clone()).collect();
        nodes.retain(|node| self.tags.iter().all(|tag| node.tags.contains(tag)));
        nodes.retain(|node| self.listed.is_empty() || self.listed.contains(&node.node_id));
        let Some(width) = nodes.iter().map(|node| node.name.as_str().width()).max() else {
            return Err(match self.all {
                true => "the gateway has no nodes. To add one, run: hexis node invite".into(),
                false => format!(
                    "no node is tagged {}. The tags in use: {}. To add one, run: hexis node tag NODE TAG",
                    list(&self.tags),
                    list(known)
                )
                .into(),
            });
        };
        let (stdin, mut aliases) =
            (options.has_input(), nodes.iter().flat_map(|node| &node.aliases));
        if stdin && !aliases.any(|alias| alias.name.as_str() == call.command && alias.options.stdin)
        {
            let ignore = attach::IGNORE_STDIN;
            return Err(format!(
                "input is waiting on stdin, and that rule takes none, so nothing was run. {ignore}"
            )
            .into());
        }
        let task = |node: Node| {
            let mut asked = NewJob { stdin, ..options.job(node.node_id.to_string(), call.clone()) };
            if let Some(key) = &mut asked.idempotency_key {
                let own = format!("{key}@{}", node.node_id.short()).parse();
                *key = own
                    .map_err(|_| "on many nodes, an idempotency key has at most 243 characters")?;
            }
            let label = format!("{}{}", node.name, " ".repeat(width - node.name.as_str().width()));
            Ok(Task { node, label, asked, id: OnceLock::new(), result: OnceLock::new() })
        };
        nodes.into_iter().map(task).collect()
    }

    fn perform(
        &self,
        task: &Task,
        client: &mut Client,
        detach: bool,
        stdin: &JobStdin,
        stop: &AtomicBool,
    ) {
        let sink = |out: Box<dyn Write>| -> Box<dyn Write> {
            if self.json { Box::new(io::sink()) } else { Box::new(Labelled::new(&task.label, out)) }
        };
        let mut sinks =
            Sinks { stdout: sink(Box::new(io::stdout())), stderr: sink(Box::new(io::stderr())) };
        let ended = if detach {
            start(client, &task.asked, stdin).and_then(|job| {
                writeln!(sinks.stdout, "{}", task.id.get_or_init(|| job.id))?;
                Ok((Some(job.state), None))
            })
        } else {
            attach::submit_as(
                client,
                &task.asked,
                &task.id,
                sinks,
                AfterGap::GoOn,
                &mut |client, job| stdin.start(client, &task.asked, job),
            )
            .map(|end| (Some(end.job.state), end.fault()))
        };
        let result = ended.unwrap_or_else(|error| {
            // With the gateway gone, each further node would only wait for it again.
            if error.is::<attach::Unconfirmed>() {
                stop.store(true, SeqCst);
            }
            (None, Some(error.to_string()))
        });
        let is_quiet = self.json || (stop.load(SeqCst) && signals::is_stdout_closed());
        if let (Some(fault), false) = (&task.result.get_or_init(|| result).1, is_quiet) {
            tell!("{} ! {}", task.label, text::escape(fault));
        }
    }
}

/// After Ctrl+C, cancels each job that is under way, also one that is still being submitted.
fn cancel_on(stop: &Arc<AtomicBool>, done: &AtomicBool, client: &Client, tasks: &[Task]) {
    let mut open: Vec<_> = tasks.iter().collect();
    while !done.load(SeqCst) {
        std::thread::park_timeout(POLL);
        if stop.load(SeqCst) {
            std::thread::scope(|scope| {
                open.retain(|task| {
                    let id = task.id.get().filter(|_| task.result.get().is_none());
                    let cancel =
                        |id: JobId| scope.spawn(move || client.call(CancelJob(id.to_string())));
                    id.copied().map(cancel).is_none()
                });
            });
        }
    }
}

/// One node at a time, since each record may be large.
fn print_json(client: &Client, tasks: &[Task]) -> Result {
    for (index, Task { node, asked, id, result, .. }) in tasks.iter().enumerate() {
        // A job that the node refused was never attached to, and has the id that was asked for.
        let stored = id.get().or(result.get().and(asked.id.as_ref()));
        let detail = stored.and_then(|id| client.call(ShowJob(id.to_string())).ok());
        let none =
            json!({"id": id.get(), "state": null, "exit_code": null, "stdout": "", "stderr": ""});
        let mut shown = detail.map_or(none, |detail| json!(detail));
        let error = result.get().map_or(Some("it was not started"), |(_, fault)| fault.as_deref());
        (shown["node"], shown["node_id"]) = (json!(node.name), json!(node.node_id));
        (shown["ok"], shown["error"]) = (json!(error.is_none()), json!(error));
        say!("{} {}", if index == 0 { '[' } else { ',' }, text::escape_json(&shown.to_string()));
    }
    say!("]");
    Ok(())
}

/// Says whether all went well.
fn summarise(tasks: &[Task], detached: bool) -> bool {
    let mut failures = BTreeMap::<_, Vec<_>>::new();
    for task in tasks {
        let how = match task.result.get() {
            Some((_, None)) => continue,
            Some((Some(JobState::Succeeded), _)) => "output missed",
            Some((Some(state), _)) => state.as_str(),
            Some((None, _)) if task.id.get().is_some() => "lost sight of",
            Some((None, _)) => "not taken",
            None => "not started",
        };
        failures.entry(how).or_default().push(&task.node.name);
    }
    let good = tasks.len() - failures.values().map(Vec::len).sum::<usize>();
    tell!(
        "{} on {good} of {} nodes.",
        if detached { "Submitted" } else { "Succeeded" },
        tasks.len()
    );
    for (how, names) in &failures {
        let more = names.len().checked_sub(NAMED + 1).map(|more| format!(" and {} more", more + 1));
        tell!("  {how}: {}{}", list(names.iter().take(NAMED)), more.unwrap_or_default());
    }
    failures.is_empty()
}
