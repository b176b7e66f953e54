//! Voice activity.

use std::ops::Range;
use std::time::Duration;

use crate::SAMPLE_RATE;
use crate::audio::{millis, power};

/// -75 dB. Nothing below it can be understood.
const FAINTEST: f32 = 3e-8;
const LIKELY: f32 = 0.5;
/// Shorter than any word, and longer than a click.
const SHORTEST_WORD: usize = millis(96);
/// A silence as short as this lies within a word.
const LONGEST_STOP: usize = millis(100);

/// Cuts one stream into frames, and says of each whether it holds speech.
#[derive(Default)]
pub struct Vad {
    detector: Box<earshot::Detector>,
    unframed: Vec<f32>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    pub samples: [f32; Self::SAMPLES],
    /// A single frame can be wrong, above all just after a noise begins.
    pub is_speech: bool,
}

impl Vad {
    pub fn push(&mut self, samples: &[f32]) -> Vec<Frame> {
        self.unframed.extend(samples);
        let (whole, rest) = self.unframed.as_chunks();
        let judge = |samples: &[f32; Frame::SAMPLES]| {
            let score = self.detector.predict_f32(&samples.map(|it| it.clamp(-1.0, 1.0)));
            Frame { samples: *samples, is_speech: score > LIKELY && power(samples) > FAINTEST }
        };
        let frames = whole.iter().map(judge).collect();
        self.unframed = rest.to_vec();
        frames
    }
}

impl Frame {
    pub const SAMPLES: usize = 256;
    pub const LENGTH: Duration =
        Duration::from_micros(1_000_000 * Self::SAMPLES as u64 / SAMPLE_RATE as u64);

    /// How many frames last that long.
    pub const fn count(time: Duration) -> usize {
        (time.as_micros() / Self::LENGTH.as_micros()) as usize
    }

    pub const fn millis(time: u64) -> usize {
        Self::count(Duration::from_millis(time))
    }

    pub fn power(&self) -> f32 {
        power(&self.samples)
    }
}

/// The stretches of a recording that may be speech.
pub(crate) fn stretches(samples: &[f32]) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (index, frame) in Vad::default().push(samples).iter().enumerate() {
        let (start, end) = (index * Frame::SAMPLES, (index + 1) * Frame::SAMPLES);
        match (frame.is_speech, found.last_mut()) {
            (true, Some(last)) if start - last.end <= LONGEST_STOP => last.end = end,
            (true, _) => found.push(start..end),
            (false, _) => {}
        }
    }
    found.retain(|stretch| stretch.len() >= SHORTEST_WORD);
    found
}
