//! `mcp.NAME`: one capability for each MCP server in the node's policy.

use hexis_policy::NodePolicy;
use hexis_protocol::Call;

use super::{Provider, Work};
use crate::NodeHome;

pub(super) const PROVIDER: Provider = Provider { name: "mcp.NAME", obstacle: |_| None, plan };

fn plan(_: &NodeHome, policy: &NodePolicy, call: &Call) -> Result<Work, String> {
    let server = call.capability.mcp_server().ok_or("it names no MCP server")?;
    let permit = policy.permit_errand(server, call).map_err(|refusal| refusal.to_string())?;
    Ok(Work { permit, max_output: u64::MAX, explain: |outcome, _| outcome })
}
