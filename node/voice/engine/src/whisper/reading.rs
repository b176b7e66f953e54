//! The likeliest text, token by token, with timestamps.

use std::ops::Range;

use super::{Heard, TICK, Token, Whisper};
use crate::audio::millis;
use crate::{Abort, Result};

/// Half of the decoder's context, as in training.
const MOST_TOKENS: usize = 224;
/// Faster than anyone speaks, even in a script that takes several tokens for a letter.
const SAMPLES_PER_TOKEN: usize = millis(40);
/// A timestamp so near the end of the speech leaves no room for another word.
const NEAR_THE_END: usize = millis(300);

#[derive(Default)]
pub(crate) struct Reading {
    /// Each with the samples that it spans.
    pub lines: Vec<(Range<usize>, Vec<Token>)>,
    pub ending: Ending,
    /// The mean log probability of a token.
    pub confidence: f32,
    /// The probability that Whisper would rather describe a sound than write a word.
    pub annotation: f32,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    #[default]
    Natural,
    /// It began to repeat itself, or ran on. The last line has been cut back.
    Loop,
}

impl Whisper {
    /// Reads what was heard after `opening`, with which it is known to begin. The speech stops at
    /// sample `end`.
    pub fn read(
        &mut self,
        heard: &Heard,
        opening: &[Token],
        end: usize,
        abort: &Abort,
    ) -> Result<Reading> {
        let (times, stop) = (self.vocabulary.timestamps.clone(), self.vocabulary.end);
        let sample = |time: Token| (time - times.start) as usize * TICK;
        let (mut reading, mut line, mut all) = (Reading::default(), Vec::new(), Vec::new());
        let (mut token, mut opened, mut is_open) = (times.start, times.start, true);
        let (most, mut sum) = ((12 + end / SAMPLES_PER_TOKEN).min(MOST_TOKENS), 0.0);
        if let Some((&last, before)) = opening.split_last() {
            self.decode(&[&[token], before].concat(), heard.past)?;
            token = last;
        }
        for step in 0.. {
            abort.check()?;
            let mut odds = self.after(token, heard.past + opening.len() + step)?;
            if step == 0 && opening.is_empty() {
                reading.annotation = odds.any(self.vocabulary.annotations.iter().copied());
            }
            odds.forbid(&self.vocabulary.annotations);
            let (word, later) = (odds.best(0..stop + 1), opened + 1..times.end);
            let repeated = repeated(&all);
            let may_close = !line.is_empty() || (step == 0 && !opening.is_empty());
            token = if !is_open {
                odds.best((opened..times.end).chain([stop]))
            } else if repeated > 0 || step >= most {
                reading.ending = Ending::Loop;
                line.truncate(line.len().saturating_sub(repeated));
                odds.best(later)
            } else if may_close && odds.any(later.clone()).ln() > odds.of(word) {
                odds.best(later)
            } else {
                word
            };
            if token < stop && reading.ending == Ending::Natural {
                line.push(token);
                all.push(token);
                sum += odds.of(token);
                continue;
            }
            let time = if token > stop { sample(token).min(end) } else { end };
            if !line.is_empty() {
                reading.lines.push((sample(opened)..time, std::mem::take(&mut line)));
            }
            if time + NEAR_THE_END >= end || reading.ending == Ending::Loop {
                break;
            }
            (opened, is_open) = (token, !is_open);
        }
        reading.confidence = sum / (all.len() + 1) as f32;
        Ok(reading)
    }
}

/// How many tokens at the end only repeat what came just before, if that is more than a speaker
/// would.
fn repeated(tokens: &[Token]) -> usize {
    let run = |period: usize| {
        let pairs = tokens.iter().rev().zip(tokens.iter().rev().skip(period));
        (period, pairs.take_while(|(later, earlier)| later == earlier).count())
    };
    let mut runs = (1..=tokens.len() / 3).map(run);
    runs.find(|&(period, run)| run >= (2 * period).max(16)).map_or(0, |(_, run)| run)
}

#[cfg(test)]
mod tests {
    use super::repeated;

    #[test]
    fn a_loop_is_told_from_a_speaker_who_repeats_a_word_or_a_sentence() {
        let after_a_start = |part: &[i32], times| [&[90, 91], &*part.repeat(times)].concat();
        assert_eq!(repeated(&after_a_start(&[1, 2], 5)), 0);
        assert_eq!(repeated(&after_a_start(&[1, 2], 9)), 16);
        let sentence: Vec<_> = (0..20).collect();
        assert_eq!(repeated(&after_a_start(&sentence, 2)), 0);
        assert_eq!(repeated(&after_a_start(&sentence, 3)), 40);
    }
}
