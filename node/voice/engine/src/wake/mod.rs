//! The wake word: voice activity gates rustpotter, rustpotter proposes, and Whisper confirms.

mod confirmer;
mod phrase;
mod proposer;
mod references;
mod sounds;

use std::path::Path;

pub use phrase::Phrase;
pub use references::References;

use self::confirmer::Confirmer;
use self::proposer::{Proposal, Proposer};
use crate::{Models, Result, Vad};

pub struct WakeDetector {
    proposer: Proposer,
    confirmer: Confirmer,
    /// Pushed, and less than a frame.
    unheard: Vec<f32>,
    /// Whether the coming proposal is a second look.
    postponed: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Wake {
    /// The samples pushed before `following`. If the speaker paused after the phrase, that is
    /// where it ended. If not, it is just before the phrase, since a cut between two words could
    /// lose one: [`Phrase::strip`] takes the phrase off the transcript.
    pub end: u64,
    /// The audio pushed since `end`.
    pub following: Vec<f32>,
    /// The words heard after the phrase so far.
    pub words: String,
}

impl WakeDetector {
    pub const DEFAULT_THRESHOLD: f32 = 0.35;

    /// `folder` holds the phrase's [`References`].
    pub fn load(models: &Models, folder: &Path, phrase: Phrase, threshold: f32) -> Result<Self> {
        let proposer = Proposer::new(References::load(folder, phrase.text())?, threshold)?;
        let confirmer = Confirmer::load(models, phrase)?;
        Ok(Self { proposer, confirmer, unheard: Vec::new(), postponed: false })
    }

    /// Takes any number of samples, and blocks while Whisper confirms. Those after a wake are
    /// handed back in it, and not searched.
    pub fn push(&mut self, samples: &[f32]) -> Result<Option<Wake>> {
        let mut samples = [&std::mem::take(&mut self.unheard), samples].concat();
        let mut heard = 0;
        while let Some(frame) = samples[heard..].first_chunk() {
            heard += Vad::FRAME;
            if let Some(proposal) = self.proposer.push(frame)
                && let Some(mut wake) = self.judge(&proposal)?
            {
                wake.following.extend(&samples[heard..]);
                self.proposer.reset(samples.len() - heard);
                return Ok(Some(wake));
            }
        }
        self.unheard = samples.split_off(heard);
        Ok(None)
    }

    /// Forgets the audio so far. The count of samples goes on.
    pub fn reset(&mut self) {
        self.proposer.reset(std::mem::take(&mut self.unheard).len());
        self.postponed = false;
    }

    fn judge(&mut self, &Proposal { start, pause }: &Proposal) -> Result<Option<Wake>> {
        let is_second_look = std::mem::take(&mut self.postponed);
        let Some(words) = self.confirmer.confirm(self.proposer.since(start))? else {
            return Ok(None);
        };
        // The clip may end inside a longer word, as "Alexa" does in "Alexander".
        if words.is_empty() && pause.is_none() && !is_second_look {
            self.postponed = true;
            self.proposer.postpone(start);
            return Ok(None);
        }
        let following = self.proposer.since(pause.filter(|_| words.is_empty()).unwrap_or(start));
        let end = self.proposer.now() - following.len() as u64;
        Ok(Some(Wake { end, following: following.to_vec(), words }))
    }
}
