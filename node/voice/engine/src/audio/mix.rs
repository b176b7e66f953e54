//! Several channels into one. A plain mean would cancel speech that is in opposite phase, and
//! bury speech that is on one channel of many.

/// How much of the statistics outlasts a block of 10 ms.
const MEMORY: f32 = 0.95;
/// A channel with this share of the strongest one's amplitude counts in full.
const FULL_SHARE: f32 = 0.25;
/// Below this correlation, two channels hold different sounds and their polarity means nothing.
const RELATED: f32 = 0.3;

pub(super) struct Mixer {
    channels: usize,
    /// Of the steps between samples, which leaves out hum and a constant offset.
    covariance: Vec<f32>,
    polarity: Vec<f32>,
    weights: Vec<f32>,
}

impl Mixer {
    pub fn new(channels: usize) -> Self {
        Self {
            channels,
            covariance: vec![0.0; channels * channels],
            polarity: vec![1.0; channels],
            weights: vec![1.0 / channels as f32; channels],
        }
    }

    pub fn mix(&mut self, block: &[f32], mono: &mut Vec<f32>) {
        if self.channels == 1 {
            return mono.extend_from_slice(block);
        }
        self.observe(block);
        let target = self.target();
        let frames = block.chunks_exact(self.channels);
        let count = frames.len() as f32;
        // The weights glide, since a jump would click.
        mono.extend(frames.enumerate().map(|(index, frame)| {
            let along = (index + 1) as f32 / count;
            let weights =
                self.weights.iter().zip(&target).map(|(old, new)| old + (new - old) * along);
            weights.zip(frame).map(|(weight, sample)| weight * sample).sum::<f32>()
        }));
        self.weights = target;
    }

    fn observe(&mut self, block: &[f32]) {
        // Decay would end in subnormal numbers, which are slow.
        let faded = |value: f32| if value.abs() < 1e-20 { 0.0 } else { value * MEMORY };
        self.covariance.iter_mut().for_each(|value| *value = faded(*value));
        let frames = block.chunks_exact(self.channels);
        for (before, after) in frames.clone().zip(frames.skip(1)) {
            let steps = || after.iter().zip(before).map(|(after, before)| after - before);
            for (row, step) in self.covariance.chunks_exact_mut(self.channels).zip(steps()) {
                row.iter_mut().zip(steps()).for_each(|(value, other)| *value += step * other);
            }
        }
    }

    /// Weights under which the mix is as loud as the strongest channel.
    fn target(&mut self) -> Vec<f32> {
        let between = |a: usize, b: usize| self.covariance[a * self.channels + b];
        let amplitude = |channel: usize| between(channel, channel).sqrt();
        let strongest = (0..self.channels).max_by(|&a, &b| amplitude(a).total_cmp(&amplitude(b)));
        let Some(lead) = strongest.filter(|&lead| amplitude(lead) > 0.0) else {
            return self.weights.clone();
        };
        let mut loudness = 0.0;
        let weights = (0..self.channels).map(|channel| {
            let together = between(channel, lead);
            if together.abs() > RELATED * amplitude(channel) * amplitude(lead) {
                self.polarity[channel] = self.polarity[lead] * together.signum();
            }
            let share = amplitude(channel) / amplitude(lead);
            let weight = (share / FULL_SHARE).min(1.0);
            loudness += weight * share;
            weight * self.polarity[channel]
        });
        let weights: Vec<f32> = weights.collect();
        weights.into_iter().map(|weight| weight / loudness).collect()
    }
}
