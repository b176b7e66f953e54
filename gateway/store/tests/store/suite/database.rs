//! Migrations and transactions.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use hexis_instance::Database;
use hexis_store::{Store, StoreError};

use super::ENGINE;
use crate::engine::Site;
use crate::samples::*;

#[tokio::test]
async fn migrations_apply_at_the_first_start_and_change_nothing_at_the_next() {
    let mut store = ENGINE.store().await;
    pair(&store, &applicant("desk")).await;
    let (nodes, before) = (store.nodes().await.unwrap(), contents(&store.site).await);
    store.reopen().await;
    assert_eq!(store.nodes().await.unwrap(), nodes);
    assert_eq!(contents(&store.site).await, before);
}

#[tokio::test]
async fn gateways_that_start_together_all_get_the_schema() {
    let site = ENGINE.empty().await;
    let stores = tokio::join!(site.open(), site.open(), site.open());
    pair(&stores.0, &applicant("desk")).await;
    for store in [stores.1, stores.2] {
        store.find_node("desk").await.unwrap();
    }
}

#[tokio::test]
async fn a_database_from_a_newer_hexis_is_refused_and_left_untouched() {
    let store = ENGINE.store().await;
    pair(&store, &applicant("desk")).await;
    store.close().await;
    // No migration that this build knows is on record, so any attempt to apply them would show.
    store.site.execute("UPDATE _sqlx_migrations SET version = version + 1000").await;
    let before = contents(&store.site).await;
    let file = || match &store.site.database {
        Database::Sqlite(path) => std::fs::read(path).unwrap(),
        Database::Postgres(_) => Vec::new(),
    };
    let bytes = file();

    let opened = Store::open(&store.site.database, &crate::engine::KEY).await;
    assert_fails!(opened, StoreError::Newer { found: 1001.., known: ..1000, .. });
    assert!(file() == bytes);
    assert_eq!(contents(&store.site).await, before);
}

#[tokio::test]
async fn a_database_with_someone_elses_tables_is_refused_and_they_are_kept() {
    let site = ENGINE.empty().await;
    if let Database::Sqlite(path) = &site.database {
        std::fs::write(path, "").unwrap();
    }
    site.execute("CREATE TABLE jobs (title TEXT); INSERT INTO jobs VALUES ('baker')").await;
    assert_fails!(
        Store::open(&site.database, &crate::engine::KEY).await,
        StoreError::CannotOpen { .. }
    );
    assert_eq!(site.column("SELECT title FROM jobs").await, ["baker"]);
}

/// A node that hangs up, or an HTTP caller that does, drops the future that serves it.
#[tokio::test]
async fn a_caller_that_leaves_at_any_step_holds_up_nobody() {
    let store = ENGINE.store().await;
    let other_gateway = store.site.open().await;
    for steps in 0.. {
        let leaver = applicant_from("leaver", &format!("2001:db8:{steps:x}::1"));
        let finished = abandon_after(steps, store.admit(&leaver, &|_| false, at(0))).await;

        let job = queued_job(&store, pair(&store, &applicant(&format!("a{steps}"))).await).await;
        stored_job(&other_gateway, job).await;
        pair(&other_gateway, &applicant(&format!("b{steps}"))).await;
        if finished {
            break;
        }
    }
}

/// Drops `work` once it has been polled `steps` times. Says whether it was done by then.
async fn abandon_after(mut steps: usize, work: impl Future) -> bool {
    let mut work = pin!(work);
    poll_fn(|context| match work.as_mut().poll(context) {
        Poll::Ready(_) => Poll::Ready(true),
        Poll::Pending if steps == 0 => Poll::Ready(false),
        Poll::Pending => {
            steps -= 1;
            Poll::Pending
        }
    })
    .await
}

async fn contents(site: &Site) -> Vec<String> {
    site.column(
        "SELECT version || ' ' || installed_on || ' ' || execution_time FROM _sqlx_migrations \
         UNION ALL SELECT id || name FROM nodes",
    )
    .await
}
