//! Each end against a peer that is newer than it, or that breaks the protocol.

use hexis_protocol::frame::{self, Header};
use hexis_protocol::limits::{MAX_FRAME, MAX_UNPAIRED_FRAME};
use hexis_protocol::message::{
    Answer, Foresight, GatewayEvent, NodeEvent, Offer, Reply, Request, Resume,
};
use hexis_protocol::quic::Close;
use hexis_protocol::{Call, JobId, JobState};
use hexis_testkit::peer::{Peer, call, start};
use hexis_testkit::world::{Gateway, Node};

const LATER_KIND: u16 = 0x7f01;

fn header(kind: u16, length: usize) -> [u8; 6] {
    Header { kind, length }.to_bytes()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gateway_keeps_the_link_of_a_later_node() {
    let gateway = Gateway::start();
    let invite = gateway.ok("node invite");
    let mut peer = Peer::node(&invite).await;
    peer.greet(&invite, "node", "plan9").await;
    let welcome = frame::read(&mut peer.receive, MAX_FRAME).await.unwrap();
    assert!(matches!(welcome, Some(GatewayEvent::Welcome(_))));

    peer.send.write_all(&header(LATER_KIND, 0)).await.unwrap();
    assert_eq!(peer.request(&header(LATER_KIND, 0)).await, [Answer::Unsupported(LATER_KIND)]);
    frame::write(&mut peer.send, &NodeEvent::Offer(Offer::default())).await.unwrap();
    gateway.await_online("later", true);

    peer.send.write_all(&header(LATER_KIND, MAX_FRAME + 1)).await.unwrap();
    assert_eq!(peer.closed().await.0, Close::Violation);
    gateway.await_online("later", false);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gateway_turns_a_stranger_away_for_a_large_frame_or_an_unknown_role() {
    let gateway = Gateway::start();
    let url = gateway.url();
    let mut peer = Peer::node(&url).await;
    peer.send.write_all(&header(0x0101, MAX_UNPAIRED_FRAME + 1)).await.unwrap();
    let (code, reason) = peer.closed().await;
    assert!(code == Close::Violation && reason.contains("over the limit of 16384"), "{reason}");

    let mut peer = Peer::node(&url).await;
    peer.greet(&url, "printer", "").await;
    let (code, reason) = peer.closed().await;
    assert!(code == Close::Rejected && reason.contains("Upgrade the gateway"), "{reason}");
    assert!(gateway.requests().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn strangers_from_one_address_get_eight_requests_which_are_shown_escaped() {
    let gateway = Gateway::start();
    let (url, mut waiting) = (gateway.url(), Vec::new());
    for count in 1..=9 {
        let mut peer = Peer::node(&url).await;
        peer.greet(&url, "node", "\x1b[2J\u{202e}").await;
        if count <= 8 {
            gateway.await_code(count);
        } else {
            assert_eq!(peer.closed().await.0, Close::Busy);
        }
        waiting.push(peer);
    }
    let shown = gateway.ok("node pairing list");
    assert_eq!(shown.matches(r"\u{1b}[2J\u{202e}").count(), 8);
    Node::init("invited").join(&gateway);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_keeps_the_link_of_a_later_gateway_but_not_of_one_past_the_frame_limit() {
    let mut node = Node::init("desk");
    let mut peer = Peer::gateway(&mut node).await;
    peer.send.write_all(&header(LATER_KIND, 0)).await.unwrap();
    assert_eq!(peer.ask(&header(LATER_KIND, 0)).await, Reply::Unsupported(LATER_KIND));
    let answer = peer.ask(&start(JobId::random(), call("smell.detect", "sniff"), "")).await;
    assert!(
        matches!(answer, Reply::Finished(end) if end.reason().unwrap().contains("unsupported"))
    );

    peer.send.write_all(&header(LATER_KIND, MAX_FRAME + 1)).await.unwrap();
    assert_eq!(peer.closed().await.0, Close::Violation);
    node.daemon().await_text("over the limit");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_decides_for_itself_whatever_a_gateway_sends() {
    let mut node = Node::init("desk");
    node.allow_work();
    node.release();
    let status = node.json("node status");
    let hash = status["local"]["aliases"][0]["rule_hash"].as_str().unwrap();
    let peer = Peer::gateway(&mut node).await;
    let state = async |job, call, hash| match peer.ask(&start(job, call, hash)).await {
        Reply::Finished(outcome) => outcome.state(),
        other => panic!("{other:?}"),
    };
    let work = call("system.run", "work");
    for (call, hash) in [
        (call("system.run", "/bin/true"), hash),
        (call("screen.capture", "capture"), ""),
        (Call { args: vec!["more".to_owned()], ..work.clone() }, hash),
        (work.clone(), ""),
    ] {
        assert_eq!(state(JobId::random(), call, hash).await, JobState::Refused);
    }
    let job = JobId::random();
    for _ in 0..2 {
        assert_eq!(state(job, work.clone(), hash).await, JobState::Succeeded);
    }
    assert_eq!(node.runs(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gateway_that_stops_spreads_the_return_of_its_nodes_by_their_number() {
    let (mut gateway, mut peers) = (Gateway::start(), Vec::new());
    for name in ["one", "two", "three"] {
        peers.push(Peer::paired(&gateway.ok("node invite"), name).await);
    }
    gateway.restart();
    for peer in peers {
        assert_eq!(peer.closed().await, (Close::Leaving, "it is stopping".to_owned()));
        assert_eq!(Close::spread(&peer.connection).as_millis(), 15);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_job_that_was_only_expected_has_not_run_and_can_still_run_once() {
    let mut node = Node::init("desk");
    node.allow_work();
    node.release();
    let (hash, work) = (node.rule_hash("work"), call("system.run", "work"));
    let peer = Peer::gateway(&mut node).await;
    let expect = async |job| {
        let check = frame::encode(&Request::Check(work.clone())).unwrap();
        let frames = [check, frame::encode(&Foresight::Expect(job)).unwrap()].concat();
        assert!(matches!(peer.ask(&frames).await, Reply::Plan(_)));
    };
    let (abandoned, job) = (JobId::random(), JobId::random());
    expect(abandoned).await;
    let resume = Resume { job: abandoned, offsets: Default::default(), live: false };
    assert_eq!(
        peer.ask(&frame::encode(&Request::Resume(resume)).unwrap()).await,
        Reply::NoRecord(())
    );
    node.await_empty_journal();

    for _ in 0..2 {
        expect(job).await;
        let ended = peer.ask(&start(job, work.clone(), &hash)).await;
        assert!(
            matches!(ended, Reply::Finished(outcome) if outcome.state() == JobState::Succeeded)
        );
    }
    assert_eq!(node.runs(), 1);
    assert!(node.path(&format!(".hexis/node/journal/{job}")).exists());
}
