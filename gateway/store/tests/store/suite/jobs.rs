//! Recording jobs, and finding them again.

use std::time::Duration;

use hexis_protocol::limits::RECORD_EDGE;
use hexis_protocol::output::{Excerpt, Record};
use hexis_protocol::{JobId, JobState, Outcome};
use hexis_store::{Job, JobFilter, NewJob, StoreError};

use super::ENGINE;
use crate::samples::*;

#[tokio::test]
async fn a_job_comes_back_as_it_was_asked_for() {
    let mut store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    let odd = ["", "a b", "a\0b", "'\"\\", "\u{202e}🙂", "$1"].map(str::to_owned).to_vec();
    let (bare, mut full) = (new_job(node), new_job(node));
    (full.call.args, full.argv) = (odd.clone(), Some(odd));
    (full.detached, full.waits_for_node) = (true, true);
    full.idempotency_key = Some("nightly 'ü'".parse().unwrap());
    full.timeout = Duration::from_millis(86_399_999);

    let queued = store.insert_job(&bare, None).await.unwrap().unwrap();
    assert_eq!((&queued.asked, queued.state), (&bare, JobState::Queued));
    assert_eq!((queued.journal, queued.sent_at, queued.finished_at), (None, None, None));
    let sent = store.insert_job(&full, Some(JOURNAL)).await.unwrap().unwrap();
    assert_eq!((&sent.asked, sent.state), (&full, JobState::Running));
    assert_eq!((sent.journal, sent.sent_at), (Some(JOURNAL), Some(full.created_at)));
    assert_eq!(sent.node_name.as_str(), "desk");

    store.reopen().await;
    let gateway = store.gateway();
    assert_eq!(stored_job(&store, bare.id).await, Job { gateway, ..queued });
    assert_eq!(store.running_jobs().await.unwrap(), [Job { gateway, ..sent }]);
    assert_eq!(store.count_open_jobs().await.unwrap(), (1, 1));
    let [waiting] = store.queued_jobs().await.unwrap().try_into().unwrap();
    assert_eq!((waiting.id, waiting.node_id, waiting.expires_at), (bare.id, node, at(1000)));
}

#[tokio::test]
async fn a_refused_call_is_recorded_as_settled() {
    let store = ENGINE.store().await;
    let asked = new_job(pair(&store, &applicant("desk")).await);
    let job = store.insert_refused_job(&asked, "no such alias").await.unwrap().unwrap();
    assert_eq!((job.state, job.reason.as_deref()), (JobState::Refused, Some("no such alias")));
    assert_eq!((job.sent_at, job.finished_at), (None, Some(asked.created_at)));
}

#[tokio::test]
async fn a_repeated_id_or_key_makes_no_second_job_and_finds_the_first() {
    let mut store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    let key = Some("nightly".parse().unwrap());
    let first = NewJob { idempotency_key: key.clone(), ..new_job(node) };
    store.insert_job(&first, None).await.unwrap();
    store.reopen().await;
    let job = Some(stored_job(&store, first.id).await);
    let same_key = NewJob { idempotency_key: key.clone(), ..new_job(node) };
    for repeat in [NewJob { id: first.id, ..new_job(node) }, same_key] {
        assert_eq!(store.insert_job(&repeat, Some(JOURNAL)).await.unwrap(), None);
        let earlier = store.earlier_job(repeat.id, repeat.idempotency_key.as_ref()).await;
        assert_eq!(earlier.unwrap(), job);
    }

    let other = queued_job(&store, node).await;
    assert_eq!(store.earlier_job(other, key.as_ref()).await.unwrap().unwrap().asked.id, other);
    assert_eq!(store.earlier_job(JobId::random(), None).await.unwrap(), None);
}

#[tokio::test]
async fn callers_with_one_key_at_once_all_get_the_same_job() {
    let store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    let submitting = store.race(|store, _| async move {
        let asked = NewJob { idempotency_key: Some("once".parse().unwrap()), ..new_job(node) };
        let made = store.insert_job(&asked, Some(JOURNAL)).await.unwrap();
        let found = store.earlier_job(asked.id, asked.idempotency_key.as_ref()).await.unwrap();
        (made.is_some(), found.unwrap())
    });
    let (made, mut found): (Vec<_>, Vec<_>) = submitting.await.into_iter().unzip();
    assert_eq!(made.iter().filter(|made| **made).count(), 1);
    found.dedup();
    assert_eq!(store.jobs(JobFilter::default(), 100).await.unwrap(), found);
}

#[tokio::test]
async fn binary_output_comes_back_byte_for_byte() {
    let store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    let every_byte: Vec<u8> = (0..=255).cycle().take(RECORD_EDGE).collect();
    let large = Excerpt { head: every_byte, tail: vec![0; RECORD_EDGE], total: 5 << 40 };
    let small = Excerpt { head: b"\0\xff\\x00".to_vec(), tail: vec![], total: 6 };
    for record in [Record::default(), Record { stdout: large, stderr: small }] {
        let id = running_job(&store, node).await;
        assert_eq!(store.job_record(id).await.unwrap(), Record::default());
        store.settle_job(id, &Outcome::exited(0), None, &record, at(2)).await.unwrap();
        assert!(store.job_record(id).await.unwrap() == record);
    }
    assert_fails!(store.job_record(JobId::random()).await, StoreError::NoJob(_));
}

#[tokio::test]
async fn a_nul_in_a_nodes_reason_does_not_keep_its_result_out() {
    let store = ENGINE.store().await;
    let id = running_job(&store, pair(&store, &applicant("desk")).await).await;
    let outcome = Outcome::new(JobState::Failed, "a\0b");
    let job =
        store.settle_job(id, &outcome, None, &Record::default(), at(2)).await.unwrap().unwrap();
    assert_eq!(job.reason.as_deref(), Some(r"a\u{0}b"));
}

#[tokio::test]
async fn a_job_is_found_by_a_prefix_of_its_id_that_only_it_has() {
    let store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    let ids =
        ["abcdef12-f", "abcdef12-9"].map(|start| format!("{start}000-4000-8000-000000000000"));
    for id in &ids {
        store.insert_job(&NewJob { id: id.parse().unwrap(), ..new_job(node) }, None).await.unwrap();
    }
    for asked in ["abcdef12-f", " ABCDEF12-F0\n", &ids[0]] {
        assert_eq!(store.find_job(asked).await.unwrap().asked.id.to_string(), ids[0]);
    }
    for asked in ["abcdef12", "abcdef12-"] {
        let error = store.find_job(asked).await.unwrap_err().to_string();
        assert!(error.contains("ambiguous") && ids.iter().all(|id| error.contains(id)), "{error}");
    }
    for asked in ["", "a", "abcdef1", "%", "abcdef12f", "a\0"] {
        assert_fails!(store.find_job(asked).await, StoreError::NoJob(_));
    }
}

#[tokio::test]
async fn pages_give_each_job_once_and_newest_first_while_more_arrive() {
    let store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    let mut ids = Vec::new();
    for _ in 0..7 {
        ids.insert(0, queued_job(&store, node).await);
    }
    let mut filter = JobFilter::default();
    for expected in ids.chunks(3).chain([[].as_slice()]) {
        let page = store.jobs(filter, 3).await.unwrap();
        assert_eq!(page.iter().map(|job| job.asked.id).collect::<Vec<_>>(), expected);
        filter.before = page.last().map(|job| job.seq);
        queued_job(&store, node).await;
    }
}

#[tokio::test]
async fn a_list_can_be_narrowed_to_a_node_and_a_state() {
    let store = ENGINE.store().await;
    let (desk, nas) = (applicant("desk"), applicant("nas"));
    let (desk, nas) = (pair(&store, &desk).await, pair(&store, &nas).await);
    let (queued, running) = (queued_job(&store, desk).await, running_job(&store, desk).await);
    let elsewhere = running_job(&store, nas).await;
    for (node, state, expected) in [
        (Some(desk), None, vec![running, queued]),
        (None, Some(JobState::Running), vec![elsewhere, running]),
        (Some(desk), Some(JobState::Running), vec![running]),
        (Some(nas), Some(JobState::Queued), vec![]),
    ] {
        let page = store.jobs(JobFilter { node, state, before: None }, 10).await.unwrap();
        assert_eq!(page.iter().map(|job| job.asked.id).collect::<Vec<_>>(), expected);
    }
}

#[tokio::test]
async fn jobs_and_failures_are_counted_in_the_period_that_they_were_made_in() {
    let store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    let made_at = |seconds| NewJob { created_at: at(seconds), ..new_job(node) };
    for seconds in [9, 10, 19, 30, 40] {
        store.insert_job(&made_at(seconds), None).await.unwrap();
    }
    store.insert_refused_job(&made_at(39), "no").await.unwrap();
    let counts = store.count_jobs(at(10), std::time::Duration::from_secs(10), 3).await.unwrap();
    assert_eq!(counts, [(2, 0), (0, 0), (2, 1)]);
}
