//! A client of the freedesktop.org notification server.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use zbus::blocking::connection::{Builder, Connection};
use zbus::blocking::fdo::DBusProxy;
use zbus::blocking::{MessageIterator, Proxy};
use zbus::zvariant::Value;
use zbus::{MatchRule, Message, message};

use crate::error::Cause;
use crate::lifetime;

const SERVICE: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";
const BUS: &str = "org.freedesktop.DBus";
const DESKTOPS_OWN_TIMEOUT: i32 = -1;
const NEVER_EXPIRES: i32 = 0;
/// GNOME ignores the timeout, and keeps only notifications of this urgency on the screen.
const CRITICAL: u8 = 2;
/// What libdbus gives a call.
const CALL_TIMEOUT: Duration = Duration::from_secs(25);

pub struct Notification<'a> {
    pub title: &'a str,
    pub text: &'a str,
    /// Each one's action and label.
    pub buttons: &'a [(&'a str, &'a str)],
    /// Whether it stays until it is dismissed or withdrawn.
    pub stays: bool,
}

pub struct Shown {
    id: u32,
    /// The unique name of the connection that gave the id. The bus lets nobody else send under it.
    server: String,
}

pub enum Event {
    Pressed(String),
    Closed,
    /// This process has been asked to end.
    End,
}

pub struct Server(Connection);

impl Server {
    pub fn connect() -> Result<Self, Cause> {
        Ok(Self(Builder::session()?.method_timeout(CALL_TIMEOUT).build()?))
    }

    /// Comes before [`Self::show`], so that neither a quick answer nor a signal to end is missed.
    pub fn listen(&self) -> Result<Events, Cause> {
        let (sender, receiver) = mpsc::channel();
        let on_end = sender.clone();
        lifetime::on_end(move || drop(on_end.send(Heard::End)))?;

        let messages = MessageIterator::from(&self.0);
        thread::spawn(move || {
            let is_signal = |message: &Message| message.message_type() == message::Type::Signal;
            for signal in messages.map_while(Result::ok).filter(is_signal) {
                let _ = sender.send(Heard::Signal(signal));
            }
            let _ = sender.send(Heard::BusClosed);
        });
        let signals = || MatchRule::builder().msg_type(message::Type::Signal);
        let bus = DBusProxy::new(&self.0)?;
        bus.add_match_rule(signals().interface(SERVICE)?.build())?;
        let owner = signals().sender(BUS)?.member("NameOwnerChanged")?.arg(0, SERVICE)?;
        bus.add_match_rule(owner.build())?;
        Ok(Events(receiver))
    }

    pub fn show(&self, notification: &Notification) -> Result<Shown, Cause> {
        let Notification { title, text, buttons, stays } = *notification;
        let server = Proxy::new(&self.0, SERVICE, PATH, SERVICE)?;
        let abilities: Vec<String> = server.call("GetCapabilities", &())?;
        let has = |wanted: &str| abilities.iter().any(|ability| ability == wanted);
        // The interface has no markup in a title. In a body, it could make a link or load an image.
        let body = match has("body-markup") {
            true => text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
            false => text.to_owned(),
        };
        let actions: Vec<&str> = match has("actions") {
            true => buttons.iter().flat_map(|&(action, label)| [action, label]).collect(),
            false => Vec::new(),
        };
        let (hints, timeout): (HashMap<&str, Value>, _) = match stays {
            true => {
                ([("urgency", CRITICAL.into()), ("resident", true.into())].into(), NEVER_EXPIRES)
            }
            false => (HashMap::new(), DESKTOPS_OWN_TIMEOUT),
        };
        let fields = ("Hexis", 0u32, "", title, body, actions, hints, timeout);
        let reply = server.call_method("Notify", &fields)?;
        let server = reply.header().sender().ok_or("the server has no name")?.to_string();
        Ok(Shown { id: reply.body().deserialize()?, server })
    }

    pub fn withdraw(&self, Shown { id, server }: &Shown) {
        // This fails if the notification or its server has gone already, which is as good.
        let _ = self.0.call_method(Some(&**server), PATH, Some(SERVICE), "CloseNotification", id);
    }
}

pub struct Events(Receiver<Heard>);

enum Heard {
    Signal(Message),
    BusClosed,
    End,
}

impl Events {
    /// Waits for what next happens to `shown`. Any program on the bus can send a signal, so only
    /// the server's own count.
    pub fn next(&self, shown: &Shown) -> Result<Event, Cause> {
        loop {
            let signal = match self.0.recv()? {
                Heard::Signal(signal) => signal,
                Heard::BusClosed => return Err("the session bus closed".into()),
                Heard::End => return Ok(Event::End),
            };
            let (header, body) = (signal.header(), signal.body());
            let is_from = |name: &str| header.sender().is_some_and(|sender| sender == name);
            match header.member().map(|member| member.as_str()) {
                Some("ActionInvoked") if is_from(&shown.server) => {
                    let (id, action): (u32, String) = body.deserialize()?;
                    if id == shown.id {
                        return Ok(Event::Pressed(action));
                    }
                }
                Some("NotificationClosed") if is_from(&shown.server) => {
                    let (id, _reason): (u32, u32) = body.deserialize()?;
                    if id == shown.id {
                        return Ok(Event::Closed);
                    }
                }
                Some("NameOwnerChanged") if is_from(BUS) => {
                    let (_name, before, _now): (&str, &str, &str) = body.deserialize()?;
                    if before == shown.server {
                        return Err("the notification server has ended".into());
                    }
                }
                _ => {}
            }
        }
    }
}
