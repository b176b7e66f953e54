//! Keeps `hexis-voice serve` running while speech is on. Its crash costs the link nothing.

mod turn;

use std::convert::Infallible;
use std::io;
use std::process::Stdio;
use std::time::{Duration, Instant};

use hexis_text as text;
use hexis_voice_contract::PROGRAM;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStderr, Command};

use crate::NodeHome;
use crate::capability::helper;
use crate::link::Node;
use crate::speech::Speech;

const FIRST_WAIT: Duration = Duration::from_secs(1);
/// A helper that lasted this long worked, and one that never does is tried this seldom.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub(crate) async fn supervise(node: &Node, home: &NodeHome) -> Infallible {
    let mut wanted = node.policy.speech();
    loop {
        let speech = *wanted.borrow_and_update();
        let mut running = None;
        tokio::select! {
            _ = wanted.changed() => {}
            never = keep_up(node, home, speech, &mut running) => match never {},
        }
        // Waited for, so that its successor finds the devices and the socket free.
        if let Some(mut child) = running {
            let _ = child.kill().await;
        }
    }
}

async fn keep_up(
    node: &Node,
    home: &NodeHome,
    speech: Option<Speech>,
    running: &mut Option<Child>,
) -> Infallible {
    let Some(Speech { turns, .. }) = speech else { return std::future::pending().await };
    let mut wait = FIRST_WAIT;
    loop {
        let began = Instant::now();
        let why = match spawn(home, turns) {
            Ok(child) => attend(node, running.insert(child), turns).await,
            Err(error) => error.to_string(),
        };
        if began.elapsed() > LONGEST_WAIT {
            wait = FIRST_WAIT;
        }
        tracing::warn!("Speech stopped ({why}), and starts again in {} s", wait.as_secs());
        tokio::time::sleep(wait).await;
        wait = LONGEST_WAIT.min(2 * wait);
    }
}

fn spawn(home: &NodeHome, turns: bool) -> io::Result<Child> {
    let mut command = Command::new(helper::find(PROGRAM).map_err(io::Error::other)?);
    command.arg("serve").args(turns.then_some("--turns")).env("HEXIS_HOME", home.hexis_home());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // Ctrl+C reaches the daemon alone, which then ends it.
    hexis_system::process::set_apart(command.as_std_mut());
    command.kill_on_drop(true).spawn()
}

/// Serves the helper until it ends, and says how it did.
async fn attend(node: &Node, child: &mut Child, turns: bool) -> String {
    let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    if let (Some(stdin), Some(stdout), Some(stderr)) = pipes {
        // A task, so that its last words are logged whatever else holds the pipe open.
        tokio::spawn(log(stderr));
        if let Err(fault) = turn::relay(node, turns, stdin, stdout).await {
            tracing::warn!("Cannot follow {PROGRAM}: {}", text::escape(&fault.to_string()));
            let _ = child.start_kill();
        }
    }
    child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string())
}

async fn log(stderr: ChildStderr) {
    let mut lines = BufReader::new(stderr).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        tracing::info!("Voice: {}", text::escape(&String::from_utf8_lossy(&line)));
    }
}
