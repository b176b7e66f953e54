//! Voice activity.

use std::ops::Range;

use crate::audio::{millis, power};

/// -75 dB. Nothing below it can be understood.
const FAINTEST: f32 = 3e-8;
const LIKELY: f32 = 0.5;
/// Shorter than any word, and longer than a click.
const SHORTEST_WORD: usize = millis(96);
/// A silence as short as this lies within a word.
const LONGEST_STOP: usize = millis(100);

/// Says of each frame of one stream whether it holds speech. A single frame can be wrong, above
/// all just after a noise begins.
pub struct Vad(Box<earshot::Detector>);

impl Vad {
    /// The samples in a frame: 16 ms.
    pub const FRAME: usize = 256;

    pub fn new() -> Self {
        Self(Box::default())
    }

    pub fn is_speech(&mut self, frame: &[f32; Self::FRAME]) -> bool {
        let score = self.0.predict_f32(&frame.map(|sample| sample.clamp(-1.0, 1.0)));
        score > LIKELY && power(frame) > FAINTEST
    }
}

impl Default for Vad {
    fn default() -> Self {
        Self::new()
    }
}

/// The stretches of a recording that may be speech.
pub(crate) fn stretches(samples: &[f32]) -> Vec<Range<usize>> {
    let mut vad = Vad::new();
    let mut found: Vec<Range<usize>> = Vec::new();
    for (index, frame) in samples.as_chunks().0.iter().enumerate() {
        let (start, end) = (index * Vad::FRAME, (index + 1) * Vad::FRAME);
        match (vad.is_speech(frame), found.last_mut()) {
            (true, Some(last)) if start - last.end <= LONGEST_STOP => last.end = end,
            (true, _) => found.push(start..end),
            (false, _) => {}
        }
    }
    found.retain(|stretch| stretch.len() >= SHORTEST_WORD);
    found
}
