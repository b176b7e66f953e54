//! From any rate and channel count to mono at another rate.

use std::ops::RangeInclusive;

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler};

use super::mix::Mixer;
use crate::{Result, SAMPLE_RATE, SpeechError};

const RATES: RangeInclusive<u32> = 4000..=768_000;
const CHANNELS: RangeInclusive<usize> = 1..=64;
/// The most that a sample may be over full scale. Beyond it, a float is damage and not sound.
const HEADROOM: f32 = 4.0;

/// Turns a stream of interleaved samples into mono at [`SAMPLE_RATE`]. The result does not depend
/// on how the stream is cut into pushes.
pub struct Converter {
    mixer: Mixer,
    channels: usize,
    /// The samples in 10 ms.
    block: usize,
    unmixed: Vec<f32>,
    mixed: Vec<f32>,
    resampler: Option<Fft<f32>>,
    /// The resampler's delay, as far as it has yet to be dropped.
    delay: usize,
    ratio: f64,
    samples_in: u64,
    samples_out: u64,
}

impl Converter {
    pub fn new(rate: u32, channels: usize) -> Result<Self> {
        Self::between(rate, channels, SAMPLE_RATE)
    }

    fn between(rate: u32, channels: usize, to: u32) -> Result<Self> {
        if !(RATES.contains(&rate) && RATES.contains(&to) && CHANNELS.contains(&channels)) {
            return Err(SpeechError::Format { rate, channels });
        }
        let frames = rate as usize / 100;
        let resampler = (rate != to)
            .then(|| Fft::new(rate as usize, to as usize, 2 * frames, 1, FixedSync::Both))
            .transpose()
            .map_err(|_| SpeechError::Format { rate, channels })?;
        Ok(Self {
            mixer: Mixer::new(channels),
            channels,
            block: frames * channels,
            unmixed: Vec::new(),
            mixed: Vec::new(),
            delay: resampler.as_ref().map_or(0, Resampler::output_delay),
            resampler,
            ratio: f64::from(to) / f64::from(rate),
            samples_in: 0,
            samples_out: 0,
        })
    }

    pub fn push(&mut self, interleaved: &[f32]) -> Vec<f32> {
        let sound = |&sample: &f32| match sample.is_finite() {
            true => sample.clamp(-HEADROOM, HEADROOM),
            false => 0.0,
        };
        self.samples_in += interleaved.len() as u64;
        self.unmixed.extend(interleaved.iter().map(sound));
        let whole = self.unmixed.len() / self.block * self.block;
        for block in self.unmixed[..whole].chunks_exact(self.block) {
            self.mixer.mix(block, &mut self.mixed);
        }
        self.unmixed.drain(..whole);
        let output = self.resample();
        self.samples_out += output.len() as u64;
        output
    }

    /// What is still held back.
    pub fn finish(mut self) -> Vec<f32> {
        let due = ((self.samples_in / self.channels as u64) as f64 * self.ratio).round() as u64;
        let owed = due.saturating_sub(self.samples_out) as usize;
        let (silence, mut rest) = (vec![0.0; self.block], Vec::new());
        while rest.len() < owed {
            rest.extend(self.push(&silence));
        }
        rest.truncate(owed);
        rest
    }

    fn resample(&mut self) -> Vec<f32> {
        let Some(resampler) = &mut self.resampler else { return std::mem::take(&mut self.mixed) };
        let (size, size_out) = (resampler.input_frames_next(), resampler.output_frames_next());
        let chunks = self.mixed.len() / size;
        let mut output = vec![0.0; chunks * size_out];
        for (from, to) in self.mixed.chunks_exact(size).zip(output.chunks_exact_mut(size_out)) {
            // Only wrong sizes can fail, and these are the resampler's own.
            if let (Ok(from), Ok(mut to)) =
                (InterleavedSlice::new(from, 1, size), InterleavedSlice::new_mut(to, 1, size_out))
            {
                let _ = resampler.process_into_buffer(&from, &mut to, None);
            }
        }
        self.mixed.drain(..chunks * size);
        self.delay -= output.drain(..self.delay.min(output.len())).len();
        output
    }
}

pub fn resample(mono: &[f32], from: u32, to: u32) -> Result<Vec<f32>> {
    let mut converter = Converter::between(from, 1, to)?;
    let mut output = converter.push(mono);
    output.extend(converter.finish());
    Ok(output)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audio::power;

    fn tone(hertz: f32, rate: u32) -> impl Iterator<Item = f32> {
        let step = std::f64::consts::TAU * f64::from(hertz) / f64::from(rate);
        (0..rate).map(move |index| 0.5 * (step * f64::from(index)).sin() as f32)
    }

    fn convert(interleaved: &[f32], rate: u32, channels: usize, push: usize) -> Vec<f32> {
        let mut converter = Converter::new(rate, channels).unwrap();
        let mut output: Vec<_> = interleaved.chunks(push).flat_map(|x| converter.push(x)).collect();
        output.extend(converter.finish());
        output
    }

    #[test]
    fn a_tone_comes_out_the_same_at_any_rate_however_it_lies_across_the_channels() {
        let layouts: [&[f32]; 6] = [
            &[1.0],
            &[1.0, 1.0],
            &[0.0, 1.0],
            &[1.0, -1.0],
            &[1.0, 0.3],
            &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0],
        ];
        for rate in [8000, 11_025, 16_000, 22_050, 44_100, 48_000, 96_000] {
            for gains in layouts {
                let spread = |sample: f32| gains.iter().map(move |gain| gain * sample);
                let input: Vec<_> = tone(200.0, rate).flat_map(spread).collect();
                let output = convert(&input, rate, gains.len(), 777);
                assert_eq!(output, convert(&input, rate, gains.len(), input.len()));
                assert_eq!(output.len(), 16_000);
                // Either polarity sounds the same.
                let error = |sign: f32| {
                    let wanted = tone(200.0, SAMPLE_RATE);
                    let errors: Vec<_> = wanted.zip(&output).map(|(a, b)| a - sign * b).collect();
                    power(&errors[500..15_500])
                };
                assert!(error(1.0).min(error(-1.0)) < 1e-3, "{rate} Hz, {gains:?}");
            }
        }
    }

    #[test]
    fn what_is_too_high_for_the_new_rate_is_removed_and_not_folded_down() {
        let input: Vec<_> = tone(10_000.0, 48_000).collect();
        assert!(power(&convert(&input, 48_000, 1, 960)[500..15_500]) < 1e-8);
    }

    #[test]
    fn samples_that_are_not_numbers_do_not_poison_the_rest() {
        let mut input: Vec<_> = tone(200.0, 48_000).flat_map(|sample| [sample; 2]).collect();
        input[100..103].copy_from_slice(&[f32::NAN, f32::INFINITY, f32::MAX]);
        assert!((0.1..0.5).contains(&power(&convert(&input, 48_000, 2, 960)[500..])));
    }
}
