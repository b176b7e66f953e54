//! `share.NAME`: one capability for each folder in the node's policy.

use hexis_protocol::capability;

use super::Handler;
use crate::paths::Disk;
use crate::shares;

pub(super) static HANDLER: Handler = Handler {
    descriptor: &capability::SHARE,
    obstacle: |_| None,
    permit: |home, policy, call| {
        let name = call.capability.share_name().ok_or("it names no share")?;
        let permit =
            policy.permit_share(name.clone(), call, &Disk).map_err(|why| why.to_string())?;
        // What the danger is would tell the gateway of files outside the share.
        match shares::danger(home, policy, &name) {
            Some(_) => Err(format!(
                "the share {name} is not safe to serve. On the node, run: hexis node status"
            )),
            None => Ok(permit),
        }
    },
    explain: |outcome, _| outcome,
    announces: &[],
};
