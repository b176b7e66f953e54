//! Finding, renaming and revoking paired nodes.

use hexis_contract::PairingState;
use hexis_protocol::message::{AliasOffer, Offer};
use hexis_protocol::{JobState, NodeId};
use hexis_store::{Admission, Applicant, JobFilter, Store, StoreError};

use super::ENGINE;
use crate::samples::*;

/// Pairs a key whose id begins with `prefix`.
async fn pair_with_prefix(store: &Store, name: &str, prefix: &str) -> NodeId {
    let fits = |applicant: &Applicant| applicant.id().to_string().starts_with(prefix);
    pair(store, &std::iter::repeat_with(|| applicant(name)).find(fits).unwrap()).await
}

#[tokio::test]
async fn a_node_is_found_by_its_whole_name_in_any_case_or_by_8_characters_of_its_id() {
    let store = ENGINE.store().await;
    let id = pair(&store, &applicant("Büro")).await;
    let hex = id.to_string();
    for asked in ["Büro", "BÜRO", &hex[..8], &hex[..12].to_uppercase(), &hex] {
        assert_eq!(store.find_node(asked).await.unwrap().id, id, "{asked}");
    }
    let others = ["", "Bür", "%", "_", "-", "a\0b", &hex[1..], &format!("{hex}0")];
    for asked in (1..8).map(|length| &hex[..length]).chain(others) {
        assert_fails!(store.find_node(asked).await, StoreError::NoNode(_));
    }
}

#[tokio::test]
async fn a_name_cannot_pass_for_another_nodes_id() {
    let store = ENGINE.store().await;
    let (desk, mimic) = (applicant("desk"), applicant("mimic"));
    let (desk, mimic) = (pair(&store, &desk).await, pair(&store, &mimic).await);

    store.rename_node(mimic, &desk.short().parse().unwrap(), at(1)).await.unwrap();
    let error = store.find_node(&desk.short()).await.unwrap_err().to_string();
    assert!(error.contains("ambiguous") && error.contains(&mimic.short()), "{error}");
    store.rename_node(mimic, &desk.to_string().parse().unwrap(), at(1)).await.unwrap();
    assert_eq!(store.find_node(&desk.to_string()).await.unwrap().id, desk);
}

#[tokio::test]
async fn a_short_name_wins_over_an_id_that_happens_to_begin_with_it() {
    let store = ENGINE.store().await;
    pair_with_prefix(&store, "other", "d").await;
    let named = pair_with_prefix(&store, "d", "0").await;
    assert_eq!(store.find_node("d").await.unwrap().id, named);
}

#[tokio::test]
async fn the_name_of_a_revoked_node_does_not_slip_to_an_id_that_begins_with_it() {
    let store = ENGINE.store().await;
    pair_with_prefix(&store, "other", "d").await;
    store.revoke_node(pair_with_prefix(&store, "D", "0").await, None, at(1)).await.unwrap();
    assert_fails!(store.find_node("d").await, StoreError::Revoked(_));
}

#[tokio::test]
async fn nodes_are_listed_by_name() {
    let store = ENGINE.store().await;
    for name in ["nas", "Desk", "attic"] {
        pair(&store, &applicant(name)).await;
    }
    let nodes = store.nodes().await.unwrap();
    let names: Vec<_> = nodes.iter().map(|node| node.name.as_str()).collect();
    assert_eq!(names, ["attic", "Desk", "nas"]);
}

#[tokio::test]
async fn only_an_operator_renames_a_node_and_only_to_a_free_name() {
    let (store, desk) = (ENGINE.store().await, applicant("desk"));
    let id = pair(&store, &desk).await;
    pair(&store, &applicant("nas")).await;
    assert_fails!(
        store.rename_node(id, &"NAS".parse().unwrap(), at(1)).await,
        StoreError::NameTaken(_)
    );
    for name in ["Desk", "study"] {
        let renamed = store.rename_node(id, &name.parse().unwrap(), at(1)).await.unwrap();
        assert_eq!(renamed.name.as_str(), name);
    }
    assert_eq!(admit(&store, &desk, at(1)).await, Admission::Paired);
    let welcome = store.welcome(&desk, &desk.capabilities, at(1)).await.unwrap();
    assert_eq!(welcome.name.as_str(), "study");
    assert_fails!(store.find_node("desk").await, StoreError::NoNode(_));
}

#[tokio::test]
async fn a_nodes_last_offer_is_kept_as_it_came_and_approves_nothing() {
    let store = ENGINE.store().await;
    let id = pair(&store, &applicant("desk")).await;
    let odd = "a\0b \u{202e} ' \" \\ 🙂".to_owned();
    let alias = AliasOffer {
        name: "logs".parse().unwrap(),
        description: Some(odd.clone()),
        argv: vec![odd.clone()],
        slots: vec![],
        allow_args: true,
        timeout_ms: Some(u64::MAX),
        rule_hash: odd.clone(),
    };
    let (aliases, problem) = (vec![alias], Some(odd));
    let offer = Offer {
        capabilities: capabilities(&[SCREEN]),
        aliases,
        paused: true,
        problem,
        ..Offer::default()
    };
    let contact = applicant_from("desk", "2001:db8::7").contact;
    store.saw_node(id, &contact, &offer, at(5)).await.unwrap();

    let node = store.find_node("desk").await.unwrap();
    assert_eq!((node.offer, node.contact, node.approved), (offer, contact, capabilities(&[RUN])));
    assert_eq!((node.paired_at, node.last_seen_at), (at(0), at(5)));
    store.node_left(id, at(9)).await.unwrap();
    assert_eq!(store.find_node("desk").await.unwrap().last_seen_at, at(9));
}

#[tokio::test]
async fn a_revoked_key_is_barred_for_good() {
    let (mut store, desk) = (ENGINE.store().await, applicant("desk"));
    let id = pair(&store, &desk).await;
    let code =
        store.welcome(&desk, &capabilities(&[SCREEN]), at(0)).await.unwrap().pending.remove(0).code;
    store.revoke_node(id, Some(&"stolen".parse().unwrap()), at(1)).await.unwrap();
    store.revoke_node(id, None, at(2)).await.unwrap();
    store.reopen().await;

    assert_eq!(admit(&store, &desk, at(400 * DAY)).await, Admission::Revoked("stolen".into()));
    assert_fails!(store.welcome(&desk, &desk.capabilities, at(3)).await, StoreError::Revoked(_));
    let approved = store.approve_pairing(code.as_str(), None, None, at(3)).await;
    assert_fails!(approved, StoreError::Decided { state: PairingState::Denied, .. });
    assert_fails!(store.rename_node(id, &desk.name, at(1)).await, StoreError::NoNode(_));
    assert_eq!(store.insert_job(&new_job(id), None).await.unwrap(), None);
    assert_eq!(store.nodes().await.unwrap(), []);
}

#[tokio::test]
async fn revoking_frees_the_name() {
    let store = ENGINE.store().await;
    for round in 1..=2 {
        let id = pair(&store, &applicant("desk")).await;
        assert_eq!(store.find_node("desk").await.unwrap().id, id);
        store.revoke_node(id, None, at(round)).await.unwrap();
        assert_fails!(store.find_node("DESK").await, StoreError::Revoked(_));
        assert_fails!(store.find_node(&id.short()).await, StoreError::Revoked(_));
        assert_eq!(store.lookup_node("desk").await.unwrap().id, id);
    }
}

#[tokio::test]
async fn revoking_cancels_queued_work_and_makes_sent_work_unknown() {
    let store = ENGINE.store().await;
    let (desk, nas) = (applicant("desk"), applicant("nas"));
    let (desk, nas) = (pair(&store, &desk).await, pair(&store, &nas).await);
    let (queued, running) = (queued_job(&store, desk).await, running_job(&store, desk).await);
    let elsewhere = queued_job(&store, nas).await;

    let settled = store.revoke_node(desk, None, at(5)).await.unwrap();
    let ends: Vec<_> = settled.iter().map(|job| (job.asked.id, job.state)).collect();
    assert_eq!(ends, [(queued, JobState::Cancelled), (running, JobState::Unknown)]);
    assert_eq!(settled, [stored_job(&store, queued).await, stored_job(&store, running).await]);
    assert_eq!(stored_job(&store, elsewhere).await.state, JobState::Queued);
}

#[tokio::test]
async fn no_job_slips_in_while_its_node_is_being_revoked() {
    let store = ENGINE.store().await;
    for round in 0..3 {
        let node = pair(&store, &applicant("desk")).await;
        let submit = move |store: Store| async move {
            while store.insert_job(&new_job(node), None).await.unwrap().is_some() {}
        };
        let revoke = async {
            let filter = JobFilter { node: Some(node), ..JobFilter::default() };
            while store.jobs(filter, 10).await.unwrap().len() < 10 {}
            store.revoke_node(node, None, at(round)).await.unwrap();
        };
        tokio::join!(submit(store.clone()), submit(store.clone()), submit(store.clone()), revoke);
        assert_eq!(store.queued_jobs().await.unwrap(), []);
    }
}

#[tokio::test]
async fn nodes_are_paged_by_name_and_a_search_is_plain_text() {
    let store = ENGINE.store().await;
    for name in ["b_1", "A", "bx1", "Zoë"] {
        pair(&store, &applicant(name)).await;
    }
    let names = async |search, after, limit| -> Vec<String> {
        store
            .page_of_nodes(search, after, limit)
            .await
            .unwrap()
            .iter()
            .map(|node| node.name.to_string())
            .collect()
    };
    assert_eq!(names("", "", 2).await, ["A", "b_1"]);
    assert_eq!(names("", "b_1", 9).await, ["bx1", "Zoë"]);
    assert_eq!(names("b_", "", 9).await, ["b_1"]);
    assert_eq!(names("ZOË", "", 9).await, ["Zoë"]);
    assert!(names("%\0", "", 9).await.is_empty());
}
