//! The commands `notify` and `ask`.

use super::notification::{Event, Notification, Server};
use crate::error::{Cause, Error};

/// Neither is called `default`, which is the action of a click on the body.
const BUTTONS: [(&str, &str); 2] = [("approve", "Approve"), ("deny", "Deny")];

pub fn notify(title: &str, text: &str) -> Result<(), Error> {
    let notification = Notification { title, text, buttons: &[], stays: false };
    Server::connect().and_then(|server| server.show(&notification)).map(drop).map_err(not_shown)
}

/// The button that was pressed, if one was.
pub fn ask(title: &str, text: &str) -> Result<Option<&'static str>, Error> {
    await_button(&Notification { title, text, buttons: &BUTTONS, stays: true }).map_err(not_shown)
}

fn await_button(notification: &Notification) -> Result<Option<&'static str>, Cause> {
    let server = Server::connect()?;
    let events = server.listen()?;
    let shown = server.show(notification)?;
    let answer = loop {
        match events.next(&shown)? {
            Event::Pressed(action) => {
                if let Some(&(answer, _)) = BUTTONS.iter().find(|(name, _)| *name == action) {
                    break Some(answer);
                }
            }
            Event::Closed => return Ok(None),
            Event::End => break None,
        }
    };
    server.withdraw(&shown);
    Ok(answer)
}

fn not_shown(cause: Cause) -> Error {
    Error::NotShown(cause.to_string())
}
