//! Times, nodes and jobs for the tests to store, and the steps that most tests begin with.

use std::net::SocketAddr;
use std::time::Duration;

use hexis_protocol::{Call, Capabilities, Capability, JobId, Keypair, NodeId, Secret};
use hexis_store::{Admission, Applicant, Contact, Job, NewJob, Pairing, Store};
use jiff::Timestamp;

pub const DAY: u64 = 24 * 60 * 60;
pub const RUN: &str = "system.run";
pub const SCREEN: &str = "screen.capture";
pub const JOURNAL: u64 = u64::MAX - 7;

/// So many seconds into a test. Its milliseconds need all of a 64-bit column.
pub fn at(seconds: u64) -> Timestamp {
    Timestamp::from_millisecond(1_900_000_000_123).unwrap() + Duration::from_secs(seconds)
}

pub fn capabilities(names: &[&str]) -> Capabilities {
    names.iter().map(|name| name.parse().unwrap()).collect()
}

/// A new key that offers `system.run`.
pub fn applicant(name: &str) -> Applicant {
    applicant_from(name, "192.0.2.1")
}

pub fn applicant_from(name: &str, ip: &str) -> Applicant {
    let address = SocketAddr::new(ip.parse().unwrap(), 5000);
    Applicant {
        key: Keypair::generate().public(),
        name: name.parse().unwrap(),
        capabilities: capabilities(&[RUN]),
        contact: Contact { address, system: "linux x86_64".into(), version: "0.1.0".into() },
        invite: None,
    }
}

pub fn invited(name: &str, secret: &Secret) -> Applicant {
    Applicant { invite: Some(secret.clone()), ..applicant(name) }
}

/// Admits a key while every waiting one is connected.
pub async fn admit(store: &Store, applicant: &Applicant, now: Timestamp) -> Admission {
    store.admit(applicant, &|_| true, now).await.unwrap()
}

/// The request of a key that has to wait.
pub async fn ask(store: &Store, applicant: &Applicant, now: Timestamp) -> Pairing {
    match admit(store, applicant, now).await {
        Admission::Waiting(request) => *request,
        other => panic!("{} does not wait: {other:?}", applicant.name),
    }
}

pub async fn pair(store: &Store, applicant: &Applicant) -> NodeId {
    let request = ask(store, applicant, at(0)).await;
    store.approve_pairing(request.code.as_str(), None, None, at(0)).await.unwrap().node_id
}

/// A job that expires at second 1000.
pub fn new_job(node_id: NodeId) -> NewJob {
    let args = vec!["20".to_owned()];
    NewJob {
        id: JobId::random(),
        idempotency_key: None,
        options: hexis_protocol::RuleOptions { stdin: true, ..<_>::default() },
        asker: Some("the agent".to_owned()),
        node_id,
        call: Call { capability: Capability::system_run(), command: "logs".into(), args },
        argv: None,
        rule_hash: "abc".into(),
        timeout: Duration::from_secs(60),
        detached: false,
        waits_for_node: false,
        created_at: at(1),
        expires_at: at(1000),
    }
}

pub async fn queued_job(store: &Store, node: NodeId) -> JobId {
    store.insert_job(&new_job(node), None).await.unwrap().unwrap().asked.id
}

pub async fn running_job(store: &Store, node: NodeId) -> JobId {
    store.insert_job(&new_job(node), Some(JOURNAL)).await.unwrap().unwrap().asked.id
}

pub async fn stored_job(store: &Store, id: JobId) -> Job {
    store.job(id).await.unwrap().unwrap()
}

/// Asserts that a result is an error that matches a pattern.
macro_rules! assert_fails {
    ($result:expr, $($pattern:tt)+) => {
        match $result.map(drop) {
            Err($($pattern)+) => {}
            other => panic!("expected {}, and got {other:?}", stringify!($($pattern)+)),
        }
    };
}
pub(crate) use assert_fails;
