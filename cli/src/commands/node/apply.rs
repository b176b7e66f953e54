//! `node apply`.

use std::path::PathBuf;

use hexis_daemon::Change;
use serde::Serialize;

use crate::Result;
use crate::home::Home;
use crate::json::Format;

#[derive(clap::Args)]
#[command(after_help = "\
Its output begins with `changed`, `unchanged`, or with --check `would change`. It exits with 0 for each.")]
pub struct Apply {
    /// A policy.toml, in which paths may begin with ~ and programs may be bare names
    file: PathBuf,
    /// Say what would change, and change nothing
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Applied {
    changed: bool,
    changes: Vec<Change>,
}

impl Apply {
    pub fn run(self, home: &Home) -> Result {
        home.node.require()?;
        let changes = home.node.policy().apply(&self.file, self.check)?;
        self.format.print(
            &Applied { changed: !changes.is_empty(), changes },
            |Applied { changed, changes }| {
                match (changed, self.check) {
                    (false, _) => say!("unchanged"),
                    (true, true) => say!("would change"),
                    (true, false) => say!("changed"),
                }
                for Change { action, what } in changes {
                    say!("  {action} {what}");
                }
                Ok(())
            },
        )?;
        if self.check { Ok(()) } else { super::policy::warn_of_rules(home) }
    }
}
