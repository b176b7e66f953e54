//! `screen.capture`: one run of `hexis-screen` for each capture, so that a crash or a desktop that
//! never answers costs that job alone.

use hexis_policy::NodePolicy;
use hexis_protocol::limits::MAX_CAPTURE;
use hexis_protocol::{Call, Capability, JobState, Outcome};

use super::{Provider, Work, helper};

const HELPER: &str = "hexis-screen";

pub(super) const PROVIDER: Provider =
    Provider { name: Capability::SCREEN_CAPTURE, obstacle: || helper::find(HELPER).err(), plan };

fn plan(policy: &NodePolicy, call: &Call) -> Result<Work, String> {
    match (call.command.as_str(), call.args.as_slice()) {
        (Call::CAPTURE | Call::MONITORS, []) => {}
        (Call::CAPTURE, [monitor]) if !monitor.starts_with('-') => {}
        _ => return Err("a capture takes one monitor's name or number, or none".to_owned()),
    }
    let permit = policy.permit_helper(call, helper::find(HELPER)?);
    let permit = permit.map_err(|refusal| refusal.to_string())?;
    Ok(Work { permit, max_output: MAX_CAPTURE, explain })
}

/// The helper is part of Hexis, so its exit status is not the caller's to see.
fn explain(outcome: Outcome, stderr: &[u8]) -> Outcome {
    match (outcome.state(), outcome.exit_code()) {
        (JobState::TimedOut, _) => outcome.because(
            "the desktop did not answer the capture in time. Look at the node's screen for a \
             permission dialog, or try a longer --timeout.",
        ),
        (JobState::Failed, Some(code)) => {
            let said = String::from_utf8_lossy(stderr);
            match said.split_whitespace().collect::<Vec<_>>().join(" ") {
                said if said.is_empty() => {
                    Outcome::new(JobState::Failed, format!("{HELPER} ended with status {code}"))
                }
                said => Outcome::new(JobState::Failed, said),
            }
        }
        _ => outcome,
    }
}
