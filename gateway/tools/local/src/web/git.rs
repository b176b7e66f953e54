//! Getting the files of a git repository, under the rules of a fetch.

use std::net::IpAddr;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use process_wrap::tokio::{CommandWrap, ProcessSession};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::fetch::{FetchArgs, exceptions, failed, permitted_addresses};
use crate::shell::Session;
use crate::{Error, text};

const PATIENCE: Duration = Duration::from_mins(5);
/// Neither the pack that is downloaded nor the files in it may pass 512 MiB. A small pack can name
/// one large file many times over.
const LIMITED: &str = r#"ulimit -f 1048576 && git "$@" . &&
git ls-tree -r -l HEAD | awk '{ size += $4 + 4096 } size > 2 ^ 29 { exit 1 }' ||
{ [ ! -e .git ] || echo 'it is empty, or its files take more than 512 MiB' >&2; exit 1; }
exec git -c core.symlinks=false checkout --quiet HEAD -- ."#;
/// The first that can be told which address a host has.
const OLDEST: [u32; 2] = [2, 37];
const SETTINGS: [&str; 5] = [
    "protocol.allow=never",
    "protocol.http.allow=always",
    "protocol.https.allow=always",
    "http.followRedirects=false",
    "gc.auto=0",
];

/// Puts the newest files of a public repository into the empty `folder`. Git gets none of the
/// account's settings or credentials.
pub async fn clone(args: &FetchArgs, allowed: &[String], folder: &Path) -> Result<(), Error> {
    let url = args.target()?;
    let addresses = permitted_addresses(&url, &exceptions(allowed)?).await?;
    if version().await.is_none_or(|version| version[..] < OLDEST[..]) {
        return Err(failed(&url, "the gateway's machine needs git, 2.37 or newer"));
    }
    let (host, address) = (url.host_str().unwrap_or_default(), addresses[0]);
    let pinned = match address.ip() {
        IpAddr::V4(ip) => format!("http.curloptResolve={host}:{}:{ip}", address.port()),
        IpAddr::V6(ip) => format!("http.curloptResolve={host}:{}:[{ip}]", address.port()),
    };
    let settings = SETTINGS.into_iter().chain(url.domain().map(|_| pinned.as_str()));
    let mut git = Command::new("/bin/sh");
    git.args(["-c", LIMITED, "git"]).args(settings.flat_map(|setting| ["-c", setting]));
    git.args(["clone", "--quiet", "--depth=1", "--no-checkout", "--template=", "--", url.as_str()]);
    git.current_dir(folder);
    git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    git.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_TERMINAL_PROMPT", "0")]);
    git.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let cloned = async {
        let mut child = CommandWrap::from(git).wrap(ProcessSession).spawn()?;
        let (_session, mut said) = (Session::of(child.id()), Vec::new());
        if let Some(stderr) = child.stderr().take() {
            stderr.take(1 << 16).read_to_end(&mut said).await?;
        }
        child.wait().await.map(|status| (status, String::from_utf8_lossy(&said).into_owned()))
    };
    match tokio::time::timeout(PATIENCE, cloned).await {
        Ok(Ok((status, _))) if status.success() => Ok(()),
        Ok(Ok((_, said))) => Err(failed(&url, text::tail(said.trim(), 500))),
        Ok(Err(error)) => Err(failed(&url, error)),
        Err(_) => Err(failed(&url, format!("it took more than {PATIENCE:?}"))),
    }
}

async fn version() -> Option<Vec<u32>> {
    let said = Command::new("git").arg("--version").output().await.ok()?.stdout;
    let number = str::from_utf8(&said).ok()?.split_whitespace().nth(2)?;
    Some(number.split('.').map_while(|part| part.parse().ok()).collect())
}
