//! A gateway that means harm, against confirmations, rates, stdin, shares and input.

use hexis_protocol::frame::{self, Header};
use hexis_protocol::limits::{INPUT_WINDOW, MAX_FRAME};
use hexis_protocol::message::{Credit, GatewayEvent, JobControl, Reply, Request};
use hexis_protocol::transfer::{Begin, DATA, Entry, FromSender};
use hexis_protocol::{Call, JobId, JobState, Outcome};
use hexis_testkit::peer::{Peer, call, start};
use hexis_testkit::world::Node;
use quinn::{RecvStream, SendStream};

async fn next(receive: &mut RecvStream) -> Option<Reply> {
    frame::read(receive, MAX_FRAME).await.ok().flatten()
}

async fn end(receive: &mut RecvStream) -> Outcome {
    loop {
        if let Reply::Finished(outcome) = next(receive).await.unwrap() {
            return outcome;
        }
    }
}

/// Starts a job with the hash that the node gives for `permitted`.
async fn begin(peer: &Peer, permitted: &Call, call: Call) -> (JobId, SendStream, RecvStream) {
    let hash = match peer.ask(&frame::encode(&Request::Check(permitted.clone())).unwrap()).await {
        Reply::Plan(plan) => plan.rule_hash,
        _ => String::new(),
    };
    let (job, (mut send, receive)) = (JobId::random(), peer.connection.open_bi().await.unwrap());
    send.write_all(&start(job, call, &hash)).await.unwrap();
    (job, send, receive)
}

/// A stream for the job's stdin, once the node gives credit on it. `None` if it never will.
async fn open_stdin(peer: &Peer, job: JobId) -> Option<(SendStream, RecvStream)> {
    loop {
        let (mut send, mut receive) = peer.connection.open_bi().await.unwrap();
        frame::write(&mut send, &Request::Stdin(job)).await.unwrap();
        while let Some(Reply::Credit(Credit { limit, is_over, .. })) = next(&mut receive).await {
            if limit > 0 || is_over {
                return (!is_over).then_some((send, receive));
            }
        }
    }
}

fn with(capability: &str, command: &str, args: &[&str]) -> Call {
    Call { args: args.iter().map(|&arg| arg.to_owned()).collect(), ..call(capability, command) }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_frame_answers_for_the_owner_and_questions_cannot_pile_up() {
    let mut node = Node::init("desk");
    node.ok("node allow it --confirm -- touch ran");
    node.shell("mkdir s");
    node.ok("node share s s --confirm");
    node.ok("node enable screen.capture --confirm");
    let mut peer = Peer::gateway(&mut node).await;
    let mut waiting = Vec::new();
    let calls = [
        call("system.run", "it"),
        with("share.s", "list", &[""]),
        call("screen.capture", "capture"),
    ];
    for asked in calls.iter().cycle().take(8) {
        let (job, mut send, mut receive) = begin(&peer, asked, asked.clone()).await;
        assert_eq!(next(&mut receive).await, Some(Reply::Confirming(true)));
        // Every kind that could be an order, but Cancel, with bodies that could mean yes.
        for kind in (0x0400..0x0600).filter(|kind| !matches!(kind, 0x0401..=0x0403 | 0x0405)) {
            send.write_all(&[&Header { kind, length: 1 }.to_bytes()[..], &[1]].concat())
                .await
                .unwrap();
        }
        for order in [
            JobControl::Live(true),
            JobControl::Input(b"approve".to_vec().into()),
            JobControl::Asker("the owner".into()),
        ] {
            frame::write(&mut send, &order).await.unwrap();
        }
        let (mut again, heard) = peer.connection.open_bi().await.unwrap();
        again.write_all(&start(job, asked.clone(), "")).await.unwrap();
        waiting.push((job, send, receive, again, heard));
    }
    let (_, _send, mut ninth) = begin(&peer, &calls[0], calls[0].clone()).await;
    assert!(end(&mut ninth).await.reason().unwrap().contains("wait for its owner already"));
    let listed = node.json("node confirm list");
    assert!(
        listed.as_array().unwrap().iter().all(|job| job["asked_by"].is_null())
            && listed[7].is_object()
    );

    for (job, ..) in &waiting {
        frame::write(&mut peer.send, &GatewayEvent::Forget(*job)).await.unwrap();
    }
    hexis_testkit::wait_until("the questions to go", || {
        node.json("node confirm list").get(0).is_none().then_some(())
    });
    assert!(!node.path("ran").exists());
    assert!(
        node.json("node history")
            .as_array()
            .unwrap()
            .iter()
            .all(|it| it["statement"]["argv"][0].is_null())
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn starts_that_skip_the_check_and_come_at_once_do_not_beat_a_rate() {
    let mut node = Node::init("desk");
    node.ok("node allow it --at-most 2/day -- sh -c 'echo >> runs'");
    node.ok("node enable screen.capture --at-most 1/day");
    let hash = node.rule_hash("it");
    for _restart in 0..2 {
        let peer = Peer::gateway(&mut node).await;
        let calls =
            [(call("system.run", "it"), hash.as_str()), (call("screen.capture", "capture"), "")];
        let starts: Vec<_> = calls
            .iter()
            .cycle()
            .take(30)
            .map(|(call, hash)| start(JobId::random(), call.clone(), hash))
            .collect();
        futures_util::future::join_all(starts.iter().map(|start| peer.ask(start))).await;
        node.kill();
        node.shell("rm .hexis/node/gateway.toml");
    }
    let history = node.json("node history --limit 999");
    let ran = history.as_array().unwrap().iter().filter(|it| it["statement"]["state"] != "refused");
    assert_eq!((node.runs(), ran.count()), (2, 3));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_flood_of_refusals_takes_little_of_the_history() {
    let mut node = Node::init("desk");
    let peer = Peer::gateway(&mut node).await;
    let check =
        frame::encode(&Request::Check(with("system.run", "nothing", &[&"x".repeat(100_000)])))
            .unwrap();
    for _ in 0..6 {
        futures_util::future::join_all((0..50).map(|_| peer.ask(&check))).await;
    }
    let kept = node.json("node history --limit 999").as_array().unwrap().len();
    assert!((100..120).contains(&kept), "{kept}");
    assert!(
        node.shell("cat .hexis/node/history/* | wc -c").trim().parse::<usize>().unwrap() < 200_000
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn stdin_reaches_only_a_rule_that_takes_it_and_no_more_than_the_window() {
    let mut node = Node::init("desk");
    node.ok("node allow deaf --stdin -- sleep 600");
    node.ok(
        "node allow plain -- sh -c 'echo > begun; until [ -e go ]; do sleep 0.05; done; cat > got'",
    );
    let peer = Peer::gateway(&mut node).await;
    let (plain, deaf) = (call("system.run", "plain"), call("system.run", "deaf"));
    let (job, _send, mut receive) = begin(&peer, &plain, plain.clone()).await;
    node.await_file("begun");
    let (mut stdin, mut credit) = peer.connection.open_bi().await.unwrap();
    frame::write(&mut stdin, &Request::Stdin(job)).await.unwrap();
    frame::write(&mut stdin, &JobControl::Input(b"smuggled".to_vec().into())).await.unwrap();
    while next(&mut credit).await.is_some() {}
    node.release();
    assert_eq!(
        (end(&mut receive).await.state(), node.read("got")),
        (JobState::Succeeded, String::new())
    );

    let (job, _send, _receive) = begin(&peer, &deaf, deaf.clone()).await;
    let ((mut stdin, _credit), mut sent) = (open_stdin(&peer, job).await.unwrap(), 0);
    while frame::write(&mut stdin, &JobControl::Input(vec![0; 1 << 16].into())).await.is_ok() {
        sent += 1 << 16;
        assert!(sent < 4 * INPUT_WINDOW);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_forged_copy_writes_nothing_outside_and_nothing_that_is_not_whole() {
    let mut node = Node::init("desk");
    node.shell("mkdir s ro out && ln -s ../out s/link && echo old > s/old");
    node.ok("node share s s --write");
    node.ok("node share ro ro");
    let peer = Peer::gateway(&mut node).await;
    let outside = node.path("out/x").display().to_string();
    let hash = *b"................................";
    for (share, to, name, size) in [
        ("s", "../out/", "x", 3),
        ("s", "link/", "x", 3),
        ("s", "", "../out/x", 3),
        ("s", "", "link/x", 3),
        ("s", "", "a/../../out/x", 3),
        ("s", "", outside.as_str(), 3),
        ("s", "", ".hexis-part-0", 3),
        ("s", "", "old", 3),
        ("s", "", "damaged", 3),
        ("s", "", "short", 9),
        ("s", "", "long", 1),
        ("ro", "", "x", 3),
    ] {
        let capability = format!("share.{share}");
        let (job, _send, mut receive) =
            begin(&peer, &with(&capability, "list", &[""]), with(&capability, "write", &[to]))
                .await;
        let entry = Entry { path: name.as_bytes().to_vec().into(), size: Some(size), mode: 0o4777 };
        let opening = [
            FromSender::Entries(vec![entry]),
            FromSender::Begin(Begin {
                offset: 0,
                size,
                modified_seconds: 0,
                modified_nanoseconds: 0,
            }),
        ];
        let mut bytes = opening.map(|it| frame::encode(&it).unwrap()).concat();
        bytes.extend([&Header { kind: DATA, length: 3 }.to_bytes()[..], b"new"].concat());
        bytes.extend(
            [FromSender::End(hash), FromSender::Done(())]
                .map(|it| frame::encode(&it).unwrap())
                .concat(),
        );
        let mut stdin = open_stdin(&peer, job).await;
        if let Some((send, _)) = &mut stdin {
            let _ = frame::write(send, &JobControl::Input(bytes.into())).await;
        }
        assert_ne!(end(&mut receive).await.state(), JobState::Succeeded, "{name}");
    }
    assert_eq!(node.shell("find s ro out -type f; cat s/old"), "s/old\nold\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn input_is_off_without_a_time_after_it_and_with_one_that_is_too_far_ahead() {
    let mut node = Node::init("desk");
    for flags in ["", "--for 9h"] {
        node.run(&format!("node enable screen.input {flags}")).exited(1).saying("--for 10m");
    }
    let peer = Peer::gateway(&mut node).await;
    for until in ["", "until = '2001-01-01T00:00:00Z'", "until = '2999-01-01T00:00:00Z'"] {
        node.write(
            Node::POLICY,
            format!("capabilities = ['screen.input']\n[limits.'screen.input']\n{until}"),
        );
        let typing = with("screen.input", "type", &["rm -rf"]);
        let (_, _send, mut receive) = begin(&peer, &typing, typing.clone()).await;
        assert!(end(&mut receive).await.reason().unwrap().contains("its time is over"), "{until}");
    }
}
