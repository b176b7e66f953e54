//! The program `hexis-gateway`. Users type only `hexis`, which runs this with a task.

mod error;
mod gateway;
mod model;
mod ports;
mod tasks;
mod upkeep;

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use hexis_instance::Instance;
use hexis_instance::task::{self, PROGRAM, Task, Versioned};
use hexis_protocol::VERSION;
use serde_json::Value;

/// As for a command line that cannot be parsed.
const MISUSED: u8 = 2;

pub fn main() -> ExitCode {
    if env::args_os().nth(1).is_some_and(|word| word == "--version" || word == "-V") {
        let _ = writeln!(io::stdout(), "{PROGRAM} {VERSION}");
        return ExitCode::SUCCESS;
    }
    if env::args_os().nth(1).is_some_and(|word| word == hexis_reader::ARGUMENT) {
        return hexis_reader::serve();
    }
    let (why, code) = match given().map(|(instance, task)| tasks::run(&instance, task)) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(error)) => (error.to_string(), ExitCode::FAILURE),
        Err(why) => (why, MISUSED.into()),
    };
    let _ = writeln!(io::stderr(), "error: {}", hexis_text::escape_lines(&why));
    code
}

fn given() -> Result<(Instance, Task), String> {
    let read = || {
        let home = PathBuf::from(env::var_os(Instance::HOME_VARIABLE)?);
        let instance = Instance::new(&home, env::var(Instance::NAME_VARIABLE).ok()?.parse().ok()?);
        Some((
            instance,
            serde_json::from_str::<Versioned<Value>>(&env::var(task::VARIABLE).ok()?).ok()?,
        ))
    };
    let (instance, Versioned { version, task }) = read().ok_or_else(|| {
        format!(
            "{PROGRAM} is started by hexis. For a gateway in the foreground, run: hexis gateway run"
        )
    })?;
    let task = serde_json::from_value(task).ok().filter(|_| version == VERSION).ok_or_else(|| {
        format!("hexis {version} cannot work with this {PROGRAM}, {VERSION}. Install both from one release.")
    })?;
    Ok((instance, task))
}
