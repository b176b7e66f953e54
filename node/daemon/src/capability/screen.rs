//! `screen.capture`: one run of `hexis-screen` for each capture, so that a crash or a desktop that
//! never answers costs that job alone.

use hexis_policy::NodePolicy;
use hexis_protocol::limits::MAX_CAPTURE;
use hexis_protocol::{Call, Capability, JobState, Outcome};

use super::{Provider, Work, helper};
use crate::NodeHome;

pub(super) const HELPER: &str = "hexis-screen";

pub(super) const PROVIDER: Provider =
    Provider { name: Capability::SCREEN_CAPTURE, obstacle: |_| helper::find(HELPER).err(), plan };

fn plan(_: &NodeHome, policy: &NodePolicy, call: &Call) -> Result<Work, String> {
    let args: &[&str] = match (call.command.as_str(), call.args.as_slice()) {
        (command @ (Call::CAPTURE | Call::MONITORS), []) => &[command],
        (Call::CAPTURE, [monitor]) if !monitor.starts_with('-') => &[Call::CAPTURE, monitor],
        _ => return Err("a capture takes one monitor's name or number, or none".to_owned()),
    };
    let permit = policy.permit_helper(call, helper::find(HELPER)?, args, [].into());
    let permit = permit.map_err(|refusal| refusal.to_string())?;
    Ok(Work { permit, max_output: MAX_CAPTURE, explain })
}

fn explain(outcome: Outcome, stderr: &[u8]) -> Outcome {
    match outcome.state() {
        JobState::TimedOut => outcome.because(
            "the desktop did not answer the capture in time. Look at the node's screen for a \
             permission dialog, or try a longer --timeout.",
        ),
        _ => helper::explain(HELPER, outcome, stderr),
    }
}
