//! The virtual keyboard's layout: a US keyboard, in the codes of `linux/input-event-codes.h`.

use std::collections::BTreeMap;

use crate::input::keys::{Key, Modifier};
use crate::linux::keymap::{Keycode, Keysym, Position, keysym};

/// XKB counts keys from here.
const XKB_OFFSET: u32 = 8;
/// What Shift makes of Tab on every usual layout.
const ISO_LEFT_TAB: Keysym = 0xfe20;

/// The code of each row's first key, and the row without Shift and with it.
const ROWS: [(Keycode, &str, &str); 4] = [
    (2, "1234567890-=", "!@#$%^&*()_+"),
    (16, "qwertyuiop[]", "QWERTYUIOP{}"),
    (30, "asdfghjkl;'`", "ASDFGHJKL:\"~"),
    (43, "\\zxcvbnm,./", "|ZXCVBNM<>?"),
];

const OTHER_KEYS: [(Keycode, Key); 20] = [
    (1, Key::Escape),
    (14, Key::Backspace),
    (15, Key::Tab),
    (28, Key::Enter),
    (57, Key::Character(' ')),
    (87, Key::Function(11)),
    (88, Key::Function(12)),
    (99, Key::Print),
    (102, Key::Home),
    (103, Key::Up),
    (104, Key::PageUp),
    (105, Key::Left),
    (106, Key::Right),
    (107, Key::End),
    (108, Key::Down),
    (109, Key::PageDown),
    (110, Key::Insert),
    (111, Key::Delete),
    (119, Key::Pause),
    (127, Key::Menu),
];

/// Each modifier with XKB's name for it and its bit.
const MODIFIERS: [(Modifier, &str, u32); 4] = [
    (Modifier::Shift, "Shift", 1),
    (Modifier::Control, "Control", 1 << 2),
    (Modifier::Alt, "Mod1", 1 << 3),
    (Modifier::Super, "Mod4", 1 << 6),
];

pub fn modifier_key(modifier: Modifier) -> Keycode {
    match modifier {
        Modifier::Shift => 42,
        Modifier::Control => 29,
        Modifier::Alt => 56,
        Modifier::Super => 125,
    }
}

pub fn modifier_mask(code: Keycode) -> Option<u32> {
    MODIFIERS.iter().find(|(modifier, ..)| modifier_key(*modifier) == code).map(|(.., mask)| *mask)
}

pub fn find(key: Key) -> Option<Position> {
    let symbol = keysym(key);
    let (code, [plain, _]) = keys().find(|(_, symbols)| symbols.contains(&symbol))?;
    Some(Position { code, shifted: plain != symbol })
}

pub fn character_keys() -> impl Iterator<Item = Keycode> {
    characters().map(|(code, _)| code)
}

/// The layout in XKB's text format, with `bindings` in place of its own keys.
pub fn keymap(bindings: &[(Keycode, [Keysym; 2])]) -> String {
    let keys: BTreeMap<_, _> = keys().chain(bindings.iter().copied()).collect();
    let (mut codes, mut symbols) = (String::new(), String::new());
    for (code, [plain, shifted]) in keys {
        codes += &format!("<K{code}> = {};\n", u32::from(code) + XKB_OFFSET);
        // On a key with one level, Shift stays free to be part of a shortcut.
        symbols += &match plain == shifted {
            true => format!("key <K{code}> {{ [{plain:#x}] }};\n"),
            false => format!("key <K{code}> {{ [{plain:#x}, {shifted:#x}] }};\n"),
        };
    }
    for (modifier, name, _) in MODIFIERS {
        symbols += &format!("modifier_map {name} {{ <K{}> }};\n", modifier_key(modifier));
    }
    format!(
        "xkb_keymap {{\n\
         xkb_keycodes \"hexis\" {{ minimum = 8; maximum = 255;\n{codes}}};\n\
         xkb_types \"hexis\" {{ include \"complete\" }};\n\
         xkb_compatibility \"hexis\" {{ include \"complete\" }};\n\
         xkb_symbols \"hexis\" {{\n{symbols}}};\n\
         }};\n"
    )
}

fn characters() -> impl Iterator<Item = (Keycode, [Keysym; 2])> {
    ROWS.into_iter().flat_map(|(first, plain, shifted)| {
        let pairs = plain.chars().zip(shifted.chars());
        (first..).zip(pairs.map(|(plain, shifted)| [plain.into(), shifted.into()]))
    })
}

fn keys() -> impl Iterator<Item = (Keycode, [Keysym; 2])> {
    let functions = (59..).zip(1..=10).chain((183..).zip(13..=24));
    let functions = functions.map(|(code, number)| (code, Key::Function(number)));
    let modifiers = MODIFIERS.map(|(which, ..)| (modifier_key(which), Key::Modifier(which)));
    let others = OTHER_KEYS.into_iter().chain(functions).chain(modifiers);
    characters().chain(others.map(|(code, key)| match key {
        Key::Tab => (code, [keysym(key), ISO_LEFT_TAB]),
        _ => (code, [keysym(key); 2]),
    }))
}
