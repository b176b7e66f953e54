//! Turns a call into a job.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use hexis_policy::deadline::{DEFAULT_EXPIRY, MAX_EXPIRY};
use hexis_protocol::limits::{MAX_TIMEOUT, MAX_WORD};
use hexis_protocol::output::Offsets;
use hexis_protocol::{Call, IdempotencyKey, JobId, JobState, Queue, RuleOptions};
use hexis_store::{Job, NewJob, Node, StoreError};
use jiff::Timestamp;

use crate::{Follower, Mesh, MeshError};

/// What a caller asks for.
#[derive(Debug, Clone)]
pub struct Order {
    /// The caller's choice, so that an order can be repeated when its answer was lost.
    pub id: JobId,
    pub idempotency_key: Option<IdempotencyKey>,
    /// A name, or at least 8 characters of an id.
    pub node: String,
    pub call: Call,
    /// The hash of the rule that the caller was shown, if it was shown one.
    pub rule_hash: Option<String>,
    pub timeout: TimeLimit,
    /// Wait for a node that is offline or paused.
    pub queue: bool,
    /// How long the job may wait to be sent.
    pub expiry: Duration,
    pub stdin: Stdin,
    /// Who the node's owner is told asked for it.
    pub asker: String,
}

/// What a caller has for a job's stdin, which it sends with [`Mesh::send_stdin`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stdin {
    /// Nothing, so a rule that takes input is refused.
    None,
    /// Some, should the rule take it.
    Available,
    /// Some that must not be dropped, so a rule that takes none is refused.
    Waiting,
}

impl Order {
    /// A new job for a node that is there now, with the usual times and no input.
    pub fn new(node: &str, call: Call, asker: &str) -> Self {
        Self {
            id: JobId::random(),
            idempotency_key: None,
            node: node.to_owned(),
            timeout: TimeLimit::Usual(call.default_timeout()),
            call,
            rule_hash: None,
            queue: false,
            expiry: DEFAULT_EXPIRY,
            stdin: Stdin::None,
            asker: asker.to_owned(),
        }
    }
}

/// How long a job may run. The node's rule caps either.
#[derive(Debug, Clone, Copy)]
pub enum TimeLimit {
    Asked(Duration),
    /// As long as its rule says, or this long if the rule does not say.
    RuleOr(Duration),
    /// The same, but a job that takes its caller's input or stays with its caller gets the longest.
    Usual(Duration),
}

impl TimeLimit {
    pub fn new(asked: Option<Duration>, call: &Call) -> Self {
        asked.map_or(Self::Usual(call.default_timeout()), Self::Asked)
    }

    pub(crate) fn under(self, rule: Option<Duration>, options: &RuleOptions) -> Duration {
        match self {
            Self::Asked(time) => time,
            Self::Usual(_) if options.stdin || options.follow => rule.unwrap_or(MAX_TIMEOUT),
            Self::RuleOr(time) | Self::Usual(time) => rule.unwrap_or(time),
        }
    }
}

impl Mesh {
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
        let node = self.store.node_for_job(&order.node).await?;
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
            options: RuleOptions::default(),
            asker: Some(order.asker.clone()),
            timeout: order.timeout.under(None, &RuleOptions::default()),
            detached: !attach,
            waits_for_node: order.queue,
            created_at: now,
            expires_at: now + order.expiry,
        };
        let preview = match self.preview_on(node.clone(), order, Some(order.id)).await {
            Err(MeshError::Refused { node, reason }) => {
                // Recorded without its key, which stays free for when the cause is mended.
                self.store.insert_refused_job(&asked, &reason).await?;
                return Err(MeshError::Refused { node, reason });
            }
            preview => preview?,
        };
        if preview.options.follow && !attach {
            return Err(MeshError::NeedsCaller(preview.node.name));
        }
        (asked.timeout, asked.options) = (preview.timeout, preview.options);
        asked.idempotency_key = order.idempotency_key.clone();
        asked.rule_hash = order.rule_hash.clone().unwrap_or_else(|| preview.rule_hash.clone());
        asked.argv = preview.argv.filter(|_| asked.rule_hash == preview.rule_hash);

        // With the node ready, one commit makes the job and marks it as sent.
        let paired = self.presence.paired(node.id);
        let (online, queue) = (paired.online.borrow().clone(), Queue::of(&order.call.capability));
        let slots = paired.slots(queue);
        let ready =
            (online.open_link().filter(|_| online.is_serving() && slots.wakes.load(SeqCst) == 0))
                .and_then(|link| Some((link, Arc::clone(&slots.free).try_acquire_owned().ok()?)));
        let follower = attach.then(|| self.feeds.open(order.id).follow(Offsets::default()));
        let journal = ready.as_ref().map(|(link, _)| link.journal);
        let Some(job) = self.store.insert_job(&asked, journal).await? else { return Ok(None) };
        match ready {
            Some((link, slot)) => self.launch(job.clone(), link, slot),
            None => {
                // A key or a wish to queue says that the caller means to come back.
                if attach && !order.queue && order.idempotency_key.is_none() {
                    self.withdraw_if_abandoned(order.id);
                }
                self.wake_queue(node.id, queue);
            }
        }
        Ok(Some((job, follower)))
    }
}

pub(crate) fn check_limits(order: &Order) -> Result<(), MeshError> {
    let (Order { call, expiry, rule_hash, .. }, timeout) =
        (order, order.timeout.under(None, &RuleOptions::default()));
    let storable = |word: &String| word.len() <= MAX_WORD && !word.contains('\0');
    let checked = if !storable(&call.command) || !rule_hash.iter().all(storable) {
        Err("no alias or rule hash looks like that. See: hexis node status".to_owned())
    } else if timeout.as_millis() == 0 || timeout > MAX_TIMEOUT {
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
