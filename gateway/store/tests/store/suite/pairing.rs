//! A new key's request, and the operator's decision.

use hexis_contract::{PairingKind, PairingState};
use hexis_protocol::Note;
use hexis_store::{Admission, Applicant, StoreError};

use super::ENGINE;
use crate::samples::*;

#[tokio::test]
async fn a_request_shows_who_asks_from_where_and_for_what() {
    let (store, desk) = (ENGINE.store().await, applicant_from("Zoë's desk", "2001:db8::1"));
    let request = ask(&store, &desk, at(0)).await;
    assert_eq!((request.node_id, request.kind), (desk.id(), PairingKind::Node));
    assert_eq!((&request.name, &request.contact), (&desk.name, &desk.contact));
    assert_eq!(request.capabilities, desk.capabilities);
    assert_eq!((request.created_at, request.expires_at), (at(0), at(DAY)));
    assert_eq!(store.pairings(at(0)).await.unwrap(), [request]);
    assert_eq!(store.nodes().await.unwrap(), []);
}

#[tokio::test]
async fn twenty_reconnects_and_a_restart_leave_one_request_with_one_code() {
    let (mut store, mut desk) = (ENGINE.store().await, applicant("desk"));
    let first = ask(&store, &desk, at(0)).await;
    for attempt in 1..=20 {
        if attempt == 10 {
            store.reopen().await;
        }
        desk.contact.address.set_port(attempt);
        assert_eq!(ask(&store, &desk, at(attempt.into())).await, first);
    }
    assert_eq!(store.pairings(at(30)).await.unwrap(), [first]);
}

#[tokio::test]
async fn connections_of_one_key_at_once_share_one_request() {
    let (store, desk) = (ENGINE.store().await, applicant("desk"));
    let asking = store.race(|store, _| {
        let desk = desk.clone();
        async move { ask(&store, &desk, at(0)).await }
    });
    let mut requests = asking.await;
    requests.dedup();
    assert_eq!(requests.len(), 1);
    assert_eq!(store.pairings(at(0)).await.unwrap(), requests);
}

#[tokio::test]
async fn a_code_grants_only_what_was_listed_under_it() {
    let (store, desk) = (ENGINE.store().await, applicant("desk"));
    let shown = ask(&store, &desk, at(0)).await;
    let (name, more) = ("nas".parse().unwrap(), capabilities(&[RUN, SCREEN]));
    let grown = Applicant { name, capabilities: more, ..desk.clone() };
    assert_eq!(ask(&store, &grown, at(1)).await, shown);

    store.approve_pairing(shown.code.as_str(), None, None, at(2)).await.unwrap();
    assert_eq!(admit(&store, &grown, at(3)).await, Admission::Paired);
    let welcome = store.welcome(&grown, &grown.capabilities, at(3)).await.unwrap();
    assert_eq!((welcome.name, welcome.approved), (desk.name, capabilities(&[RUN])));
    assert_eq!(welcome.pending.len(), 1);
    assert_eq!(welcome.pending[0].capabilities, capabilities(&[SCREEN]));
    assert_ne!(welcome.pending[0].code, shown.code);
}

#[tokio::test]
async fn a_request_is_found_by_its_id_or_by_its_code_however_typed() {
    let store = ENGINE.store().await;
    let (one, two) = (applicant("one"), applicant("two"));
    let (by_id, by_code) = (ask(&store, &one, at(0)).await, ask(&store, &two, at(0)).await);
    for unknown in ["", "ZZZZ-0000", "%", "a\0b", "' OR 1 = 1 --", &by_code.code.as_str()[..4]] {
        let approved = store.approve_pairing(unknown, None, None, at(0)).await;
        assert_fails!(approved, StoreError::NoPairing(_));
    }
    let sloppy = format!(" {}\n", by_code.code.as_str().to_lowercase().replace('-', ""));
    for (typed, node) in [(sloppy, two.id()), (by_id.id.to_string(), one.id())] {
        assert_eq!(store.approve_pairing(&typed, None, None, at(0)).await.unwrap().node_id, node);
    }
}

#[tokio::test]
async fn a_request_is_decided_once_and_then_says_which_way_it_ended() {
    let store = ENGINE.store().await;
    let mut codes = Vec::new();
    for name in ["approved", "denied", "expired"] {
        codes.push(ask(&store, &applicant(name), at(0)).await.code);
    }
    store.approve_pairing(codes[0].as_str(), None, None, at(1)).await.unwrap();
    store.deny_pairing(codes[1].as_str(), None, at(1)).await.unwrap();

    for (code, end) in codes.iter().zip(["already approved", "already denied", "has expired"]) {
        let approved = store.approve_pairing(code.as_str(), None, None, at(DAY)).await;
        for again in [approved, store.deny_pairing(code.as_str(), None, at(DAY)).await] {
            let error = again.unwrap_err().to_string();
            assert!(error.contains(code.as_str()) && error.contains(end), "{error}");
        }
    }
    let nodes = store.nodes().await.unwrap();
    assert_eq!(nodes.iter().map(|node| node.name.as_str()).collect::<Vec<_>>(), ["approved"]);
}

#[tokio::test]
async fn of_operators_who_decide_at_once_one_wins_and_the_others_are_told_how() {
    let store = ENGINE.store().await;
    let code = ask(&store, &applicant("desk"), at(0)).await.code;
    let deciding = store.race(|store, index| {
        let code = code.to_string();
        async move {
            match index % 3 {
                0 => store.deny_pairing(&code, None, at(1)).await,
                _ => store.approve_pairing(&code, None, None, at(1)).await,
            }
        }
    });
    let (won, lost): (Vec<_>, Vec<_>) = deciding.await.into_iter().partition(Result::is_ok);
    let [Ok(decided)] = won.as_slice() else { panic!("{won:?}") };
    let end = decided.state(at(1));
    for error in lost {
        assert!(matches!(error, Err(StoreError::Decided { state, .. }) if state == end));
    }
    assert_eq!(store.nodes().await.unwrap().len(), usize::from(end == PairingState::Approved));
}

#[tokio::test]
async fn a_request_lasts_a_day_and_then_the_key_gets_a_new_code() {
    let (store, desk) = (ENGINE.store().await, applicant("desk"));
    let old = ask(&store, &desk, at(0)).await;
    assert_eq!(ask(&store, &desk, at(DAY - 1)).await, old);
    assert_eq!(store.pairings(at(DAY)).await.unwrap(), []);
    assert_ne!(ask(&store, &desk, at(DAY)).await.code, old.code);
    let late = store.approve_pairing(old.code.as_str(), None, None, at(DAY)).await;
    assert_fails!(late, StoreError::Decided { state: PairingState::Expired, .. });
}

#[tokio::test]
async fn requests_that_expired_long_ago_are_cleared_away() {
    let store = ENGINE.store().await;
    ask(&store, &applicant("old"), at(0)).await;
    ask(&store, &applicant("new"), at(9 * DAY)).await;
    assert_eq!(store.site.column("SELECT name FROM pairings").await, ["new"]);
}

#[tokio::test]
async fn a_denied_key_hears_the_note_once_and_may_then_ask_again() {
    let (store, desk) = (ENGINE.store().await, applicant("desk"));
    let (first, note) = (ask(&store, &desk, at(0)).await, "not mine".parse::<Note>().unwrap());
    store.deny_pairing(first.code.as_str(), Some(&note), at(1)).await.unwrap();
    let heard = admit(&store, &desk, at(2)).await;
    assert!(matches!(&heard, Admission::Rejected(why) if why.contains("not mine")), "{heard:?}");
    assert_eq!(store.pairings(at(2)).await.unwrap(), []);
    assert_ne!(ask(&store, &desk, at(3)).await.code, first.code);
}

#[tokio::test]
async fn a_request_for_a_taken_name_keeps_waiting_until_it_is_given_another() {
    let store = ENGINE.store().await;
    let first = pair(&store, &applicant("desk")).await;
    let request = ask(&store, &applicant("DESK"), at(0)).await;
    let code = request.code.as_str();
    assert_fails!(store.approve_pairing(code, None, None, at(1)).await, StoreError::NameTaken(_));
    store.approve_pairing(code, Some(&"attic".parse().unwrap()), None, at(2)).await.unwrap();
    assert_eq!(store.find_node("attic").await.unwrap().id, request.node_id);
    assert_eq!(store.find_node("desk").await.unwrap().id, first);
}
