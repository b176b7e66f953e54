//! Finds a key for each stroke. X11 and Wayland both send keys and not characters, so a symbol that
//! the layout lacks is put on a spare key for a while.

use std::mem;

use crate::error::Cause;
use crate::input::keys::{Key, Modifier, Stroke};

/// What a key means, in the numbers of X11's `keysymdef.h`.
pub type Keysym = u32;
pub type Keycode = u8;

#[derive(Debug, Clone, Copy)]
pub struct Position {
    pub code: Keycode,
    pub shifted: bool,
}

/// Strokes that can all be sent under one keymap.
#[derive(Default)]
pub struct Batch {
    /// What spare keys must give, without Shift and with it.
    pub bindings: Vec<(Keycode, [Keysym; 2])>,
    pub chords: Vec<Chord>,
}

pub struct Chord {
    pub modifiers: Vec<Modifier>,
    pub code: Keycode,
}

/// `find` knows the keys that the layout has.
pub fn plan(
    strokes: &[Stroke],
    find: impl Fn(Key) -> Option<Position>,
    spare: &[Keycode],
) -> Result<Vec<Batch>, Cause> {
    // Two symbols on a key halve the changes of keymap, but a combination must not gain a Shift.
    let is_text = |stroke: &Stroke| {
        stroke.modifiers.is_empty()
            && matches!(stroke.key, Key::Character(_) | Key::Enter | Key::Tab)
    };
    let levels = if strokes.iter().all(is_text) { 2 } else { 1 };
    let (mut batches, mut batch) = (Vec::new(), Batch::default());
    for stroke in strokes {
        let symbol = keysym(stroke.key);
        let position = match find(stroke.key).or_else(|| batch.bind(symbol, spare, levels)) {
            Some(position) => position,
            None => {
                batches.push(mem::take(&mut batch));
                batch
                    .bind(symbol, spare, levels)
                    .ok_or("the keyboard layout lacks a symbol, and has no free key to put it on")?
            }
        };
        let mut modifiers = stroke.modifiers.clone();
        if position.shifted && !modifiers.contains(&Modifier::Shift) {
            modifiers.push(Modifier::Shift);
        }
        batch.chords.push(Chord { modifiers, code: position.code });
    }
    batches.push(batch);
    Ok(batches)
}

impl Batch {
    fn bind(&mut self, symbol: Keysym, spare: &[Keycode], levels: usize) -> Option<Position> {
        if let Some(&(code, [plain, _])) = self.bindings.iter().find(|key| key.1.contains(&symbol))
        {
            return Some(Position { code, shifted: plain != symbol });
        }
        if let Some(&code) = spare.get(self.bindings.len()) {
            // Alone on its key, a capital would be read as its small letter.
            self.bindings.push((code, [symbol; 2]));
            return Some(Position { code, shifted: false });
        }
        let (code, symbols) = self
            .bindings
            .iter_mut()
            .find(|(_, [plain, shifted])| levels > 1 && plain == shifted)?;
        symbols[1] = symbol;
        Some(Position { code: *code, shifted: true })
    }
}

pub fn keysym(key: Key) -> Keysym {
    match key {
        Key::Character(latin1 @ ..='\u{ff}') => latin1.into(),
        Key::Character(other) => 0x0100_0000 + u32::from(other),
        Key::Modifier(Modifier::Shift) => 0xffe1,
        Key::Modifier(Modifier::Control) => 0xffe3,
        Key::Modifier(Modifier::Alt) => 0xffe9,
        Key::Modifier(Modifier::Super) => 0xffeb,
        Key::Function(number) => 0xffbd + u32::from(number),
        Key::Backspace => 0xff08,
        Key::Tab => 0xff09,
        Key::Enter => 0xff0d,
        Key::Pause => 0xff13,
        Key::Escape => 0xff1b,
        Key::Home => 0xff50,
        Key::Left => 0xff51,
        Key::Up => 0xff52,
        Key::Right => 0xff53,
        Key::Down => 0xff54,
        Key::PageUp => 0xff55,
        Key::PageDown => 0xff56,
        Key::End => 0xff57,
        Key::Print => 0xff61,
        Key::Insert => 0xff63,
        Key::Menu => 0xff67,
        Key::Delete => 0xffff,
    }
}
