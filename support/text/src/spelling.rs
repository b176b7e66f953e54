//! Names the word that a misspelt one was meant to be.

use std::ops::Range;

/// The closest of `known`, if any is close.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.chars().take(100).flat_map(char::to_lowercase).collect();
    let scored = known.into_iter().map(|word| (strsim::jaro_winkler(&typed, word), word));
    let best = scored.max_by(|one, other| one.0.total_cmp(&other.0));
    best.filter(|(likeness, _)| *likeness > 0.8).map(|(_, word)| word)
}

/// Whether `typed` is `word` but for its case and a letter or two, where other words are allowed too.
pub fn is_slip(typed: &str, word: &str) -> bool {
    typed.len() < 100
        && strsim::damerau_levenshtein(&typed.to_lowercase(), &word.to_lowercase()) <= 2
}

/// A sentence to append, with a space before it. Empty if nothing is close.
pub fn hint<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, known).map(|word| format!(" Did you mean `{word}`?")).unwrap_or_default()
}

/// Serde's complaint, with the nearest right word in place of its list of all of them.
pub fn improve(complaint: &str) -> String {
    let improved = || {
        let (fault, expected) = complaint.rsplit_once(", expected ")?;
        let typed = fault.strip_prefix("unknown ")?.split('`').nth(1)?;
        let word = nearest(typed, expected.split('`').skip(1).step_by(2))?;
        Some(format!("{fault}. Did you mean `{word}`?"))
    };
    improved().unwrap_or_else(|| complaint.to_owned())
}

/// A parser's complaint about the text at `place`. If that has a character which only looks like what
/// belongs there, as text from a web page does, this names it.
pub fn explain(complaint: &str, source: &str, place: Range<usize>) -> String {
    let end = source.ceil_char_boundary(place.end.max(place.start + 1));
    // The parser may have taken it for a key, and complain only of what follows.
    let before = source.get(..place.start).unwrap_or_default();
    let start = before.rfind(['\n', '"', '\'']).map_or(0, |last| last + 1);
    // Within quotes or a comment, any character is in its place.
    let mut there = source[start..end].chars().take_while(|letter| !"\"'#".contains(*letter));
    let odd = there.find_map(|letter| Some((letter, lookalike(letter)?)));
    match odd {
        Some((letter, (name, remedy))) => {
            format!("it has {name} (U+{:04X}). {remedy}", u32::from(letter))
        }
        None => improve(complaint),
    }
}

fn lookalike(letter: char) -> Option<(&'static str, &'static str)> {
    Some(match letter {
        '\u{a0}' | '\u{202f}' => ("a no-break space", "Type a plain space in its place"),
        '“' | '”' | '„' | '‘' | '’' => {
            ("a curly quote", "Type a straight one in its place")
        }
        '‐'..='―' | '−' => ("a dash", "Type a hyphen in its place"),
        '！'..='～' => ("a full-width character", "Type the plain one in its place"),
        _ if letter.is_ascii() => return None,
        _ if letter.is_whitespace() => ("an unusual space", "Type a plain space in its place"),
        _ if crate::is_hidden(letter) => ("an invisible character", "Delete it"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_word_replaces_the_list_only_if_it_is_near() {
        let of =
            |typed| format!("unknown field `{typed}`, expected one of `argv`, `allow_args`, `cwd`");
        assert_eq!(
            improve(&of("Allow-Args")),
            "unknown field `Allow-Args`. Did you mean `allow_args`?"
        );
        assert_eq!(improve(&of("agrv")), "unknown field `agrv`. Did you mean `argv`?");
        for untouched in [of("timeout"), "invalid type: 3, expected `argv`".to_owned()] {
            assert_eq!(improve(&untouched), untouched);
        }
    }
}
