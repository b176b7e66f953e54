//! A notification, by the freedesktop.org interface.

use std::collections::HashMap;

use zbus::blocking::{Connection, Proxy};
use zbus::zvariant::Value;

use crate::error::Error;

const SERVICE: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";
const DESKTOPS_OWN_TIMEOUT: i32 = -1;

pub fn notify(title: &str, text: &str) -> Result<(), Error> {
    send(title, text).map_err(|cause| Error::NotShown(cause.to_string()))
}

fn send(title: &str, text: &str) -> zbus::Result<()> {
    let daemon = Proxy::new(&Connection::session()?, SERVICE, PATH, SERVICE)?;
    let abilities: Vec<String> = daemon.call("GetCapabilities", &())?;
    // The interface has no markup in a title. In a body, it could make a link or load an image.
    let body = match abilities.iter().any(|ability| ability == "body-markup") {
        true => text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        false => text.to_owned(),
    };
    let (actions, hints) = (Vec::<&str>::new(), HashMap::<&str, Value>::new());
    let fields = ("Hexis", 0u32, "", title, body, actions, hints, DESKTOPS_OWN_TIMEOUT);
    daemon.call_method("Notify", &fields).map(drop)
}
