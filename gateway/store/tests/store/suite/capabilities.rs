//! A paired node that offers more than it was approved for.

use hexis_contract::PairingKind;
use hexis_policy::pairing::MAX_PENDING_PER_NODE;
use hexis_protocol::message::Welcome;
use hexis_store::{Applicant, Store, StoreError};

use super::ENGINE;
use crate::samples::*;

async fn offer(store: &Store, node: &Applicant, names: &[&str]) -> Welcome {
    store.welcome(node, &capabilities(names), at(1)).await.unwrap()
}

#[tokio::test]
async fn a_new_capability_waits_for_approval_while_the_old_ones_hold() {
    let (store, desk) = (ENGINE.store().await, applicant("desk"));
    pair(&store, &desk).await;
    assert_eq!(offer(&store, &desk, &[RUN]).await.pending, []);

    let waiting = offer(&store, &desk, &[RUN, SCREEN]).await;
    assert_eq!(waiting.approved, capabilities(&[RUN]));
    assert_eq!(offer(&store, &desk, &[RUN, SCREEN]).await, waiting);
    let [request] = store.pairings(at(1)).await.unwrap().try_into().unwrap();
    assert_eq!(request.kind, PairingKind::Capabilities);
    assert_eq!(waiting.pending, [request.pending()]);

    let ignored = "other".parse().unwrap();
    store.approve_pairing(request.code.as_str(), Some(&ignored), None, at(1)).await.unwrap();
    let approved = offer(&store, &desk, &[RUN, SCREEN]).await;
    assert_eq!((approved.approved, approved.pending), (capabilities(&[RUN, SCREEN]), vec![]));
    assert_eq!(approved.name, desk.name);
}

#[tokio::test]
async fn a_capability_offered_later_gets_a_code_of_its_own() {
    let (store, desk) = (ENGINE.store().await, applicant("desk"));
    pair(&store, &desk).await;
    let first = offer(&store, &desk, &[SCREEN]).await.pending.remove(0);
    offer(&store, &desk, &[SCREEN, "voice.turn"]).await;
    store.approve_pairing(first.code.as_str(), None, None, at(1)).await.unwrap();
    let welcome = offer(&store, &desk, &[SCREEN, "voice.turn"]).await;
    assert_eq!(welcome.approved, capabilities(&[RUN, SCREEN]));
    assert_eq!(welcome.pending[0].capabilities, capabilities(&["voice.turn"]));
}

#[tokio::test]
async fn a_denied_capability_is_not_asked_for_again_until_it_is_switched_off_and_on() {
    let (store, desk) = (ENGINE.store().await, applicant("desk"));
    pair(&store, &desk).await;
    let code = offer(&store, &desk, &[RUN, SCREEN]).await.pending.remove(0).code;
    store.deny_pairing(code.as_str(), None, at(1)).await.unwrap();
    for _ in 0..2 {
        let welcome = offer(&store, &desk, &[RUN, SCREEN]).await;
        assert_eq!((welcome.denied, welcome.pending), (capabilities(&[SCREEN]), vec![]));
    }
    assert!(offer(&store, &desk, &[RUN]).await.denied.is_empty());
    assert_eq!(offer(&store, &desk, &[RUN, SCREEN]).await.pending.len(), 1);
}

#[tokio::test]
async fn one_of_two_denied_capabilities_can_be_asked_for_again_alone() {
    let (store, desk) = (ENGINE.store().await, applicant("desk"));
    pair(&store, &desk).await;
    let both = [RUN, SCREEN, "voice.turn"];
    let code = offer(&store, &desk, &both).await.pending.remove(0).code;
    store.deny_pairing(code.as_str(), None, at(1)).await.unwrap();

    assert_eq!(offer(&store, &desk, &[RUN, SCREEN]).await.denied, capabilities(&[SCREEN]));
    let welcome = offer(&store, &desk, &both).await;
    assert_eq!(welcome.denied, capabilities(&[SCREEN]));
    assert_eq!(welcome.pending[0].capabilities, capabilities(&["voice.turn"]));
}

#[tokio::test]
async fn one_node_cannot_flood_the_list_with_capabilities() {
    let (store, desk) = (ENGINE.store().await, applicant("desk"));
    pair(&store, &desk).await;
    for number in 0..MAX_PENDING_PER_NODE + 3 {
        offer(&store, &desk, &[&format!("made.up{number}")]).await;
    }
    assert_eq!(store.pairings(at(1)).await.unwrap().len(), MAX_PENDING_PER_NODE);
}

#[tokio::test]
async fn a_key_that_still_waits_is_not_welcomed() {
    let (store, desk) = (ENGINE.store().await, applicant("desk"));
    ask(&store, &desk, at(0)).await;
    assert_fails!(store.welcome(&desk, &desk.capabilities, at(0)).await, StoreError::NoNode(_));
}
