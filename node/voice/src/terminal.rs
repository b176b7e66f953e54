//! Results go to stdout. Progress, questions and errors go to stderr.

use hexis_text as text;
use serde::Serialize;

use crate::Result;

/// Prints a line of the result. A closed pipe ends the command, and does not panic.
macro_rules! say {
    ($($format:tt)*) => {{
        use std::io::Write as _;
        writeln!(std::io::stdout(), $($format)*)?
    }};
}

/// Prints a line for the person, or for the daemon's log.
macro_rules! tell {
    ($($format:tt)*) => {{
        use std::io::Write as _;
        let _ = writeln!(std::io::stderr(), $($format)*);
    }};
}

pub fn print_json(value: &impl Serialize) -> Result {
    say!("{}", text::escape_json(&serde_json::to_string_pretty(value)?));
    Ok(())
}
