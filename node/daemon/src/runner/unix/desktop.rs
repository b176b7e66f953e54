//! Finds a desktop that this account started after the daemon, as happens to a service. Desktops
//! announce themselves to systemd, and a Wayland socket is enough for those that do not.

use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant, SystemTime};

use tokio::process::Command;
use tokio::sync::Mutex;

pub(super) const VARIABLES: &[&str] = &[
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "PULSE_SERVER",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_CURRENT_DESKTOP",
    "XDG_SESSION_TYPE",
];

const SYSTEMD_PATIENCE: Duration = Duration::from_secs(2);
/// How long after its socket appears a desktop may still announce itself.
const STARTING: Duration = Duration::from_secs(60);
const LONGEST_KEPT: Duration = Duration::from_secs(10 * 60);

/// Asking costs a process, which takes longer than most jobs.
static LAST: Mutex<Option<Answer>> = Mutex::const_new(None);

struct Answer {
    signs: Signs,
    variables: Vec<(String, String)>,
    until: Instant,
}

/// What changes when somebody logs in or out.
#[derive(PartialEq)]
struct Signs {
    /// The name and the inode of each display's socket.
    sockets: Vec<(String, u64)>,
    /// The latest change of those, or of the runtime folder.
    changed: SystemTime,
}

pub(super) async fn variables(runtime: &Path) -> Vec<(String, String)> {
    let signs = Signs::in_folder(runtime);
    let wayland = signs.sockets.iter().map(|(name, _)| name).filter(|name| is_wayland(name)).min();
    let mut found =
        Vec::from_iter(wayland.map(|name| ("WAYLAND_DISPLAY".to_owned(), name.clone())));
    if !signs.sockets.is_empty() && runtime.join("systemd").exists() {
        found.extend(announced(signs).await);
    }
    found
}

/// An answer is kept for as long as things had been quiet before it, so a desktop that is still
/// starting is asked about again soon.
async fn announced(signs: Signs) -> Vec<(String, String)> {
    let mut last = LAST.lock().await;
    if let Some(answer) = last.as_ref().filter(|it| it.signs == signs && Instant::now() < it.until)
    {
        return answer.variables.clone();
    }
    let all = systemd_environment().await.unwrap_or_default();
    let pairs = all.lines().filter_map(|line| line.split_once('='));
    let wanted = pairs.filter(|(name, _)| VARIABLES.contains(name));
    let variables: Vec<_> =
        wanted.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();

    let quiet = signs.changed.elapsed().unwrap_or_default();
    let longest = match variables.iter().any(|(name, _)| name.ends_with("DISPLAY")) {
        true => LONGEST_KEPT,
        false if quiet < STARTING => Duration::ZERO,
        // Its user may be about to announce it by hand.
        false => SYSTEMD_PATIENCE,
    };
    *last = Some(Answer {
        signs,
        variables: variables.clone(),
        until: Instant::now() + quiet.min(longest),
    });
    variables
}

impl Signs {
    fn in_folder(runtime: &Path) -> Self {
        let entries = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten();
        let wayland = entries(runtime).filter(|it| it.file_name().to_str().is_some_and(is_wayland));
        let mut changed =
            runtime.metadata().and_then(|it| it.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
        let mut sockets = Vec::new();
        for entry in wayland.chain(entries(Path::new("/tmp/.X11-unix"))) {
            if let Some(socket) = entry.metadata().ok().filter(|it| it.file_type().is_socket()) {
                changed = changed.max(socket.modified().unwrap_or(changed));
                sockets.push((entry.file_name().to_string_lossy().into_owned(), socket.ino()));
            }
        }
        Self { sockets, changed }
    }
}

fn is_wayland(name: &str) -> bool {
    name.starts_with("wayland-")
}

async fn systemd_environment() -> Option<String> {
    let mut command = Command::new("systemctl");
    command.args(["--user", "show-environment"]).stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(SYSTEMD_PATIENCE, command.output()).await.ok()?.ok()?;
    String::from_utf8(output.stdout).ok()
}
