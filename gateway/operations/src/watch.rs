//! One stream for all that a page shows as it happens: the state, some jobs and some turns.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::{join_all, try_join_all};
use futures_util::stream::{self, StreamExt};
use hexis_contract::api::Watch;
use hexis_contract::{Job, MAX_WATCHED, Position, Update, Watched};
use hexis_mesh::{Event, Viewer};
use hexis_protocol::output::{Offsets, Output, Stream};
use hexis_protocol::{JobId, JobState};
use tokio::sync::mpsc::{self, Sender};
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use crate::{Access, Download, Gateway, OperationError, Result};

/// How often the state is looked at, and a job that waits or whose end is unknown.
const LOOK: Duration = Duration::from_secs(1);
/// How long a watch lasts that only tells what there is, once the database has answered.
const ONCE: Duration = Duration::from_millis(300);
/// How long a job's next output waits after each piece, and for each byte of it. That comes to
/// 250 kB a second, which a phone can take and nobody can read.
const AFTER_PIECE: Duration = Duration::from_millis(20);
const AFTER_BYTE: Duration = Duration::from_micros(4);

struct Watcher {
    gateway: Arc<Gateway>,
    updates: Sender<Update>,
}

/// A job, and its output after `from`.
struct View {
    job: Job,
    viewer: Viewer,
    from: Offsets,
}

pub async fn watch(gateway: Access, Watch(watched): Watch) -> Result<Download> {
    if watched.jobs.len().max(watched.turns.len()) > MAX_WATCHED {
        let why = format!("a watch takes at most {MAX_WATCHED} jobs, and as many turns");
        return Err(OperationError::invalid(why));
    }
    let (first, (updates, mut later)) = (gateway.state().await?, mpsc::channel(16));
    let (watcher, told) = (Watcher { gateway: gateway.services, updates }, line(&first));
    let lines = stream::iter([told.clone()])
        .chain(stream::poll_fn(move |context| later.poll_recv(context)).map(|it| line(&it)));
    tokio::spawn(async move {
        // After a failure the stream ends, and a watcher that comes back is told why.
        tokio::select! {
            _ = watcher.state(told) => {}
            _ = watcher.follow(watched) => {}
            () = watcher.updates.closed() => {}
        }
    });
    Ok(Download::of(lines.map(Ok::<_, std::convert::Infallible>)))
}

impl Gateway {
    async fn state(&self) -> Result<Update> {
        let (status, turns) = (Box::new(self.status().await?), self.brain.turns.all());
        Ok(Update::State { status, turns, copies: self.copies.all() })
    }
}

impl Watcher {
    /// Until the watch is over, which may be long after its jobs and turns are.
    async fn follow(&self, Watched { jobs, turns, once }: Watched) -> Result {
        let open = |(id, Position { stdout, stderr })| self.open(id, Offsets { stdout, stderr });
        let opened = try_join_all(jobs.into_iter().map(open)).await?;
        let jobs = try_join_all(opened.into_iter().map(|view| self.job(view)));
        let turns = join_all(turns.into_iter().map(|(id, from)| self.turn(id, from)));
        let all = async {
            tokio::try_join!(jobs, async { Ok::<_, OperationError>(turns.await) })?;
            std::future::pending().await
        };
        if once { timeout(ONCE, all).await.unwrap_or(Ok(())) } else { all.await }
    }

    async fn tell(&self, update: Update) {
        let _ = self.updates.send(update).await;
    }

    async fn state(&self, mut told: Vec<u8>) -> Result {
        loop {
            sleep(LOOK).await;
            let state = self.gateway.state().await?;
            let is_same = std::mem::replace(&mut told, line(&state)) == told;
            self.tell(if is_same { Update::Alive } else { state }).await;
        }
    }

    async fn turn(&self, turn: Uuid, from: usize) {
        let Ok(events) = self.gateway.brain.turns.watch(turn, from) else {
            return self.tell(Update::Gone { id: turn.to_string() }).await;
        };
        let mut events = events.for_client();
        while let Some(event) = events.next().await {
            self.tell(Update::Event { turn, event }).await;
        }
    }

    /// Tells of a job that the gateway does not have.
    async fn open(&self, id: JobId, from: Offsets) -> Result<Option<View>> {
        let Some(job) = self.gateway.store.job(id).await? else {
            self.tell(Update::Gone { id: id.to_string() }).await;
            return Ok(None);
        };
        let viewer = self.gateway.mesh.view(&job, from).await?;
        Ok(Some(View { job: job.into(), viewer, from }))
    }

    /// Until its end is known. A node that comes back can still tell that of an `unknown` job.
    async fn job(&self, mut opened: Option<View>) -> Result {
        while let Some(View { job, viewer, mut from }) = opened {
            let id = job.id;
            if self.view(job, viewer, &mut from).await? != JobState::Unknown {
                break;
            }
            while self.gateway.store.job(id).await?.is_some_and(|it| it.state == JobState::Unknown)
            {
                sleep(LOOK).await;
            }
            opened = self.open(id, from).await?;
        }
        Ok(())
    }

    /// Returns the state that the job has ended in.
    async fn view(&self, mut job: Job, mut viewer: Viewer, from: &mut Offsets) -> Result<JobState> {
        let mut notice = None;
        let is_text = ["streams", "text"].contains(&job.returns.as_str());
        let mut is_news = true;
        loop {
            if std::mem::take(&mut is_news) && !job.state.is_settled() {
                self.tell(Update::Job { job: Box::new(job.clone()), notice: notice.clone() }).await;
            }
            match timeout(LOOK, viewer.next()).await {
                Ok(Event::Output(piece)) => {
                    from[piece.stream] = piece.end();
                    if is_text || piece.stream == Stream::Stderr {
                        self.output(job.id, piece).await;
                    }
                }
                Ok(Event::Notice(why)) => (notice, is_news) = (Some(why), true),
                Ok(Event::Proceeding) => (notice, is_news) = (None, true),
                Ok(Event::Settled(ended)) => {
                    let state = ended.state;
                    self.tell(Update::Job { job: Box::new((*ended).into()), notice: None }).await;
                    return Ok(state);
                }
                Err(_) => {}
            }
            // Nothing tells of the sending of a job that has waited.
            if job.state == JobState::Queued
                && let Some(now) = self.gateway.store.job(job.id).await?
                && now.state != job.state
            {
                (job, is_news) = (now.into(), true);
            }
        }
    }

    async fn output(&self, job: JobId, Output { stream, offset, data }: Output) {
        let (stderr, base64) = (stream == Stream::Stderr, BASE64_STANDARD.encode(&data));
        self.tell(Update::Output { job, stderr, offset, base64 }).await;
        sleep(AFTER_PIECE + AFTER_BYTE * data.len() as u32).await;
    }
}

fn line(update: &Update) -> Vec<u8> {
    (serde_json::to_string(update).unwrap_or_default() + "\n").into_bytes()
}
