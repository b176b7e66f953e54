//! Turns a call into a job.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use hexis_policy::deadline::MAX_EXPIRY;
use hexis_protocol::frame::{self, FrameError};
use hexis_protocol::limits::{MAX_FRAME, MAX_TIMEOUT, MAX_WORD};
use hexis_protocol::message::{AliasOffer, Plan, Reply, Request};
use hexis_protocol::output::Offsets;
use hexis_protocol::quic::Close;
use hexis_protocol::{Call, Capability, IdempotencyKey, JobId, JobState, text};
use hexis_store::{Job, NewJob, Node, StoreError};
use jiff::Timestamp;

use crate::presence::Lane;
use crate::way::Link;
use crate::{Follower, Mesh, MeshError};

/// A node that does not answer a check in this time counts as offline.
const CHECK_PATIENCE: Duration = Duration::from_secs(5);
/// How long a link through another gateway may take to show as gone, once a stream on it broke.
const NEWS_PATIENCE: Duration = Duration::from_millis(500);

/// What a caller asks for.
#[derive(Debug, Clone)]
pub struct Order {
    /// The caller's choice, so that an order can be repeated when its answer was lost.
    pub id: JobId,
    pub idempotency_key: Option<IdempotencyKey>,
    /// A name, or a prefix of an id.
    pub node: String,
    pub call: Call,
    /// The hash of the rule that the caller was shown, if it was shown one.
    pub rule_hash: Option<String>,
    pub timeout: Duration,
    /// Wait for a node that is offline or paused.
    pub queue: bool,
    /// How long the job may wait to be sent.
    pub expiry: Duration,
}

/// What a call would run.
#[derive(Debug, Clone)]
pub struct Preview {
    pub node: Node,
    /// The exact argv, which only the node can work out. `None` while it is away.
    pub argv: Option<Vec<String>>,
    /// For an absent node's alias, the rule that it last offered.
    pub rule: Option<AliasOffer>,
    pub rule_hash: String,
}

impl Mesh {
    /// Says what an order would run, and runs nothing.
    pub async fn preview(&self, order: &Order) -> Result<Preview, MeshError> {
        check_limits(order)?;
        self.preview_on(self.store.find_node(&order.node).await?, order).await
    }

    /// Commits a job and has it sent. A repeated order gives the job that the first one made.
    pub async fn submit(self: &Arc<Self>, order: &Order) -> Result<Job, MeshError> {
        Ok(self.place(order, false).await?.0)
    }

    /// Like [`Self::submit`], with the caller attached from the first byte.
    pub async fn submit_and_follow(
        self: &Arc<Self>,
        order: &Order,
    ) -> Result<(Job, Follower), MeshError> {
        let (job, follower) = self.place(order, true).await?;
        let follower = match follower {
            Some(follower) => follower,
            None => self.follow(&job, Offsets::default()).await?,
        };
        Ok((job, follower))
    }

    /// The order's job and, if it is new and `attach` is set, its first follower.
    async fn place(
        self: &Arc<Self>,
        order: &Order,
        attach: bool,
    ) -> Result<(Job, Option<Follower>), MeshError> {
        check_limits(order)?;
        let node = self.store.lookup_node(&order.node).await?;
        let earlier = || self.store.earlier_job(order.id, order.idempotency_key.as_ref());
        // A repeat with no key has the first one's id, and so can make no second job. Few orders
        // are repeats, so it is looked for only after a failure.
        let known = if order.idempotency_key.is_some() { earlier().await? } else { None };
        let job = match known {
            Some(job) => job,
            None => match self.create(&node, order, attach).await {
                Ok(Some(created)) => return Ok(created),
                // A repeat won the race, or else a revocation did.
                Ok(None) => earlier().await?.ok_or(StoreError::Revoked(node.name))?,
                Err(error) => match earlier().await? {
                    Some(job) if job.state != JobState::Refused || job.sent_at.is_some() => job,
                    _ => return Err(error),
                },
            },
        };
        if job.asked.node_id != node.id || job.asked.call != order.call {
            return Err(MeshError::KeyReused(job.asked.id));
        }
        Ok((job, None))
    }

    async fn create(
        self: &Arc<Self>,
        node: &Node,
        order: &Order,
        attach: bool,
    ) -> Result<Option<(Job, Option<Follower>)>, MeshError> {
        if node.revocation.is_some() {
            return Err(StoreError::Revoked(node.name.clone()).into());
        }
        if order.call.input().is_some() && !self.has_input(order.id).await {
            return Err(MeshError::NoInput(order.id));
        }
        let now = Timestamp::now();
        let mut asked = NewJob {
            id: order.id,
            idempotency_key: None,
            node_id: node.id,
            call: order.call.clone(),
            argv: None,
            rule_hash: String::new(),
            timeout: order.timeout,
            detached: !attach,
            waits_for_node: order.queue,
            created_at: now,
            expires_at: now + order.expiry,
        };
        let preview = match self.preview_on(node.clone(), order).await {
            Err(MeshError::Refused { node, reason }) => {
                // Recorded without its key, which stays free for when the cause is mended.
                self.store.insert_refused_job(&asked, &reason).await?;
                return Err(MeshError::Refused { node, reason });
            }
            preview => preview?,
        };
        asked.idempotency_key = order.idempotency_key.clone();
        asked.rule_hash = order.rule_hash.clone().unwrap_or_else(|| preview.rule_hash.clone());
        asked.argv = preview.argv.filter(|_| asked.rule_hash == preview.rule_hash);

        // With the node ready, one commit makes the job and marks it as sent.
        let lane = self.presence.lane(node.id);
        let seat = lane.seat.borrow().clone();
        let ready =
            (seat.open_link().filter(|_| seat.is_serving() && lane.wakes.load(SeqCst) == 0))
                .and_then(|link| Some((link, Arc::clone(&lane.slots).try_acquire_owned().ok()?)));
        let follower = attach.then(|| self.feeds.open(order.id).follow(Offsets::default()));
        let journal = ready.as_ref().map(|(link, _)| link.journal);
        let Some(job) = self.store.insert_job(&asked, journal).await? else { return Ok(None) };
        match ready {
            Some((link, slot)) => self.launch(job.clone(), link, slot),
            None => self.wake_queue(node.id),
        }
        Ok(Some((job, follower)))
    }

    async fn preview_on(&self, node: Node, order: &Order) -> Result<Preview, MeshError> {
        self.require_approval(&node, &order.call.capability).await?;
        let lane = self.presence.lane(node.id);
        let waits = order.queue && !lane.seat.borrow().is_serving();
        match if waits { None } else { check(&lane, &order.call).await } {
            Some(Ok(Plan { argv, rule_hash })) => Ok(Preview {
                node,
                argv: Some(argv),
                rule: None,
                rule_hash: text::escape(&rule_hash),
            }),
            Some(Err(reason)) => Err(MeshError::Refused { node: node.name, reason }),
            None if order.queue => from_last_offer(node, &order.call),
            None => Err(MeshError::Offline(node.name)),
        }
    }

    pub(crate) async fn require_approval(
        &self,
        node: &Node,
        capability: &Capability,
    ) -> Result<(), MeshError> {
        if node.approved.contains(capability) {
            return Ok(());
        }
        let mut requests = self.store.pairings(Timestamp::now()).await?.into_iter();
        let request =
            requests.find(|r| r.node_id == node.id && r.capabilities.contains(capability));
        let offered = node.offer.capabilities.contains(capability);
        let (node, capability) = (node.name.clone(), capability.clone());
        Err(match request {
            Some(request) => MeshError::AwaitsApproval { node, capability, code: request.code },
            None if offered => MeshError::Denied { node, capability },
            None => MeshError::NotOffered { node, capability },
        })
    }
}

fn check_limits(Order { call, timeout, expiry, rule_hash, .. }: &Order) -> Result<(), MeshError> {
    let storable = |word: &String| word.len() <= MAX_WORD && !word.contains('\0');
    let checked = if !storable(&call.command) || !rule_hash.iter().all(storable) {
        Err("no alias or rule hash looks like that. See: hexis node status".to_owned())
    } else if timeout.as_millis() == 0 || *timeout > MAX_TIMEOUT {
        let hours = MAX_TIMEOUT.as_secs() / 3600;
        Err(format!("a job's timeout must be more than 0 and at most {hours} hours"))
    } else if expiry.is_zero() || *expiry > MAX_EXPIRY {
        let days = MAX_EXPIRY.as_secs() / 86400;
        Err(format!("a job's expiry must be more than 0 and at most {days} days"))
    } else {
        call.check_limits()
    };
    checked.map_err(MeshError::OverLimit)
}

/// Asks the node what it would run. Its policy may have changed an instant ago, and a node that
/// died unnoticed is found out here, while "nothing was run" is still certain.
async fn check(lane: &Lane, call: &Call) -> Option<Result<Plan, String>> {
    loop {
        let link = lane.seat.borrow().open_link()?;
        let unsupported = || "the request is unsupported. Upgrade the node.".to_owned();
        match tokio::time::timeout(CHECK_PATIENCE, ask(&link, call)).await {
            Ok(Ok(Reply::Plan(plan))) => return Some(Ok(plan)),
            Ok(Ok(Reply::Finished(refusal))) => {
                return Some(Err(refusal.reason().unwrap_or_default()));
            }
            Ok(Ok(_)) => return Some(Err(unsupported())),
            Ok(Err(fault)) => link.close(Close::Violation, fault),
            Err(_) => link.close(Close::Leaving, "the node did not answer in time"),
        }
        tokio::time::timeout(NEWS_PATIENCE, link.closed()).await.ok()?;
    }
}

async fn ask(link: &Link, call: &Call) -> Result<Reply, FrameError> {
    let (mut send, mut receive) = link.open().await?;
    frame::write(&mut send, &Request::Check(call.clone())).await?;
    drop(send);
    let reply = frame::read(&mut receive, MAX_FRAME).await?;
    Ok(reply.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))?)
}

/// A job for an absent node is bound to the rule that the operator could see.
fn from_last_offer(node: Node, call: &Call) -> Result<Preview, MeshError> {
    if call.capability.as_str() != Capability::SYSTEM_RUN {
        return Ok(Preview { node, argv: None, rule: None, rule_hash: String::new() });
    }
    match node.offer.aliases.iter().find(|rule| rule.name.as_str() == call.command).cloned() {
        Some(rule) => Ok(Preview {
            node,
            argv: None,
            rule_hash: text::escape(&rule.rule_hash),
            rule: Some(rule),
        }),
        None => {
            Err(MeshError::AliasNotOffered { node: node.name, alias: text::quote(&call.command) })
        }
    }
}
