//! Input, a copy and a followed log are powers in use for as long as they run, so they end when the
//! owner takes the power away. Any other program is left to finish.

use std::sync::Arc;
use std::time::Duration;

use hexis_protocol::capability::Rule;
use hexis_protocol::message::{Offer, Start};
use tokio_util::task::AbortOnDropHandle;

use super::{Job, Runner};
use crate::capability::Work;

/// A share's folder is not in the offer, so its change announces nothing.
const RECHECK: Duration = Duration::from_secs(1);

impl Runner {
    /// Watches until the result is dropped.
    pub(super) fn end_if_withdrawn(
        self: &Arc<Self>,
        start: &Start,
        work: &Work,
        job: &Arc<Job>,
    ) -> Option<AbortOnDropHandle<()>> {
        let capability = &start.call.capability;
        let lasts = capability.is_whole_account() || capability.rule() == Some(Rule::Share);
        if !lasts && !work.permit.options().follow {
            return None;
        }
        let (runner, start, job) = (Arc::clone(self), start.clone(), Arc::clone(job));
        let mut offers = self.policy.subscribe();
        Some(AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                let _ = tokio::time::timeout(RECHECK, offers.changed()).await;
                let offer = offers.borrow_and_update().clone();
                // A pause ends every job, and gives its own reason.
                if !offer.paused && !runner.still_permits(&start, &offer) {
                    return job.stop("the node's policy no longer permits it");
                }
            }
        })))
    }

    fn still_permits(&self, Start { call, rule_hash, .. }: &Start, offer: &Offer) -> bool {
        if call.capability.rule() == Some(Rule::Aliases) {
            // Its arguments are not checked again, since a log may have been renamed meanwhile.
            offer.capabilities.contains(&call.capability)
                && offer.aliases.iter().any(|alias| alias.rule_hash == *rule_hash)
        } else {
            self.policy.decide(call).is_ok_and(|work| work.permit.as_seen(rule_hash).is_ok())
        }
    }
}
