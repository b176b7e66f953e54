//! Shows the desktop's owner that input is enabled, for as long as this process runs.

use std::io::{self, Write};
use std::time::Duration;
use std::{process, thread};

use super::notification::{Event, Notification, Server};
use super::{Banner, Session};
use crate::error::{Cause, Error};
use crate::lifetime;

/// Keeps a server that closes every notification at once from being flooded.
const RETURN_AFTER: Duration = Duration::from_millis(200);

pub fn indicate(text: &str) -> Result<(), Error> {
    let session = super::session()?;
    match session.can_show_banner() {
        true => with_banner(&*session, text),
        false => with_notification(text).map_err(|cause| {
            format!("it has no layer-shell for a banner, and a notification failed ({cause})")
                .into()
        }),
    }
    .map_err(Error::Indicator)
}

fn with_banner(session: &dyn Session, text: &str) -> Result<(), Cause> {
    // The display server removes the windows of a program that has ended.
    lifetime::on_end(|| process::exit(0))?;
    match session.show_banner(&Banner::new(text), announce)? {}
}

fn with_notification(text: &str) -> Result<(), Cause> {
    let server = Server::connect()?;
    let events = server.listen()?;
    let notification = Notification { title: text, text: "", buttons: &[], stays: true };
    let mut shown = server.show(&notification)?;
    announce()?;
    loop {
        match events.next(&shown)? {
            Event::Pressed(_) => {}
            Event::Closed => {
                thread::sleep(RETURN_AFTER);
                shown = server.show(&notification)?;
            }
            Event::End => {
                server.withdraw(&shown);
                return Ok(());
            }
        }
    }
}

fn announce() -> Result<(), Cause> {
    Ok(writeln!(io::stdout(), "shown")?)
}
