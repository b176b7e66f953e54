//! Running the confined process that parses a document.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use hexis_reader::{ARGUMENT, MAX_MEMORY, MAX_SECONDS, MAX_TEXT, Request};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use crate::error::Unread;

/// Its own limit counts only the processor's time.
const PATIENCE: Duration = Duration::from_secs(3 * MAX_SECONDS);
/// JSON and the locators make it longer than the text.
const MAX_ANSWER: u64 = 6 * MAX_TEXT as u64;
/// What the kernel ends it with at its limit on time.
const KILLED: i32 = 9;

pub(crate) async fn ask(request: &Request, bytes: &[u8]) -> Result<Vec<u8>, Unread> {
    let too_slow = || Unread::Failed(format!("reading it takes more than {MAX_SECONDS} seconds"));
    let ended =
        tokio::time::timeout(PATIENCE, run(request, bytes)).await.map_err(|_| too_slow())?;
    let ended = ended.map_err(|why| Unread::Failed(format!("its reader cannot be run: {why}")))?;
    match ended.status.signal() {
        _ if ended.status.success() => Ok(ended.stdout),
        Some(KILLED) => Err(too_slow()),
        _ if ended.stderr.starts_with(b"memory allocation") => Err(Unread::Failed(format!(
            "reading it takes more than {} MiB of memory",
            MAX_MEMORY >> 20
        ))),
        _ => Err(Unread::Failed("it is damaged in a way that stops its reader".to_owned())),
    }
}

async fn run(request: &Request, bytes: &[u8]) -> io::Result<std::process::Output> {
    // On Linux, this is the running program even after an upgrade has replaced its file.
    let own = if cfg!(target_os = "linux") {
        PathBuf::from("/proc/self/exe")
    } else {
        std::env::current_exe()?
    };
    let mut command = Command::new(own);
    command.arg(ARGUMENT).env_clear().current_dir("/").kill_on_drop(true);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (Some(mut input), Some(output), Some(errors)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    let line = serde_json::to_string(request)? + "\n";
    let write = async move {
        input.write_all(line.as_bytes()).await?;
        input.write_all(bytes).await
    };
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    // A pipe is closed at its limit, which ends a child that writes on. How it ended says the rest.
    let _ = tokio::join!(
        write,
        async { output.take(MAX_ANSWER).read_to_end(&mut stdout).await },
        async { errors.take(1024).read_to_end(&mut stderr).await },
    );
    Ok(std::process::Output { status: child.wait().await?, stdout, stderr })
}
