//! The work behind each capability. A new one is a file here and a line in [`HANDLERS`].

mod audio;
pub(crate) mod helper;
mod mcp;
mod notify;
mod run;
mod screen;

use std::fmt;

use hexis_policy::{NodePolicy, Permit};
use hexis_protocol::capability::Descriptor;
use hexis_protocol::{Call, Capability, Outcome};

use crate::NodeHome;

static HANDLERS: &[&Handler] = &[
    &run::HANDLER,
    &notify::HANDLER,
    &screen::HANDLER,
    &audio::SPEAK,
    &audio::TRANSCRIBE,
    &audio::TURN,
    &mcp::HANDLER,
];

struct Handler {
    descriptor: &'static Descriptor,
    /// What keeps this machine from serving the capability, if anything.
    obstacle: fn(&NodeHome) -> Option<Obstacle>,
    /// Asks the policy about a call that fits the descriptor.
    permit: fn(&NodeHome, &NodePolicy, &Call) -> Result<Permit, String>,
    explain: Explain,
}

#[derive(Debug)]
pub struct Obstacle {
    pub why: String,
    /// The command that mends it, unless something must be installed.
    pub fix: Option<String>,
}

/// Turns the process's outcome and its stderr into the job's outcome.
type Explain = fn(Outcome, &[u8]) -> Outcome;

/// A permitted process, and how to read its end.
pub(crate) struct Work {
    pub permit: Permit,
    /// The job fails once its stdout is longer.
    pub max_output: u64,
    pub explain: Explain,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.why)?;
        self.fix.iter().try_for_each(|fix| write!(formatter, ". On the node, run: {fix}"))
    }
}

pub(crate) fn obstacle(home: &NodeHome, capability: &Capability) -> Option<Obstacle> {
    let unknown = |why| Some(Obstacle { why, fix: None });
    handler(capability).map_or_else(unknown, |handler| (handler.obstacle)(home))
}

pub(crate) fn plan(home: &NodeHome, policy: &NodePolicy, call: &Call) -> Result<Work, String> {
    let Handler { permit, explain, .. } = handler(&call.capability)?;
    call.check_described()?;
    let (permit, max_output) = (permit(home, policy, call)?, call.returns().max_bytes());
    Ok(Work { permit, max_output, explain: *explain })
}

fn handler(capability: &Capability) -> Result<&'static Handler, String> {
    let name = capability.descriptor().map(|descriptor| descriptor.name);
    let found = HANDLERS.iter().copied().find(|handler| Some(handler.descriptor.name) == name);
    found.ok_or_else(|| format!("{capability} is unsupported by this version. Upgrade the node."))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_descriptor_has_its_handler() {
        let handled: Vec<_> = super::HANDLERS.iter().map(|it| it.descriptor.name).collect();
        let described: Vec<_> = hexis_protocol::capability::ALL.iter().map(|it| it.name).collect();
        assert_eq!(handled, described);
    }
}
