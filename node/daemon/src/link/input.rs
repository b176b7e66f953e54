//! Takes a job's input from the gateway. The job does not exist until all of it has come, so a
//! cut link leaves no record, and the gateway starts again.

use std::io::{self, ErrorKind, Seek};
use std::sync::OnceLock;

use hexis_protocol::frame::{self, FrameError};
use hexis_protocol::limits::MAX_REQUEST_FRAME;
use hexis_protocol::message::{JobControl, Reply, Start};
use hexis_protocol::{JobState, Outcome, input};
use quinn::{RecvStream, SendStream};
use tokio::fs::File;
use tokio::io::AsyncWriteExt;
use tokio::sync::OwnedSemaphorePermit;

use super::Node;
use crate::runner::Input;

/// The inner error is the job's end. Nothing is stored for a job that the policy refuses.
pub(super) async fn receive(
    node: &Node,
    start: &mut Start,
    asker: &mut Option<String>,
    send: &mut SendStream,
    receive: &mut RecvStream,
) -> Result<Result<Option<Input>, Outcome>, FrameError> {
    let Some(digest) = start.call.input().map(str::to_owned) else { return Ok(Ok(None)) };
    if let Err(reason) = node.runner.decide(&start.call) {
        return Ok(Err(Outcome::new(JobState::Refused, reason)));
    }
    let mut file = match tempfile::tempfile() {
        Ok(file) => File::from_std(file),
        Err(error) => return Ok(Err(not_taken(error))),
    };
    let mut room = OnceLock::new();
    let ask = async {
        let _ = room.set(node.runner.room_for_input().await);
        frame::write(send, &Reply::SendInput(())).await?;
        std::future::pending().await
    };
    // Read meanwhile, since the job can be cancelled while it waits for room.
    let taken = tokio::select! {
        broken = ask => broken,
        taken = take(receive, &mut start.live, asker, &mut file, &room) => taken,
    };
    if let Err(outcome) = taken? {
        return Ok(Err(outcome));
    }
    let checked = check(file, digest).await.map_err(not_taken);
    Ok(checked.map(|file| Some(Input { file, _room: room.take().flatten() })))
}

async fn take(
    receive: &mut RecvStream,
    live: &mut bool,
    asker: &mut Option<String>,
    file: &mut File,
    room: &OnceLock<Option<OwnedSemaphorePermit>>,
) -> Result<Result<(), Outcome>, FrameError> {
    let mut length = 0;
    loop {
        let order = frame::read(receive, MAX_REQUEST_FRAME).await?;
        match order.ok_or(io::Error::from(ErrorKind::UnexpectedEof))? {
            JobControl::Live(now) => *live = now,
            JobControl::Asker(said) => *asker = Some(said),
            JobControl::Cancel(()) => {
                let reason = "an operator cancelled it, and it never ran";
                return Ok(Err(Outcome::new(JobState::Cancelled, reason)));
            }
            JobControl::Input(_) if room.get().is_none() => {
                return Ok(Err(not_taken("it came before the node asked")));
            }
            JobControl::Input(piece) if piece.is_empty() => return Ok(Ok(())),
            JobControl::Input(piece) => {
                length += piece.len() as u64;
                let write = async {
                    input::check_length(length)?;
                    file.write_all(&piece).await
                };
                if let Err(error) = write.await {
                    return Ok(Err(not_taken(error)));
                }
            }
        }
    }
}

/// The file from its start, if it is the one that the call names.
async fn check(mut file: File, digest: String) -> io::Result<std::fs::File> {
    file.flush().await?;
    let mut file = file.into_std().await;
    let check = move || {
        file.rewind()?;
        if input::digest(&file)? != digest {
            return Err(io::Error::other("it is not the file that was asked for. Send it again."));
        }
        file.rewind().map(|()| file)
    };
    tokio::task::spawn_blocking(check).await?
}

fn not_taken(why: impl std::fmt::Display) -> Outcome {
    Outcome::new(JobState::Refused, format!("the node cannot take the recording: {why}"))
}
