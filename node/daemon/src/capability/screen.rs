//! `screen.capture`: one run of `hexis-screen` for each capture, so that a crash or a desktop that
//! never answers costs that job alone.

use hexis_policy::{NodePolicy, Permit};
use hexis_protocol::{Call, JobState, Outcome, capability};

use super::{Handler, helper};
use crate::NodeHome;

pub(crate) const HELPER: &str = "hexis-screen";

pub(super) static HANDLER: Handler = Handler {
    descriptor: &capability::SCREEN,
    obstacle: |_| helper::missing(HELPER),
    permit,
    explain,
    announces: &[("capture", "Hexis captured the screen")],
};

fn permit(_: &NodeHome, policy: &NodePolicy, call: &Call) -> Result<Permit, String> {
    if call.args.iter().any(|monitor| monitor.starts_with('-')) {
        return Err("a capture takes one monitor's name or number, or none".to_owned());
    }
    let words: Vec<_> = [&call.command].into_iter().chain(&call.args).map(String::as_str).collect();
    let permit = helper::permit(HELPER, &words, [].into(), policy, call)?;
    Ok(if call.command == capability::MONITORS { permit.unlimited() } else { permit })
}

/// Leave to run the helper with `words` and then the call's arguments as flags. A text goes in the
/// environment, where other users cannot read it.
pub(super) fn permit_with_flags(
    words: &[&str],
    policy: &NodePolicy,
    call: &Call,
) -> Result<Permit, String> {
    let (texts, flags): (Vec<_>, Vec<_>) =
        call.named_arguments().partition(|(it, _)| it.name == "text");
    let given = flags.into_iter().filter(|(_, value)| !value.is_empty());
    let flags: Vec<_> = given.map(|(it, value)| format!("--{}={value}", it.name)).collect();
    let words: Vec<_> = words.iter().copied().chain(flags.iter().map(String::as_str)).collect();
    let env =
        texts.into_iter().map(|(_, text)| ("HEXIS_TEXT".to_owned(), text.to_owned())).collect();
    Ok(helper::permit(HELPER, &words, env, policy, call)?.shown_as(call))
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
