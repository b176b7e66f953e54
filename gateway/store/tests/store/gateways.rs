//! Gateways that share a PostgreSQL database.

use hexis_protocol::Keypair;
use hexis_store::{MAX_DATAGRAM, Member, Signal, Store};

use crate::engine::Engine;
use crate::samples::*;

#[tokio::test]
async fn gateways_see_each_other_and_hear_datagrams_and_decisions() {
    let first = Engine::Postgres.store().await;
    let second = Store::open(&first.site.database, &Keypair::generate()).await.unwrap();
    let _there = first.listen().await.unwrap().unwrap();
    let mut here = second.listen().await.unwrap().unwrap();
    assert_eq!(here.others().await.unwrap(), [Member { id: first.gateway(), has_key: false }]);

    let datagrams = [vec![0xff; MAX_DATAGRAM.into()], vec![0]];
    first.post(&datagrams.clone().map(|bytes| (second.gateway(), bytes))).await.unwrap();
    let node = pair(&first, &applicant("desk")).await;
    for bytes in datagrams {
        assert_eq!(here.next().await.unwrap(), Signal::Datagram(first.gateway(), bytes));
    }
    assert_eq!(here.next().await.unwrap(), Signal::Decided(node));
}

#[tokio::test]
async fn only_a_jobs_own_gateway_claims_it_until_another_succeeds_it() {
    let first = Engine::Postgres.store().await;
    let (second, node) = (first.site.open().await, pair(&first, &applicant("desk")).await);
    let id = queued_job(&first, node).await;
    assert_eq!(
        second.claim_job(node, hexis_protocol::Queue::Commands, JOURNAL, at(2)).await.unwrap(),
        None
    );
    assert_eq!(second.busy_gateways().await.unwrap(), [first.gateway()]);

    second.succeed(first.gateway(), at(2)).await.unwrap();
    assert_eq!(
        first.claim_job(node, hexis_protocol::Queue::Commands, JOURNAL, at(2)).await.unwrap(),
        None
    );
    assert_eq!(
        second
            .claim_job(node, hexis_protocol::Queue::Commands, JOURNAL, at(2))
            .await
            .unwrap()
            .unwrap()
            .asked
            .id,
        id
    );
}
