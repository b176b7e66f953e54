//! The wake phrase, known by its sounds. Whisper spells a name as it likes.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::sounds::{self, Match, Sound};
use crate::espeak::Espeak;
use crate::{Language, Result, SpeechError};

/// Everyday speech is full of any one syllable, and a long phrase outlasts what Whisper is given.
const SYLLABLES: RangeInclusive<usize> = 2..=10;
/// Words as near as this are the phrase.
pub(super) const SAME: f32 = 0.15;
/// Words as near as this may be the phrase, misheard.
pub(super) const SIMILAR: f32 = 0.35;
/// How many words may come before a phrase that opens a transcript.
const LEAD_IN: usize = 4;

#[derive(Clone)]
pub struct Phrase {
    text: String,
    pub(super) language: Language,
    sounds: Vec<Sound>,
    espeak: Arc<Espeak>,
}

impl Phrase {
    pub fn new(text: &str, language: Language) -> Result<Self> {
        let espeak = Arc::new(Espeak::new(language.espeak_voice()));
        let words_typed = text.split(|c: char| c.is_whitespace() || c.is_control());
        let text = words_typed.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        let mut phrase = Self { text, language: language.or_english(), sounds: Vec::new(), espeak };
        phrase.sounds = phrase.pronounce(&words(&phrase.text))?.concat();
        match phrase.syllables() {
            count if count < *SYLLABLES.start() => Err(SpeechError::ShortPhrase(phrase.text)),
            count if count > *SYLLABLES.end() => Err(SpeechError::LongPhrase(*SYLLABLES.end())),
            _ => Ok(phrase),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether saying `text` could set the phrase off.
    pub fn occurs_in(&self, text: &str) -> Result<bool> {
        Ok(self.find(&words(text))?.is_some_and(|found| found.distance <= SIMILAR))
    }

    /// `transcript` without the phrase at its start, if it is there.
    pub fn strip(&self, transcript: &str) -> Result<String> {
        let words = words(transcript);
        let opening = &words[..words.len().min(LEAD_IN + self.syllables())];
        let opens = |found: &Match| match found.words.start {
            0 => found.distance <= SIMILAR,
            start => start <= LEAD_IN && found.distance <= SAME,
        };
        let skipped = self.find(opening)?.filter(opens).map_or(0, |found| found.words.end);
        Ok(words[skipped..].concat().trim().to_owned())
    }

    /// As a sentence would begin with it.
    pub(super) fn as_written(&self) -> String {
        let bare = self.text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        let mut letters = bare.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
    }

    pub(super) fn syllables(&self) -> usize {
        sounds::syllables(&self.sounds)
    }

    pub(super) fn find(&self, words: &[&str]) -> Result<Option<Match>> {
        Ok(sounds::closest(&self.sounds, &self.pronounce(words)?))
    }

    fn pronounce(&self, words: &[&str]) -> Result<Vec<Vec<Sound>>> {
        // espeak-ng would spell out capitals, and name punctuation.
        let bare = |word: &&str| word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        let bare: Vec<_> = words.iter().map(bare).collect();
        let ipa = self.espeak.phonemes(&bare.iter().map(String::as_str).collect::<Vec<_>>())?;
        Ok(ipa.iter().map(|ipa| sounds::parse(ipa)).collect())
    }
}

/// Each word with what follows it, so that together they are the text. In Chinese and Japanese,
/// which have no spaces, each character is one.
pub(super) fn words(text: &str) -> Vec<&str> {
    let stands_alone = |c: char| ('\u{3040}'..='\u{9fff}').contains(&c);
    let (mut words, mut start, mut seen, mut ended) = (Vec::new(), 0, false, false);
    for (index, c) in text.char_indices() {
        let is_letter = c.is_alphanumeric();
        if is_letter && seen && (ended || stands_alone(c)) {
            words.push(&text[start..index]);
            start = index;
        }
        seen |= is_letter;
        ended = stands_alone(c) || c.is_whitespace() || c == '-' || (ended && !is_letter);
    }
    words.extend(seen.then(|| &text[start..]));
    words
}
