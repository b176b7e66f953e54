//! Text from elsewhere is shown whole, and hides nothing.

use hexis_protocol::{JobState, Outcome};
use hexis_text as text;
use proptest::collection::vec;
use proptest::prelude::*;

/// Unicode's controls, separators and default-ignorable code points, listed apart from the code
/// under test.
fn is_invisible(character: char) -> bool {
    let ignorable = matches!(character as u32,
        0xad | 0x34f | 0x61c | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f
        | 0x200b..=0x200f | 0x202a..=0x202e | 0x2060..=0x206f | 0x3164 | 0xfe00..=0xfe0f | 0xfeff
        | 0xffa0 | 0xfff0..=0xfff8 | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff);
    ignorable || character.is_control() || (character.is_whitespace() && character != ' ')
}

/// Reads a quoted text off the front of `shown`, as a careful person would.
fn unquote(shown: &mut std::str::Chars) -> String {
    assert_eq!(shown.next(), Some('"'));
    let mut text = String::new();
    loop {
        text.push(match shown.next().unwrap() {
            '"' => return text,
            '\\' => match shown.next().unwrap() {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => {
                    let hex: String = shown.skip(1).take_while(|digit| *digit != '}').collect();
                    char::from_u32(u32::from_str_radix(&hex, 16).unwrap()).unwrap()
                }
                itself => itself,
            },
            plain => plain,
        });
    }
}

fn tricky() -> impl Strategy<Value = String> {
    let marks = prop::sample::select(&['"', '\\', ',', ' ', 'n', 'u', '\n', '\t', '\u{202e}']);
    vec(prop_oneof![any::<char>(), marks], 0..20).prop_map(String::from_iter)
}

#[test]
fn every_invisible_character_counts_as_hidden() {
    let missed = (char::MIN..=char::MAX).filter(|c| is_invisible(*c) && !text::is_hidden(*c));
    assert_eq!(missed.collect::<Vec<_>>(), []);
}

proptest! {
    #[test]
    fn nothing_invisible_is_left_in_what_is_shown(given in tricky()) {
        let reason = Outcome::new(JobState::Failed, &given).reason().unwrap();
        for shown in [text::escape(&given), text::quote(&given), reason] {
            prop_assert!(!shown.chars().any(is_invisible), "{shown:?}");
        }
    }

    #[test]
    fn escaping_twice_changes_nothing_more(given in tricky()) {
        let once = text::escape(&given);
        prop_assert_eq!(text::escape(&once), once);
    }

    #[test]
    fn lines_keep_their_breaks_and_tabs_and_nothing_else(given in tricky()) {
        let kept: String = text::escape_lines(&given).matches(is_invisible).collect();
        prop_assert_eq!(kept, given.matches(['\n', '\t']).collect::<String>());
    }

    #[test]
    fn an_argv_can_be_read_back_exactly_from_how_it_is_shown(words in vec(tricky(), 1..5)) {
        let shown = text::argv(&words);
        let mut rest = shown.strip_prefix('[').unwrap().chars();
        let mut read = vec![unquote(&mut rest)];
        while let Some(more) = rest.as_str().strip_prefix(", ") {
            rest = more.chars();
            read.push(unquote(&mut rest));
        }
        prop_assert_eq!((read, rest.as_str()), (words, "]"));
    }
}
