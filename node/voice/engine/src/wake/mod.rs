//! The wake word: voice activity gates rustpotter, rustpotter proposes, and Whisper confirms.

mod confirmer;
mod phrase;
mod proposer;
mod references;
mod sounds;

use std::path::Path;

pub use phrase::Phrase;
pub use references::References;

use self::confirmer::{Clip, Confirmed, Confirmer};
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
    /// The audio since the phrase, if the speaker paused there. If not, it has the phrase too,
    /// since a cut between two words could lose one.
    pub following: Vec<f32>,
    /// The words of `following` up to and with the phrase. Empty if it lacks the phrase.
    pub opening: String,
}

impl WakeDetector {
    pub const DEFAULT_THRESHOLD: f32 = 0.3;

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
                self.proposer.reset();
                return Ok(Some(wake));
            }
        }
        self.unheard = samples.split_off(heard);
        Ok(None)
    }

    /// Forgets the audio so far.
    pub fn reset(&mut self) {
        self.proposer.reset();
        (self.unheard, self.postponed) = (Vec::new(), false);
    }

    fn judge(&mut self, &Proposal { start, opens, pause }: &Proposal) -> Result<Option<Wake>> {
        let is_second_look = std::mem::take(&mut self.postponed);
        let samples = self.proposer.since(start);
        let after = pause.map_or(&[][..], |pause| self.proposer.since(pause));
        let clip = Clip { samples, end: samples.len().saturating_sub(after.len()), opens };
        Ok(match self.confirmer.confirm(&clip)? {
            None => None,
            Some(Confirmed { goes_on: false, .. }) if pause.is_some() => {
                Some(Wake { following: after.to_vec(), opening: String::new() })
            }
            // The clip may end inside a longer word, as "Alexa" does in "Alexander".
            Some(Confirmed { goes_on: false, .. }) if !is_second_look => {
                self.postponed = true;
                self.proposer.postpone(start);
                None
            }
            Some(Confirmed { opening, .. }) => Some(Wake { following: samples.to_vec(), opening }),
        })
    }
}
