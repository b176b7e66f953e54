//! The user's accounts, on real servers.

mod calendar;
mod contacts;
mod logins;
mod reading;
mod sending;
mod setup;
mod tasks;
mod vault;

use hexis_testkit::accounts::{ADDRESS, Dovecot, Internet, PASSWORD};
use hexis_testkit::provider::{Provider, Wire};
use hexis_testkit::world::{Gateway, quote};
use serde_json::{Value, json};

use crate::agent::by_hand;

/// A gateway that has a mail account, over TLS.
pub struct World {
    pub gateway: Gateway,
    pub dovecot: Dovecot,
    pub internet: Internet,
}

impl World {
    pub fn new() -> Self {
        Self::with("")
    }

    fn with(settings: &str) -> Self {
        let internet = Internet::start();
        let (dovecot, gateway) =
            (Dovecot::with(&internet, settings), Gateway::start_on(internet.machine(), ""));
        gateway.ok(&format!("accounts add mail {ADDRESS} --password {}", quote(PASSWORD)));
        Self { gateway, dovecot, internet }
    }

    /// The id of the latest mail that has these words.
    fn id(&self, words: &str) -> String {
        id_in(&call(&self.gateway, "email_search", json!({"query": words})))
    }
}

pub fn model(gateway: &Gateway) -> Provider {
    let model = Provider::start(Wire::OpenAi);
    gateway.ok(&model.init("openai"));
    model
}

pub fn mail(from: &str, subject: &str, body: &str) -> String {
    let id = subject.replace(' ', ".");
    format!(
        "From: {from}\nTo: {ADDRESS}\nSubject: {subject}\nMessage-ID: <{id}@far.test>\n\n{body}\n"
    )
}

/// What a tool answers, with the operator's approval.
#[track_caller]
pub fn call(gateway: &Gateway, tool: &str, arguments: Value) -> String {
    gateway.ok(&(by_hand(tool, arguments) + " --yes"))
}

/// Why it fails.
#[track_caller]
pub fn refusal(gateway: &Gateway, tool: &str, arguments: Value) -> String {
    let ended = gateway.run(&(by_hand(tool, arguments) + " --yes")).exited(1);
    ended.text() + &ended.stderr
}

/// The first id in a result.
#[track_caller]
fn id_in(result: &str) -> String {
    let after = result
        .split_once(" id ")
        .or(result.split_once("(id "))
        .unwrap_or_else(|| panic!("no id in {result}"));
    after.1.split([')', ',']).next().unwrap().to_owned()
}

#[track_caller]
pub fn has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

#[track_caller]
pub fn lacks(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(!text.contains(part), "{part:?} is in:\n{text}"));
}
