//! `screen.capture`: one run of `hexis-screen` for each capture, so that a crash or a desktop that
//! never answers costs that job alone.

use hexis_policy::{NodePolicy, Permit};
use hexis_protocol::{Call, JobState, Outcome, capability};

use super::{Handler, helper};
use crate::NodeHome;

pub(super) const HELPER: &str = "hexis-screen";

pub(super) static HANDLER: Handler = Handler {
    descriptor: &capability::SCREEN,
    obstacle: |_| helper::missing(HELPER),
    permit,
    explain,
};

fn permit(_: &NodeHome, policy: &NodePolicy, call: &Call) -> Result<Permit, String> {
    if call.args.iter().any(|monitor| monitor.starts_with('-')) {
        return Err("a capture takes one monitor's name or number, or none".to_owned());
    }
    let words: Vec<_> = [&call.command].into_iter().chain(&call.args).map(String::as_str).collect();
    helper::permit(HELPER, &words, [].into(), policy, call)
}

fn explain(outcome: Outcome, stderr: &[u8]) -> Outcome {
    match outcome.state() {
        JobState::TimedOut => outcome.because(
            "the desktop did not answer the capture in time. Look at the node's screen for a \
             permission dialog, or give the job more time.",
        ),
        _ => helper::explain(HELPER, outcome, stderr),
    }
}
