//! systemd's user units.

use std::env;
use std::path::PathBuf;

use super::{MARK, Manager, Part, State, Unit, call};
use crate::Result;

pub struct Systemd;

impl Manager for Systemd {
    fn file(&self, name: &str) -> Option<PathBuf> {
        let named =
            env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        Some(
            named
                .or_else(|| Some(env::home_dir()?.join(".config")))?
                .join("systemd/user")
                .join(unit(name)),
        )
    }

    fn render(&self, Unit { part, argv, environment, .. }: &Unit) -> String {
        let argv: Vec<_> = argv.iter().map(|word| quote(word)).collect();
        let environment: String = environment
            .iter()
            .map(|(name, value)| format!("Environment={}\n", quote(&format!("{name}={value}"))))
            .collect();
        // The daemon ends its jobs itself. What a job has left behind, such as a program that it
        // opened on the desktop, is not the service's to end.
        let kill_mode = if *part == Part::Node { "process" } else { "mixed" };
        format!(
            "# {MARK}\n[Unit]\nDescription=Hexis {}\nStartLimitIntervalSec=0\n\n\
             [Service]\nType=exec\nExecStart=:{}\n{environment}Restart=on-failure\nRestartSec=5\nKillMode={kill_mode}\nTimeoutStopSec=20\n\n\
             [Install]\nWantedBy=default.target\n",
            part.word(),
            argv.join(" ")
        )
    }

    fn greet(&self) -> Result {
        systemctl(&["show", "--property=Version"]).map(drop).map_err(|error| {
            format!(
                "{error}\nThis account has no systemd session. Log in as it directly or over ssh, and not by su or sudo. \
                 Without systemd, `hexis up` and `hexis node run` do the same work."
            )
            .into()
        })
    }

    fn enable(&self, name: &str) -> Result {
        systemctl(&["daemon-reload"])?;
        systemctl(&["enable", &unit(name)]).map(drop)
    }

    fn remove(&self, name: &str, remove_file: &dyn Fn() -> Result) -> Result {
        systemctl(&["disable", &unit(name)])?;
        remove_file()?;
        systemctl(&["daemon-reload"]).map(drop)
    }

    fn start(&self, name: &str) -> Result {
        systemctl(&["start", &unit(name)]).map(drop)
    }

    fn stop(&self, name: &str) -> Result {
        systemctl(&["stop", &unit(name)]).map(drop)
    }

    fn state(&self, name: &str) -> Result<State> {
        let shown =
            systemctl(&["show", "--property=UnitFileState,ActiveState,MainPID", &unit(name)])?;
        let field =
            |name: &str| shown.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
        Ok(State {
            enabled: field("UnitFileState") == Some("enabled"),
            active: matches!(field("ActiveState"), Some("active" | "activating")),
            pid: field("MainPID").and_then(|pid| pid.parse().ok()).filter(|pid| *pid != 0),
        })
    }
}

/// Has this account's services start at boot, and outlast its last logout.
pub fn enable_linger() -> Result {
    if cfg!(target_os = "macos") {
        return Err(
            "launchd has no --enable-linger. Its agents run while you are logged in.".into()
        );
    }
    let failed = |error| {
        format!("{error}\nAs an administrator, run: sudo loginctl enable-linger $USER").into()
    };
    call("loginctl", &["enable-linger"]).map(drop).map_err(failed)
}

/// `None` where nothing says.
pub fn lingers() -> Option<bool> {
    let account = rustix::process::getuid().as_raw().to_string();
    call("loginctl", &["show-user", &account, "--property=Linger", "--value"])
        .ok()
        .map(|said| said.trim() == "yes")
}

fn unit(name: &str) -> String {
    format!("{name}.service")
}

fn systemctl(arguments: &[&str]) -> Result<String> {
    call("systemctl", &[&["--user"], arguments].concat())
}

/// One word of a unit. The colon before a command keeps `$` as it is.
fn quote(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}
