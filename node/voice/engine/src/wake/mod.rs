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
use crate::{Frame, Models, Result};

pub struct WakeDetector {
    proposer: Proposer,
    confirmer: Confirmer,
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
        Ok(Self { proposer, confirmer })
    }

    /// Blocks while Whisper confirms. The frames after a wake are handed back in it, and not
    /// searched. `is_urgent` is for while the phrase would interrupt something.
    pub fn push(&mut self, frames: &[Frame], is_urgent: bool) -> Result<Option<Wake>> {
        let mut frames = frames.iter();
        while let Some(frame) = frames.next() {
            if let Some(proposal) = self.proposer.push(frame, is_urgent)
                && let Some(mut wake) = self.judge(&proposal)?
            {
                wake.following.extend(frames.flat_map(|frame| frame.samples));
                self.reset();
                return Ok(Some(wake));
            }
        }
        Ok(None)
    }

    /// Forgets the audio so far.
    pub fn reset(&mut self) {
        self.proposer.reset();
    }

    fn judge(&mut self, proposal: &Proposal) -> Result<Option<Wake>> {
        let &Proposal { start, opens, pause, is_second_look } = proposal;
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
                self.proposer.postpone(proposal);
                None
            }
            Some(Confirmed { opening, .. }) => Some(Wake { following: samples.to_vec(), opening }),
        })
    }
}
