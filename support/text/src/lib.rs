//! Shows text from elsewhere so that it cannot hide anything or drive a terminal.

pub mod spelling;
pub mod windows_name;

use std::fmt::Write;

/// Whether a character would be invisible, or would move or reorder the text around it.
pub fn is_hidden(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_control();
    }
    // Letters, marks and symbols that draw nothing: fillers, variation selectors, blank braille.
    let blank = matches!(character, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
        | '\u{180b}'..='\u{180f}' | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}'
        | '\u{e0100}'..='\u{e01ef}');
    // The standard library knows the control, format and separator classes. It leaves an accent
    // alone only after a letter.
    blank || format!("a{character}").escape_debug().count() > 2
}

/// The text on one line, with hidden characters spelt out.
pub fn escape(text: &str) -> String {
    escape_where(text, is_hidden)
}

/// Like [`escape`], but keeps line breaks and tabs.
pub fn escape_lines(text: &str) -> String {
    escape_where(text, |character| !matches!(character, '\n' | '\t') && is_hidden(character))
}

/// The same JSON, with hidden characters as `\u` escapes, since it too is read on terminals.
pub fn escape_json(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    for character in json.chars() {
        if character == '\n' || !is_hidden(character) {
            shown.push(character);
        } else {
            shown.extend(
                character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")),
            );
        }
    }
    shown
}

/// The text in double quotes. Different texts always look different.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", escape_where(text, |c| matches!(c, '"' | '\\') || is_hidden(c)))
}

/// An argv as a list, so that `["a b"]` and `["a", "b"]` look different.
pub fn argv(words: &[String]) -> String {
    format!("[{}]", join(words.iter().map(|word| quote(word))))
}

/// The items with commas between them.
pub fn join<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// About `width` characters of a text on one line, from where most of the query's words stand.
pub fn excerpt(text: &str, query: &str, width: usize) -> String {
    let start = |word: &str| {
        let letters = word.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase);
        letters.take(5).collect::<String>()
    };
    let asked: Vec<_> = query.split_whitespace().take(64).map(start).collect();
    let words: Vec<_> = text.split_whitespace().collect();
    let length = |words: &[&str]| words.iter().map(|word| word.chars().count() + 1).sum::<usize>();
    if length(&words) <= width + 1 {
        return words.join(" ");
    }
    // Longer words count for more, and each counts once.
    let held: Vec<_> =
        words.iter().map(|word| asked.iter().position(|it| *it == start(word))).collect();
    let worth = |from: usize| {
        let near = &held[from..held.len().min(from + width / 8 + 1)];
        let found = asked.iter().enumerate().filter(|(place, _)| near.contains(&Some(*place)));
        found.map(|(_, word)| word.chars().count().pow(2)).sum::<usize>()
    };
    let best =
        (0..words.len()).rev().filter(|from| held[*from].is_some()).max_by_key(|from| worth(*from));
    let from = best.unwrap_or(0).saturating_sub(width / 40);
    let rest = words[from..words.len().min(from + width)].join(" ");
    let shown: String = rest.chars().take(width).collect();
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{shown}{}", mark(from > 0), mark(shown.len() < rest.len()))
}

/// A file's name that is neither hidden nor a path, and that a shell or a header takes as it is.
pub fn plain_name(name: &str) -> String {
    let is_odd = |it: char| !it.is_alphanumeric() && !".-".contains(it);
    name.trim_start_matches('.').replace(is_odd, "_")
}

/// Such as "1 page" or "3 pages".
pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// Whether a variable or a header with this name is likely to hold a secret.
pub fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_place =
        ["_file", "_path", "_dir", "_url", "_sock"].iter().any(|end| name.ends_with(end));
    let words = ["authorization", "cookie", "credential", "key", "passw", "secret", "token"];
    !is_place && words.iter().any(|word| name.contains(word))
}

pub const REDACTED: &str = "<redacted>";

/// The text with [`REDACTED`] in the place of each secret. One of under 8 bytes would be found in
/// ordinary words, and is no key.
pub fn redact<'a>(said: &'a str, secrets: &[String]) -> std::borrow::Cow<'a, str> {
    let mut long: Vec<_> = secrets.iter().map(|it| it.trim()).filter(|it| it.len() >= 8).collect();
    // One may be a part of another.
    long.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    long.into_iter().fold(said.into(), |said, secret| match said.contains(secret) {
        true => said.replace(secret, REDACTED).into(),
        false => said,
    })
}

fn escape_where(text: &str, needs_escape: impl Fn(char) -> bool) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            let _ = write!(shown, "{}", character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_zero_width_and_direction_characters_are_spelt_out() {
        assert_eq!(
            escape("a\x1b[2J\r\n\u{9b}\u{200b}\u{202e}\u{2066}\u{feff}\u{3164}\u{a0}\u{e0041}"),
            r"a\u{1b}[2J\r\n\u{9b}\u{200b}\u{202e}\u{2066}\u{feff}\u{3164}\u{a0}\u{e0041}"
        );
    }

    #[test]
    fn a_plain_name_is_no_path_and_no_command() {
        assert_eq!(plain_name("../a b;$(c)\"\né-1.png"), "_a_b___c___é-1.png");
    }

    #[test]
    fn an_excerpt_shows_where_the_words_are() {
        let text =
            format!("{}The warranties\nend in May. {}", "the roof ".repeat(50), "la ".repeat(50));
        assert_eq!(
            excerpt(&text, "when does the warranty end?", 26),
            "…The warranties end in May.…"
        );
        assert_eq!(excerpt("a\n b", "z", 20), "a b");
    }

    #[test]
    fn ordinary_writing_is_left_alone() {
        let text = "Zoë's cafe\u{301} 書斎 हिन्दी שלום 🙂 a\\b";
        assert_eq!(escape(text), text);
    }

    #[test]
    fn json_gets_its_own_escapes() {
        let shown = escape_json("[\n\"é\u{202e}\u{9b}\u{7f}\u{e0041}\\n\"]");
        assert_eq!(shown, "[\n\"é\\u202e\\u009b\\u007f\\udb40\\udc41\\n\"]");
    }

    #[test]
    fn different_argvs_look_different() {
        let shown = |words: &[&str]| argv(&words.iter().map(|w| w.to_string()).collect::<Vec<_>>());
        assert_eq!(shown(&["a b"]), r#"["a b"]"#);
        assert_eq!(shown(&["a", "b"]), r#"["a", "b"]"#);
        assert_eq!(shown(&[r#"a", "b"#]), r#"["a\", \"b"]"#);
        assert_ne!(shown(&["\n"]), shown(&["\\n"]));
    }
}
