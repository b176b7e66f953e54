//! The microphone as frames of 16 kHz mono, whatever the device delivers.

use std::time::Duration;

use hexis_speech::{Converter, SAMPLE_RATE, Vad};

use crate::device::{self, Input};
use crate::home::Home;
use crate::utterance::{Progress, Recorder};
use crate::{Result, control};

/// How long somebody who was asked to speak may take to begin.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Frame {
    pub samples: [f32; Vad::FRAME],
    pub is_speech: bool,
}

pub struct Microphone {
    input: Box<dyn Input>,
    converter: Converter,
    vad: Vad,
    unframed: Vec<f32>,
}

/// Opens the microphone until somebody has spoken and stopped. A wake listener is deaf meanwhile,
/// since what is recorded may be the phrase.
pub fn record_utterance(home: &Home) -> Result<Vec<f32>> {
    let _deaf = control::deafen_listener(&home.voice)?;
    let mut microphone = Microphone::open(home.voice.settings()?.input.as_deref())?;
    let (mut recorder, mut waited) = (Recorder::default(), 0);
    while recorder.has_speech() || waited < Frame::count(PATIENCE) {
        for frame in microphone.read()? {
            waited += 1;
            if recorder.push(&frame) == Progress::Ended {
                return Ok(recorder.samples());
            }
        }
    }
    Err("the microphone heard no speech. Check that it is not muted: hexis voice devices".into())
}

impl Microphone {
    pub fn open(name: Option<&str>) -> Result<Self> {
        let input = device::open_input(name)?;
        let converter = Converter::new(input.rate(), input.channels())?;
        Ok(Self { input, converter, vad: Vad::new(), unframed: Vec::new() })
    }

    /// Waits for one frame or more. Fails within seconds if the device stalls.
    pub fn read(&mut self) -> Result<Vec<Frame>> {
        while self.unframed.len() < Vad::FRAME {
            self.unframed.extend(self.converter.push(&self.input.read()?));
        }
        let (whole, rest) = self.unframed.as_chunks();
        let judge =
            |samples: &_| Frame { samples: *samples, is_speech: self.vad.is_speech(samples) };
        let frames = whole.iter().map(judge).collect();
        self.unframed = rest.to_vec();
        Ok(frames)
    }

    /// Whether the system's default microphone is now another.
    pub fn is_superseded(&self) -> bool {
        self.input.is_superseded()
    }
}

impl Frame {
    pub const LENGTH: Duration =
        Duration::from_micros(1_000_000 * Vad::FRAME as u64 / SAMPLE_RATE as u64);

    /// How many frames last that long.
    pub const fn count(time: Duration) -> usize {
        (time.as_micros() / Self::LENGTH.as_micros()) as usize
    }

    pub const fn millis(time: u64) -> usize {
        Self::count(Duration::from_millis(time))
    }

    pub fn power(&self) -> f32 {
        self.samples.iter().map(|sample| sample * sample).sum::<f32>() / Vad::FRAME as f32
    }
}
