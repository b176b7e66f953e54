//! Pruning among records whose times come from clocks that were ahead, right and behind.

use hexis_contract::{BeatEnding, Decision, ToolCall};
use hexis_policy::budget::Rhythm;
use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use hexis_store::{NewItem, NewJob};
use jiff::SignedDuration;
use serde_json::json;
use uuid::Uuid;

use super::ENGINE;
use crate::samples::*;

/// Of a clock that is ahead, an old record, a young one, and one of a clock that is behind.
const TIMES: [u64; 4] = [1000, 10, 60, 5];

fn call_by_hand(time: u64) -> ToolCall {
    ToolCall {
        definition: None,
        id: Uuid::new_v4(),
        tool: "recall".into(),
        arguments: json!({}),
        bindings: Vec::new().into(),
        skipped: Vec::new(),
        destination: None,
        marks: Marks::NONE,
        context: Context::Chat,
        asked_by: "cli".into(),
        conversation: None,
        cost: 0,
        decision: Decision::Allowed,
        reason: None,
        succeeded: Some(true),
        created_at: at(time),
        expires_at: None,
    }
}

#[tokio::test]
async fn beats_calls_items_and_news_go_no_sooner_than_those_before_them() {
    let store = ENGINE.store().await;
    let rhythm = Rhythm { interval: SignedDuration::from_secs(1), gain: 1, most_energy: 9 };
    for time in TIMES {
        let now = at(time);
        let beat = store.begin_beat(rhythm, false, now).await.unwrap().unwrap();
        store.end_beat(beat.id, BeatEnding::Cancelled, "", None, now).await.unwrap();
        store.record_call(&call_by_hand(time)).await.unwrap();
        let item = store.file_item(&NewItem::message("a", "b", Marks::NONE), now).await.unwrap();
        store.close_item(item.id, Some("an answer is news"), now).await.unwrap();
    }

    for (cutoff, left) in [(50, vec![at(5), at(60), at(1000)]), (70, vec![at(1000)])] {
        store.prune_unattended(at(cutoff), at(99)).await.unwrap();
        let kinds: [Vec<_>; 4] = [
            store.beats(None, None, 9).await.unwrap().iter().map(|it| it.started_at).collect(),
            store.calls(None, 9).await.unwrap().iter().map(|it| it.created_at).collect(),
            store.inbox(true, None, 9).await.unwrap().iter().map(|it| it.created_at).collect(),
            store.news(9).await.unwrap().iter().rev().map(|it| it.created_at).collect(),
        ];
        assert_eq!(kinds.to_vec(), vec![left; 4]);
    }
}

#[tokio::test]
async fn a_job_is_as_young_as_the_one_before_it() {
    let store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    let jobs = TIMES.map(|time| NewJob { created_at: at(time), ..new_job(node) });
    for job in &jobs {
        store.insert_refused_job(job, "no").await.unwrap();
    }
    for (job, is_young) in jobs[1..].iter().zip([false, true, true]) {
        assert_eq!(store.is_job_young(job.id, at(50), at(99)).await.unwrap(), is_young);
        assert!(!store.is_job_young(job.id, at(70), at(99)).await.unwrap());
    }
}
