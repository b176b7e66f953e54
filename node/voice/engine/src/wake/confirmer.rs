//! The costly stage: Whisper says whether a clip holds the phrase.

use super::phrase::{self, Phrase, SAME};
use crate::whisper::{TICK, Whisper};
use crate::{Abort, Models, Result, WhisperSize};

pub(super) struct Confirmer {
    whisper: Whisper,
    phrase: Phrase,
}

impl Confirmer {
    pub fn load(models: &Models, phrase: Phrase) -> Result<Self> {
        Ok(Self { whisper: Whisper::load(models, WhisperSize::Tiny, phrase.language, 1)?, phrase })
    }

    /// The words after the phrase, if it is there.
    pub fn confirm(&mut self, clip: &[f32]) -> Result<Option<String>> {
        let heard = self.whisper.hear(clip, (clip.len() / TICK + 64).max(256))?;
        let reading = self.whisper.read(&heard, clip.len(), &Abort::default())?;
        let tokens: Vec<_> = reading.lines.into_iter().flat_map(|(_, tokens)| tokens).collect();
        let text = self.whisper.vocabulary.text(&tokens);
        let words = phrase::words(&text);
        let found = self.phrase.find(&words)?.filter(|found| found.distance <= SAME);
        Ok(found.map(|found| words[found.words.end..].concat().trim().to_owned()))
    }
}
