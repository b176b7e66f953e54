//! The pointer, through XTEST.

use std::thread;

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt as _, MOTION_NOTIFY_EVENT,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::wrapper::ConnectionExt as _;

use super::X11;
use crate::error::Cause;
use crate::input::pointer::{Button, Direction, Step};
use crate::monitor::Monitor;

const ABSOLUTE: u8 = 0;

pub fn play(x11: &X11, monitor: &Monitor, steps: &[Step]) -> Result<(), Cause> {
    x11.require_xtest()?;
    let connection = &x11.connection;
    // XTEST presses physical buttons, which a left-handed user has swapped.
    let meanings = connection.get_pointer_mapping()?.reply()?.map;
    let fake = |kind: u8, wanted: u8| {
        let physical = meanings.iter().zip(1..=u8::MAX).find(|(meaning, _)| **meaning == wanted);
        x11.fake(kind, physical.ok_or("that button is switched off on this desktop")?.1)
    };
    for &step in steps {
        match step {
            Step::Move(x, y) => {
                let x = i16::try_from(monitor.x.saturating_add_unsigned(x))?;
                let y = i16::try_from(monitor.y.saturating_add_unsigned(y))?;
                let (kind, now) = (MOTION_NOTIFY_EVENT, x11rb::CURRENT_TIME);
                connection.xtest_fake_input(kind, ABSOLUTE, now, x11.root, x, y, 0)?;
            }
            Step::Press(button) => fake(BUTTON_PRESS_EVENT, number(button))?,
            Step::Release(button) => fake(BUTTON_RELEASE_EVENT, number(button))?,
            Step::Scroll(direction) => {
                fake(BUTTON_PRESS_EVENT, wheel(direction))?;
                fake(BUTTON_RELEASE_EVENT, wheel(direction))?;
            }
            Step::Pause(time) => {
                connection.flush()?;
                thread::sleep(time);
            }
        }
    }
    Ok(connection.sync()?)
}

fn number(button: Button) -> u8 {
    match button {
        Button::Left => 1,
        Button::Middle => 2,
        Button::Right => 3,
    }
}

fn wheel(direction: Direction) -> u8 {
    match direction {
        Direction::Up => 4,
        Direction::Down => 5,
        Direction::Left => 6,
        Direction::Right => 7,
    }
}
