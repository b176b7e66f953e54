//! Input on macOS and Windows.

use std::thread;

use enigo::Direction::{Click, Press, Release};
use enigo::{Axis, Coordinate, Enigo, Keyboard, Mouse, Settings};

use crate::error::Cause;
use crate::input::keys::{Key, Modifier, Stroke};
use crate::input::pointer::{Button, Direction, Step};
use crate::lifetime::Interrupt;
use crate::monitor::Monitor;

pub fn play(monitor: &Monitor, pixels_per_unit: f32, steps: &[Step]) -> Result<(), Cause> {
    // On Windows, enigo spreads absolute positions over the primary monitor alone.
    if cfg!(windows) && !monitor.primary {
        return Err("on Windows, Hexis can point only on the primary monitor".into());
    }
    let mut enigo = Enigo::new(&Settings::default())?;
    let units = |pixels: u32| (pixels as f32 / pixels_per_unit) as i32;
    for &step in steps {
        match step {
            Step::Move(x, y) => {
                enigo.move_mouse(monitor.x + units(x), monitor.y + units(y), Coordinate::Abs)?;
            }
            Step::Press(which) => enigo.button(button(which), Press)?,
            Step::Release(which) => enigo.button(button(which), Release)?,
            Step::Scroll(Direction::Up) => enigo.scroll(-1, Axis::Vertical)?,
            Step::Scroll(Direction::Down) => enigo.scroll(1, Axis::Vertical)?,
            Step::Scroll(Direction::Left) => enigo.scroll(-1, Axis::Horizontal)?,
            Step::Scroll(Direction::Right) => enigo.scroll(1, Axis::Horizontal)?,
            Step::Pause(time) => thread::sleep(time),
        }
    }
    Ok(())
}

/// After an error, dropping `Enigo` releases the keys that it holds.
pub fn press(strokes: &[Stroke], interrupt: &Interrupt) -> Result<(), Cause> {
    let keys: Option<Vec<_>> = strokes.iter().map(|stroke| key(stroke.key)).collect();
    let keys = keys.ok_or("this system lacks one of those keys")?;
    let mut enigo = Enigo::new(&Settings::default())?;
    for (stroke, key) in strokes.iter().zip(keys) {
        interrupt.check()?;
        if let (Key::Character(character), []) = (stroke.key, &stroke.modifiers[..]) {
            enigo.text(&character.to_string())?;
            continue;
        }
        stroke.modifiers.iter().try_for_each(|&held| enigo.key(modifier(held), Press))?;
        enigo.key(key, Click)?;
        stroke.modifiers.iter().rev().try_for_each(|&held| enigo.key(modifier(held), Release))?;
    }
    Ok(())
}

fn button(button: Button) -> enigo::Button {
    match button {
        Button::Left => enigo::Button::Left,
        Button::Middle => enigo::Button::Middle,
        Button::Right => enigo::Button::Right,
    }
}

fn modifier(modifier: Modifier) -> enigo::Key {
    match modifier {
        Modifier::Shift => enigo::Key::Shift,
        Modifier::Control => enigo::Key::Control,
        Modifier::Alt => enigo::Key::Alt,
        Modifier::Super => enigo::Key::Meta,
    }
}

/// Only the keys that both systems have.
fn key(key: Key) -> Option<enigo::Key> {
    use enigo::Key::{F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12};
    Some(match key {
        Key::Character(character) => enigo::Key::Unicode(character),
        Key::Modifier(which) => modifier(which),
        Key::Function(number) => {
            *[F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12].get(usize::from(number) - 1)?
        }
        Key::Enter => enigo::Key::Return,
        Key::Tab => enigo::Key::Tab,
        Key::Escape => enigo::Key::Escape,
        Key::Backspace => enigo::Key::Backspace,
        Key::Delete => enigo::Key::Delete,
        Key::Home => enigo::Key::Home,
        Key::End => enigo::Key::End,
        Key::PageUp => enigo::Key::PageUp,
        Key::PageDown => enigo::Key::PageDown,
        Key::Left => enigo::Key::LeftArrow,
        Key::Right => enigo::Key::RightArrow,
        Key::Up => enigo::Key::UpArrow,
        Key::Down => enigo::Key::DownArrow,
        Key::Insert | Key::Print | Key::Pause | Key::Menu => return None,
    })
}
