//! The limits on keys that wait.

use hexis_policy::pairing::{MAX_PENDING, MAX_PENDING_PER_ORIGIN};
use hexis_store::{Admission, Pairing, Store, StoreError};

use super::ENGINE;
use crate::samples::*;

/// Files `count` requests, oldest first, each from the address that `ip` gives for its number.
async fn crowd(store: &Store, count: usize, ip: impl Fn(usize) -> String) -> Vec<Pairing> {
    let mut requests = Vec::new();
    for number in 0..count {
        requests.push(ask(store, &applicant_from("stranger", &ip(number)), at(0)).await);
    }
    requests
}

#[tokio::test]
async fn one_ipv6_network_has_eight_places_and_takes_none_from_others() {
    let store = ENGINE.store().await;
    let outsider = ask(&store, &applicant("outsider"), at(0)).await;
    crowd(&store, MAX_PENDING_PER_ORIGIN, |host| format!("2001:db8::{host}")).await;
    let ninth = applicant_from("ninth", "2001:db8::ffff:1");
    let admission = store.admit(&ninth, &|node| node != outsider.node_id, at(0)).await;
    assert_eq!(admission.unwrap(), Admission::Full);
    ask(&store, &applicant_from("neighbour", "2001:db8:0:1::1"), at(0)).await;
}

#[tokio::test]
async fn in_a_full_list_the_oldest_disconnected_request_gives_way() {
    let store = ENGINE.store().await;
    let mut requests = crowd(&store, MAX_PENDING, |host| format!("192.0.2.{host}")).await;
    let late = applicant_from("late", "198.51.100.1");
    assert_eq!(admit(&store, &late, at(1)).await, Admission::Full);

    let gone = [requests[20].node_id, requests[40].node_id];
    let admission = store.admit(&late, &|node| !gone.contains(&node), at(1)).await.unwrap();
    let Admission::Waiting(request) = admission else { panic!("{admission:?}") };
    let evicted = requests.remove(20);
    requests.push(*request);
    assert_eq!(store.pairings(at(1)).await.unwrap(), requests);
    let approved = store.approve_pairing(evicted.code.as_str(), None, None, at(1)).await;
    assert_fails!(approved, StoreError::NoPairing(_));
}

#[tokio::test]
async fn a_decision_or_an_expiry_frees_a_place() {
    let store = ENGINE.store().await;
    let requests = crowd(&store, MAX_PENDING_PER_ORIGIN, |_| "192.0.2.1".into()).await;
    store.deny_pairing(requests[0].code.as_str(), None, at(1)).await.unwrap();
    ask(&store, &applicant("second"), at(1)).await;
    assert_eq!(admit(&store, &applicant("third"), at(DAY - 1)).await, Admission::Full);
    ask(&store, &applicant("third"), at(DAY)).await;
}

#[tokio::test]
async fn invites_and_paired_nodes_neither_count_nor_wait() {
    let (store, desk) = (ENGINE.store().await, applicant("desk"));
    pair(&store, &desk).await;
    store.welcome(&desk, &capabilities(&[SCREEN]), at(0)).await.unwrap();
    crowd(&store, MAX_PENDING_PER_ORIGIN, |_| "192.0.2.1".into()).await;

    let invite = store.create_invite(capabilities(&[RUN]), at(60), at(0)).await.unwrap();
    assert_eq!(admit(&store, &invited("guest", &invite.secret), at(0)).await, Admission::Paired);
    assert_eq!(admit(&store, &desk, at(0)).await, Admission::Paired);
}

#[tokio::test]
async fn keys_that_arrive_at_once_cannot_pass_the_limit() {
    let store = ENGINE.store().await;
    store.race(|store, _| async move { admit(&store, &applicant("stranger"), at(0)).await }).await;
    assert_eq!(store.pairings(at(0)).await.unwrap().len(), MAX_PENDING_PER_ORIGIN);
}
