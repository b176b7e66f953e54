//! Passes a job's stdin on to its node, at the program's pace. The gateway keeps only what the node
//! has not yet said that it has, so any gateway can go on where another stopped.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use hexis_protocol::JobId;
use hexis_protocol::frame::{self, FrameError};
use hexis_protocol::limits::{INPUT_WINDOW, MAX_FRAME, OUTPUT_CHUNK};
use hexis_protocol::message::{Credit, JobControl, Reply, Request};
use hexis_store::Job;
use quinn::SendStream;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::watch;

use crate::route::Link;
use crate::{Mesh, MeshError};

/// The pause before a job that has not reached its node is asked for again.
const RETRY: Duration = Duration::from_millis(50);
const PIECE: usize = 2 * OUTPUT_CHUNK;

/// One part of the input.
struct Part<R> {
    source: R,
    is_read: bool,
    /// What was read, and is not known to have arrived, with where each piece begins.
    pieces: VecDeque<(u64, bytes::Bytes)>,
    /// Where the next piece from the source begins.
    end: u64,
    is_last: bool,
}

enum Stop {
    /// A new stream can go on.
    Stream,
    Failed(MeshError),
}

impl Mesh {
    /// Sends `source` as the job's stdin from `offset` on, and with `is_last` ends it there. Says,
    /// once the node has it all, whether the job takes more. An error of `source` ends nothing.
    pub async fn send_stdin(
        &self,
        job: &Job,
        offset: u64,
        source: impl AsyncRead + Unpin,
        is_last: bool,
    ) -> Result<bool, MeshError> {
        if !job.asked.options.stdin {
            return Err(MeshError::TakesNoStdin(job.node_name.clone()));
        }
        let mut part =
            Part { source, is_read: false, pieces: VecDeque::new(), end: offset, is_last };
        let paired = self.presence.paired(job.asked.node_id);
        let send = async {
            loop {
                match part.send(&*paired.open_link(false).await, job.asked.id).await {
                    Ok(wants_more) => return Ok(wants_more),
                    Err(Stop::Failed(error)) => return Err(error),
                    Err(Stop::Stream) => tokio::time::sleep(RETRY).await,
                }
            }
        };
        tokio::select! {
            biased;
            sent = send => sent,
            settled = self.settled(job) => Ok(settled.map(|_| false)?),
        }
    }
}

impl<R: AsyncRead + Unpin> Part<R> {
    async fn send(&mut self, link: &Link, job: JobId) -> Result<bool, Stop> {
        let (mut send, mut receive) = link.open().await?;
        // Below the jobs' own streams, which carry their cancels.
        let _ = send.set_priority(-1);
        frame::write(&mut send, &Request::Stdin(job)).await?;
        let Some(Reply::Credit(first)) = frame::read(&mut receive, MAX_FRAME).await? else {
            return Err(Stop::Stream);
        };
        let credit = watch::Sender::new(first);
        let listen = async {
            while !credit.borrow().is_over
                && let Some(Reply::Credit(now)) = frame::read(&mut receive, MAX_FRAME).await?
            {
                credit.send_replace(now);
            }
            Ok::<_, Stop>(())
        };
        let give = async {
            self.give(&mut send, credit.subscribe()).await?;
            std::future::pending().await
        };
        tokio::select! {
            biased;
            heard = listen => heard?,
            failed = give => return failed,
        }
        match *credit.borrow() {
            Credit { is_over: true, .. } => Ok(false),
            Credit { received, .. } if self.is_read && received >= self.end && !self.is_last => {
                Ok(true)
            }
            _ => Err(Stop::Stream),
        }
    }

    async fn give(
        &mut self,
        send: &mut SendStream,
        mut credit: watch::Receiver<Credit>,
    ) -> Result<(), Stop> {
        let mut sent = credit.borrow().received;
        let out_of_place = Stop::Failed(MeshError::StdinOutOfPlace { received: sent });
        if sent < self.pieces.front().map_or(self.end, |(start, _)| *start) {
            return Err(out_of_place);
        }
        loop {
            let received = credit.borrow().received.min(sent);
            while self
                .pieces
                .pop_front_if(|(start, piece)| *start + piece.len() as u64 <= received)
                .is_some()
            {}
            let Some((start, piece)) =
                self.pieces.iter().rfind(|(start, _)| *start <= sent && sent < self.end)
            else {
                if self.read().await.map_err(|error| Stop::Failed(MeshError::StdinBroken(error)))? {
                    continue;
                }
                break;
            };
            let room = await_room(&mut credit, sent).await?;
            let mut rest = piece.slice((sent - start) as usize..);
            rest.truncate(room as usize);
            let head = frame::head(&JobControl::Input(Vec::new().into()), rest.len())?;
            sent += rest.len() as u64;
            send.write_all_chunks(&mut [head.into(), rest]).await.map_err(|_| Stop::Stream)?;
        }
        if self.is_last {
            // An end before what the node has would pass a shorter input off as the whole.
            if sent != self.end {
                return Err(out_of_place);
            }
            frame::write(send, &JobControl::Input(Vec::new().into())).await?;
        }
        send.finish().map_err(|_| Stop::Stream)
    }

    /// Says whether there was more. Cancel-safe.
    async fn read(&mut self) -> io::Result<bool> {
        let mut piece = Vec::with_capacity(PIECE);
        self.is_read = self.is_read || self.source.read_buf(&mut piece).await? == 0;
        if !self.is_read {
            piece.shrink_to_fit();
            let start = self.end;
            self.end = start.checked_add(piece.len() as u64).ok_or(io::ErrorKind::FileTooLarge)?;
            self.pieces.push_back((start, piece.into()));
        }
        Ok(!self.is_read)
    }
}

/// How much more may be sent. Credit far beyond what a node says that it has would cost memory here.
async fn await_room(credit: &mut watch::Receiver<Credit>, sent: u64) -> Result<u64, Stop> {
    let room = |it: &Credit| {
        it.limit.min(it.received.saturating_add(2 * INPUT_WINDOW)).saturating_sub(sent)
    };
    Ok(room(&*credit.wait_for(|now| room(now) > 0).await.map_err(|_| Stop::Stream)?))
}

impl From<FrameError> for Stop {
    fn from(_: FrameError) -> Self {
        Self::Stream
    }
}
