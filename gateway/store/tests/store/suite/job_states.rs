//! The changes of state that a job may go through, and those that it may not.

use hexis_protocol::output::{Excerpt, Record};
use hexis_protocol::{JobId, JobState, NodeId, Outcome};
use hexis_store::{Job, NewJob, Store};

use super::ENGINE;
use crate::engine::{RACERS, TestStore};
use crate::samples::*;

async fn store_with_node() -> (TestStore, NodeId) {
    let store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    (store, node)
}

fn printed(text: &str) -> Record {
    let stdout = Excerpt { head: text.into(), tail: vec![], total: text.len() as u64 };
    Record { stdout, ..Record::default() }
}

async fn settle(store: &Store, id: JobId, outcome: Outcome, output: &str) -> Option<Job> {
    store.settle_job(id, &outcome, None, &printed(output), at(9)).await.unwrap()
}

async fn withdraw(store: &Store, id: JobId) -> Option<Job> {
    store.withdraw_job(id, &Outcome::new(JobState::Cancelled, "not needed"), at(9)).await.unwrap()
}

async fn claim(store: &Store, node: NodeId) -> Option<Job> {
    store.claim_job(node, hexis_protocol::Queue::Commands, JOURNAL, at(5)).await.unwrap()
}

#[tokio::test]
async fn a_nodes_own_unexpired_jobs_are_claimed_oldest_first() {
    let (store, node) = store_with_node().await;
    queued_job(&store, pair(&store, &applicant("nas")).await).await;
    store.insert_job(&NewJob { expires_at: at(5), ..new_job(node) }, None).await.unwrap();
    for id in [queued_job(&store, node).await, queued_job(&store, node).await] {
        let job = claim(&store, node).await.unwrap();
        assert_eq!((job.asked.id, job.state), (id, JobState::Running));
        assert_eq!((job.journal, job.sent_at), (Some(JOURNAL), Some(at(5))));
        assert_eq!(stored_job(&store, id).await, job);
    }
    assert_eq!(claim(&store, node).await, None);
}

#[tokio::test]
async fn claims_at_once_take_each_job_exactly_once() {
    let (store, node) = store_with_node().await;
    let mut queued = Vec::new();
    for _ in 0..RACERS / 2 - 1 {
        queued.push(queued_job(&store, node).await);
    }
    let claims = store.race(|store, _| async move { claim(&store, node).await }).await;
    let mut claimed: Vec<_> = claims.into_iter().flatten().collect();
    claimed.sort_by_key(|job| job.seq);
    assert_eq!(claimed.iter().map(|job| job.asked.id).collect::<Vec<_>>(), queued);
}

#[tokio::test]
async fn only_a_job_that_was_never_sent_can_be_withdrawn() {
    let (store, node) = store_with_node().await;
    let (queued, running) = (queued_job(&store, node).await, running_job(&store, node).await);
    assert_eq!(withdraw(&store, running).await, None);
    let job = withdraw(&store, queued).await.unwrap();
    assert_eq!((job.state, job.reason.as_deref()), (JobState::Cancelled, Some("not needed")));
    assert_eq!((job.sent_at, job.finished_at), (None, Some(at(9))));
    assert_eq!((withdraw(&store, queued).await, claim(&store, node).await), (None, None));
}

#[tokio::test]
async fn a_job_is_either_claimed_or_withdrawn_and_never_both() {
    let (store, node) = store_with_node().await;
    let id = queued_job(&store, node).await;
    let racing = store.race(|store, index| async move {
        if index % 3 == 0 { claim(&store, node).await } else { withdraw(&store, id).await }
    });
    let winners: Vec<_> = racing.await.into_iter().flatten().collect();
    assert_eq!(winners, [stored_job(&store, id).await]);
}

#[tokio::test]
async fn a_result_is_taken_once_and_only_for_a_job_that_was_sent() {
    let (store, node) = store_with_node().await;
    let id = queued_job(&store, node).await;
    assert_eq!(settle(&store, id, Outcome::exited(0), "early").await, None);
    claim(&store, node).await;

    let job = settle(&store, id, Outcome::exited(255), "first").await.unwrap();
    assert_eq!((job.state, job.exit_code), (JobState::Failed, Some(255)));
    assert_eq!((job.finished_at, job.awaits_result()), (Some(at(9)), false));
    for again in [Outcome::exited(0), Outcome::new(JobState::Unknown, "overdue")] {
        assert_eq!(settle(&store, id, again, "second").await, None);
    }
    assert_eq!(stored_job(&store, id).await, job);
    assert_eq!(store.job_record(id).await.unwrap(), printed("first"));
}

#[tokio::test]
async fn a_late_result_replaces_unknown() {
    let (store, node) = store_with_node().await;
    let (id, overdue) = (running_job(&store, node).await, Outcome::new(JobState::Unknown, "away"));
    assert!(settle(&store, id, overdue.clone(), "so f").await.unwrap().awaits_result());
    assert_eq!(settle(&store, id, overdue, "").await, None);
    assert_eq!(store.job_record(id).await.unwrap(), printed("so f"));

    let job = settle(&store, id, Outcome::exited(0), "so far").await.unwrap();
    assert_eq!((job.state, job.exit_code, job.reason), (JobState::Succeeded, Some(0), None));
    assert_eq!(store.job_record(id).await.unwrap(), printed("so far"));
}

#[tokio::test]
async fn no_result_is_taken_from_a_revoked_node() {
    let (store, node) = store_with_node().await;
    let id = running_job(&store, node).await;
    store.revoke_node(node, None, at(2)).await.unwrap();
    assert_eq!(settle(&store, id, Outcome::exited(0), "trust me").await, None);
    assert_eq!(stored_job(&store, id).await.state, JobState::Unknown);
}

#[tokio::test]
async fn a_cancel_of_a_sent_job_is_remembered_but_only_the_node_settles_it() {
    let (mut store, node) = store_with_node().await;
    let (sent, done) = (running_job(&store, node).await, running_job(&store, node).await);
    settle(&store, done, Outcome::exited(0), "").await;
    for id in [sent, done] {
        store.request_cancel(id).await.unwrap();
    }
    store.reopen().await;
    let job = stored_job(&store, sent).await;
    assert_eq!((job.state, job.cancel_requested), (JobState::Running, true));
    assert!(!stored_job(&store, done).await.cancel_requested);
}
