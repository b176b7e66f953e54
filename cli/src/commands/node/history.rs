//! `node history`.

use hexis_protocol::receipt::Statement;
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
            let mut table = Table::headed(["JOB", "ENDED", "STATE", "EXIT", "ARGV"]);
            for Statement { job, ended_ms, state, exit_code, argv, .. } in
                receipts.iter().map(|receipt| &receipt.statement)
            {
                let ended = Timestamp::from_millisecond(ended_ms.cast_signed())?;
                let exit = exit_code.map(|code| code.to_string()).unwrap_or_default();
                table.row([job, &relative(ended), state, &exit, &text::argv(argv)]);
            }
            table.print()
        })
    }
}
