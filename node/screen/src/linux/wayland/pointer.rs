//! The pointer, through wlr-virtual-pointer.

use std::thread;

use wayland_client::Connection;
use wayland_client::protocol::wl_pointer::{Axis, AxisSource, ButtonState};

use super::output::Output;
use super::seat::{Seat, now};
use crate::error::Cause;
use crate::input::pointer::{Button, Direction, Step};

/// Positions are whole numbers. In steps this fine, they reach each pixel of a scaled output.
const STEPS_PER_UNIT: u32 = 256;
/// What libinput reports for one notch of a usual wheel.
const DEGREES_PER_NOTCH: f64 = 15.0;

pub fn play(
    connection: &Connection,
    output: &Output,
    all: &[Output],
    steps: &[Step],
) -> Result<(), Cause> {
    let mut seat = Seat::open(connection)?;
    let pointer = seat.pointer()?;
    // A pointer that is tied to no output spans the whole layout, where every output is upright.
    let (area, (width, height)) = (output.area, output.pixels());
    let whole = all.iter().fold(area, |whole, next| whole.union(next.area));
    for &step in steps {
        match step {
            Step::Move(x, y) => pointer.motion_absolute(
                now(),
                area.x.abs_diff(whole.x) * STEPS_PER_UNIT + middle(x, width, area.width),
                area.y.abs_diff(whole.y) * STEPS_PER_UNIT + middle(y, height, area.height),
                whole.width * STEPS_PER_UNIT,
                whole.height * STEPS_PER_UNIT,
            ),
            Step::Press(button) => pointer.button(now(), code(button), ButtonState::Pressed),
            Step::Release(button) => pointer.button(now(), code(button), ButtonState::Released),
            Step::Scroll(direction) => {
                let (axis, notches) = wheel(direction);
                pointer.axis_discrete(now(), axis, DEGREES_PER_NOTCH * f64::from(notches), notches);
                pointer.axis_source(AxisSource::Wheel);
            }
            Step::Pause(time) => {
                seat.sync()?;
                thread::sleep(time);
                continue;
            }
        }
        pointer.frame();
    }
    seat.sync()
}

/// How many steps from an output's edge the middle of a pixel is.
fn middle(pixel: u32, pixels: u32, units: u32) -> u32 {
    ((f64::from(pixel) + 0.5) / f64::from(pixels) * f64::from(units * STEPS_PER_UNIT)) as u32
}

/// From `linux/input-event-codes.h`.
fn code(button: Button) -> u32 {
    match button {
        Button::Left => 0x110,
        Button::Right => 0x111,
        Button::Middle => 0x112,
    }
}

fn wheel(direction: Direction) -> (Axis, i32) {
    match direction {
        Direction::Up => (Axis::VerticalScroll, -1),
        Direction::Down => (Axis::VerticalScroll, 1),
        Direction::Left => (Axis::HorizontalScroll, -1),
        Direction::Right => (Axis::HorizontalScroll, 1),
    }
}
