//! `node activity`, `node confirm` and `node cancel`: what the daemon is doing, for its owner.

use std::time::Duration;

use hexis_daemon::{Daemon, Happening, HistoryEntry, Running, Stage};
use hexis_text as text;
use jiff::Timestamp;
use serde::Serialize;

use super::history::{self, describe};
use crate::Result;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, relative};

/// How much of the history is shown below what runs.
const RECENT: usize = 15;
/// The shortest start of an id that names a job.
const SHORT: usize = 8;
const RECONNECT: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Activity {
    /// Go on showing what happens, until Ctrl+C. With --json, one object a line
    #[arg(short, long)]
    follow: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Confirm {
    #[command(subcommand)]
    command: Option<ConfirmCommand>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum ConfirmCommand {
    /// List the jobs that wait for you, each with its exact argv
    List(Format),
    /// Let one run
    Approve(crate::values::Id),
    /// Turn one down
    Deny(crate::values::Id),
}

#[derive(clap::Args)]
pub struct Cancel {
    /// Its id from `hexis node activity`, or at least its first 8 characters
    #[arg(required_unless_present = "all")]
    id: Option<String>,
    /// End every job
    #[arg(long, conflicts_with = "id")]
    all: bool,
}

#[derive(Serialize)]
struct Overview {
    running: Vec<Running>,
    /// Newest first.
    recent: Vec<HistoryEntry>,
}

impl Activity {
    pub fn run(self, home: &Home) -> Result {
        home.node.require()?;
        let daemon = Daemon::of(&home.node);
        let mut happenings = if self.follow { daemon.follow()? } else { None };
        let overview =
            Overview { running: daemon.running()?, recent: home.node.history().latest(RECENT)? };
        if !self.follow {
            return self.format.print(&overview, Overview::print);
        }
        let earlier = overview.recent.into_iter().rev().map(Box::new).map(Happening::Ended);
        earlier
            .chain(overview.running.into_iter().map(Happening::Job))
            .try_for_each(|it| self.show(&it))?;
        loop {
            happenings.into_iter().flatten().try_for_each(|happening| self.show(&happening))?;
            tell!("The node's daemon is not running. Waiting for it.");
            happenings = loop {
                std::thread::sleep(RECONNECT);
                if let Some(again) = daemon.follow()? {
                    break Some(again);
                }
            };
        }
    }

    fn show(&self, happening: &Happening) -> Result {
        if self.format.is_json() {
            say!("{}", text::escape_json(&serde_json::to_string(happening)?));
            return Ok(());
        }
        let (time, id, state, asker, what) = match happening {
            Happening::Job(job) => (job.since, job.id, stage(job), &job.asked_by, what_runs(job)),
            Happening::Ended(entry) => (
                history::ended(entry),
                entry.statement.job,
                &*entry.statement.state,
                &entry.asked_by,
                describe(entry),
            ),
        };
        let time = jiff::tz::TimeZone::system().to_datetime(time).strftime("%F %T").to_string();
        let asker = asker.as_ref().map(|asker| format!("  asked by {asker}")).unwrap_or_default();
        say!(
            "{}",
            text::escape(&format!("{time}  {:.SHORT$}  {state:13}  {what}{asker}", id.to_string()))
        );
        Ok(())
    }
}

impl Overview {
    fn print(&self) -> Result {
        match self.running.is_empty() {
            true => say!("Nothing runs now."),
            false => print(&self.running)?,
        }
        if !self.recent.is_empty() {
            say!();
            history::print(&self.recent)?;
        }
        Ok(())
    }
}

impl Confirm {
    pub fn run(self, home: &Home) -> Result {
        home.node.require()?;
        let daemon = Daemon::of(&home.node);
        let mut waiting = daemon.running()?;
        waiting.retain(|job| job.stage == Stage::Confirming);
        let (asked, approve) = match self.command.unwrap_or(ConfirmCommand::List(self.format)) {
            ConfirmCommand::Approve(asked) => (asked.id, true),
            ConfirmCommand::Deny(asked) => (asked.id, false),
            ConfirmCommand::List(format) => {
                return format.print(&waiting, |waiting| {
                    if waiting.is_empty() {
                        tell!("No job waits for you.");
                        return Ok(());
                    }
                    print(waiting)?;
                    tell!("To let one run: hexis node confirm approve JOB");
                    Ok(())
                });
            }
        };
        let gone = || {
            format!("no job {} waits for you. See: hexis node confirm list", text::quote(&asked))
        };
        let job = find(&waiting, &asked)?.ok_or_else(gone)?;
        daemon.decide(job.id, approve)?.then_some(()).ok_or_else(gone)?;
        say!("{} {}", if approve { "Approved" } else { "Denied" }, what_runs(job));
        Ok(())
    }
}

impl Cancel {
    pub fn run(self, home: &Home) -> Result {
        home.node.require()?;
        let daemon = Daemon::of(&home.node);
        let mut jobs = daemon.running()?;
        if let Some(asked) = &self.id {
            let gone = || {
                format!("no job {} is under way here. See: hexis node activity", text::quote(asked))
            };
            jobs = vec![find(&jobs, asked)?.ok_or_else(gone)?.clone()];
        } else if jobs.is_empty() {
            tell!("Nothing runs now.");
        }
        // The youngest first, so that none starts in the slot that another leaves.
        for job in jobs.iter().rev() {
            let verb = if daemon.cancel(job.id)? { "Cancelled" } else { "Already ended:" };
            say!("{verb} {}", what_runs(job));
        }
        Ok(())
    }
}

/// A gateway chooses the ids, so one that two jobs begin with names neither.
fn find<'a>(jobs: &'a [Running], asked: &str) -> Result<Option<&'a Running>> {
    let start = asked.trim().to_ascii_lowercase();
    let mut found =
        jobs.iter().filter(|job| start.len() >= SHORT && job.id.to_string().starts_with(&start));
    match (found.next(), found.next()) {
        (Some(_), Some(_)) => {
            Err(format!("several jobs begin with {start}. Give the whole id.").into())
        }
        (job, _) => Ok(job),
    }
}

fn print(jobs: &[Running]) -> Result {
    let mut table = Table::headed(["JOB", "SINCE", "STATE", "ASKED BY", "ARGV"]);
    for job in jobs {
        let since = relative(job.since.min(Timestamp::now()));
        table.row([
            &job.id,
            &since,
            &stage(job),
            &job.asked_by.as_deref().unwrap_or_default(),
            &what_runs(job),
        ]);
    }
    table.print()
}

fn stage(job: &Running) -> &'static str {
    match job.stage {
        Stage::Waiting => "waiting",
        Stage::Confirming => "waits for you",
        Stage::Running => "running",
    }
}

fn what_runs(job: &Running) -> String {
    match job.argv.is_empty() {
        true => text::escape(&format!("{} {}", job.capability, job.command)),
        false => text::argv(&job.argv),
    }
}
