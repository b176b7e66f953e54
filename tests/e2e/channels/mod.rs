//! Channels. Matrix is a real Synapse, and the other services are the testkit's.

mod adapters;
mod decisions;
mod files;
mod matrix;
mod notifications;
mod restarts;
mod senders;
mod setup;
mod webhooks;

use std::net::{SocketAddr, TcpListener};

use hexis_testkit::chat::{Kind, Service, Written};
use hexis_testkit::provider::Provider;
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, own_address, quote};
use serde_json::Value;

use crate::agent::agent;

const OWNER: u64 = 1;
const GUEST: u64 = 2;

/// Sets the channel up, with its owner as an approver, and waits until it is connected.
fn connect(gateway: &Gateway, kind: Kind) -> Service {
    let service = Service::start(kind);
    if kind == Kind::Whatsapp {
        service.deliver_to(listen(gateway));
    }
    gateway.ok(&service.setup());
    let_in(gateway, &service, OWNER, "--approver");
    await_state(gateway, &kind.name(), "connected");
    service
}

/// With a model that echoes once its script is over.
fn agent_on(kind: Kind) -> (Gateway, Provider, Service) {
    let (gateway, model) = agent();
    model.echo();
    let service = connect(&gateway, kind);
    (gateway, model, service)
}

fn let_in(gateway: &Gateway, service: &Service, person: u64, flags: &str) {
    gateway.ok(&format!(
        "channels senders add {} {} {flags}",
        service.kind.name(),
        quote(&service.person(person))
    ));
}

/// Turns the listener for webhooks on.
fn listen(gateway: &Gateway) -> SocketAddr {
    let address = TcpListener::bind((own_address(), 0)).unwrap().local_addr().unwrap();
    gateway.ok(&format!("config set webhooks.listen {address}"));
    address
}

#[track_caller]
fn await_state(gateway: &Gateway, channel: &str, state: &str) -> Value {
    wait_until(&format!("{channel} to be {state}"), || {
        let all = gateway.json("channels status");
        all.as_array()?.iter().find(|it| it["channel"] == channel && it["state"] == state).cloned()
    })
}

#[track_caller]
fn await_request(gateway: &Gateway) -> Value {
    wait_until("a sender's request", || gateway.json("channels pairing list").get(0).cloned())
}

/// The agent's next message, after the owner has written that.
#[track_caller]
fn reply_to(service: &Service, text: &str) -> String {
    service.ask(Written::from(OWNER, text)).text
}

/// What the user wrote in each message of each conversation.
fn stored_messages(gateway: &Gateway) -> Vec<String> {
    let (conversations, mut all) = (gateway.json("conversations list"), Vec::new());
    for conversation in conversations.as_array().unwrap().iter().rev() {
        let shown =
            gateway.json(&format!("conversations show {}", conversation["id"].as_str().unwrap()));
        let own = shown["messages"].as_array().unwrap().iter().filter(|it| it["role"] == "user");
        all.extend(own.map(|it| it["text"].as_str().unwrap().to_owned()));
    }
    all
}

fn inbox_texts(gateway: &Gateway) -> Vec<String> {
    let all = gateway.json("inbox");
    all.as_array().unwrap().iter().filter_map(|it| it["text"].as_str()).map(str::to_owned).collect()
}

/// Waits until the gateway has noted each message as sent, so that a crash repeats none.
fn await_sent_off(gateway: &Gateway) {
    wait_until("an empty outbox", || {
        (gateway.json("channels status")[0]["unsent"] == 0).then_some(())
    });
}
