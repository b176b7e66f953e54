//! `system.run`: the aliases in the node's policy.

use hexis_protocol::capability;

use super::Handler;
use crate::paths::Disk;

pub(super) static HANDLER: Handler = Handler {
    descriptor: &capability::RUN,
    obstacle: |_| None,
    permit: |_, policy, call| policy.permit_alias(call, &Disk).map_err(|why| why.to_string()),
    explain: |outcome, _| outcome,
    announces: &[],
};
