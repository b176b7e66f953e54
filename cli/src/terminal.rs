//! Results go to stdout. Progress, questions and errors go to stderr.

use std::io::{self, IsTerminal};

use crate::Result;

/// Prints a line of the result. A closed pipe ends the command, and does not panic.
macro_rules! say {
    () => { say!("") };
    ($($format:tt)*) => {{
        use std::io::Write as _;
        writeln!(std::io::stdout(), $($format)*)?
    }};
}

/// Prints a line for the person, if there is anywhere to print it.
macro_rules! tell {
    ($($format:tt)*) => {{
        use std::io::Write as _;
        let _ = writeln!(std::io::stderr(), $($format)*);
    }};
}

/// Ctrl+C on a terminal in raw mode, where it sends no signal.
#[derive(Debug, thiserror::Error)]
#[error("interrupted, so nothing was changed")]
pub struct Interrupted;

impl Interrupted {
    /// As a shell reports a command that Ctrl+C ended.
    pub const STATUS: u8 = 130;
}

/// Proof that somebody can answer a question.
pub struct Person(());

impl Person {
    /// Fails at once without a terminal. `instead` says how to do without the question.
    pub fn present(instead: &str) -> Result<Self> {
        if !io::stdin().is_terminal() {
            return Err(format!(
                "this asks first, and there is no terminal to answer on. {instead}"
            )
            .into());
        }
        Ok(Self(()))
    }

    /// Fails unless the answer is yes.
    pub fn confirm(&self, question: &str) -> Result {
        io::Write::write_all(&mut io::stderr(), format!("{question} [y/N] ").as_bytes())?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err("not confirmed, so nothing was done".into()),
        }
    }
}

#[derive(clap::Args)]
pub struct Yes {
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

impl Yes {
    /// Fails unless the answer is yes, or the question was waived.
    pub fn confirm(&self, question: &str) -> Result {
        self.person()?.map_or(Ok(()), |person| person.confirm(question))
    }

    /// Whom to ask, unless the question was waived.
    pub fn person(&self) -> Result<Option<Person>> {
        (!self.yes).then(|| Person::present("To go ahead, add --yes.")).transpose()
    }
}
