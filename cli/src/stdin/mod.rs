//! Whether somebody is sending input to this command.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::io::{self, IsTerminal};

#[derive(clap::Args, Default)]
pub struct Stdin {
    /// Ignore stdin, as in a `while read` loop
    #[arg(short = 'n', long)]
    no_stdin: bool,
}

impl Stdin {
    pub fn is_ignored(&self) -> bool {
        self.no_stdin
    }

    /// Reads nothing. It waits while a program that is piped into this one has yet to write or exit.
    pub fn has_input(&self) -> bool {
        !self.no_stdin && !io::stdin().is_terminal() && system::has_input()
    }
}
