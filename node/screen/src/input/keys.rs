//! Keystrokes, from text or from the names of keys.

use crate::error::Error;

const MAX_FUNCTION_KEY: u8 = 24;

/// One key, pressed and released while modifiers are held.
#[derive(Debug, Clone, PartialEq)]
pub struct Stroke {
    pub modifiers: Vec<Modifier>,
    pub key: Key,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Modifier {
    Shift,
    Control,
    Alt,
    Super,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Key {
    /// Whatever gives this character. It is never a control character.
    Character(char),
    Modifier(Modifier),
    Function(u8),
    Enter,
    Tab,
    Escape,
    Backspace,
    Delete,
    Insert,
    Home,
    End,
    PageUp,
    PageDown,
    Left,
    Right,
    Up,
    Down,
    Print,
    Pause,
    Menu,
}

pub(super) fn for_text(text: &str) -> Result<Vec<Stroke>, Error> {
    let stroke = |character: char| {
        let key = match character {
            '\n' | '\r' => Key::Enter,
            '\t' => Key::Tab,
            _ if character.is_control() => return Err(Error::Untypable(character)),
            _ => Key::Character(character),
        };
        Ok(Stroke { modifiers: Vec::new(), key })
    };
    text.replace("\r\n", "\n").chars().map(stroke).collect()
}

/// Reads combinations such as `ctrl+shift+t`, with spaces between them.
pub(super) fn for_combinations(text: &str) -> Result<Vec<Stroke>, Error> {
    if text.trim().is_empty() {
        return Err(Error::Argument("keys names no key".to_owned()));
    }
    text.split_whitespace().map(combination).collect()
}

fn combination(text: &str) -> Result<Stroke, Error> {
    let (held, last) = match (text.strip_suffix("++"), text.rsplit_once('+')) {
        (Some(held), _) => (Some(held), "+"),
        (None, Some((held, last))) if text != "+" => (Some(held), last),
        _ => (None, text),
    };
    let known = |name: &str| key(name).ok_or_else(|| Error::UnknownKey(name.to_owned()));
    let mut modifiers = Vec::new();
    for name in held.into_iter().flat_map(|held| held.split('+')) {
        let Key::Modifier(modifier) = known(name)? else {
            let only = "only ctrl, shift, alt and super can be held";
            return Err(Error::Argument(format!("in {text:?}, {only}, and {name:?} cannot")));
        };
        if !modifiers.contains(&modifier) {
            modifiers.push(modifier);
        }
    }
    let key = match known(last)? {
        // Menus write Ctrl+T, and mean no Shift by it.
        Key::Character(letter) if held.is_some() => {
            Key::Character(letter.to_lowercase().next().unwrap_or(letter))
        }
        key => key,
    };
    modifiers.retain(|&modifier| key != Key::Modifier(modifier));
    Ok(Stroke { modifiers, key })
}

/// Knows the names of X11, of browsers, and those printed on keyboards.
fn key(name: &str) -> Option<Key> {
    if let Ok(character) = name.parse::<char>() {
        return (!character.is_control()).then_some(Key::Character(character));
    }
    Some(match name.to_lowercase().replace(['_', '-'], "").as_str() {
        "shift" | "shiftl" | "shiftr" => Key::Modifier(Modifier::Shift),
        "ctrl" | "control" | "controll" | "controlr" => Key::Modifier(Modifier::Control),
        "alt" | "altl" | "option" | "opt" => Key::Modifier(Modifier::Alt),
        "super" | "superl" | "superr" | "cmd" | "command" | "win" | "windows" | "meta" | "logo" => {
            Key::Modifier(Modifier::Super)
        }
        "enter" | "return" | "kpenter" => Key::Enter,
        "tab" => Key::Tab,
        "esc" | "escape" => Key::Escape,
        "backspace" => Key::Backspace,
        "delete" | "del" => Key::Delete,
        "insert" | "ins" => Key::Insert,
        "home" => Key::Home,
        "end" => Key::End,
        "pageup" | "pgup" | "prior" => Key::PageUp,
        "pagedown" | "pgdn" | "pgdown" | "next" => Key::PageDown,
        "left" | "arrowleft" | "leftarrow" => Key::Left,
        "right" | "arrowright" | "rightarrow" => Key::Right,
        "up" | "arrowup" | "uparrow" => Key::Up,
        "down" | "arrowdown" | "downarrow" => Key::Down,
        "print" | "printscreen" | "prtsc" => Key::Print,
        "pause" => Key::Pause,
        "menu" | "contextmenu" => Key::Menu,
        other => return punctuation(other).map(Key::Character).or_else(|| function_key(other)),
    })
}

fn function_key(name: &str) -> Option<Key> {
    let number = name.strip_prefix('f')?.parse().ok()?;
    (1..=MAX_FUNCTION_KEY).contains(&number).then_some(Key::Function(number))
}

fn punctuation(name: &str) -> Option<char> {
    Some(match name {
        "space" | "spacebar" => ' ',
        "plus" => '+',
        "minus" | "dash" | "hyphen" => '-',
        "equal" | "equals" => '=',
        "comma" => ',',
        "period" | "dot" => '.',
        "slash" => '/',
        "backslash" => '\\',
        "semicolon" => ';',
        "colon" => ':',
        "apostrophe" | "quote" => '\'',
        "grave" | "backtick" | "backquote" => '`',
        "bracketleft" => '[',
        "bracketright" => ']',
        "underscore" => '_',
        "asterisk" => '*',
        "question" => '?',
        "less" => '<',
        "greater" => '>',
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::Modifier::{Control, Shift, Super};
    use super::*;

    #[test]
    fn a_combination_means_the_same_however_it_is_spelt() {
        for (spellings, modifiers, key) in [
            ("ctrl+shift+t Control+SHIFT+T", vec![Control, Shift], Key::Character('t')),
            ("ctrl++ ctrl+plus ctrl+ctrl+PLUS", vec![Control], Key::Character('+')),
            ("+ plus", vec![], Key::Character('+')),
            ("- minus", vec![], Key::Character('-')),
            ("A", vec![], Key::Character('A')),
            ("pagedown Page_Down PgDn Next", vec![], Key::PageDown),
            ("cmd+f5 Win+F5 Super_L+F5", vec![Super], Key::Function(5)),
            ("super super+win", vec![], Key::Modifier(Super)),
        ] {
            for stroke in for_combinations(spellings).unwrap() {
                assert_eq!(stroke, Stroke { modifiers: modifiers.clone(), key }, "{spellings}");
            }
        }
    }

    #[test]
    fn half_a_combination_is_refused() {
        for text in ["", " ", "ctrl+", "+a", "++", "a+b", "ctrl++a", "f0", "f25", "\u{7}"] {
            assert!(for_combinations(text).is_err(), "{text:?}");
        }
    }

    #[test]
    fn a_windows_line_ending_is_one_enter() {
        assert_eq!(for_text("a\r\nb").unwrap(), for_text("a\nb").unwrap());
    }
}
