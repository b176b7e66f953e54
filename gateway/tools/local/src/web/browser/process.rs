//! Starts Chromium with a profile of its own, in its sandbox and with no network of its own.

use std::io;
use std::os::unix::fs::chown;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use hexis_files::StagedFolder;
use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;

use crate::shell::{PATH, Session};

const NAMES: [&str; 5] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];
/// Chromium takes commands on descriptor 3 and answers on 4, so no port is open to other programs.
const ON_PIPES: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null"#;
/// Chromium has no sandbox as root.
const NOBODY: u32 = 65534;
const FLAGS: [&str; 12] = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--window-size=1280,900",
    "--mute-audio",
    "--disable-extensions",
    "--disable-background-networking",
    "--disable-breakpad",
    // These would call Google from the agent's tab, the first with the shape of each form that it shows.
    "--disable-features=AutofillServerCommunication,AimEnabled,PreconnectToSearch",
    // Only the proxy can be reached, and only the agent's page is told of it.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];

/// Dropping it ends Chromium, and then deletes its profile.
pub(super) struct Process {
    _session: Session,
    _child: Box<dyn ChildWrapper>,
    /// Why it ended, once it has.
    pub last_words: JoinHandle<String>,
    _profile: StagedFolder,
}

/// The program that is `named`, or else one that is installed.
pub fn find(named: Option<&Path>) -> Option<PathBuf> {
    match named {
        Some(named) => which::which(named).ok(),
        None => NAMES.iter().find_map(|name| which::which(name).ok()),
    }
}

pub(super) fn start(program: &Path) -> io::Result<(Process, ChildStdin, ChildStdout)> {
    // A scratch folder would be out of reach of the account that root's browser runs as.
    let profile = StagedFolder::new(&std::env::temp_dir()).map_err(io::Error::other)?;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", ON_PIPES]).arg(program).args(FLAGS);
    command.arg(format!("--user-data-dir={}", profile.path().join("profile").display()));
    command.current_dir(profile.path()).env_clear().envs([("PATH", PATH), ("LANG", "C.UTF-8")]);
    command.envs([("HOME", profile.path()), ("TMPDIR", profile.path())]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    if rustix::process::geteuid().is_root() {
        chown(profile.path(), Some(NOBODY), Some(NOBODY))?;
        command.uid(NOBODY).gid(NOBODY);
    }
    let mut child = CommandWrap::from(command).wrap(ProcessSession).spawn()?;
    let session = Session::of(child.id());
    let (Some(input), Some(output), Some(errors)) =
        (child.stdin().take(), child.stdout().take(), child.stderr().take())
    else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    let last_words = tokio::spawn(last_words(errors));
    Ok((Process { _session: session, _child: child, last_words, _profile: profile }, input, output))
}

async fn last_words(errors: ChildStderr) -> String {
    let (mut lines, mut last) = (BufReader::new(errors).split(b'\n'), String::new());
    while let Ok(Some(line)) = lines.next_segment().await {
        let line = String::from_utf8_lossy(&line);
        if line.contains("No usable sandbox") {
            return "it has no sandbox here. Allow user namespaces, or install chromium-sandbox"
                .into();
        }
        crate::text::head(&line, 300).clone_into(&mut last);
    }
    last
}
