//! Whether the voice helper should run, and for what.

use std::time::SystemTime;

use hexis_protocol::capability;
use hexis_protocol::message::Offer;

use crate::NodeHome;

/// What a helper was started for. When any of it changes, the helper is replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Speech {
    pub turns: bool,
    /// When its settings and its wake references were last written.
    written: [Option<SystemTime>; 2],
}

impl Speech {
    pub fn wanted(home: &NodeHome, offer: &Offer) -> Option<Self> {
        let voice = home.voice();
        let written = [voice.settings_path(), voice.wake_folder()]
            .map(|path| path.metadata().and_then(|file| file.modified()).ok());
        let turns = offer.problem.is_none()
            && offer.capabilities.contains(&capability::VOICE_TURN.capability());
        let is_on = !offer.paused && voice.settings().is_ok_and(|settings| settings.enabled);
        is_on.then_some(Self { turns, written })
    }
}
