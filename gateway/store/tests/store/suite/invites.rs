//! Secrets that pair a node with no second step.

use hexis_protocol::Secret;
use hexis_store::{Admission, Applicant, Store};

use super::ENGINE;
use crate::samples::*;

/// An invite that expires at second 60.
async fn invite(store: &Store, names: &[&str]) -> Secret {
    store.create_invite(capabilities(names), at(60), at(0)).await.unwrap().secret
}

#[track_caller]
fn assert_rejected(admission: Admission, reason: &str) {
    let fits = matches!(&admission, Admission::Rejected(why) if why.contains(reason));
    assert!(fits, "{admission:?}");
}

#[tokio::test]
async fn an_invite_pairs_a_key_for_its_own_capabilities_and_no_others() {
    let store = ENGINE.store().await;
    let mut desk = invited("desk", &invite(&store, &[RUN]).await);
    desk.capabilities = capabilities(&[RUN, SCREEN]);
    assert_eq!(admit(&store, &desk, at(1)).await, Admission::Paired);
    assert_eq!(store.find_node("desk").await.unwrap().approved, capabilities(&[RUN]));
}

#[tokio::test]
async fn a_spent_invite_pairs_no_other_key_but_does_not_trouble_its_own() {
    let store = ENGINE.store().await;
    let secret = invite(&store, &[RUN]).await;
    let desk = invited("desk", &secret);
    admit(&store, &desk, at(1)).await;
    assert_rejected(admit(&store, &invited("other", &secret), at(2)).await, "already used");
    assert_eq!(admit(&store, &desk, at(DAY)).await, Admission::Paired);
    assert_eq!(store.pairings(at(2)).await.unwrap(), []);
}

#[tokio::test]
async fn of_keys_that_bring_one_invite_at_once_one_is_paired() {
    let store = ENGINE.store().await;
    let secret = invite(&store, &[RUN]).await;
    let arriving = store.race(|store, index| {
        let guest = invited(&format!("guest{index}"), &secret);
        async move { admit(&store, &guest, at(1)).await }
    });
    let admissions = arriving.await;
    assert_eq!(admissions.iter().filter(|admission| **admission == Admission::Paired).count(), 1);
    assert_eq!(store.nodes().await.unwrap().len(), 1);
}

#[tokio::test]
async fn an_expired_or_unknown_invite_is_refused_and_says_which() {
    let store = ENGINE.store().await;
    let desk = invited("desk", &invite(&store, &[RUN]).await);
    assert_rejected(admit(&store, &desk, at(60)).await, "has expired");
    for wrong in [Secret::random(), Secret::new(""), Secret::new("a\0b")] {
        assert_rejected(admit(&store, &invited("desk", &wrong), at(1)).await, "not one of");
    }
    assert_eq!(admit(&store, &desk, at(59)).await, Admission::Paired);
}

#[tokio::test]
async fn an_invite_stays_good_when_the_name_is_taken() {
    let store = ENGINE.store().await;
    pair(&store, &applicant("desk")).await;
    let secret = invite(&store, &[RUN]).await;
    assert_rejected(admit(&store, &invited("Desk", &secret), at(1)).await, "already called");
    assert_eq!(admit(&store, &invited("attic", &secret), at(2)).await, Admission::Paired);
}

#[tokio::test]
async fn an_invite_takes_the_place_of_the_requests_that_it_answers() {
    let (store, desk) = (ENGINE.store().await, applicant("desk"));
    ask(&store, &desk, at(0)).await;
    let desk = Applicant { invite: Some(invite(&store, &[RUN]).await), ..desk };
    admit(&store, &desk, at(1)).await;
    assert_eq!(store.pairings(at(1)).await.unwrap(), []);

    store.welcome(&desk, &capabilities(&[RUN, SCREEN]), at(2)).await.unwrap();
    let desk = Applicant { invite: Some(invite(&store, &[SCREEN]).await), ..desk };
    admit(&store, &desk, at(3)).await;
    assert_eq!(store.pairings(at(3)).await.unwrap(), []);
    assert_eq!(store.find_node("desk").await.unwrap().approved, capabilities(&[RUN, SCREEN]));
}

#[tokio::test]
async fn no_invite_brings_a_revoked_key_back() {
    let (store, desk) = (ENGINE.store().await, applicant("desk"));
    store.revoke_node(pair(&store, &desk).await, None, at(1)).await.unwrap();
    let secret = invite(&store, &[RUN]).await;
    let desk = Applicant { invite: Some(secret.clone()), ..desk };
    assert_eq!(admit(&store, &desk, at(2)).await, Admission::Revoked(String::new()));
    assert_eq!(admit(&store, &invited("desk", &secret), at(3)).await, Admission::Paired);
}

#[tokio::test]
async fn what_is_stored_of_an_invite_pairs_nobody() {
    let store = ENGINE.store().await;
    invite(&store, &[RUN]).await;
    let stored = Secret::new(&store.site.column("SELECT digest FROM invites").await[0]);
    assert_rejected(admit(&store, &invited("desk", &stored), at(1)).await, "not one of");
}
