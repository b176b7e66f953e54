//! The policy as it stands now. Every decision reads the file first, so a change holds for the very
//! next job; watching the folder only keeps the gateway's picture fresh.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hexis_policy::NodePolicy;
use hexis_protocol::message::{AliasOffer, Offer};
use hexis_protocol::options::OfferOptions;
use hexis_protocol::{Call, Capability, Keypair};
use jiff::Timestamp;
use notify::{RecursiveMode, Watcher};
use tokio::sync::{Notify, watch};

use crate::capability::{self, Work};
use crate::speech::Speech;
use crate::{NodeError, NodeHome, Obstacle, Pause, shares};

/// Catches what watching the folder cannot: a linked policy, or a helper that was installed.
const RECHECK: Duration = Duration::from_secs(5);

pub struct LivePolicy {
    home: NodeHome,
    salt: [u8; 32],
    parsed: Mutex<Option<Arc<Parsed>>>,
    offer: watch::Sender<Offer>,
    speech: watch::Sender<Option<Speech>>,
}

struct Parsed {
    source: String,
    policy: NodePolicy,
    aliases: Vec<AliasOffer>,
    options: OfferOptions,
}

impl LivePolicy {
    pub fn new(home: &NodeHome, key: &Keypair) -> Self {
        Self {
            home: home.clone(),
            salt: key.derive("hexis rule hash"),
            parsed: Mutex::default(),
            offer: watch::Sender::default(),
            speech: watch::Sender::default(),
        }
    }

    /// What the node would serve now.
    pub fn offer(&self) -> Result<Offer, NodeError> {
        self.refresh()?;
        Ok(self.offer.borrow().clone())
    }

    /// The enabled capabilities that this machine cannot serve, each with the reason.
    pub fn obstacles(&self) -> Result<Vec<(Capability, Obstacle)>, NodeError> {
        let policy = &self.refresh()?.policy;
        let obstacle = |name: &Capability| {
            let obstacle = match name.share_name() {
                Some(share) => shares::danger(&self.home, policy, &share)
                    .map(|why| Obstacle { why, fix: Some(format!("hexis node unshare {share}")) }),
                None => capability::obstacle(&self.home, name),
            };
            Some((name.clone(), obstacle?))
        };
        Ok(policy.enabled().iter().filter_map(obstacle).collect())
    }

    pub fn current(&self) -> Result<NodePolicy, NodeError> {
        Ok(self.refresh()?.policy.clone())
    }

    /// The argv that `call` would run, or why it would not, for the node's owner.
    pub fn check(&self, call: &Call) -> Result<Result<Vec<String>, String>, NodeError> {
        self.refresh()?;
        Ok(self.decide(call).map(|work| work.permit.argv().to_vec()))
    }

    /// The work that `call` may do, or a reason that is fit for the gateway.
    pub(crate) fn decide(&self, call: &Call) -> Result<Work, String> {
        let parsed = self.refresh().map_err(|error| without_contents(&error))?;
        if self.offer.borrow().paused {
            let left = self.home.pause().and_then(|pause| pause.until).map(|until| {
                let minutes = until.duration_since(Timestamp::now()).as_mins() + 1;
                format!(" for another {minutes} min")
            });
            let left = left.unwrap_or_default();
            return Err(format!(
                "its owner has paused it{left}. On the node, run: hexis node resume"
            ));
        }
        capability::plan(&self.home, &parsed.policy, call)
    }

    pub(crate) fn subscribe(&self) -> watch::Receiver<Offer> {
        self.offer.subscribe()
    }

    /// How the voice helper should run, if at all.
    pub(crate) fn speech(&self) -> watch::Receiver<Option<Speech>> {
        self.speech.subscribe()
    }

    /// Keeps the offer and the voice helper's orders up to date.
    pub(crate) async fn watch(&self) -> Infallible {
        let changed = Arc::new(Notify::new());
        let wake = Arc::clone(&changed);
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let is_log = |path: &std::path::PathBuf| path.extension().is_some_and(|it| it == "log");
            if !event.is_ok_and(|it| it.kind.is_access() || it.paths.first().is_some_and(is_log)) {
                wake.notify_one();
            }
        });
        let _watcher = watcher
            .and_then(|mut watcher| {
                watcher.watch(self.home.folder(), RecursiveMode::NonRecursive).map(|()| watcher)
            })
            .inspect_err(|error| tracing::warn!("Cannot watch the policy for changes: {error}"));
        loop {
            let expiry = self.refresh().ok().and_then(|parsed| parsed.policy.next_expiry());
            let wanted = Speech::wanted(&self.home, &self.offer.borrow());
            self.speech.send_if_modified(|speech| std::mem::replace(speech, wanted) != wanted);
            let next =
                expiry.into_iter().chain(self.home.pause().and_then(|Pause { until }| until)).min();
            let left = next
                .map(|next| next.duration_since(Timestamp::now()).try_into().unwrap_or_default());
            let _ = tokio::time::timeout(RECHECK.min(left.unwrap_or(RECHECK)), changed.notified())
                .await;
            // So that a clock which is set back later does not switch it on again.
            if expiry.is_some_and(|expiry| expiry <= Timestamp::now()) {
                let _ = self.home.policy().disable_expired();
            }
        }
    }

    fn refresh(&self) -> Result<Arc<Parsed>, NodeError> {
        let (parsed, paused) = (self.load(), self.home.pause().is_some());
        self.offer.send_if_modified(|offer| {
            let new = match &parsed {
                Ok(parsed) => Offer {
                    capabilities: (parsed.policy.enabled().iter())
                        .filter(|name| capability::obstacle(&self.home, name).is_none())
                        .cloned()
                        .collect(),
                    aliases: parsed.aliases.clone(),
                    paused,
                    problem: None,
                    options: parsed.options.clone(),
                },
                Err(error) => Offer {
                    capabilities: offer.capabilities.clone(),
                    aliases: Vec::new(),
                    paused,
                    problem: Some(without_contents(error)),
                    options: OfferOptions::default(),
                },
            };
            std::mem::replace(offer, new) != *offer
        });
        parsed
    }

    fn load(&self) -> Result<Arc<Parsed>, NodeError> {
        let file = self.home.policy();
        let source = file.read()?;
        let mut cached = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        let is_current = |parsed: &&Arc<Parsed>| {
            parsed.source == source
                && parsed.policy.next_expiry().is_none_or(|end| Timestamp::now() < end)
        };
        if let Some(parsed) = cached.as_ref().filter(is_current) {
            return Ok(Arc::clone(parsed));
        }
        let policy = file.parse(&source, self.salt)?;
        Ok(Arc::clone(cached.insert(Arc::new(Parsed {
            source,
            aliases: policy.aliases(),
            options: policy.options(),
            policy,
        }))))
    }
}

/// A parser's message can quote the file, and the file can hold secrets.
fn without_contents(error: &NodeError) -> String {
    let fault = match error {
        NodeError::BrokenPolicy { source, .. } => format!("is broken at line {}", source.line),
        _ => "cannot be read".to_owned(),
    };
    format!("its policy.toml {fault}, so nothing runs. On the node, run: hexis node status")
}
