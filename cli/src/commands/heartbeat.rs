//! `hexis heartbeat`, `start` and `stop`.

use std::process::ExitCode;

use hexis_contract::api::{BeatNow, ListBeats, ShowHeartbeat, ShowStatus};
use hexis_contract::{Beat, BeatEnding, Decision, HeartbeatStatus, NewBeat, Status};
use hexis_text as text;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, list, relative};
use crate::values::Limit;
use crate::watch::Watcher;

pub const ENABLED: &str = "heartbeat.enabled";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Heartbeat {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the energy, the next beat and the last one
    Status(Format),
    /// Beat now, also while the heartbeat is off
    Now(Format),
    /// List the latest beats, each with what it did and spent
    Log {
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        format: Format,
    },
}

impl Heartbeat {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let client = Client::connect(&home.instance)?;
        match self.command.unwrap_or(Command::Status(self.format)) {
            Command::Status(format) => {
                format.print(&client.call(ShowHeartbeat())?, print_status)?
            }
            Command::Now(format) => return now(&client, format),
            Command::Log { limit, format } => {
                format.print(&client.list(ListBeats::default(), limit.limit)?, |beats| {
                    beats.iter().rev().try_for_each(print_beat)?;
                    match beats.len() {
                        0 => tell!("There has been no beat. To try one, run: hexis heartbeat now"),
                        _ => {
                            tell!("For all that one saw and did, run: hexis conversations show ID")
                        }
                    }
                    Ok(())
                })?
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

pub fn start(home: &Home) -> Result {
    let setup = home.setup()?;
    setup.require_provider()?;
    setup.change(&[(ENABLED, Some("true"))])?;
    let (minutes, tokens) = pace(&setup)?;
    say!("The heartbeat is on: a beat every {minutes} min, and at most {tokens} tokens a day.");
    match Client::if_running(&home.instance)? {
        Some(client) => match client.call(ShowHeartbeat())?.withheld {
            Some(why) => tell!("warning: no beat will use the model, since {}", text::escape(&why)),
            None => tell!("To see what it does, run: hexis heartbeat log"),
        },
        None => tell!("It beats while the gateway runs. To start that, run: hexis up"),
    }
    Ok(())
}

/// The minutes between two beats, and the most tokens in a day.
pub fn pace(setup: &Client) -> Result<(serde_json::Value, serde_json::Value)> {
    Ok((
        setup.setting("heartbeat.interval_minutes")?,
        setup.setting("heartbeat.max_tokens_per_day")?,
    ))
}

pub fn stop(home: &Home) -> Result {
    if !home.is_gateway() {
        return Err(
            "there is no gateway here, and so no heartbeat. Run this on the gateway. To stop \
                    a node, run on it: hexis node pause"
                .into(),
        );
    }
    // The file first, so that no further beat begins even if the gateway does not answer.
    let off = [(ENABLED, Some("false"))];
    home.setup_from_here()?.change(&off)?;
    if let Some(client) = Client::if_running(&home.instance)? {
        // The gateway answers this once the beat that was under way has ended.
        client.change(&off)?;
        let Status { gateways, .. } = client.call(ShowStatus())?;
        if gateways > 1 {
            tell!("warning: {gateways} gateways share this database. Run this on each.");
        }
    }
    say!("The heartbeat is off. Schedules go on.");
    Ok(())
}

/// The energy and the next beat, in one line.
pub fn describe(status: &HeartbeatStatus) -> String {
    let energy = format!("energy {} of {}", status.energy, status.max_energy);
    if let Some(why) = &status.withheld {
        return format!("held back: {}", text::escape(why));
    }
    match status.next_at {
        _ if status.last.as_ref().is_some_and(|last| last.ending.is_none()) => {
            format!("beating now, {energy}")
        }
        Some(next) if next > jiff::Timestamp::now() => {
            format!("next beat {}, {energy}", relative(next))
        }
        Some(_) => format!("a beat is due, {energy}"),
        None => format!("off, {energy}. To switch it on, run: hexis start"),
    }
}

pub fn print_beat(beat: &Beat) -> Result {
    let Beat { id, started_at, ending, summary, energy, spent, steps, tokens, calls, .. } = beat;
    let ending = ending.map_or("under way".to_owned(), |ending| ending.to_string());
    say!(
        "{:.8}  {}  {ending}  {spent} of {energy} energy, steps: {steps}, tokens: {tokens}",
        id.to_string(),
        relative(*started_at)
    );
    if let Some(name) = &beat.schedule {
        say!("  For the schedule {}", text::escape(name));
    }
    let calls = calls.iter().map(|call| match (call.succeeded, call.decision) {
        (Some(true), _) => call.tool.clone(),
        (Some(false), _) => format!("{} (failed)", call.tool),
        (None, Decision::Allowed | Decision::Granted) => format!("{} (no result)", call.tool),
        (None, decision) => format!("{} ({decision})", call.tool),
    });
    say!("  Calls: {}", text::escape(&list(calls)));
    for line in summary.iter().flat_map(|summary| summary.lines()) {
        say!("  {}", text::escape(line));
    }
    Ok(())
}

fn now(client: &Client, format: Format) -> Result<ExitCode> {
    let mut watcher = Watcher::new(true)?.without_reply();
    let outcome = watcher
        .watch(client, client.call(BeatNow(NewBeat { only_if_due: false, detach: false }))?)?;
    let latest: Vec<Beat> = client.list(ListBeats::default(), 5).unwrap_or_default();
    let Some(beat) = latest.into_iter().find(|beat| Some(beat.id) == watcher.conversation) else {
        return Ok(outcome.report());
    };
    format.print(&beat, print_beat)?;
    if beat.ending == Some(BeatEnding::Waiting) {
        tell!("To see what it waits for, run: hexis inbox");
    }
    Ok(outcome.report())
}

fn print_status(status: &HeartbeatStatus) -> Result {
    let used = format!("steps: {}, tokens: {}", status.steps_today, status.tokens_today);
    Table::indented()
        .row([&"Heartbeat", &describe(status)])
        .row([&"Interval", &format!("{} min", status.interval_minutes)])
        .row([&"Last 24 hours", &used])
        .print()?;
    status.last.iter().try_for_each(print_beat)
}
