//! One connection after its hello: waiting for a decision, and then being online.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hexis_policy::pairing::{MAX_PENDING, MAX_PENDING_PER_ORIGIN};
use hexis_protocol::cluster::LinkName;
use hexis_protocol::frame::{self, Frame, FrameError};
use hexis_protocol::limits::{MAX_CAPABILITIES, MAX_FRAME, MAX_HELD_JOBS};
use hexis_protocol::message::{GatewayEvent, NodeEvent, Offer};
use hexis_protocol::quic::{self, Close};
use hexis_protocol::{Capabilities, JobId, JobState, NodeId, Queue};
use hexis_store::{Admission, Applicant, StoreError};
use hexis_text as text;
use jiff::Timestamp;
use quinn::{Connection, RecvStream, SendStream};
use tokio::sync::{Notify, mpsc, watch};

use crate::Mesh;
use crate::lobby::Ticket;
use crate::presence::lock;
use crate::route::{Link, Route};

/// How soon a connected node gets a new code for one that has expired.
const RENEW_REQUESTS: Duration = Duration::from_secs(60);
/// A node's events cost the database, so each earns a pause, and a longer one for each KiB.
const PACE: Duration = Duration::from_millis(50);
const PACE_PER_KIB: Duration = Duration::from_millis(1);
/// Pauses up to this much are not taken.
const BURST: Duration = Duration::from_secs(5);

/// Why a connection is closed.
pub(crate) struct End {
    pub code: Close,
    pub reason: String,
}

impl End {
    pub fn violation(reason: impl ToString) -> Self {
        Self { code: Close::Violation, reason: reason.to_string() }
    }

    pub fn crowded() -> Self {
        Self { code: Close::Busy, reason: "too many others are connecting".to_owned() }
    }

    pub fn too_many_capabilities() -> Self {
        Self::violation(format!("a node may offer at most {MAX_CAPABILITIES} capabilities"))
    }
}

impl From<FrameError> for End {
    fn from(error: FrameError) -> Self {
        Self::violation(text::escape(&error.to_string()))
    }
}

impl From<StoreError> for End {
    fn from(error: StoreError) -> Self {
        if let StoreError::Revoked(_) = error {
            return Self { code: Close::Revoked, reason: String::new() };
        }
        // The details are the operator's, and this peer may be a stranger.
        tracing::error!("{error}");
        Self { code: Close::Busy, reason: "its database failed. See `hexis logs` there".to_owned() }
    }
}

/// Calls to the store are boxed, so that thousands of idle links do not each keep room for one.
pub(crate) struct Visit<'a> {
    mesh: &'a Arc<Mesh>,
    id: NodeId,
    applicant: Applicant,
    link: Arc<Link>,
    /// The capabilities that the node offers now.
    offered: watch::Sender<Capabilities>,
}

impl<'a> Visit<'a> {
    pub async fn run(
        mesh: &'a Arc<Mesh>,
        connection: &Connection,
        ticket: Ticket,
        journal: u64,
        applicant: Applicant,
        (send, receive): (&mut SendStream, &mut RecvStream),
    ) -> End {
        let (forget, forgotten) = mpsc::channel(2 * MAX_HELD_JOBS);
        let link = Arc::new(Link {
            name: LinkName { node: applicant.id(), serial: ticket.serial },
            journal,
            opened: Instant::now(),
            connection: connection.clone(),
            route: Route::Direct { decided: Notify::new(), forget },
        });
        let offered = watch::Sender::new(applicant.capabilities.clone());
        let visit = Self { mesh, id: applicant.id(), applicant, link, offered };

        // Before the store is asked, so that any later decision finds this link.
        mesh.presence.arrive(&visit.link);
        let end = tokio::select! {
            Err(end) = visit.stay(ticket, send, receive, forgotten) => end,
            closed = visit.link.connection.closed() => End::violation(closed),
        };
        if mesh.presence.depart(&visit.link) {
            tracing::info!("Node {} is offline: {}", visit.id.short(), text::escape(&end.reason));
            let _ = Box::pin(mesh.store.node_left(visit.id, Timestamp::now())).await;
        }
        end
    }

    async fn stay(
        &self,
        ticket: Ticket,
        send: &mut SendStream,
        receive: &mut RecvStream,
        forgotten: mpsc::Receiver<JobId>,
    ) -> Result<Infallible, End> {
        let _ = send.set_priority(1);
        Box::pin(self.await_pairing(ticket, send)).await?;
        quic::widen(&self.link.connection);
        self.mesh.wake_queue(self.id, Queue::Commands);
        tokio::select! {
            end = self.tell(send, forgotten) => end,
            end = self.listen(receive) => end,
            end = self.mesh.take_requests(self.id, &self.link.connection) => end,
        }
    }

    /// Nothing that an unpaired key sends is read here, and flow control keeps it from piling up.
    async fn await_pairing(&self, ticket: Ticket, send: &mut SendStream) -> Result<(), End> {
        let is_connected = |node| self.mesh.presence.link(node).is_some();
        let (displaced, mut ticket, mut told) = (ticket.displaced.clone(), Some(ticket), None);
        loop {
            let admission = self.mesh.store.admit(&self.applicant, &is_connected, Timestamp::now());
            let admission = displaced.run_until_cancelled(admission).await;
            drop(ticket.take());
            let request = match admission.ok_or_else(End::crowded)?? {
                Admission::Paired => return Ok(()),
                Admission::Waiting(request) => request,
                Admission::Rejected(reason) => return Err(End { code: Close::Rejected, reason }),
                Admission::Revoked(reason) => return Err(End { code: Close::Revoked, reason }),
                Admission::Full => {
                    let reason = format!(
                        "too many nodes wait to be paired ({MAX_PENDING} may, {MAX_PENDING_PER_ORIGIN} \
                         from one address). Decide some there, or use `hexis node invite`"
                    );
                    return Err(End { code: Close::Busy, reason });
                }
            };
            if told.replace(request.id) != Some(request.id) {
                tracing::info!(
                    "{} asks to be paired, with the code {}",
                    request.name,
                    request.code
                );
                frame::write(send, &GatewayEvent::Pending(request.pending())).await?;
            }
            let _ = tokio::time::timeout(RENEW_REQUESTS, self.link.rung()).await;
        }
    }

    async fn tell(
        &self,
        send: &mut SendStream,
        mut forgotten: mpsc::Receiver<JobId>,
    ) -> Result<Infallible, End> {
        let mut offers = self.offered.subscribe();
        let mut told = None;
        loop {
            let offered = offers.borrow_and_update().clone();
            let welcome = self.mesh.store.welcome(&self.applicant, &offered, Timestamp::now());
            let welcome = Box::pin(welcome).await?;
            let mut renew = std::pin::pin!(tokio::time::sleep(RENEW_REQUESTS));
            let any_pending = !welcome.pending.is_empty();
            let earlier = told.replace(welcome.clone());
            if earlier.as_ref() != Some(&welcome) {
                frame::write(send, &GatewayEvent::Welcome(welcome)).await?;
            }
            if earlier.is_none() {
                frame::write(send, &GatewayEvent::Version(hexis_protocol::VERSION.to_owned()))
                    .await?;
            }
            loop {
                tokio::select! {
                    Some(job) = forgotten.recv() => Box::pin(self.release(job, forgotten.is_empty(), send)).await?,
                    _ = offers.changed() => break,
                    () = self.link.rung() => break,
                    () = &mut renew, if any_pending => break,
                }
            }
        }
    }

    /// Lets the node drop a job. The last of a batch comes with a checkpoint that covers them all.
    async fn release(&self, job: JobId, is_last: bool, send: &mut SendStream) -> Result<(), End> {
        if is_last && let Ok(checkpoint) = self.mesh.store.checkpoint(Timestamp::now()).await {
            frame::write(send, &GatewayEvent::Checkpoint(checkpoint)).await?;
        }
        Ok(frame::write(send, &GatewayEvent::Forget(job)).await?)
    }

    async fn listen(&self, receive: &mut RecvStream) -> Result<Infallible, End> {
        let (mut announced, paired) = (false, self.mesh.presence.paired(self.id));
        let mut options = None;
        while let Some(frame) = Frame::read(receive, MAX_FRAME).await? {
            let paid_until = *lock(&paired.paid_until);
            if let Some(pause) = paid_until.checked_duration_since(Instant::now() + BURST) {
                tokio::time::sleep(pause).await;
            }
            let cost = PACE + PACE_PER_KIB * (frame.body.len() >> 10) as u32;
            *lock(&paired.paid_until) = paid_until.max(Instant::now()) + cost;
            match { frame }.decode()? {
                Some(NodeEvent::Hello(_)) => return Err(End::violation("a second hello came")),
                Some(NodeEvent::Options(next)) => options = Some(next.0),
                Some(NodeEvent::Offer(offer)) => {
                    let options = options.take().unwrap_or_default();
                    Box::pin(self.take_offer(Offer { options, ..offer })).await?;
                    if !std::mem::replace(&mut announced, true) {
                        let Applicant { name, contact, .. } = &self.applicant;
                        let (id, from) = (self.id.short(), contact.address);
                        tracing::info!("Node {id} ({name}) is online from {from}");
                    }
                }
                Some(NodeEvent::Holding(jobs)) => {
                    for job in jobs.into_iter().take(MAX_HELD_JOBS) {
                        // The node names the job again.
                        let _ = Box::pin(self.reconcile(job)).await;
                    }
                }
                Some(NodeEvent::Checkpoint(checkpoint)) => {
                    Box::pin(self.mesh.heed_checkpoint(&checkpoint, Some(self.id))).await?
                }
                Some(NodeEvent::Stopping(())) => self.mesh.presence.set_online(&self.link, false),
                None => {}
            }
        }
        Err(End::violation("the control stream ended"))
    }

    async fn take_offer(&self, offer: Offer) -> Result<(), End> {
        let Self { mesh, id, applicant, link, .. } = self;
        if offer.capabilities.len() > MAX_CAPABILITIES {
            return Err(End::too_many_capabilities());
        }
        self.offered.send_if_modified(|offered| {
            std::mem::replace(offered, offer.capabilities.clone()) != *offered
        });
        let saved = mesh.store.saw_node(*id, &applicant.contact, &offer, Timestamp::now());
        if let Err(error) = saved.await {
            tracing::error!("Cannot note what node {} offers: {error}", id.short());
        }
        mesh.presence.set_online(link, !offer.paused);
        Ok(())
    }

    /// Fetches the result of a job that the node holds, or lets the node drop it.
    async fn reconcile(&self, id: JobId) -> Result<(), StoreError> {
        match self.mesh.store.job(id).await?.filter(|job| job.asked.node_id == self.id) {
            Some(job) if job.awaits_result() && self.mesh.answers_for(&job) => {
                self.mesh.resume(job)
            }
            // A snapshot can have a job as queued that the node has. Its start will attach to that.
            Some(job) if job.awaits_result() || job.state == JobState::Queued => {}
            _ => self.link.forget(id).await,
        }
        Ok(())
    }
}
