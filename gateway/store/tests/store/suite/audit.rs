//! What goes into the audit chain, and what keeps it whole.

use hexis_audit::{Fault, Summary, verify};
use hexis_protocol::message::Start;
use hexis_protocol::output::Record;
use hexis_protocol::receipt::Statement;
use hexis_protocol::{JobState, Keypair, Outcome, Tags};
use hexis_store::{Applicant, AuditFilter, NewJob, Store, StoreError};

use super::ENGINE;
use crate::engine::{KEY, RACERS};
use crate::samples::*;

async fn check(store: &Store) -> Result<Summary, Fault> {
    let (last, end) = store.close_audit(None, at(99)).await.unwrap();
    let entries = store.audit_range(0, last, 9999).await.unwrap();
    let export: String =
        entries.into_iter().map(|(_, line)| line).chain([end]).map(|it| it.to_string()).collect();
    verify(export.as_bytes(), 1, vec![KEY.public().fingerprint()])
}

#[tokio::test]
async fn ends_at_once_at_two_gateways_make_one_chain() {
    let store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    let settle = store.race(|store, _| async move {
        let id = running_job(&store, node).await;
        store.settle_job(id, &Outcome::exited(0), None, &Record::default(), at(2)).await.unwrap()
    });
    assert_eq!(settle.await.into_iter().flatten().count(), RACERS);
    let summary = check(&store).await.unwrap();
    assert_eq!((summary.entries, summary.jobs), (RACERS as u64 + 1, RACERS as u64));
}

#[tokio::test]
async fn only_the_nodes_own_true_receipt_is_kept() {
    let (store, key) = (ENGINE.store().await, Keypair::generate());
    let node = pair(&store, &Applicant { key: key.public(), ..applicant("desk") }).await;
    for (signer, code, forged, kept) in [
        (&Keypair::generate(), 0, false, 0),
        (&key, 1, false, 0),
        (&key, 0, true, 0),
        (&key, 0, false, 1),
    ] {
        let (job, call) = (running_job(&store, node).await, new_job(node).call);
        let start = Start { job, call, rule_hash: "abc".into(), timeout_ms: 1, live: true };
        let mut receipt =
            Statement::begun(&start, vec![]).ended(&Outcome::exited(code), 1).sign(signer);
        receipt.statement.ended_ms += u64::from(forged);
        let (outcome, record) = (Outcome::exited(0), Record::default());
        store.settle_job(job, &outcome, Some(&receipt), &record, at(2)).await.unwrap().unwrap();
        assert_eq!(check(&store).await.unwrap().receipts, kept);
    }
}

#[tokio::test]
async fn a_deleted_last_entry_is_never_papered_over() {
    let mut store = ENGINE.store().await;
    for name in ["a", "b"] {
        pair(&store, &applicant(name)).await;
    }
    let head = store.known_audit_head();
    store.site.execute("DELETE FROM audit WHERE seq = 2").await;
    assert_eq!(check(&store).await.unwrap_err().entry(), Some(2));
    store.reopen().await;
    store.expect_audit(head);
    pair(&store, &applicant("c")).await;
    assert_eq!(check(&store).await.unwrap_err().entry(), Some(2));
}

#[tokio::test]
async fn an_entry_stays_missed_when_another_gateway_has_written_in_its_place() {
    let first = ENGINE.store().await;
    let second = first.site.open().await;
    pair(&first, &applicant("a")).await;
    pair(&second, &applicant("b")).await;
    first.site.execute("DELETE FROM audit WHERE seq = 2").await;
    for name in ["c", "d"] {
        pair(&first, &applicant(name)).await;
    }
    pair(&second, &applicant("e")).await;
    assert!(matches!(check(&first).await, Err(Fault::Replaced(_))));
}

#[tokio::test]
async fn a_damaged_entry_is_named_and_stops_no_work() {
    let mut store = ENGINE.store().await;
    pair(&store, &applicant("a")).await;
    store.site.execute("UPDATE audit SET entry = 'junk'").await;
    store.reopen().await;
    pair(&store, &applicant("b")).await;
    assert_eq!(check(&store).await.unwrap_err().entry(), Some(1));
}

#[tokio::test]
async fn pruning_takes_only_old_ends_and_leaves_the_chain_whole() {
    let store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    let (open, late) = (running_job(&store, node).await, running_job(&store, node).await);
    store.settle_job(late, &Outcome::exited(0), None, &Record::default(), at(50)).await.unwrap();
    let old: Vec<_> = (0..450).map(|_| new_job(node)).collect();
    futures_util::future::join_all(old.iter().map(|job| store.insert_refused_job(job, "no"))).await;
    let young = NewJob { created_at: at(60), ..new_job(node) };
    store.insert_refused_job(&young, "no").await.unwrap();

    assert_eq!(store.prune_jobs(at(50), at(99)).await.unwrap(), 450);
    let left = store.jobs(Default::default(), 9).await.unwrap();
    assert_eq!(left.iter().map(|job| job.asked.id).collect::<Vec<_>>(), [young.id, late, open]);
    assert_eq!(check(&store).await.unwrap().jobs, 452);
}

#[tokio::test]
async fn entries_are_found_by_their_fields_and_not_by_what_a_job_says() {
    let store = ENGINE.store().await;
    let (desk, nas) =
        (pair(&store, &applicant("desk")).await, pair(&store, &applicant("nas")).await);
    let mut job = new_job(desk);
    job.call.args = vec![format!(r#""node_id":"{nas}","kind":"pairing""#)];
    store.insert_job(&job, None).await.unwrap();
    store.withdraw_job(job.id, &Outcome::new(JobState::Expired, "late"), at(2)).await.unwrap();
    let found = async |filter| -> Vec<i64> {
        store.audit(filter, 9).await.unwrap().into_iter().map(|(seq, _)| seq).collect()
    };
    assert_eq!(found(AuditFilter { node: Some(nas), ..Default::default() }).await, [2]);
    assert_eq!(found(AuditFilter { kind: Some("pairing"), ..Default::default() }).await, [2, 1]);
    assert_eq!(found(AuditFilter { job: Some(job.id), ..Default::default() }).await, [3]);
}

#[tokio::test]
async fn a_change_of_tags_is_logged_and_bounded() {
    let store = ENGINE.store().await;
    let (node, none) = (pair(&store, &applicant("desk")).await, Tags::new());
    let tags =
        |range: std::ops::Range<u32>| range.map(|n| format!("T{n}").parse().unwrap()).collect();
    for _ in 0..2 {
        assert_eq!(store.tag_node(node, &tags(0..64), &none, at(1)).await.unwrap().tags.len(), 64);
    }
    assert_fails!(
        store.tag_node(node, &tags(64..65), &none, at(1)).await,
        StoreError::TooManyTags(64)
    );
    store.tag_node(node, &none, &tags(1..64), at(1)).await.unwrap();
    assert_eq!(store.find_node("desk").await.unwrap().tags, ["t0".parse().unwrap()].into());
    assert_eq!(check(&store).await.unwrap().entries, 3);
}

#[tokio::test]
async fn a_receipt_that_is_out_of_proportion_is_not_kept_and_a_long_one_not_for_good() {
    let (store, key) = (ENGINE.store().await, Keypair::generate());
    let node = pair(&store, &Applicant { key: key.public(), ..applicant("desk") }).await;
    for (rule_hash, word, kept) in [(1000, 1, 0), (3, 100_000, 0), (3, 1, 1), (3, 5000, 2)] {
        let mut job = new_job(node);
        job.call.args.clear();
        store.insert_job(&job, Some(1)).await.unwrap();
        let (rule_hash, outcome) = ("a".repeat(rule_hash), Outcome::exited(0));
        let start = Start { job: job.id, call: job.call, rule_hash, timeout_ms: 1, live: true };
        let receipt =
            Statement::begun(&start, vec!["x".repeat(word)]).ended(&outcome, 1).sign(&key);
        store
            .settle_job(job.id, &outcome, Some(&receipt), &Record::default(), at(2))
            .await
            .unwrap();
        assert_eq!(check(&store).await.unwrap().receipts, kept);
    }
    store.prune_audit_texts(at(2), at(99)).await.unwrap();
    assert_eq!(check(&store).await.unwrap().receipts, 2);
    store.prune_audit_texts(at(3), at(99)).await.unwrap();
    let summary = check(&store).await.unwrap();
    assert_eq!((summary.jobs, summary.receipts, summary.deleted), (4, 1, 1));
}

#[tokio::test]
async fn a_long_stretch_is_archived_only_up_to_the_very_entry_that_was_exported() {
    let store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    let jobs: Vec<_> = (0..2100).map(|_| new_job(node)).collect();
    futures_util::future::join_all(jobs.iter().map(|job| store.insert_refused_job(job, "no")))
        .await;
    let last = store.known_audit_head();
    let other = hexis_audit::Head { hash: "other".into(), ..last.clone() };
    assert_fails!(store.archive_audit(&other, at(3)).await, StoreError::NoEntry(2101));
    store.archive_audit(&last, at(3)).await.unwrap();
    let summary = check(&store).await.unwrap();
    assert_eq!((summary.archived, summary.entries), (2101, 1));
    store.site.execute("DELETE FROM audit WHERE seq = 2101").await;
    assert_eq!(check(&store).await.unwrap_err().entry(), Some(1));
}

#[tokio::test]
async fn what_a_wrong_clock_wrote_is_pruned_no_sooner_than_what_came_before_it() {
    let store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    for time in [1000, 10, 60, 5] {
        let mut job = NewJob { created_at: at(time), ..new_job(node) };
        job.call.args = vec!["words".to_owned()];
        store.insert_refused_job(&job, "no").await.unwrap();
    }
    for (cutoff, pruned, deleted) in [(50, 1, 1), (70, 2, 3)] {
        store.prune_audit_texts(at(cutoff), at(99)).await.unwrap();
        assert_eq!(store.prune_jobs(at(cutoff), at(99)).await.unwrap(), pruned);
        assert_eq!(check(&store).await.unwrap().deleted, deleted);
    }
}
