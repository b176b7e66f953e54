//! Answers the gateway's requests, each on a stream of its own.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use hexis_protocol::frame::{self, Frame, FrameError};
use hexis_protocol::limits::{MAX_REQUEST_FRAME, MAX_WORD};
use hexis_protocol::message::{Foresight, JobControl, Reply, Request, Start};
use hexis_protocol::options::AsJson;
use hexis_protocol::output::Offsets;
use hexis_protocol::{Call, JobId, JobState, Outcome};
use quinn::{Connection, RecvStream, SendStream};

use super::{Node, input, stdin};
use crate::owner::Activity;
use crate::runner::{Ending, Job};

/// How long a refusal waits to be kept with the name of who asked, which comes with the request.
const ASKER_PATIENCE: Duration = Duration::from_millis(100);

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
    let Some(frame) = Frame::read(&mut receive, MAX_REQUEST_FRAME).await? else { return Ok(()) };
    let refusal = |reason: String| Reply::Finished(Outcome::new(JobState::Refused, reason));
    let (kind, request) = (frame.kind, { frame }.decode()?);
    // Neither the frame nor a request past the limits is held across a wait.
    let reply = match request.map(within_limits) {
        Some(Err(reason)) => refusal(reason),
        Some(Ok(Request::Check(call))) => return check(node, call, send, receive).await,
        Some(Ok(Request::Stdin(id))) => match node.runner.get(id) {
            Some(job) => return stdin::take(&job, send, receive).await,
            None => Reply::NoRecord(()),
        },
        Some(Ok(Request::Offer(()))) => {
            // A broken policy is part of the offer.
            let _ = node.policy.offer();
            Reply::Offer(node.policy.subscribe().borrow().clone())
        }
        Some(Ok(Request::Start(start))) => return begin(node, start, send, receive).await,
        Some(Ok(Request::Resume(resume))) => match node.runner.get(resume.job) {
            Some(job) => {
                return carry(node, (resume.job, job), resume.offsets, resume.live, send, receive)
                    .await;
            }
            None if matches!(node.runner.journal.ledger.contains(resume.job), Ok(true)) => {
                let reason = "the node has run it, and gave the result to a gateway earlier. It \
                              was not run again. On the node, see: hexis node history";
                Reply::Finished(Outcome::new(JobState::Unknown, reason))
            }
            None => Reply::NoRecord(()),
        },
        None => Reply::Unsupported(kind),
    };
    let _ = send.set_priority(1);
    frame::write(&mut send, &reply).await
}

async fn check(
    node: &Node,
    call: Call,
    mut send: SendStream,
    mut receive: RecvStream,
) -> Result<(), FrameError> {
    let _ = send.set_priority(1);
    let work = match node.runner.decide(&call) {
        Ok(work) => work,
        Err(reason) => {
            let said =
                tokio::time::timeout(ASKER_PATIENCE, frame::read(&mut receive, MAX_REQUEST_FRAME));
            let asker = if let Ok(Ok(Some(Foresight::Asker(said)))) = said.await {
                Some(said)
            } else {
                None
            };
            node.runner.notary.note_refusal(call, &reason, asker.as_deref().map(Activity::asker));
            return frame::write(
                &mut send,
                &Reply::Finished(Outcome::new(JobState::Refused, reason)),
            )
            .await;
        }
    };
    if let Some(limit) = work.permit.time_limit() {
        frame::write(&mut send, &Reply::TimeLimit(limit.as_millis() as u64)).await?;
    }
    if !work.permit.options().is_empty() {
        frame::write(&mut send, &Reply::Options(AsJson(work.permit.options().clone()))).await?;
    }
    frame::write(&mut send, &Reply::Plan(work.permit.plan())).await?;
    drop((send, work, call));
    while let Some(foresight) = frame::read(&mut receive, MAX_REQUEST_FRAME).await? {
        if let Foresight::Expect(job) = foresight {
            node.runner.expect(job);
            break;
        }
    }
    Ok(())
}

fn within_limits(request: Request) -> Result<Request, String> {
    let (call, rule_hash) = match &request {
        Request::Check(call) => (call, ""),
        Request::Start(start) => (&start.call, start.rule_hash.as_str()),
        Request::Resume(_) | Request::Offer(()) | Request::Stdin(_) => return Ok(request),
    };
    if call.command.len().max(rule_hash.len()) > MAX_WORD {
        return Err("no alias or rule hash looks like that".to_owned());
    }
    call.check_limits().map(|()| request)
}

async fn begin(
    node: &Node,
    mut start: Start,
    mut send: SendStream,
    mut receive: RecvStream,
) -> Result<(), FrameError> {
    // Left unanswered, the job is asked for again when the node is back.
    let unless_stopping = async || {
        if node.stopping.is_cancelled() {
            std::future::pending::<()>().await;
        }
    };
    unless_stopping().await;
    let mut asker = None;
    let input = input::receive(node, &mut start, &mut asker, &mut send, &mut receive).await?;
    unless_stopping().await;
    let (id, live) = (start.job, start.live);
    let job = match input {
        Ok(input) => node.runner.start(start, input),
        // Another gateway's start may have brought the input meanwhile.
        Err(outcome) => match node.runner.get(start.job) {
            None => return end(&mut send, node.runner.unstarted(&start, outcome)).await,
            held => held,
        },
    };
    asker.inspect(|asker| node.runner.activity.set_asker(id, asker));
    match job {
        Some(job) => carry(node, (id, job), Offsets::default(), live, send, receive).await,
        None => frame::write(&mut send, &Reply::NoRecord(())).await,
    }
}

async fn end(send: &mut SendStream, (outcome, receipt): Ending) -> Result<(), FrameError> {
    if let Some(receipt) = receipt {
        frame::write(send, &Reply::Receipt(Box::new(receipt))).await?;
    }
    if let Some(status) = outcome.large_status() {
        frame::write(send, &Reply::Status(status)).await?;
    }
    frame::write(send, &Reply::Finished(outcome)).await
}

/// Sends a job's output and outcome, and meanwhile takes the gateway's orders for it.
async fn carry(
    node: &Node,
    (id, job): (JobId, Arc<Job>),
    from: Offsets,
    live: bool,
    mut send: SendStream,
    mut receive: RecvStream,
) -> Result<(), FrameError> {
    let delivery = job.deliver(from, live);
    let deliver = async {
        loop {
            match delivery.next().await {
                Ok(output) => {
                    // Handed over whole, so that it is not copied again.
                    let frame = frame::encode(&output)?.into();
                    send.write_chunk(frame).await.map_err(io::Error::from)?;
                }
                Err(ending) => return end(&mut send, ending).await,
            }
        }
    };
    let obey = async {
        while let Some(order) = frame::read(&mut receive, MAX_REQUEST_FRAME).await? {
            match order {
                JobControl::Live(live) => delivery.set_live(live),
                JobControl::Cancel(()) => job.stop("an operator cancelled it"),
                JobControl::Asker(asker) => node.runner.activity.set_asker(id, &asker),
                JobControl::Input(_) => {}
            }
        }
        Ok(())
    };
    tokio::select! {
        delivered = deliver => delivered,
        hung_up = obey => hung_up,
        // A stream that is not read must not keep the job in memory. The store has the rest.
        () = job.released() => Ok(()),
    }
}
