//! The cheap stages: voice activity gates rustpotter, and rustpotter proposes a clip for Whisper.
//! Time is counted in samples, so a recording is treated exactly as the microphone is.

use std::ops::Range;

use rustpotter::{Rustpotter, RustpotterConfig, SampleFormat};

use super::References;
use crate::audio::millis;
use crate::{Result, SpeechError, Vad};

/// What rustpotter takes at once.
const STEP: usize = millis(30);
/// A click is shorter.
const ONSET_FRAMES: usize = 4;
/// After this much silence, the speaker has paused.
const PAUSE: usize = millis(220);
/// How long a proposal waits for a pause, since it can come before the phrase is over.
const PATIENCE: usize = millis(600);
/// A clip begins so long before the match, since a speaker may be slower than the references.
const LEAD: usize = millis(500);
/// Voice activity misses a soft first sound.
const BEFORE_SPEECH: usize = millis(400);
/// Whisper is asked once in this time, over a long run.
const INTERVAL: usize = millis(1200);
/// How many questions can be saved up in quiet.
const BURST: usize = 3;

pub(super) struct Proposer {
    vad: Vad,
    rustpotter: Rustpotter,
    /// The length of rustpotter's window.
    span: usize,
    /// The latest samples, up to `now`.
    recent: Vec<f32>,
    now: u64,
    /// How far rustpotter has heard.
    fed: u64,
    /// The frames of speech in a row.
    run: usize,
    /// From the last pause to the last speech.
    speech: Option<Range<u64>>,
    pending: Option<Pending>,
    /// The time saved up for Whisper.
    credit: usize,
}

struct Pending {
    start: u64,
    due: u64,
}

/// A clip that ends now.
pub(super) struct Proposal {
    pub start: u64,
    /// Whether the speech began after that.
    pub opens: bool,
    /// Where the speech stopped, if it has.
    pub pause: Option<u64>,
}

impl Proposer {
    pub fn new(references: References, threshold: f32) -> Result<Self> {
        let mut config = RustpotterConfig::default();
        config.fmt.sample_format = SampleFormat::F32;
        config.detector.threshold = threshold;
        let (span, failed) = (references.span(), SpeechError::of("rustpotter"));
        let mut rustpotter = Rustpotter::new(&config).map_err(&failed)?;
        rustpotter.add_wakeword_ref("phrase", references.0).map_err(&failed)?;
        Ok(Self {
            vad: Vad::new(),
            rustpotter,
            span,
            recent: Vec::new(),
            now: 0,
            fed: 0,
            run: 0,
            speech: None,
            pending: None,
            credit: BURST * INTERVAL,
        })
    }

    pub fn push(&mut self, frame: &[f32; Vad::FRAME]) -> Option<Proposal> {
        self.remember(frame);
        self.run = if self.vad.is_speech(frame) { self.run + 1 } else { 0 };
        if self.run >= ONSET_FRAMES {
            let began = self.now - (self.run * Vad::FRAME) as u64;
            let goes_on = self.speech.take().filter(|speech| began < speech.end + PAUSE as u64);
            self.speech = Some(goes_on.map_or(began, |speech| speech.start)..self.now);
        }
        let speech = self.speech.clone()?;
        let quiet = (self.now - speech.end) as usize;
        // A short reference is matched at the start of the window, so after the speech is over.
        if self.pending.is_none() && quiet < self.span / 2 && self.matches() {
            self.pending = Some(self.around_match(speech.start));
        }
        let pause = (quiet >= PAUSE && self.run == 0).then_some(speech.end);
        // Speech that goes on leaves one question for the pause after it.
        let needed = if pause.is_some() { INTERVAL } else { 2 * INTERVAL };
        let is_ripe = |pending: &mut Pending| pause.is_some() || self.now >= pending.due;
        let Pending { start, .. } =
            self.pending.take_if(|it| self.credit >= needed && is_ripe(it))?;
        self.credit -= INTERVAL;
        if pause.is_some() {
            self.speech = None;
        }
        Some(Proposal { start, opens: speech.start >= start, pause })
    }

    /// A phrase that may open the speech gets a clip that does too, long enough for a slow speaker.
    fn around_match(&self, began: u64) -> Pending {
        let (start, due) =
            (self.now.saturating_sub((self.span + LEAD) as u64), self.now + PATIENCE as u64);
        if began < start {
            return Pending { start, due };
        }
        Pending {
            start: began.saturating_sub(BEFORE_SPEECH as u64),
            due: due.max(began + (self.span + PATIENCE) as u64),
        }
    }

    /// Proposes the clip from `start` again, when there is more of it.
    pub fn postpone(&mut self, start: u64) {
        self.pending = Some(Pending { start, due: self.now + PATIENCE as u64 / 2 });
    }

    pub fn since(&self, start: u64) -> &[f32] {
        &self.recent[self.recent.len().saturating_sub((self.now - start) as usize)..]
    }

    /// Forgets the sound so far.
    pub fn reset(&mut self) {
        (self.run, self.speech, self.pending, self.fed) = (0, None, None, 0);
        self.recent.clear();
        self.rustpotter.reset();
    }

    fn remember(&mut self, frame: &[f32]) {
        let needed = self.span + LEAD + PATIENCE + BURST * INTERVAL;
        if self.recent.len() > 2 * needed {
            self.recent.drain(..needed);
        }
        self.recent.extend(frame);
        self.now += frame.len() as u64;
        self.credit = (self.credit + frame.len()).min(BURST * INTERVAL);
    }

    /// Lets rustpotter catch up. It scores nothing until its window is full, so that is cheap.
    fn matches(&mut self) -> bool {
        let window = self.since(self.now.saturating_sub((self.span + 2 * STEP) as u64)).len();
        if self.now - self.fed > window as u64 {
            self.rustpotter.reset();
            self.fed = self.now - window as u64;
        }
        while let Some(step) = self.since(self.fed).get(..STEP) {
            let found = self.rustpotter.process_samples(step.to_vec());
            self.fed += STEP as u64;
            if found.is_some() || self.rustpotter.get_partial_detection().is_some() {
                // Starts it afresh next time.
                self.fed = 0;
                self.rustpotter.reset();
                return true;
            }
        }
        false
    }
}
