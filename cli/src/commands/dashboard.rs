//! `hexis ui` and `hexis open`.

use std::env;
use std::net::Ipv4Addr;
use std::process::{Command, Stdio};

use hexis_dashboard::{Dashboard, LINK_PATH, Upstream};
use hexis_files::{self as files, LockPath};
use hexis_protocol::Secret;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tokio::runtime::Builder;

use crate::Result;
use crate::background::{self, Mode};
use crate::client::{self, ClientError};
use crate::home::Home;

const USUAL_PORT: u16 = 3477;

#[derive(clap::Args)]
pub struct Open {
    /// On loopback [default: 3477, or a free one for an instance that is not the default]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the link
    #[arg(long)]
    no_open: bool,
}

#[derive(clap::Args)]
pub struct Ui {
    #[command(flatten)]
    open: Open,
    #[command(flatten)]
    mode: Mode,
}

/// What a running dashboard says of itself, in a private file.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub pid: u32,
    pub started_at: Timestamp,
    pub port: u16,
    background: bool,
    key: Secret,
}

pub fn lock(home: &Home) -> LockPath<Report> {
    LockPath::new(home.instance.folder(), "dashboard")
}

/// One that somebody runs in the foreground is theirs to stop.
pub fn stop(home: &Home) -> Result<bool> {
    background::stop(&lock(home), |report| report.background.then_some(report.pid))
}

impl Ui {
    pub fn run(self, home: &Home) -> Result {
        files::create_dir(home.instance.folder())?;
        let Some(held) = lock(home).acquire()? else { return self.open.run(home) };
        let (port, background) = (self.open.port(home), self.mode.background);
        hexis_runtime::serve(
            &log_path(home),
            background,
            Builder::new_current_thread(),
            async |shutdown| {
                let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
                let listener = listener.map_err(|error| {
                    format!("cannot listen on port {port}: {error}. Pick another with --port.")
                })?;
                let (port, key, instance) =
                    (listener.local_addr()?.port(), Secret::random(), home.instance.clone());
                let find = move || {
                    let (address, token) =
                        client::locate(&instance).map_err(|error| error.to_string())?;
                    Ok(Upstream {
                        origin: format!("http://{address}"),
                        authorization: format!("Bearer {}", token.reveal()),
                    })
                };
                let dashboard = Dashboard::new(port, key.clone(), Box::new(find))?;
                held.publish(&Report {
                    pid: std::process::id(),
                    started_at: Timestamp::now(),
                    port,
                    background,
                    key,
                })?;
                if !background {
                    self.open.show(home, &dashboard.link())?;
                    tell!("The dashboard runs until Ctrl+C. For another link, run: hexis open");
                }
                tokio::select! {
                    failed = dashboard.serve(listener) => Ok(failed?),
                    () = shutdown => Ok(()),
                }
            },
        )
    }
}

impl Open {
    pub fn run(self, home: &Home) -> Result {
        if lock(home).holder()?.is_none() {
            let port = format!("--port={}", self.port(home));
            let command = background::hexis(home, &["ui", &port])?;
            background::start(command, &log_path(home), |_| Ok(lock(home).holder()?.is_some()))?;
            tell!("Started the dashboard. It runs until: hexis down");
        }
        let Report { port, key, pid, .. } =
            lock(home).holder()?.ok_or("the dashboard has stopped. Run: hexis ui")?;
        if self.port.is_some_and(|asked| asked != 0 && asked != port) {
            return Err(format!(
                "the dashboard is on port {port} already (pid {pid}). Leave --port out, or stop it."
            )
            .into());
        }
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let request = agent.post(format!("http://127.0.0.1:{port}{LINK_PATH}"));
        let mut answer =
            request.header("Authorization", format!("Bearer {}", key.reveal())).send_empty()?;
        self.show(home, &answer.body_mut().read_to_string()?)
    }

    fn port(&self, home: &Home) -> u16 {
        self.port.unwrap_or(if home.instance.is_default() { USUAL_PORT } else { 0 })
    }

    fn show(&self, home: &Home, link: &str) -> Result {
        say!("{link}");
        if let Err(away @ (ClientError::NotRunning | ClientError::Bridge(_))) =
            client::locate(&home.instance)
        {
            tell!("warning: {away}");
        }
        if self.no_open || !browse(home, link)? {
            tell!("Open that link in a browser. It signs in once, within 5 minutes.");
        } else {
            tell!("If the browser does not show the dashboard, open that link in it.");
        }
        Ok(())
    }
}

fn log_path(home: &Home) -> std::path::PathBuf {
    home.instance.folder().join("dashboard.log")
}

/// Says whether a browser was started. With no display, one for the terminal would spend the link.
fn browse(home: &Home, link: &str) -> Result<bool> {
    let has_display = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| env::var_os(name).is_some());
    let usual = if cfg!(target_os = "macos") {
        Some("open")
    } else if cfg!(windows) {
        Some("explorer")
    } else {
        has_display.then_some("xdg-open")
    };
    let Some(browser) = env::var_os("BROWSER").or(usual.map(Into::into)) else { return Ok(false) };
    // Every account can read a program's arguments, and the link signs in whoever comes first.
    let page = home.instance.folder().join("sign-in.html");
    let forward = format!(
        "<!doctype html><title>Hexis</title><meta http-equiv=\"refresh\" content=\"0; url={link}\">\n"
    );
    files::replace(&page, forward.as_bytes())?;
    let mut browser = Command::new(browser);
    browser.arg(page).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(browser.spawn().is_ok())
}
