//! One connection to a host, which its commands share.

use std::path::Path;
use std::process::Stdio;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hexis_files::ScratchFolder;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::Host;
use crate::Error;

/// With no configuration file read, there is no proxy, forwarding or other key besides.
const OPTIONS: [&str; 11] = [
    "BatchMode=yes",
    "IdentitiesOnly=yes",
    "IdentityAgent=none",
    "PreferredAuthentications=publickey",
    "StrictHostKeyChecking=yes",
    "GlobalKnownHostsFile=/dev/null",
    "UpdateHostKeys=no",
    "ClearAllForwardings=yes",
    "ServerAliveInterval=10",
    "ControlPath=control",
    "LogLevel=ERROR",
];
const READY: &str = "hexis-ready";
/// Of what a host says before it is ready.
const MAX_SAID: u64 = 64 << 10;

/// Its processes end when it is dropped or, since their input closes, when the gateway dies.
pub struct Link {
    host: Host,
    master: Mutex<Child>,
    /// Started ahead, so that a command waits neither for `ssh` nor for the host to start a shell.
    spare: Mutex<Option<Result<Child, Error>>>,
    /// Holds the master's socket.
    folder: ScratchFolder,
}

impl Link {
    pub async fn open(host: &Host, patience: Duration) -> Result<Self, Error> {
        let folder = ScratchFolder::new().map_err(Error::Ssh)?;
        let mut master = ssh(host, folder.path(), "yes", &format!("echo {READY}; exec cat"))?;
        let (stdout, stderr) = (master.stdout.take(), master.stderr.take());
        let refusal = async {
            let mut lines = BufReader::new(stdout?.take(MAX_SAID)).split(b'\n');
            while let Ok(Some(line)) = lines.next_segment().await {
                if line.ends_with(READY.as_bytes()) {
                    return None;
                }
            }
            let mut said = Vec::new();
            let _ = stderr?.take(MAX_SAID).read_to_end(&mut said).await;
            Some(explain(host, &String::from_utf8_lossy(&said)))
        };
        let silence = |_| Some(format!("it did not answer within {patience:?}"));
        if let Some(cause) = timeout(patience, refusal).await.unwrap_or_else(silence) {
            return Err(Error::Unreached { host: host.name.clone(), cause });
        }
        Ok(Self { host: host.clone(), master: master.into(), spare: None.into(), folder })
    }

    pub fn leads_to(&self, host: &Host) -> bool {
        self.host == *host && is_running(&mut lock(&self.master))
    }

    /// A `sh` on the host that waits for its script.
    pub(super) fn shell(&self) -> Result<Child, Error> {
        let spare = lock(&self.spare).take().and_then(Result::ok);
        spare.and_then(|mut it| is_running(&mut it).then_some(it)).map_or_else(|| self.start(), Ok)
    }

    pub(super) fn prepare_shell(&self) {
        if is_running(&mut lock(&self.master)) {
            lock(&self.spare).get_or_insert_with(|| self.start());
        }
    }

    fn start(&self) -> Result<Child, Error> {
        ssh(&self.host, self.folder.path(), "no", "exec sh")
    }
}

fn ssh(host: &Host, folder: &Path, is_master: &str, remote: &str) -> Result<Child, Error> {
    let file = |option: &str, path: &Path| {
        format!("{option}=\"{}\"", path.display().to_string().replace('%', "%%"))
    };
    let own = [
        file("IdentityFile", &host.identity),
        file("UserKnownHostsFile", &host.known_hosts),
        format!("ControlMaster={is_master}"),
    ];
    let options = OPTIONS.into_iter().chain(own.iter().map(String::as_str));
    Command::new("ssh")
        .args(["-F", "/dev/null", "-T", "-a", "-x", "-p", &host.port.to_string(), "-l", &host.user])
        .args(options.flat_map(|option| ["-o", option]))
        .args(["--", &host.name, remote])
        .current_dir(folder)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(Error::Ssh)
}

fn explain(host: &Host, said: &str) -> String {
    let Host { user, identity, known_hosts, .. } = host;
    if said.contains("HOST IDENTIFICATION HAS CHANGED") {
        format!(
            "its key is not the one in {known_hosts:?}. Another machine may be posing as it. \
             Replace that line only if you know why the key changed"
        )
    } else if said.contains("Host key verification failed") {
        format!("{known_hosts:?} has no key for it. Add its key, after checking the fingerprint")
    } else if said.contains("UNPROTECTED PRIVATE KEY") {
        format!("others can read {identity:?}. Give that file the mode 600")
    } else if said.contains("Permission denied (") {
        format!("it did not take {identity:?} for {user}. The key must have no passphrase")
    } else {
        let last = said.lines().rfind(|line| !line.trim().is_empty());
        last.unwrap_or("it gave no shell").trim().trim_end_matches('.').to_owned()
    }
}

fn is_running(child: &mut Child) -> bool {
    matches!(child.try_wait(), Ok(None))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
