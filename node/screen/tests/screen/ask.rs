//! Questions, shown by a real dunst. A stand-in plays the servers that behave otherwise.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, Sender};

use hexis_testkit::display::{Bus, Desktop, Dunst};
use zbus::blocking::connection::{Builder, Connection};
use zbus::zvariant::OwnedValue;

use crate::program::{Running, Screen};

const SERVICE: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";
const ID: u32 = 41;

#[test]
fn the_pressed_button_is_printed_and_the_notification_goes() {
    let (desktop, bus) = (Desktop::x11(), Bus::start());
    let dunst = Dunst::start(&desktop, &bus);
    for (label, answer) in [("Approve", "approve\n"), ("Deny", "deny\n")] {
        let question = ask(&bus);
        dunst.await_displayed(1);
        dunst.press(label);
        assert_eq!(question.await_success(), answer);
        dunst.await_displayed(0);
    }
}

#[test]
fn a_dismissed_question_has_no_answer_and_was_plain_text_that_never_expires() {
    let (desktop, bus) = (Desktop::x11(), Bus::start());
    let dunst = Dunst::start(&desktop, &bus);
    let question = ask(&bus);
    dunst.await_displayed(1);
    dunst.dismiss_all();
    assert_eq!(question.await_success(), "");
    let shown = &dunst.history()[0];
    assert_eq!(shown["body"]["data"], "rm &lt;b&gt;a&lt;/b&gt; &amp;");
    assert_eq!(shown["timeout"]["data"], 0);
}

#[test]
fn a_closed_stdin_or_term_withdraws_the_question() {
    let (desktop, bus) = (Desktop::x11(), Bus::start());
    let dunst = Dunst::start(&desktop, &bus);
    for end in [Running::close_stdin, Running::terminate] {
        let mut question = ask(&bus);
        dunst.await_displayed(1);
        end(&mut question);
        assert_eq!(question.await_success(), "");
        dunst.await_displayed(0);
    }
}

#[test]
fn a_server_that_ends_or_is_missing_is_an_error() {
    let (desktop, bus) = (Desktop::x11(), Bus::start());
    ask(&bus).await_failure("was not shown");
    let dunst = Dunst::start(&desktop, &bus);
    let question = ask(&bus);
    dunst.await_displayed(1);
    drop(dunst);
    question.await_failure("server has ended");
}

#[test]
fn neither_the_body_nor_another_notification_nor_another_program_can_approve() {
    let bus = Bus::start();
    let (server, shown) = serve(&bus, &["actions"]);
    let question = ask(&bus);
    assert_eq!(shown.recv().unwrap().1, ["approve", "Approve", "deny", "Deny"]);

    let other = Builder::address(bus.address()).unwrap().build().unwrap();
    for (sender, id, action) in [
        (&other, ID, "approve"),
        (&server, ID + 1, "approve"),
        (&server, ID, "default"),
        (&server, ID, "deny"),
    ] {
        sender.emit_signal(None::<&str>, PATH, SERVICE, "ActionInvoked", &(id, action)).unwrap();
        // Once the bus has answered, it has passed the signal on.
        zbus::blocking::fdo::DBusProxy::new(sender).unwrap().get_id().unwrap();
    }
    assert_eq!(question.await_success(), "deny\n");
}

#[test]
fn a_server_without_buttons_gets_the_text_alone() {
    let bus = Bus::start();
    let (_server, shown) = serve(&bus, &["body"]);
    let mut question = ask(&bus);
    assert_eq!(shown.recv().unwrap(), ("rm <b>a</b> &".to_owned(), Vec::new()));
    question.close_stdin();
    assert_eq!(question.await_success(), "");
}

fn ask(bus: &Bus) -> Running {
    Screen::default().with_all(bus.env()).start(&["ask", "Run this?", "rm <b>a</b> &"])
}

/// A notification's body and its actions.
type Shown = (String, Vec<String>);

fn serve(bus: &Bus, abilities: &'static [&'static str]) -> (Connection, Receiver<Shown>) {
    let (shown, receiver) = mpsc::channel();
    let builder = Builder::address(bus.address()).unwrap();
    let builder = builder.serve_at(PATH, StandIn { abilities, shown }).unwrap();
    (builder.name(SERVICE).unwrap().build().unwrap(), receiver)
}

struct StandIn {
    abilities: &'static [&'static str],
    shown: Sender<Shown>,
}

#[zbus::interface(name = "org.freedesktop.Notifications")]
impl StandIn {
    fn get_capabilities(&self) -> Vec<&str> {
        self.abilities.to_vec()
    }

    #[expect(clippy::too_many_arguments, reason = "the interface has them")]
    fn notify(
        &self,
        _program: &str,
        _replaces: u32,
        _icon: &str,
        _title: &str,
        body: String,
        actions: Vec<String>,
        _hints: HashMap<String, OwnedValue>,
        _timeout: i32,
    ) -> u32 {
        self.shown.send((body, actions)).unwrap();
        ID
    }
}
