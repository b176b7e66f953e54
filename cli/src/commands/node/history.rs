//! `node history`.

use hexis_daemon::HistoryEntry;
use hexis_protocol::receipt::Statement;
use hexis_protocol::{JobState, capability};
use hexis_text as text;
use jiff::Timestamp;

use crate::Result;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, relative};
use crate::values::Limit;

#[derive(clap::Args)]
pub struct History {
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    format: Format,
}

impl History {
    pub fn run(self, home: &Home) -> Result {
        home.node.require()?;
        self.format.print(&home.node.history().latest(self.limit.limit)?, |receipts| {
            if receipts.is_empty() {
                tell!("No job has run on this node in the time that it keeps.");
                return Ok(());
            }
            print(receipts)
        })
    }
}

pub fn print(entries: &[HistoryEntry]) -> Result {
    let mut table = Table::headed(["JOB", "ENDED", "STATE", "EXIT", "ASKED BY", "ARGV"]);
    for entry in entries {
        let Statement { job, state, exit_code, .. } = &entry.statement;
        let exit = exit_code.map(|code| code.to_string()).unwrap_or_default();
        let asker = entry.asked_by.as_deref().unwrap_or_default();
        table.row([job, &relative(ended(entry)), state, &exit, &asker, &describe(entry)]);
    }
    table.print()
}

pub fn ended(entry: &HistoryEntry) -> Timestamp {
    Timestamp::from_millisecond(entry.statement.ended_ms.cast_signed()).unwrap_or_default()
}

/// What ran, or what was asked for and why it did not.
pub fn describe(entry: &HistoryEntry) -> String {
    let Statement { capability, command, argv, state, .. } = &entry.statement;
    if entry.has_run() {
        let is_wake = capability.as_str() == capability::VOICE_TURN.name;
        return if is_wake {
            "the microphone heard the wake phrase, and listened".to_owned()
        } else {
            text::argv(argv)
        };
    }
    let why = entry
        .reason
        .as_deref()
        .filter(|_| state == JobState::Refused.as_str())
        .unwrap_or("it never ran");
    let more =
        entry.refusals_left_out.map(|count| format!(" ({count} refusals before it were not kept)"));
    format!("{capability} {command} {}: {why}{}", text::argv(&entry.args), more.unwrap_or_default())
}
