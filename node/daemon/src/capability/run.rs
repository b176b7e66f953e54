//! `system.run`: the aliases in the node's policy.

use hexis_policy::NodePolicy;
use hexis_protocol::{Call, Capability};

use super::{Provider, Work};
use crate::NodeHome;
use crate::paths::Disk;

pub(super) const PROVIDER: Provider =
    Provider { name: Capability::SYSTEM_RUN, obstacle: |_| None, plan };

fn plan(_: &NodeHome, policy: &NodePolicy, call: &Call) -> Result<Work, String> {
    let permit = policy.permit_alias(call, &Disk).map_err(|refusal| refusal.to_string())?;
    Ok(Work { permit, max_output: u64::MAX, explain: |outcome, _| outcome })
}
