//! `mcp.NAME`: one capability for each MCP server in the node's policy.

use hexis_protocol::capability;

use super::Handler;

pub(super) static HANDLER: Handler = Handler {
    descriptor: &capability::MCP,
    obstacle: |_| None,
    permit: |_, policy, call| {
        let server = call.capability.mcp_server().ok_or("it names no MCP server")?;
        policy.permit_errand(server, call).map_err(|why| why.to_string())
    },
    explain: |outcome, _| outcome,
    announces: &[],
};
