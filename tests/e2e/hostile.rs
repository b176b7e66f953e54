//! Each end against a peer that means harm.

use futures_util::future::join_all;
use hexis_policy::lobby::MAX_GUESTS;
use hexis_protocol::frame::{self, Header};
use hexis_protocol::limits::{MAX_FRAME, MAX_HELD_JOBS, MAX_REQUEST_FRAME};
use hexis_protocol::message::{GatewayEvent, NodeEvent, Offer, Reply};
use hexis_protocol::quic::Close;
use hexis_protocol::{Call, JobId, JobState, capability};
use hexis_testkit::peer::{Peer, call, start};
use hexis_testkit::world::{Gateway, Node, mesh};

async fn ending(peer: &Peer, request: &[u8]) -> (JobState, String) {
    match peer.ask(request).await {
        Reply::Finished(outcome) => (outcome.state(), outcome.reason().unwrap_or_default()),
        other => panic!("{other:?}"),
    }
}

fn kib(node: &Node) -> usize {
    node.shell("du -sk .hexis | cut -f1").trim().parse().unwrap()
}

/// A node that offers everything, and is approved for `system.run`.
async fn greedy_node(gateway: &Gateway) -> Peer {
    let mut peer = Peer::paired(&gateway.ok("node invite"), "greedy").await;
    frame::write(&mut peer.send, &NodeEvent::Offer(everything())).await.unwrap();
    gateway.await_online("greedy", true);
    peer
}

fn everything() -> Offer {
    let capabilities = capability::names().iter().map(|name| name.parse().unwrap()).collect();
    Offer { capabilities, ..Offer::default() }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gateway_that_never_takes_a_result_fills_nothing() {
    let mut node = Node::init("desk");
    node.ok("node allow it -- true");
    let (hash, peer) = (node.rule_hash("it"), Peer::gateway(&mut node).await);
    let mut ran = 0;
    for _ in 0..3 * MAX_HELD_JOBS {
        let (state, _) =
            ending(&peer, &start(JobId::random(), call("system.run", "it"), &hash)).await;
        ran += usize::from(state == JobState::Succeeded);
    }
    assert_eq!(
        (ran, node.shell("ls .hexis/node/journal").lines().count() - 1),
        (MAX_HELD_JOBS, MAX_HELD_JOBS)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gateway_cannot_grow_a_nodes_logs_without_bound_or_flush_its_history() {
    let mut node = Node::init("desk");
    node.ok("node allow --allow-args it -- true");
    node.shell("echo 'history_mib = 12' >> .hexis/node/node.toml");
    let (hash, mut peer) = (node.rule_hash("it"), Peer::gateway(&mut node).await);
    let wordy = Call { args: vec!["\x01".repeat(100_000)], ..call("system.run", "it") };
    let mut ran = 0;
    let refusal = loop {
        let job = JobId::random();
        match ending(&peer, &start(job, wordy.clone(), &hash)).await {
            (JobState::Succeeded, _) => ran += 1,
            (_, reason) => break reason,
        }
        frame::write(&mut peer.send, &GatewayEvent::Forget(job)).await.unwrap();
        assert!(ran < 99);
    };
    assert!(refusal.contains("history_mib"), "{refusal}");
    assert_eq!(node.ok("node history").lines().count(), ran + 1);
    assert!(kib(&node) < 40 << 10 && node.path(".hexis/node/node.log.old").exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_start_that_comes_late_or_is_too_large_runs_nothing() {
    let mut node = Node::init("desk");
    node.allow_work();
    node.release();
    let (hash, mut peer) = (node.rule_hash("work"), Peer::gateway(&mut node).await);
    let (job, work) = (JobId::random(), call("system.run", "work"));
    assert_eq!(ending(&peer, &start(job, work.clone(), &hash)).await.0, JobState::Succeeded);
    frame::write(&mut peer.send, &GatewayEvent::Forget(job)).await.unwrap();
    node.await_empty_journal();
    assert_eq!(peer.ask(&start(job, work.clone(), &hash)).await, Reply::NoRecord(()));

    let swollen = Call { args: vec![String::new(); 200_000], ..work };
    assert!(ending(&peer, &start(JobId::random(), swollen, &hash)).await.1.contains("at most 256"));
    let (mut send, _receive) = peer.connection.open_bi().await.unwrap();
    send.write_all(&Header { kind: 0x0302, length: MAX_REQUEST_FRAME + 1 }.to_bytes())
        .await
        .unwrap();
    assert_eq!((peer.closed().await.0, node.runs()), (Close::Violation, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_that_is_not_enabled_is_captured_or_said_whatever_the_gateway_approves() {
    let mut node = Node::init("desk");
    let peer = Peer::gateway(&mut node).await;
    for capability in capability::names() {
        for command in ["capture", capability::MONITORS, "say", "transcribe", "/bin/true", ""] {
            for args in [vec![], vec!["1".to_owned()]] {
                let asked = start(JobId::random(), Call { args, ..call(capability, command) }, "");
                let (state, _) = ending(&peer, &asked).await;
                assert_eq!(state, JobState::Refused, "{capability} {command}");
            }
        }
    }
    assert_eq!(node.shell("ls .hexis/node/journal"), "id\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_cannot_answer_for_anothers_job_or_gain_a_capability() {
    let (gateway, node) = mesh();
    node.allow_work();
    let id = gateway.ok("run --detach desk work");
    node.await_work();
    let mut greedy = greedy_node(&gateway).await;
    let job = id.parse().unwrap();
    frame::write(&mut greedy.send, &NodeEvent::Holding(vec![job])).await.unwrap();
    while frame::read::<GatewayEvent>(&mut greedy.receive, MAX_FRAME).await.unwrap().unwrap()
        != GatewayEvent::Forget(job)
    {}
    let forged = frame::encode(&Reply::Finished(hexis_protocol::Outcome::exited(9))).unwrap();
    greedy.send.write_all(&forged).await.unwrap();
    greedy.request(&forged).await;
    node.release();
    crate::crashes::assert_ran_once(&gateway, &node, &id);

    let shown = gateway.await_online("greedy", true);
    assert_eq!(
        (&shown["capabilities"], &shown["tags"]),
        (&serde_json::json!(["system.run"]), &serde_json::json!([]))
    );
    gateway.run("node invoke greedy screen.capture --yes").exited(125).saying("waits for approval");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_that_floods_is_held_back_while_others_work() {
    let (gateway, node) = mesh();
    node.ok("node allow hello -- echo hello");
    let mut greedy = greedy_node(&gateway).await;
    let offer =
        NodeEvent::Offer(Offer { problem: Some("x".repeat(MAX_FRAME / 2)), ..everything() });
    let flood = tokio::spawn(async move {
        for _ in 0..2000 {
            frame::write(&mut greedy.send, &offer).await.unwrap();
        }
    });
    (0..20).for_each(|_| assert_eq!(gateway.ok("run desk hello"), "hello"));
    assert!(!flood.is_finished());
}

#[tokio::test(flavor = "multi_thread")]
async fn strangers_that_fill_the_lobby_give_way_to_a_paired_node() {
    let (gateway, mut node) = mesh();
    node.ok("node allow hello -- echo hello");
    node.stop();
    let url = gateway.url();
    let strangers = join_all((0..MAX_GUESTS).map(|_| Peer::node(&url))).await;
    node.start().await_text("Online");
    gateway.await_online("desk", true);
    assert_eq!(gateway.ok("run desk hello"), "hello");
    // Each was displaced, or sent away for its silence. A stranger that is slow to answer the close
    // gets a reset, which quinn reports in the reason's place. So the log must have them all.
    for error in join_all(strangers.iter().map(|it| it.connection.closed())).await {
        match Close::received(&error) {
            Some((code, why)) => assert!(code == Close::Busy || why.contains("no hello"), "{why}"),
            None => assert_eq!(error, quinn::ConnectionError::Reset),
        }
    }
    let log = gateway.process.said();
    let turned_away = |why| log.matches(&format!("away: {why}")).count();
    assert_eq!(turned_away("too many others") + turned_away("no hello"), MAX_GUESTS, "{log}");
}
