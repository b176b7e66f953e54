//! The keyboard, through virtual-keyboard. It brings its own keymap and its own locks, so the
//! user's layout and Caps Lock neither matter nor change.

use std::os::fd::AsFd;
use std::thread;
use std::time::Duration;

use wayland_client::Connection;
use wayland_client::protocol::wl_keyboard::{KeyState, KeymapFormat};
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1;

use super::seat::{Seat, now};
use super::{layout, shared_file};
use crate::error::Cause;
use crate::input::keys::Stroke;
use crate::lifetime::Interrupt;
use crate::linux::keymap::{self, Chord, Keycode, Keysym};

/// A compositor disconnects a program whose socket fills up, so strokes come in chunks with pauses.
const CHUNK: usize = 16;
const CHUNK_PAUSE: Duration = Duration::from_millis(16);
/// Wayland programs get keymaps in order with the keys. Those under XWayland fetch them later.
const KEYMAP_PAUSE: Duration = Duration::from_millis(100);

pub fn press(
    connection: &Connection,
    strokes: &[Stroke],
    interrupt: &Interrupt,
) -> Result<(), Cause> {
    let spare = spare_keys(strokes);
    let find = |key| layout::find(key).filter(|position| !spare.contains(&position.code));
    let batches = keymap::plan(strokes, find, &spare)?;

    let mut seat = Seat::open(connection)?;
    let keyboard = seat.keyboard()?;
    for (index, batch) in batches.iter().enumerate() {
        if index > 0 {
            thread::sleep(KEYMAP_PAUSE);
        }
        if !batch.bindings.is_empty() {
            set_keymap(&keyboard, &batch.bindings)?;
        }
        keyboard.modifiers(0, 0, 0, 0);
        for (index, chunk) in batch.chords.chunks(CHUNK).enumerate() {
            if index > 0 {
                thread::sleep(CHUNK_PAUSE);
            }
            interrupt.check()?;
            chunk.iter().for_each(|chord| strike(&keyboard, chord));
            seat.sync()?;
        }
    }
    Ok(())
}

/// Browsers act on where a key is, too. So other characters go on the keys of characters, and never
/// on that of Escape, of an arrow or of a shortcut.
fn spare_keys(strokes: &[Stroke]) -> Vec<Keycode> {
    if strokes.iter().all(|stroke| layout::find(stroke.key).is_some()) {
        return Vec::new();
    }
    let shortcuts = strokes.iter().filter(|stroke| !stroke.modifiers.is_empty());
    let kept: Vec<Keycode> =
        shortcuts.filter_map(|stroke| Some(layout::find(stroke.key)?.code)).collect();
    layout::character_keys().filter(|code| !kept.contains(code)).collect()
}

/// Sets the US layout, with `bindings` in place of its own keys.
pub fn set_keymap(
    keyboard: &ZwpVirtualKeyboardV1,
    bindings: &[(Keycode, [Keysym; 2])],
) -> Result<(), Cause> {
    let text = layout::keymap(bindings) + "\0";
    let file = shared_file(text.as_bytes())?;
    keyboard.keymap(KeymapFormat::XkbV1.into(), file.as_fd(), text.len().try_into()?);
    Ok(())
}

/// The compositor does not work out a virtual keyboard's modifiers from its keys.
fn strike(keyboard: &ZwpVirtualKeyboardV1, chord: &Chord) {
    let held = chord.modifiers.iter().map(|&modifier| layout::modifier_key(modifier));
    let keys: Vec<Keycode> = held.chain([chord.code]).collect();
    let presses = keys.iter().map(|&code| (code, KeyState::Pressed));
    let releases = keys.iter().rev().map(|&code| (code, KeyState::Released));
    let mut depressed = 0;
    for (code, state) in presses.chain(releases) {
        keyboard.key(now(), code.into(), state.into());
        if let Some(mask) = layout::modifier_mask(code) {
            depressed ^= mask;
            keyboard.modifiers(depressed, 0, 0, 0);
        }
    }
}
