//! One question to the user's own `claude` program. It gets no tool, no file and none of the
//! gateway's keys, and it signs in as it always does.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use hexis_files::ScratchFolder;
use process_wrap::tokio::{CommandWrap, ProcessSession};
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::shell::Session;

const FLAGS: &[&str] = &[
    "--print",
    "--output-format=json",
    "--tools=",
    "--strict-mcp-config",
    "--safe-mode",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--system-prompt=Answer the question. You have no tools.",
];
/// What it needs to find its login and the network.
const INHERITED: &[&str] = &[
    "HOME",
    "USER",
    "PATH",
    "LANG",
    "XDG_CONFIG_HOME",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "https_proxy",
    "http_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
];
/// It has no width, and parts an `@` from the space before it.
const JOINER: &str = "\u{2060}";
const MAX_COMPLAINT: usize = 300;

/// No process outlives the call, even when its future is dropped.
pub async fn ask(
    program: &Path,
    question: &str,
    model: Option<&str>,
    patience: Duration,
) -> Result<String, String> {
    let ended = tokio::time::timeout(patience, run(program, question, model)).await;
    let ended =
        ended.map_err(|_| format!("claude gave no answer within {patience:?}, and was ended"))?;
    let output = ended.map_err(|why| format!("cannot run claude: {why}"))?;
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    match answer["result"].as_str() {
        Some(words) if answer["is_error"] == false => Ok(words.replace(JOINER, "")),
        _ if answer["api_error"] == "no_credential" => {
            Err("claude is not signed in. As the gateway's account, run: claude auth login".into())
        }
        said => {
            let errors = String::from_utf8_lossy(&output.stderr);
            let why: String = said.unwrap_or(errors.trim()).chars().take(MAX_COMPLAINT).collect();
            Err(format!("claude failed ({}): {why}", output.status))
        }
    }
}

async fn run(
    program: &Path,
    question: &str,
    model: Option<&str>,
) -> io::Result<std::process::Output> {
    let empty = ScratchFolder::new()?;
    let mut command = Command::new(program);
    command
        .args(FLAGS)
        .args(model.map(|model| format!("--model={model}")))
        .current_dir(empty.path())
        .env_clear()
        .envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
        .envs([
            ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = CommandWrap::from(command).wrap(ProcessSession).spawn()?;
    let (_session, input) = (Session::of(child.id()), child.stdin().take());
    // Even with no tools, it reads the file that `@PATH` names. The variable above is not documented,
    // so no `@` is left where it would count.
    let question = format!("The question:\n{}", question.replace('@', &format!("{JOINER}@")));
    let write = async move {
        if let Some(mut input) = input {
            // One that has ended early says why itself.
            let _ = input.write_all(question.as_bytes()).await;
        }
    };
    tokio::join!(write, Box::into_pin(child.wait_with_output())).1
}
