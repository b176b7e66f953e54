//! How alike two pronunciations are.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

/// Each vowel with how open and how far back it is, from 0 to 1.
const VOWELS: [(&str, f32, f32); 13] = [
    ("iyj", 0.0, 0.0),
    ("ɪʏᵻɨ", 0.2, 0.2),
    ("eø", 0.35, 0.0),
    ("ɛœ", 0.6, 0.1),
    ("æ", 0.85, 0.15),
    ("aɶ", 1.0, 0.4),
    ("ɑɒ", 1.0, 0.8),
    ("ʌɐ", 0.7, 0.55),
    ("əɚɜɘɵ", 0.5, 0.5),
    ("ɔ", 0.7, 1.0),
    ("oɤ", 0.4, 1.0),
    ("ʊ", 0.2, 0.8),
    ("uɯʉ", 0.0, 0.9),
];

/// Consonants that are heard for each other, and what it costs to take one for another.
const CONFUSIONS: [(&str, f32); 21] = [
    ("ɹrɾʁʀɻ", 0.2),
    ("tdɾʔ", 0.3),
    ("pb", 0.3),
    ("kɡg", 0.3),
    ("sz", 0.15),
    ("fv", 0.3),
    ("θð", 0.3),
    ("ʃʒʧʤɕʑ", 0.3),
    ("mnŋɲ", 0.3),
    ("lɫɭʎ", 0.1),
    ("hxç", 0.3),
    ("fθ", 0.3),
    ("vbð", 0.4),
    ("vw", 0.5),
    ("dð", 0.4),
    ("ptkʔ", 0.6),
    ("bdɡ", 0.6),
    ("szʃʒθ", 0.6),
    ("fhθp", 0.6),
    ("lɹw", 0.7),
    ("tdʧʤ", 0.6),
];

/// Sounds so faint that they come and go with the speaker and the room.
const FAINT: &str = "hʔjwɹəɐɚ";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Sound {
    symbol: char,
    /// The second half of a diphthong.
    is_glide: bool,
    is_stressed: bool,
}

/// The run of words that sounds most like a phrase.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Match {
    pub words: Range<usize>,
    /// From 0, for the same sounds, to about 1 for nothing in common.
    pub distance: f32,
}

/// The sounds in espeak-ng's IPA.
pub(super) fn parse(ipa: &str) -> Vec<Sound> {
    let ipa = ipa.replace("tʃ", "ʧ").replace("dʒ", "ʤ");
    let (mut sounds, mut is_stressed, mut after_vowel) = (Vec::new(), false, false);
    for symbol in ipa.nfd() {
        match symbol {
            'ˈ' | 'ˌ' | ' ' => (is_stressed, after_vowel) = (symbol != ' ', false),
            // Marks of length and colour.
            'ʰ'..='ͯ' => {}
            _ if symbol.is_alphabetic() => {
                let is_vowel = symbol != 'j' && place(symbol).is_some();
                let is_glide = after_vowel && "ɪʊ".contains(symbol);
                sounds.push(Sound { symbol, is_glide, is_stressed: is_stressed && is_vowel });
                is_stressed &= !is_vowel;
                after_vowel = is_vowel && !is_glide;
            }
            _ => {}
        }
    }
    sounds
}

pub(super) fn syllables(sounds: &[Sound]) -> usize {
    sounds.iter().filter(|sound| sound.is_vowel() && !sound.is_glide).count()
}

/// Only whole words count, so that a phrase is not found inside a longer word.
pub(super) fn closest(phrase: &[Sound], words: &[Vec<Sound>]) -> Option<Match> {
    let weight: f32 = phrase.iter().map(Sound::weight).sum();
    let mut best: Option<Match> = None;
    for start in 0..words.len() {
        // `costs[n]` turns the phrase's first n sounds into what has been heard from `start`.
        let mut costs = vec![0.0];
        phrase.iter().for_each(|sound| costs.push(costs[costs.len() - 1] + sound.weight()));
        for (index, word) in words.iter().enumerate().skip(start).take(phrase.len()) {
            for heard in word {
                let mut diagonal = costs[0];
                costs[0] += heard.weight();
                for (n, wanted) in phrase.iter().enumerate() {
                    let cost = (diagonal + wanted.difference(heard))
                        .min(costs[n] + wanted.weight())
                        .min(costs[n + 1] + heard.weight());
                    diagonal = std::mem::replace(&mut costs[n + 1], cost);
                }
            }
            let distance = costs[phrase.len()] / weight;
            if best.as_ref().is_none_or(|best| distance < best.distance) {
                best = Some(Match { words: start..index + 1, distance });
            }
        }
    }
    best
}

impl Sound {
    fn is_vowel(&self) -> bool {
        self.symbol != 'j' && place(self.symbol).is_some()
    }

    /// What it costs to miss or add it.
    fn weight(&self) -> f32 {
        match self {
            Self { is_glide: true, .. } => 0.4,
            Self { is_stressed: false, symbol, .. } if FAINT.contains(*symbol) => 0.6,
            _ => 1.0,
        }
    }

    fn difference(&self, other: &Self) -> f32 {
        if self.symbol == other.symbol {
            return 0.0;
        }
        if let (Some(a), Some(b)) = (place(self.symbol), place(other.symbol)) {
            let apart = (a.0 - b.0).hypot(a.1 - b.1);
            return apart.min(1.0) * if self.is_stressed { 1.0 } else { 0.6 };
        }
        let shared =
            |(group, _): &&(&str, f32)| group.contains(self.symbol) && group.contains(other.symbol);
        let unlike = if self.is_vowel() == other.is_vowel() { 1.0 } else { 1.5 };
        CONFUSIONS.iter().filter(shared).map(|(_, cost)| *cost).fold(unlike, f32::min)
    }
}

fn place(symbol: char) -> Option<(f32, f32)> {
    VOWELS.iter().find(|(group, ..)| group.contains(symbol)).map(|&(_, open, back)| (open, back))
}
