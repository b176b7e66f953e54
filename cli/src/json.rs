//! `--json`.

use hexis_text as text;
use serde::Serialize;

use crate::Result;

#[derive(clap::Args, Clone, Copy)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Format {
    pub fn is_json(self) -> bool {
        self.json
    }

    /// Prints `value` as JSON if that was asked for, and otherwise as `plain` does.
    pub fn print<T: Serialize>(self, value: &T, plain: impl FnOnce(&T) -> Result) -> Result {
        if !self.json {
            return plain(value);
        }
        say!("{}", text::escape_json(&serde_json::to_string_pretty(value)?));
        Ok(())
    }
}
