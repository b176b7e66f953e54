//! The capabilities of `hexis-voice`. The gateway chooses none of its commands or flags, and the
//! two that a job runs never open the microphone.

use hexis_policy::{NodePolicy, Permit};
use hexis_protocol::{Call, Outcome, capability};
use hexis_voice_contract::PROGRAM;

use super::{Handler, Obstacle, helper};
use crate::NodeHome;

pub(super) static SPEAK: Handler = Handler {
    descriptor: &capability::SPEAK,
    obstacle,
    permit: |home, policy, call| match call.args[0].as_str() {
        blank if blank.trim().is_empty() => Err("say takes one text that is not empty".to_owned()),
        text => permit(home, policy, call, &["voice", "say", "--", text]),
    },
    explain,
    announces: &[],
};

pub(super) static TRANSCRIBE: Handler = Handler {
    descriptor: &capability::TRANSCRIBE,
    obstacle,
    permit: |home, policy, call| {
        permit(home, policy, call, &["voice", "transcribe", "--", "/dev/stdin"])
    },
    explain,
    announces: &[],
};

/// It has no commands, so only its obstacle is ever asked for.
pub(super) static TURN: Handler = Handler {
    descriptor: &capability::VOICE_TURN,
    obstacle,
    permit: |_, _, _| Err("it is no job".to_owned()),
    explain,
    announces: &[],
};

fn obstacle(home: &NodeHome) -> Option<Obstacle> {
    let voice = home.voice();
    let (state, command) = match voice.settings() {
        Ok(settings) if settings.enabled => return helper::missing(PROGRAM),
        Ok(_) if voice.is_set_up() => ("speech is switched off", "start"),
        Ok(_) => ("speech is not set up", "setup"),
        Err(_) => ("voice.toml cannot be read", "status"),
    };
    Some(Obstacle { why: state.to_owned(), fix: Some(format!("hexis voice {command}")) })
}

fn permit(
    home: &NodeHome,
    policy: &NodePolicy,
    call: &Call,
    args: &[&str],
) -> Result<Permit, String> {
    let env = [("HEXIS_HOME".to_owned(), home.hexis_home().display().to_string())];
    let permit = helper::permit(PROGRAM, args, env.into(), policy, call)?;
    obstacle(home).map_or(Ok(permit), |obstacle| Err(obstacle.to_string()))
}

fn explain(outcome: Outcome, stderr: &[u8]) -> Outcome {
    let said = String::from_utf8_lossy(stderr).replace("/dev/stdin", "the recording");
    helper::explain(PROGRAM, outcome, said.as_bytes())
}
