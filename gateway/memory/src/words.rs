//! Text as the words that the full-text index holds and is asked for.

use std::collections::HashSet;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Each costs a look-up.
const MAX_QUERY_WORDS: usize = 12;
/// A longer word is known by its start. PostgreSQL would drop one of 2 KiB.
const MAX_WORD: usize = 64;

/// Words that say nothing of a text's subject. They include all that PostgreSQL does not index, so
/// that both engines are asked only what both can answer.
const STOP_WORDS: &str = include_str!("stop_words.txt");

/// The words in lower case and without accents. A script that has no spaces gives each character
/// and each pair of neighbours.
pub(crate) fn of_memory(text: &str) -> Vec<String> {
    split(text, |run| run.windows(1).chain(run.windows(2)).collect())
}

/// The different words that are worth looking for.
pub(crate) fn of_query(text: &str) -> Vec<String> {
    let mut words = subjects(split(text, |run| run.windows(run.len().min(2)).collect()));
    keep_ends(&mut words, MAX_QUERY_WORDS);
    words
}

/// The different words that say something of a text's subject.
pub(crate) fn subjects(mut words: Vec<String>) -> Vec<String> {
    let mut seen: HashSet<String> = STOP_WORDS.split_whitespace().map(str::to_owned).collect();
    words.retain(|word| seen.insert(word.clone()));
    words
}

/// Takes out the middle, since a long message mostly has its point at the start or at the end.
pub(crate) fn keep_ends<T>(items: &mut Vec<T>, most: usize) {
    let excess = items.len().saturating_sub(most);
    if excess > 0 {
        items.drain(most / 2..most / 2 + excess);
    }
}

#[derive(PartialEq)]
enum Class {
    Gap,
    Spaced,
    Unspaced,
}

fn split(text: &str, pieces: fn(&[char]) -> Vec<&[char]>) -> Vec<String> {
    // Only these marks are accents. Those of other scripts are vowels, and tell words apart.
    let is_ornament = |mark: &char| matches!(mark, '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}');
    let lower = text.nfkd().flat_map(char::to_lowercase).filter(|mark| !is_ornament(mark));
    let folded: Vec<char> =
        lower.map(|letter| if letter == 'ς' { 'σ' } else { letter }).nfc().collect();
    let words =
        folded.chunk_by(|a, b| class(*a) == class(*b)).flat_map(|run| match class(run[0]) {
            Class::Gap => Vec::new(),
            Class::Spaced => vec![run],
            Class::Unspaced => pieces(run),
        });
    words.map(|word| word.iter().take(MAX_WORD).collect()).collect()
}

fn class(character: char) -> Class {
    match character {
        _ if !character.is_alphanumeric() && !is_combining_mark(character) => Class::Gap,
        // Thai and Lao, Myanmar, Khmer, kana and Han, and Hangul, which joins particles to words.
        '\u{e00}'..='\u{eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3005}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{20000}'..='\u{3ffff}' => Class::Unspaced,
        _ => Class::Spaced,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_accents_and_punctuation_do_not_tell_words_apart() {
        let words = of_memory("Zoë's CAFE\u{301}\0ｗｉｆｉ: /srv/a.b ΟΔΌΣ οδός");
        assert_eq!(words, ["zoe", "s", "cafe", "wifi", "srv", "a", "b", "οδοσ", "οδοσ"]);
    }

    #[test]
    fn a_script_without_spaces_is_found_by_any_part() {
        let held = of_memory("我的猫叫Momo");
        for query in ["猫", "我的猫", "momo"] {
            let words = of_query(query);
            assert!(!words.is_empty() && words.iter().all(|word| held.contains(word)), "{query}");
        }
        assert_eq!(of_query("हिन्दी भाषा"), ["हिन्दी", "भाषा"]);
    }

    #[test]
    fn a_query_keeps_its_subject_and_the_ends_of_a_long_message() {
        assert_eq!(of_query("What's my sister's name, my SISTER?"), ["sister", "name"]);
        let long: String = (0..1000).map(|number| format!("w{number} ")).collect();
        let words = of_query(&long);
        assert_eq!((words.len(), &*words[0], &*words[11]), (MAX_QUERY_WORDS, "w0", "w999"));
    }
}
