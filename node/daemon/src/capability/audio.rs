//! The capabilities of `hexis-voice`. The gateway chooses none of its commands or flags, and the
//! two that a job runs never open the microphone.

use hexis_policy::NodePolicy;
use hexis_protocol::limits::{MAX_SPOKEN_BYTES, RECORD_EDGE};
use hexis_protocol::{Call, Capability};
use hexis_voice_contract::PROGRAM;

use super::{Provider, Work, helper};
use crate::NodeHome;

/// A whole transcript fits in a job's record: about twenty hours of speech.
const MAX_TRANSCRIPT: u64 = 2 * RECORD_EDGE as u64;

pub(super) const SPEAK: Provider =
    Provider { name: Capability::AUDIO_SPEAK, obstacle, plan: speak };
pub(super) const TRANSCRIBE: Provider =
    Provider { name: Capability::AUDIO_TRANSCRIBE, obstacle, plan: transcribe };
pub(super) const TURN: Provider = Provider {
    name: Capability::VOICE_TURN,
    obstacle,
    plan: |_, _, _| Err("a spoken turn begins on the node, and no job can begin one".to_owned()),
};

fn obstacle(home: &NodeHome) -> Option<String> {
    let voice = home.voice();
    let (state, command) = match voice.settings() {
        Ok(settings) if settings.enabled => return helper::find(PROGRAM).err(),
        Ok(_) if voice.is_set_up() => ("speech is switched off", "start"),
        Ok(_) => ("speech is not set up", "setup"),
        Err(_) => ("voice.toml cannot be read", "status"),
    };
    Some(format!("{state}. On the node, run: hexis voice {command}"))
}

fn speak(home: &NodeHome, policy: &NodePolicy, call: &Call) -> Result<Work, String> {
    match (call.command.as_str(), call.args.as_slice()) {
        (Call::SAY, [text]) if text.len() <= MAX_SPOKEN_BYTES && !text.trim().is_empty() => {
            work(home, policy, call, &["voice", "say", "--", text])
        }
        _ => Err(format!("audio.speak takes one text, of at most {} KiB", MAX_SPOKEN_BYTES >> 10)),
    }
}

fn transcribe(home: &NodeHome, policy: &NodePolicy, call: &Call) -> Result<Work, String> {
    match (call.command.as_str(), call.args.as_slice()) {
        (Call::TRANSCRIBE, [_]) => {
            work(home, policy, call, &["voice", "transcribe", "--", "/dev/stdin"])
        }
        _ => Err("audio.transcribe takes one recording".to_owned()),
    }
}

fn work(home: &NodeHome, policy: &NodePolicy, call: &Call, args: &[&str]) -> Result<Work, String> {
    let env = [("HEXIS_HOME".to_owned(), home.hexis_home().display().to_string())];
    let permit = policy.permit_helper(call, helper::find(PROGRAM)?, args, env.into());
    let permit = permit.map_err(|refusal| refusal.to_string())?;
    obstacle(home).map_or(Ok(()), Err)?;
    let explain = |outcome, stderr: &[u8]| {
        let said = String::from_utf8_lossy(stderr).replace("/dev/stdin", "the recording");
        helper::explain(PROGRAM, outcome, said.as_bytes())
    };
    Ok(Work { permit, max_output: MAX_TRANSCRIPT, explain })
}
