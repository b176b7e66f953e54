//! Asks a node what it would run and what it offers. Its policy may have changed an instant ago,
//! and a node that died unnoticed is found out here, while "nothing was run" is still certain.

use std::io;
use std::time::Duration;

use hexis_protocol::capability::{self, Rule};
use hexis_protocol::frame::{self, FrameError};
use hexis_protocol::limits::{MAX_FRAME, MAX_TIMEOUT, MAX_WORD};
use hexis_protocol::message::{AliasOffer, Foresight, Offer, Plan, Reply, Request};
use hexis_protocol::quic::Close;
use hexis_protocol::{Capability, JobId, RuleOptions};
use hexis_store::{Node, StoreError};
use hexis_text as text;
use jiff::Timestamp;

use crate::presence::PairedNode;
use crate::route::Link;
use crate::submit::check_limits;
use crate::{Mesh, MeshError, Order, Stdin};

/// A node that does not answer in this time counts as offline.
const CHECK_PATIENCE: Duration = Duration::from_secs(5);
/// How long a link through another gateway may take to show as gone, once a stream on it broke.
const NEWS_PATIENCE: Duration = Duration::from_millis(500);

/// What a call would run.
#[derive(Debug, Clone)]
pub struct Preview {
    pub node: Node,
    /// The exact argv, which only the node can work out. `None` while it is away.
    pub argv: Option<Vec<String>>,
    /// For an absent node's alias, the rule that it last offered.
    pub rule: Option<AliasOffer>,
    pub rule_hash: String,
    /// How long the job would be given.
    pub timeout: Duration,
    pub options: RuleOptions,
}

/// A node's reply, and what it said on the way: the rule's time limit in milliseconds, and its options.
type Answer = (Reply, Option<u64>, RuleOptions);

impl Mesh {
    /// Says what an order would run, and runs nothing.
    pub async fn preview(&self, order: &Order) -> Result<Preview, MeshError> {
        check_limits(order)?;
        self.preview_on(self.store.find_node(&order.node).await?, order, None).await
    }

    /// The node with what it offers at this moment or, while it is away, what it last offered.
    pub async fn current_node(&self, asked: &str) -> Result<Node, StoreError> {
        let node = self.store.find_node(asked).await?;
        Ok(match ask(&self.presence.paired(node.id), &Request::Offer(()), &[]).await {
            Some((Reply::Offer(offer), ..)) => {
                Node { offer: Offer { options: node.offer.options.clone(), ..offer }, ..node }
            }
            _ => node,
        })
    }

    /// `next` is the job that will be started if the node agrees.
    pub(crate) async fn preview_on(
        &self,
        node: Node,
        order: &Order,
        next: Option<JobId>,
    ) -> Result<Preview, MeshError> {
        let (call, paired) = (&order.call, self.presence.paired(node.id));
        self.require_approval(&node, &call.capability).await?;
        let waits = order.queue && !paired.online.borrow().is_serving();
        let after = Vec::from_iter(
            [Foresight::Asker(order.asker.clone())].into_iter().chain(next.map(Foresight::Expect)),
        );
        let answer =
            if waits { None } else { ask(&paired, &Request::Check(call.clone()), &after).await };

        let is_alias = call.capability.rule() == Some(Rule::Aliases);
        let mut aliases = node.offer.aliases.iter().filter(|_| is_alias);
        let offered = aliases.find(|rule| rule.name.as_str() == call.command).cloned();
        let (argv, rule_hash, said_limit, options) = match answer {
            Some((Reply::Plan(Plan { argv, rule_hash }), limit, options)) => {
                (Some(argv), rule_hash, limit, options)
            }
            Some((other, ..)) => {
                let reason = match other {
                    Reply::Finished(refusal) => refusal.reason().unwrap_or_default(),
                    _ => "the request is unsupported. Upgrade the node.".to_owned(),
                };
                return Err(MeshError::Refused { node: node.name, reason });
            }
            None if !order.queue => return Err(MeshError::Offline(node.name)),
            // A job for an absent node is bound to the rule that the operator could see.
            None => match &offered {
                Some(rule) => {
                    (None, rule.rule_hash.clone(), None, node.offer.options_of(&rule.name))
                }
                None if !is_alias => (None, String::new(), None, RuleOptions::default()),
                None => {
                    let alias = text::quote(&call.command);
                    return Err(MeshError::AliasNotOffered { node: node.name, alias });
                }
            },
        };
        match (order.stdin, options.stdin) {
            (Stdin::Waiting, false) => return Err(MeshError::TakesNoStdin(node.name)),
            (Stdin::None, true) => return Err(MeshError::NeedsStdin(node.name)),
            _ => {}
        }
        let rule = offered.filter(|rule| rule.rule_hash == rule_hash);
        let limit = said_limit.or(rule.as_ref().and_then(|rule| rule.timeout_ms));
        let limit = limit.map(|ms| Duration::from_millis(ms).min(MAX_TIMEOUT));
        Ok(Preview {
            node,
            rule: rule.filter(|_| argv.is_none()),
            argv,
            rule_hash: text::escape(&rule_hash),
            timeout: order.timeout.under(limit, &options),
            // Nothing else that a node says of them is of use here, and it could say a great deal.
            options: RuleOptions {
                image: options.image.filter(|kind| capability::image(kind).is_some()),
                at_most: options
                    .at_most
                    .filter(|rate| rate.len() <= MAX_WORD)
                    .as_deref()
                    .map(text::escape),
                defaults: <_>::default(),
                until: None,
                ..options
            },
        })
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

/// `None` if the node is offline.
async fn ask(paired: &PairedNode, request: &Request, after: &[Foresight]) -> Option<Answer> {
    loop {
        let link = paired.online.borrow().open_link()?;
        match tokio::time::timeout(CHECK_PATIENCE, ask_on(&link, request, after)).await {
            Ok(Ok(answer)) => return Some(answer),
            Ok(Err(fault)) => link.close(Close::Violation, fault),
            Err(_) => link.close(Close::Leaving, "the node did not answer in time"),
        }
        tokio::time::timeout(NEWS_PATIENCE, link.closed()).await.ok()?;
    }
}

async fn ask_on(link: &Link, request: &Request, after: &[Foresight]) -> Result<Answer, FrameError> {
    let (mut send, mut receive) = link.open().await?;
    // In one write, since a node may answer the first frame and stop reading.
    let mut frames = frame::encode(request)?;
    for foresight in after {
        frames.extend(frame::encode(foresight)?);
    }
    send.write_all(&frames).await.map_err(io::Error::from)?;
    drop(send);
    let (mut limit, mut options) = (None, RuleOptions::default());
    loop {
        let reply = frame::read(&mut receive, MAX_FRAME).await?;
        match reply.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))? {
            Reply::TimeLimit(ms) => limit = Some(ms),
            Reply::Options(said) => options = said.0,
            last => return Ok((last, limit, options)),
        }
    }
}
