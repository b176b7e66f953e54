//! The models that the helper keeps loaded.

use hexis_speech::{Phrase, Transcriber, Voice, WakeDetector};
use hexis_voice_contract::Settings;

use crate::Result;
use crate::home::Home;

pub struct Kit {
    pub voice: Voice,
    /// With `voice.turn` alone.
    pub transcriber: Option<Transcriber>,
    /// With the wake word too. Speaking and talking go on without it.
    pub wake: Option<Result<(WakeDetector, Phrase)>>,
}

impl Kit {
    pub fn load(home: &Home, settings: &Settings, turns: bool) -> Result<Self> {
        let language = settings.language.parse()?;
        let transcriber = || Transcriber::load(&home.models, settings.whisper, language);
        let wake = || -> Result<_> {
            let phrase = Phrase::new(&settings.wake.phrase, language)?;
            let threshold = settings.wake.threshold.unwrap_or(WakeDetector::DEFAULT_THRESHOLD);
            let folder = home.voice.wake_folder();
            Ok((WakeDetector::load(&home.models, &folder, phrase.clone(), threshold)?, phrase))
        };
        Ok(Self {
            voice: home.models.load_voice(&settings.voice.parse()?)?,
            transcriber: turns.then(transcriber).transpose()?,
            wake: (turns && settings.wake.enabled).then(wake),
        })
    }
}
