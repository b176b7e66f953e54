//! The kinds of work that a node can do. A new one is a file here and a line in [`PROVIDERS`].

mod audio;
pub(crate) mod helper;
mod mcp;
mod notify;
mod run;
mod screen;

use hexis_policy::{NodePolicy, Permit};
use hexis_protocol::{Call, Capability, Outcome};

use crate::NodeHome;

const PROVIDERS: &[Provider] = &[
    run::PROVIDER,
    notify::PROVIDER,
    screen::PROVIDER,
    audio::SPEAK,
    audio::TRANSCRIBE,
    audio::TURN,
];

struct Provider {
    name: &'static str,
    /// What keeps this machine from serving the capability, if anything.
    obstacle: fn(&NodeHome) -> Option<String>,
    plan: fn(&NodeHome, &NodePolicy, &Call) -> Result<Work, String>,
}

/// A permitted process, and how to read its end.
pub(crate) struct Work {
    pub permit: Permit,
    /// The job fails once its stdout is longer.
    pub max_output: u64,
    /// Turns the process's outcome and its stderr into the job's outcome.
    pub explain: fn(Outcome, &[u8]) -> Outcome,
}

pub(crate) fn names() -> Vec<&'static str> {
    PROVIDERS.iter().map(|provider| provider.name).collect()
}

pub(crate) fn obstacle(home: &NodeHome, capability: &Capability) -> Option<String> {
    provider(capability).map_or_else(Some, |provider| (provider.obstacle)(home))
}

pub(crate) fn plan(home: &NodeHome, policy: &NodePolicy, call: &Call) -> Result<Work, String> {
    (provider(&call.capability)?.plan)(home, policy, call)
}

fn provider(capability: &Capability) -> Result<&'static Provider, String> {
    let found = PROVIDERS.iter().find(|provider| provider.name == capability.as_str());
    let found = found.or(capability.mcp_server().map(|_| &mcp::PROVIDER));
    found.ok_or_else(|| format!("{capability} is unsupported by this version. Upgrade the node."))
}
