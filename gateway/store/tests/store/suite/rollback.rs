//! Checkpoints, and a database that has lost what one saw.

use hexis_protocol::JobState;
use hexis_store::NewJob;

use super::ENGINE;
use crate::samples::*;

#[tokio::test]
async fn a_checkpoint_that_holds_or_that_this_gateway_did_not_sign_changes_nothing() {
    let store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    let job = queued_job(&store, node).await;
    let own = store.checkpoint(at(2)).await.unwrap();
    let forged = own.replace(r#""seq":1"#, r#""seq":9"#);
    assert_ne!(own, forged);
    for checkpoint in [own, forged, "{".to_owned()] {
        assert!(store.heed_checkpoint(&checkpoint, Some(node), at(3)).await.unwrap().is_none());
    }
    assert_eq!(stored_job(&store, job).await.state, JobState::Queued);
}

#[tokio::test]
async fn a_lost_checkpoint_ends_what_is_older_than_it_and_counts_once() {
    let store = ENGINE.store().await;
    let node = pair(&store, &applicant("desk")).await;
    let older = [queued_job(&store, node).await, running_job(&store, node).await];
    let younger = NewJob { created_at: at(6), ..new_job(node) };
    store.insert_job(&younger, None).await.unwrap();
    store.expect_audit(hexis_audit::Head { seq: 7, hash: "lost".into() });
    let checkpoint = store.checkpoint(at(5)).await.unwrap();

    let found = store.heed_checkpoint(&checkpoint, Some(node), at(7)).await.unwrap();
    assert_eq!(found.unwrap().settled.len(), 2);
    for id in older {
        assert_eq!(stored_job(&store, id).await.state, JobState::Unknown);
    }
    assert_eq!(stored_job(&store, younger.id).await.state, JobState::Queued);
    assert!(store.heed_checkpoint(&checkpoint, Some(node), at(8)).await.unwrap().is_none());
    assert_eq!(store.inbox(false, None, 9).await.unwrap().len(), 1);
}
