//! `hexis ui` and `hexis open`.

use std::net::Ipv4Addr;

use hexis_dashboard::{Dashboard, LINK_PATH, Route, Upstream, qr, sign_in_link};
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

pub const USUAL_PORT: u16 = 3477;

#[derive(clap::Args)]
pub struct Open {
    /// On loopback [default: 3477, or a free one for an instance that is not the default]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the link
    #[arg(long)]
    no_open: bool,
    /// Show a QR code that signs a phone in, through the route of `hexis tunnel start`
    #[arg(long)]
    qr: bool,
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
        let (port, background) = (port(home, self.open.port)?, self.mode.background);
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
                let dashboard =
                    Dashboard::new(home.instance.folder(), port, key.clone(), Box::new(find))?;
                held.publish(&Report {
                    pid: std::process::id(),
                    started_at: Timestamp::now(),
                    port,
                    background,
                    key,
                })?;
                if !background {
                    self.open.show(home, port, &dashboard.new_code())?;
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
        let report = start(home, self.port)?;
        self.show(home, report.port, &new_code(&report)?)
    }

    fn show(&self, home: &Home, port: u16, code: &Secret) -> Result {
        if self.qr {
            return show_qr(home, code);
        }
        let link = &sign_in_link(&format!("http://127.0.0.1:{port}"), code);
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

/// Starts it in the background, unless it runs.
pub fn start(home: &Home, asked: Option<u16>) -> Result<Report> {
    if lock(home).holder()?.is_none() {
        let port = format!("--port={}", port(home, asked)?);
        let command = background::hexis(home, &["ui", &port])?;
        background::start(command, &log_path(home), |_| Ok(lock(home).holder()?.is_some()))?;
        tell!("Started the dashboard. It runs until: hexis down");
    }
    let report @ Report { port, pid, .. } =
        lock(home).holder()?.ok_or("the dashboard has stopped. Run: hexis ui")?;
    if asked.is_some_and(|asked| asked != 0 && asked != port) {
        return Err(format!(
            "the dashboard is on port {port} already (pid {pid}). Leave --port out, or stop it."
        )
        .into());
    }
    Ok(report)
}

/// With a route, it starts along with the gateway. A failure does not keep that from starting.
pub fn start_for_route(home: &Home) {
    if !matches!(Route::read(home.instance.folder()), Ok(None))
        && let Err(why) = start(home, None)
    {
        tell!("warning: the dashboard did not start: {}", hexis_text::escape(&why.to_string()));
    }
}

pub fn show_phone_link(home: &Home) -> Result {
    show_qr(home, &new_code(&start(home, None)?)?)
}

fn show_qr(home: &Home, code: &Secret) -> Result {
    let route = Route::read(home.instance.folder())?;
    let route = route.ok_or("no phone can reach the dashboard yet. Run: hexis tunnel start")?;
    let link = sign_in_link(&route.host.origin(), code);
    say!("{}{link}", qr::for_terminal(&link)?);
    tell!(
        "Scan it with the phone. It signs in once, within 5 minutes. For another, run: hexis open --qr"
    );
    Ok(())
}

fn new_code(Report { port, key, .. }: &Report) -> Result<Secret> {
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let request = agent.post(format!("http://127.0.0.1:{port}{LINK_PATH}"));
    let request = request.header("Authorization", format!("Bearer {}", key.reveal()));
    Ok(Secret::new(&request.send_empty()?.body_mut().read_to_string()?))
}

fn port(home: &Home, asked: Option<u16>) -> Result<u16> {
    let routed = Route::read(home.instance.folder())?.map(|route| route.port);
    Ok(asked.or(routed).unwrap_or(if home.instance.is_default() { USUAL_PORT } else { 0 }))
}

fn log_path(home: &Home) -> std::path::PathBuf {
    home.instance.folder().join("dashboard.log")
}

/// Says whether a browser was started.
fn browse(home: &Home, link: &str) -> Result<bool> {
    let Some(program) = crate::browser::program() else { return Ok(false) };
    // Every account can read a program's arguments, and the link signs in whoever comes first.
    let page = home.instance.folder().join("sign-in.html");
    let forward = format!(
        "<!doctype html><title>Hexis</title><meta http-equiv=\"refresh\" content=\"0; url={link}\">\n"
    );
    files::replace(&page, forward.as_bytes())?;
    Ok(crate::browser::open(&program, page))
}
