//! `node jobs`.

use std::process::ExitCode;

use hexis_contract::api::{CancelJob, ListJobs, ShowJob};
use hexis_contract::{Job, JobDetail, JobQuery};
use hexis_protocol::JobState;
use hexis_protocol::capability::Rule;
use hexis_protocol::output::Offsets;
use hexis_text as text;

use super::artifact::Destination;
use super::invoke::deliver;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, clip, relative};
use crate::{Result, attach};

/// A listing shows this much of a call. `jobs show` has all of it.
const CALL_WIDTH: usize = 48;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Jobs {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    list: List,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the latest jobs
    List(List),
    /// Show a job, with what is kept of its output
    Show(One),
    /// Pass a job's output on until it ends, and exit as `node invoke` would. Ctrl+C leaves it running
    Wait {
        #[command(flatten)]
        job: One,
        #[command(flatten)]
        destination: Destination,
    },
    /// End a job, with all of its processes
    Cancel(One),
}

#[derive(clap::Args)]
struct List {
    /// Only this node's
    #[arg(long)]
    node: Option<String>,
    /// Only those in this state
    #[arg(long)]
    state: Option<JobState>,
    /// How many
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: usize,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
struct One {
    /// The job's id, or at least its first 8 characters
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    id: String,
    #[command(flatten)]
    format: Format,
}

impl Jobs {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let mut client = Client::connect(&home.instance)?;
        match self.command.unwrap_or(Command::List(self.list)) {
            Command::List(list) => list.run(&client)?,
            Command::Show(job) => job.format.print(&client.call(ShowJob(job.id.clone()))?, show)?,
            Command::Cancel(job) => {
                job.format.print(&client.call(CancelJob(job.id))?, cancelled)?
            }
            Command::Wait { job, destination } => {
                return wait(home, &mut client, &job, &destination);
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl List {
    fn run(self, client: &Client) -> Result {
        let query = JobQuery { node: self.node, state: self.state, ..JobQuery::default() };
        self.format.print(&client.list(ListJobs(query), self.limit)?, |jobs| {
            if jobs.is_empty() {
                tell!("There are no such jobs. To run one: hexis run NODE ALIAS");
                return Ok(());
            }
            let mut table = Table::headed(["ID", "NODE", "STATE", "EXIT", "CREATED", "CALL"]);
            for job in jobs {
                let exit = job.exit_code.map(|code| code.to_string()).unwrap_or_default();
                let call = clip(describe(job), CALL_WIDTH);
                table.row([
                    &job.id,
                    &job.node,
                    &job.state,
                    &exit,
                    &relative(job.created_at),
                    &call,
                ]);
            }
            table.print()
        })
    }
}

fn wait(
    home: &Home,
    client: &mut Client,
    job: &One,
    destination: &Destination,
) -> Result<ExitCode> {
    destination.check()?;
    let Job { id, call, .. } = client.call(ShowJob(job.id.clone()))?.job;
    // JSON shows the record, so no output is asked for.
    let from = Offsets::from_fn(|_| if job.format.is_json() { u64::MAX } else { 0 });
    let ended = attach::follow(client, id, from, attach::passthrough(&call)?)?;
    if job.format.is_json() {
        job.format.print(&client.call(ShowJob(job.id.clone()))?, show)?;
    } else {
        deliver(home, client, &ended.job, destination)?;
    }
    Ok(ended.exit_code())
}

fn cancelled(job: &Job) -> Result {
    let Job { id, node, state, .. } = job;
    match state {
        JobState::Cancelled => say!("Cancelled job {id}."),
        JobState::Running | JobState::Unknown => {
            say!("Job {id} will be ended, if it still runs, once {node} answers.")
        }
        _ => say!("Job {id} had ended already: {state}."),
    }
    Ok(())
}

fn show(detail: &JobDetail) -> Result {
    let job = &detail.job;
    say!("Job {}", job.id);
    let mut table = Table::indented();
    table
        .row([&"Node", &format!("{} ({})", job.node, job.node_id.short())])
        .row([&"Call", &describe(job)]);
    let time = |time: jiff::Timestamp| format!("{time:.3} ({})", relative(time));
    let optional = [
        ("Argv", job.argv.as_deref().map(text::argv)),
        ("State", Some(job.state.to_string())),
        ("Exit code", job.exit_code.map(|code| code.to_string())),
        ("Reason", job.reason.clone()),
        ("Created", Some(time(job.created_at))),
        ("Finished", job.finished_at.map(time)),
    ];
    for (label, value) in optional {
        value.map(|value| table.row([&label, &value]));
    }
    table.print()?;
    for (name, output, total, omitted) in [
        ("stdout", &detail.stdout, detail.stdout_bytes, detail.stdout_omitted),
        ("stderr", &detail.stderr, detail.stderr_bytes, detail.stderr_omitted),
    ] {
        let cut = if omitted > 0 {
            format!(", of which {omitted} in the middle are left out")
        } else {
            String::new()
        };
        if total > 0 {
            say!(
                "\n{name} ({total} bytes{cut}):\n{}",
                text::escape_lines(output.trim_end_matches('\n'))
            );
        }
    }
    Ok(())
}

fn describe(Job { call, .. }: &Job) -> String {
    let kind = Some(&call.capability).filter(|kind| kind.rule() != Some(Rule::Aliases));
    let args = (!call.args.is_empty()).then(|| text::argv(&call.args));
    let words = kind.map(ToString::to_string).into_iter().chain([call.command.clone()]).chain(args);
    words.collect::<Vec<_>>().join(" ")
}
