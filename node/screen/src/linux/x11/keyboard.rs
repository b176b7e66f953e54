//! The keyboard, through XTEST. All programs share one keymap, so what is changed is put back.

use std::collections::BTreeSet;

use x11rb::NO_SYMBOL;
use x11rb::connection::Connection;
use x11rb::protocol::xkb::{ConnectionExt as _, Group, ID};
use x11rb::protocol::xproto::{ConnectionExt as _, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, ModMask};
use x11rb::wrapper::ConnectionExt as _;

use super::{X11, focus};
use crate::error::Cause;
use crate::input::keys::{Key, Modifier, Stroke};
use crate::lifetime::Interrupt;
use crate::linux::keymap::{self, Batch, Keycode, Keysym, Position, keysym};

/// How many strokes are sent between two looks for a signal to end.
const CHUNK: usize = 64;
/// The keys that evdev's usual keymap leaves empty. Chromium takes a key with a foreign symbol for
/// what evdev has in that place, such as Delete, also on a server that numbers its keys otherwise.
const HARMLESS_KEYS: [Keycode; 18] =
    [93, 97, 103, 120, 132, 149, 154, 168, 178, 183, 184, 197, 202, 217, 219, 222, 230, 248];

pub fn press(x11: &X11, strokes: &[Stroke], interrupt: &Interrupt) -> Result<(), Cause> {
    x11.require_xtest()?;
    if !x11.connection.xkb_use_extension(1, 0)?.reply()?.supported {
        return Err("the X server has no XKEYBOARD extension".into());
    }
    let (layout, spare) = Layout::of_xtest(x11)?;
    let batches = keymap::plan(strokes, |key| layout.find(key), &spare)?;
    for chord in batches.iter().flat_map(|batch| &batch.chords) {
        layout.modifier_keys(&chord.modifiers)?;
    }

    let mut keyboard = Keyboard::unlock(x11)?;
    for batch in &batches {
        keyboard.send(batch, &layout, interrupt)?;
    }
    Ok(())
}

/// The symbols of every key. The first two are those of the first group, without Shift and with it.
struct Layout(Vec<(Keycode, Vec<Keysym>)>);

impl Layout {
    /// The layout that our keys will be read by, and the keys that nothing uses.
    fn of_xtest(x11: &X11) -> Result<(Self, Vec<Keycode>), Cause> {
        // Each keyboard has a layout, and the server shows that of the one last used. Releasing a
        // key that is up makes XTEST's the last used, and reaches no program.
        let physical = Self::read(x11)?;
        let lowest = x11.connection.setup().min_keycode;
        x11.fake(KEY_RELEASE_EVENT, lowest)?;
        let layout = Self::read(x11)?;

        let modifiers = x11.connection.get_modifier_mapping()?.reply()?.keycodes;
        let is_spare = |code: &Keycode| {
            !modifiers.contains(code) && physical.unused().any(|unused| unused == *code)
        };
        let (harmless, others): (Vec<_>, Vec<_>) =
            layout.unused().filter(is_spare).partition(|code| HARMLESS_KEYS.contains(code));
        let spare = if harmless.is_empty() { others } else { harmless };
        Ok((layout, spare))
    }

    fn read(x11: &X11) -> Result<Self, Cause> {
        let setup = x11.connection.setup();
        let (first, last) = (setup.min_keycode, setup.max_keycode);
        let map = x11.connection.get_keyboard_mapping(first, last - first + 1)?.reply()?;
        let rows = map.keysyms.chunks(usize::from(map.keysyms_per_keycode).max(1));
        Ok(Self((first..=last).zip(rows.map(<[_]>::to_vec)).collect()))
    }

    fn unused(&self) -> impl Iterator<Item = Keycode> {
        let is_empty = |symbols: &[Keysym]| symbols.iter().all(|&symbol| symbol == NO_SYMBOL);
        self.0.iter().filter(move |(_, symbols)| is_empty(symbols)).map(|(code, _)| *code)
    }

    fn find(&self, key: Key) -> Option<Position> {
        let at = |shifted: bool| {
            let gives =
                |symbols: &[Keysym]| symbols.get(usize::from(shifted)) == Some(&keysym(key));
            let (code, _) = self.0.iter().find(|(_, symbols)| gives(symbols))?;
            Some(Position { code: *code, shifted })
        };
        // On keys that give no character, the second symbol may need another modifier than Shift.
        at(false).or_else(|| at(true).filter(|_| matches!(key, Key::Character(_))))
    }

    fn modifier_keys(&self, modifiers: &[Modifier]) -> Result<Vec<Keycode>, Cause> {
        let code = |&modifier: &Modifier| match self.find(Key::Modifier(modifier)) {
            Some(position) => Ok(position.code),
            None => Err(format!("the keyboard layout has no {modifier:?} key").into()),
        };
        modifiers.iter().map(code).collect()
    }
}

/// The keyboard in its first group and without Caps Lock. Dropping it restores both, and the keymap.
struct Keyboard<'a> {
    x11: &'a X11,
    locked_modifiers: ModMask,
    locked_group: Group,
    borrowed: BTreeSet<Keycode>,
}

impl<'a> Keyboard<'a> {
    fn unlock(x11: &'a X11) -> Result<Self, Cause> {
        let state = x11.connection.xkb_get_state(ID::USE_CORE_KBD.into())?.reply()?;
        let (locked_modifiers, locked_group) = (state.locked_mods, state.locked_group);
        let keyboard = Self { x11, locked_modifiers, locked_group, borrowed: BTreeSet::new() };
        // Num Lock changes no key that we press, and some desktops announce each change of it.
        keyboard.lock(locked_modifiers & ModMask::M2, Group::M1)?;
        Ok(keyboard)
    }

    fn lock(&self, modifiers: ModMask, group: Group) -> Result<(), Cause> {
        let (device, all, none) = (ID::USE_CORE_KBD.into(), 0xffu16.into(), 0u16.into());
        let connection = &self.x11.connection;
        connection.xkb_latch_lock_state(device, all, modifiers, true, group, none, false, 0)?;
        Ok(())
    }

    fn send(&mut self, batch: &Batch, layout: &Layout, interrupt: &Interrupt) -> Result<(), Cause> {
        let x11 = self.x11;
        for (code, symbols) in &batch.bindings {
            self.borrowed.insert(*code);
            x11.connection.change_keyboard_mapping(1, *code, 2, symbols)?;
        }
        let borrows = !batch.bindings.is_empty();
        if borrows {
            focus::await_keymap_read(x11, interrupt)?;
        }
        for chunk in batch.chords.chunks(CHUNK) {
            interrupt.check()?;
            for chord in chunk {
                let mut keys = layout.modifier_keys(&chord.modifiers)?;
                keys.push(chord.code);
                keys.iter().try_for_each(|&code| x11.fake(KEY_PRESS_EVENT, code))?;
                keys.iter().rev().try_for_each(|&code| x11.fake(KEY_RELEASE_EVENT, code))?;
            }
            x11.connection.sync()?;
        }
        if borrows { focus::await_keys_read(x11, interrupt) } else { Ok(()) }
    }

    fn restore(&self) -> Result<(), Cause> {
        for &code in &self.borrowed {
            self.x11.connection.change_keyboard_mapping(1, code, 2, &[NO_SYMBOL; 2])?;
        }
        self.lock(self.locked_modifiers, self.locked_group)?;
        Ok(self.x11.connection.sync()?)
    }
}

impl Drop for Keyboard<'_> {
    fn drop(&mut self) {
        // This fails only when the server has gone, and its keymap with it.
        let _ = self.restore();
    }
}
