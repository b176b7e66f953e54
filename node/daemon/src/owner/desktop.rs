//! What the daemon shows on its owner's desktop, through `hexis-screen`. Each of those programs
//! takes its thing down when its stdin closes.

use std::convert::Infallible;
use std::io;
use std::process::Stdio;
use std::time::Duration;

use hexis_protocol::message::Offer;
use hexis_text as text;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::timeout;

use crate::capability::helper;
use crate::capability::screen::HELPER;
use crate::runner::environment;

const PATIENCE: Duration = Duration::from_secs(5);
/// The pause before a banner that failed is tried again, unless a job asks for it.
const RETRY: Duration = Duration::from_secs(30);

/// Notifications on their way. A desktop that does not answer holds up no more than these.
static SHOWING: Semaphore = Semaphore::const_new(16);

/// The banner that is up while something which is the whole account is enabled.
#[derive(Default)]
pub(crate) struct Indicator {
    /// `None` while it is not wanted, or is being put up. Otherwise it shows, or this is why not.
    state: watch::Sender<Option<Result<(), String>>>,
    retry: Notify,
}

/// Shows a notification, if this machine has a desktop.
pub(crate) fn notify(title: &'static str, body: String) {
    let Ok(turn) = SHOWING.try_acquire() else { return };
    tokio::spawn(async move {
        if let Ok(mut child) = spawn(&["notify", title, &body]).await
            && timeout(PATIENCE, child.wait()).await.is_err()
        {
            let _ = child.kill().await;
        }
        drop(turn);
    });
}

/// Whether the owner approves by a notification's button. It never returns if no button is pressed.
pub(crate) async fn ask(title: &str, body: &str) -> bool {
    if let Ok(mut child) = spawn(&["ask", title, body]).await {
        match first_line(&mut child).await.as_deref() {
            Some("approve") => return true,
            Some("deny") => return false,
            _ => {}
        }
    }
    std::future::pending().await
}

impl Indicator {
    /// Fails unless the desktop shows the banner.
    pub async fn require(&self) -> Result<(), String> {
        if self.state.send_if_modified(|state| state.take_if(|shown| shown.is_err()).is_some()) {
            self.retry.notify_one();
        }
        let mut state = self.state.subscribe();
        let settled = timeout(PATIENCE, state.wait_for(Option::is_some)).await;
        let shown = settled.ok().and_then(|state| state.ok()?.clone());
        shown.unwrap_or(Err("the desktop does not answer".to_owned())).map_err(|why| {
            format!("nothing was done, since the node cannot show its owner that input is enabled: {why}")
        })
    }

    pub async fn keep_up(&self, mut offers: watch::Receiver<Offer>) -> Infallible {
        loop {
            let wanted = banner(&offers.borrow_and_update());
            self.state.send_replace(None);
            tokio::select! {
                _ = offers.wait_for(|offer| banner(offer) != wanted) => {}
                never = self.show(wanted.as_deref()) => match never {},
            }
        }
    }

    async fn show(&self, banner: Option<&str>) -> Infallible {
        let Some(banner) = banner else { return std::future::pending().await };
        loop {
            let shown = async {
                let mut child = spawn(&["indicate", banner]).await?;
                let _kept_open = child.stdin.take();
                if first_line(&mut child).await.is_some() {
                    self.state.send_replace(Some(Ok(())));
                }
                child.wait_with_output().await
            };
            let why = shown.await.map_or_else(
                |error| error.to_string(),
                |it| String::from_utf8_lossy(&it.stderr).into_owned(),
            );
            let why = text::escape(why.trim().trim_start_matches("error: "));
            // One that was up and got lost is put back at once, or nearly.
            let was_up = self.state.send_replace(Some(Err(why))) == Some(Ok(()));
            let _ = timeout(if was_up { RETRY / 30 } else { RETRY }, self.retry.notified()).await;
        }
    }
}

fn banner(offer: &Offer) -> Option<String> {
    let capability =
        offer.capabilities.iter().find(|it| it.is_whole_account()).filter(|_| !offer.paused)?;
    let until: Timestamp =
        offer.options.capabilities.get(capability)?.until.as_ref()?.parse().ok()?;
    Some(format!(
        "Hexis can click and type here until {}",
        TimeZone::system().to_datetime(until).strftime("%H:%M")
    ))
}

async fn first_line(child: &mut Child) -> Option<String> {
    BufReader::new(child.stdout.as_mut()?).lines().next_line().await.ok()?
}

async fn spawn(args: &[&str]) -> io::Result<Child> {
    let mut command = Command::new(helper::find(HELPER).map_err(io::Error::other)?);
    command.args(args).env_clear().envs(environment::complete(environment::inherited()).await);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    hexis_system::process::set_apart(command.as_std_mut());
    command.spawn()
}
