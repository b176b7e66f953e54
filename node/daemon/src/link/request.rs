//! Answers the gateway's requests, each on a stream of its own.

use std::io;
use std::sync::Arc;

use futures_util::stream::{FuturesUnordered, StreamExt};
use hexis_protocol::frame::{self, Frame, FrameError};
use hexis_protocol::limits::MAX_FRAME;
use hexis_protocol::message::{JobControl, Reply, Request};
use hexis_protocol::output::Offsets;
use hexis_protocol::{JobState, Outcome};
use quinn::{Connection, RecvStream, SendStream};

use super::{Node, input};
use crate::runner::Job;

/// Serves requests until the link fails or a frame is bad.
///
/// The requests are part of this future, not tasks. So once a link is given up, nothing that came
/// over it can still start a job, and "no record" on the next link is true.
pub(super) async fn serve_all(node: &Node, connection: &Connection) -> FrameError {
    let mut requests = FuturesUnordered::new();
    loop {
        tokio::select! {
            accepted = connection.accept_bi() => match accepted {
                Ok((send, receive)) => requests.push(serve(node, send, receive)),
                Err(error) => return io::Error::from(error).into(),
            },
            Some(served) = requests.next() => match served {
                Ok(()) | Err(FrameError::Broken(_)) => {}
                Err(fault) => return fault,
            },
        }
    }
}

async fn serve(
    node: &Node,
    mut send: SendStream,
    mut receive: RecvStream,
) -> Result<(), FrameError> {
    let Some(frame) = Frame::read(&mut receive, MAX_FRAME).await? else { return Ok(()) };
    let reply = match frame.decode()? {
        Some(Request::Check(call)) => match node.policy.decide(&call) {
            Ok(work) => Reply::Plan(work.permit.plan()),
            Err(reason) => Reply::Finished(Outcome::new(JobState::Refused, reason)),
        },
        // Left unanswered, the job is asked for again when the node is back.
        Some(Request::Start(_)) if node.stopping.is_cancelled() => std::future::pending().await,
        Some(Request::Start(mut start)) => {
            match input::receive(node, &mut start, &mut send, &mut receive).await? {
                Ok(_) if node.stopping.is_cancelled() => std::future::pending().await,
                Ok(input) => {
                    let (live, job) = (start.live, node.runner.start(start, input));
                    return carry(job, Offsets::default(), live, send, receive).await;
                }
                Err(outcome) => Reply::Finished(outcome),
            }
        }
        Some(Request::Resume(resume)) => match node.runner.get(resume.job) {
            Some(job) => return carry(job, resume.offsets, resume.live, send, receive).await,
            None => Reply::NoRecord(()),
        },
        None => Reply::Unsupported(frame.kind),
    };
    let _ = send.set_priority(1);
    frame::write(&mut send, &reply).await
}

/// Sends a job's output and outcome, and meanwhile takes the gateway's orders for it.
async fn carry(
    job: Arc<Job>,
    from: Offsets,
    live: bool,
    mut send: SendStream,
    mut receive: RecvStream,
) -> Result<(), FrameError> {
    let mut delivery = job.deliver(from, live);
    let deliver = async {
        loop {
            let reply = delivery.next().await;
            frame::write(&mut send, &reply).await?;
            if matches!(reply, Reply::Finished(_)) {
                return Ok(());
            }
        }
    };
    let obey = async {
        while let Some(order) = frame::read(&mut receive, MAX_FRAME).await? {
            match order {
                JobControl::Live(live) => job.set_live(live),
                JobControl::Cancel(()) => job.stop("an operator cancelled it"),
                JobControl::Input(_) => {}
            }
        }
        Ok(())
    };
    tokio::select! {
        delivered = deliver => delivered,
        hung_up = obey => hung_up,
    }
}
