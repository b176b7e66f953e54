//! `node wake enroll`.

use hexis_speech::{Phrase, References, read_audio};
use hexis_text as text;
use hexis_voice_contract::args::Enroll;

use crate::Result;
use crate::home::Home;

/// From the microphone.
const TAKES: usize = 3;

pub fn run(home: &Home, enroll: &Enroll) -> Result {
    let (settings, folder) = (home.voice.settings()?, home.voice.wake_folder());
    let phrase = Phrase::new(&settings.wake.phrase, settings.language.parse()?)?;
    let mut references = References::load(&folder, phrase.text())?;
    for file in &enroll.files {
        let added = references.enroll(&read_audio(file)?);
        added.map_err(|error| format!("{}: {error}", file.display()))?;
    }
    if enroll.files.is_empty() {
        for take in 1..=TAKES {
            tell!("Say {} ({take} of {TAKES}).", text::quote(phrase.text()));
            references.enroll(&crate::microphone::record_utterance(home)?)?;
        }
    }
    references.save(&folder, &phrase)?;
    say!("The wake word now has {} of your recordings.", references.enrolled());
    Ok(())
}
