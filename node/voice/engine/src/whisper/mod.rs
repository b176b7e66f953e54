//! Whisper's two networks, run by whisper.cpp. The choice of tokens is made here, because
//! whisper.cpp's own loop cannot score a given text, stop at a loop, or tell silence from speech.

mod fit;
mod odds;
mod reading;
mod vocabulary;

use std::time::{Duration, Instant};

use whisper_rs::{FullParams, SamplingStrategy, WhisperContext, WhisperState};

pub(crate) use fit::Fit;
pub(crate) use odds::Odds;
pub(crate) use reading::{Ending, Reading};
pub(crate) use vocabulary::{Token, Vocabulary};

use crate::audio::{millis, normalise};
use crate::{Language, Model, Models, Result, SpeechError, WhisperSize};

/// The samples in one step of the encoder, and of the timestamps.
pub(crate) const TICK: usize = millis(20);
/// The most that Whisper hears at once, in ticks.
pub(crate) const FULL_CONTEXT: usize = 1500;

pub(crate) struct Whisper {
    pub vocabulary: Vocabulary,
    state: WhisperState,
    language: Language,
    /// While the language is left to Whisper, that of the latest sound. English at first.
    detected: Token,
    threads: usize,
    /// The tokens that begin a transcript of the latest sound.
    task: Vec<Token>,
    /// What a token takes on one thread, for as long as more threads beat it.
    to_beat: Option<Duration>,
}

/// Whisper's first impression of a sound.
pub(crate) struct Heard {
    /// The tokens that the decoder has been given.
    pub past: usize,
    /// The probability that nobody speaks.
    pub no_speech: f32,
}

impl Whisper {
    pub fn load(
        models: &Models,
        size: WhisperSize,
        language: Language,
        threads: usize,
    ) -> Result<Self> {
        check_processor()?;
        let path = models.check(&Model::Whisper(size))?.remove(0);
        // With no logger behind them, the hooks keep whisper.cpp off stderr.
        whisper_rs::install_logging_hooks();
        let context = WhisperContext::new_with_params(&path, Default::default())
            .map_err(|error| SpeechError::Damaged { path, why: error.to_string() })?;
        let state = context.create_state().map_err(failed)?;
        let vocabulary = Vocabulary::new(context);
        let detected = vocabulary.languages.start;
        Ok(Self { vocabulary, state, language, detected, threads, task: Vec::new(), to_beat: None })
    }

    /// Encodes `samples`, padded with silence to `context` ticks, and readies the decoder. The
    /// work grows with `context`.
    pub fn hear(&mut self, samples: &[f32], context: usize) -> Result<Heard> {
        let mut odds = self.encode(samples, context)?;
        let languages = self.vocabulary.languages.clone();
        if self.language.id().is_none() && odds.best(languages.clone()) != self.detected {
            // In a short context, Whisper can take "Thank you" for Japanese, and translate it.
            self.detected = self.encode(samples, FULL_CONTEXT)?.best(languages.clone());
            odds = self.encode(samples, context)?;
        }
        let language = self.language.id().map_or(self.detected, |id| languages.start + id);
        self.decode(&[language, self.vocabulary.transcribe], 1)?;
        self.task = vec![self.vocabulary.start, language, self.vocabulary.transcribe];
        Ok(Heard { past: self.task.len(), no_speech: odds.of(self.vocabulary.no_speech).exp() })
    }

    /// Returns the odds of a transcript's first token, which is its language.
    fn encode(&mut self, samples: &[f32], context: usize) -> Result<Odds> {
        let mut samples = samples.to_vec();
        samples.resize(samples.len().max(millis(200)), 0.0);
        normalise(&mut samples, 0.7);
        // Only `full` can set the context. Asked for exactly 100 ms, it does that and makes the
        // spectrogram, and then finds nothing to transcribe.
        let mut params = FullParams::new(SamplingStrategy::Greedy { best_of: 1 });
        params.set_audio_ctx(context.min(FULL_CONTEXT) as i32);
        params.set_duration_ms(100);
        params.set_n_threads(self.threads as i32);
        params.set_print_progress(false);
        self.state.full(params, &samples).map_err(failed)?;
        self.state.encode(0, self.threads).map_err(failed)?;

        let began = Instant::now();
        self.state.decode(&[self.vocabulary.start], 0, 1).map_err(failed)?;
        self.to_beat = Some(began.elapsed());
        Ok(Odds::new(self.state.get_logits().map_err(failed)?))
    }

    /// What may follow `token`, when it comes after the first `past` tokens that were given.
    pub fn after(&mut self, token: Token, past: usize) -> Result<Odds> {
        self.decode(&[token], past)?;
        Ok(Odds::new(self.state.get_logits().map_err(failed)?))
    }

    pub fn decode(&mut self, tokens: &[Token], past: usize) -> Result {
        let (began, threads) = (Instant::now(), self.to_beat.map_or(1, |_| self.threads));
        self.state.decode(tokens, past, threads).map_err(failed)?;
        // ggml's threads spin while they wait for each other, so on a busy machine one is faster.
        self.to_beat = self.to_beat.filter(|alone| began.elapsed() < 2 * *alone);
        Ok(())
    }
}

fn failed(error: whisper_rs::WhisperError) -> SpeechError {
    SpeechError::of("Whisper")(error)
}

/// whisper.cpp is built for these, and would die of an illegal instruction without them.
fn check_processor() -> Result {
    #[cfg(target_arch = "x86_64")]
    for (name, present) in [
        ("AVX2", is_x86_feature_detected!("avx2")),
        ("BMI2", is_x86_feature_detected!("bmi2")),
        ("F16C", is_x86_feature_detected!("f16c")),
        ("FMA", is_x86_feature_detected!("fma")),
    ] {
        if !present {
            return Err(SpeechError::Processor(name));
        }
    }
    Ok(())
}
