//! The load generator: nodes that each have a key, a socket and a QUIC connection of their own,
//! and dial again as the daemon does. They answer and sign every job, and spawn nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use hexis_policy::backoff::Backoff;
use hexis_protocol::frame::{self, FrameError};
use hexis_protocol::limits::MAX_FRAME;
use hexis_protocol::message::{GatewayEvent, Hello, NodeEvent, Offer, Plan, Reply, Request};
use hexis_protocol::output::{Output, Stream};
use hexis_protocol::receipt::Statement;
use hexis_protocol::{Capability, JoinUrl, Keypair, Outcome, quic};
use hexis_testkit::peer::Peer;
use quinn::Connection;

/// Counts each welcome in `welcomes`.
pub async fn node(invite: String, name: String, welcomes: Arc<AtomicUsize>) {
    let (key, url) = (Keypair::generate(), invite.parse::<JoinUrl>().unwrap());
    let capabilities = [Capability::system_run()].into();
    let hello = Hello { capabilities, ..Peer::hello(&invite, &name, Hello::ROLE_NODE, "load") };
    let mut backoff = Backoff::default();
    loop {
        let dial = quic::dial(
            quic::Role::Node,
            &key,
            url.address.to_string().parse().unwrap(),
            url.fingerprint.unwrap(),
        );
        let wait = match tokio::time::timeout(Duration::from_secs(5), dial).await {
            Ok(Ok(dialled)) => {
                let began = Instant::now();
                tokio::select! {
                    _ = converse(&dialled.connection, &hello, &welcomes) => {}
                    _ = serve(&dialled.connection, &key) => {}
                }
                let jitter = rand::random();
                let spread = quic::Close::spread(&dialled.connection).mul_f64(jitter);
                backoff.after(began.elapsed(), jitter) + spread
            }
            Ok(Err(error)) if error.is_crowding() => backoff.after_crowding(rand::random()),
            _ => backoff.after(Duration::ZERO, rand::random()),
        };
        tokio::time::sleep(wait).await;
    }
}

async fn converse(
    connection: &Connection,
    hello: &Hello,
    welcomes: &AtomicUsize,
) -> Result<(), FrameError> {
    let (mut send, mut receive) = connection.open_bi().await.map_err(std::io::Error::from)?;
    frame::write(&mut send, &NodeEvent::Hello(hello.clone())).await?;
    while let Some(event) = frame::read(&mut receive, MAX_FRAME).await? {
        if let GatewayEvent::Welcome(_) = event {
            let offer = Offer { capabilities: hello.capabilities.clone(), ..Offer::default() };
            frame::write(&mut send, &NodeEvent::Offer(offer)).await?;
            frame::write(&mut send, &NodeEvent::Holding(Vec::new())).await?;
            welcomes.fetch_add(1, SeqCst);
        }
    }
    Ok(())
}

async fn serve(connection: &Connection, key: &Keypair) -> Result<(), FrameError> {
    let argv = vec!["/usr/bin/uptime".to_owned()];
    while let Ok((mut send, mut receive)) = connection.accept_bi().await {
        let replies = match frame::read(&mut receive, MAX_FRAME).await? {
            Some(Request::Check(_)) => {
                vec![Reply::Plan(Plan { argv: argv.clone(), rule_hash: "0".repeat(64) })]
            }
            Some(Request::Start(start)) => {
                let outcome = Outcome::exited(0);
                let receipt = Statement::begun(&start, argv.clone()).ended(&outcome, 0).sign(key);
                let output = Output { stream: Stream::Stdout, offset: 0, data: b"up\n".into() };
                vec![
                    Reply::Output(output),
                    Reply::Receipt(Box::new(receipt)),
                    Reply::Finished(outcome),
                ]
            }
            _ => vec![Reply::NoRecord(())],
        };
        for reply in replies {
            frame::write(&mut send, &reply).await?;
        }
    }
    Ok(())
}
