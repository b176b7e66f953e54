//! The microphone as frames of 16 kHz mono, whatever the device delivers.

use std::time::Duration;

use hexis_speech::{Converter, Frame, Vad};

use crate::device::{self, Input};
use crate::home::Home;
use crate::utterance::{Progress, Recorder};
use crate::{Result, control};

/// How long somebody who was asked to speak may take to begin.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Microphone {
    input: Box<dyn Input>,
    converter: Converter,
    vad: Vad,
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
        Ok(Self { input, converter, vad: Vad::default() })
    }

    /// Waits for one frame or more. Fails within seconds if the device stalls.
    pub fn read(&mut self) -> Result<Vec<Frame>> {
        loop {
            let frames = self.vad.push(&self.converter.push(&self.input.read()?));
            if !frames.is_empty() {
                return Ok(frames);
            }
        }
    }

    /// Whether the system's default microphone is now another.
    pub fn is_superseded(&self) -> bool {
        self.input.is_superseded()
    }
}
