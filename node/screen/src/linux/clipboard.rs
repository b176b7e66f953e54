//! On Linux, the program that copied a text hands it to each one that pastes. So writing the
//! clipboard leaves a process behind.

use std::env;
use std::fs::File;
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::stdio::{dup2_stdin, dup2_stdout};

use crate::error::{Cause, Error};
use crate::request::TEXT_VARIABLE;

/// The names under which programs offer UTF-8, the best first.
pub(super) const TEXT_TYPES: [&str; 3] = ["text/plain;charset=utf-8", "UTF8_STRING", "text/plain"];
/// The old name for text, which is Latin-1 on X11.
pub(super) const LEGACY_TEXT_TYPE: &str = "STRING";
/// Offered beside a password. Its only defined value is `secret`, so the offer is enough.
pub(super) const SECRET_TYPE: &str = "x-kde-passwordManagerHint";

/// How long the clipboard's owner gets to hand its text over.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);
pub(super) const NO_ANSWER: &str = "the program that owns it does not answer";

/// The daemon ends every process that has a finished job's id in this variable.
const JOB_VARIABLE: &str = "HEXIS_JOB_ID";
const READY: &str = "ready";

pub fn write_clipboard(text: &str) -> Result<(), Error> {
    // A missing display is explained here, in the same words as for any other command.
    super::session()?;
    start_server(text).map_err(Error::ClipboardWrite)
}

fn start_server(text: &str) -> Result<(), Cause> {
    let mut server = Command::new(env::current_exe()?)
        .args(["clipboard", "serve"])
        .env_remove(TEXT_VARIABLE)
        .env_remove(JOB_VARIABLE)
        .current_dir("/")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    server.stdin.take().ok_or("its server has no stdin")?.write_all(text.as_bytes())?;
    let said = io::read_to_string(server.stdout.take().ok_or("its server has no stdout")?)?;
    match said.as_str() {
        READY => Ok(()),
        "" => Err(format!("its server ended with {}", server.wait()?).into()),
        _ => Err(said.into()),
    }
}

/// The process that stays. It takes the text on stdin, and says on stdout that it is ready or why not.
pub fn serve_clipboard() -> Result<(), Error> {
    let serve = || -> Result<(), Cause> {
        let text = io::read_to_string(io::stdin())?;
        super::session()?.serve_clipboard(&text, detach)
    };
    serve().inspect_err(|cause| print!("{cause}")).map_err(Error::ClipboardWrite)
}

/// Until the clipboard has the text, this process belongs to the job, and ends with it.
fn detach() -> Result<(), Cause> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    rustix::process::setsid()?;
    dup2_stdin(&null)?;
    let mut stdout = io::stdout();
    stdout.write_all(READY.as_bytes()).and_then(|()| stdout.flush())?;
    Ok(dup2_stdout(&null)?)
}
