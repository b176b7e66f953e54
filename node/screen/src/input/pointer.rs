//! What the pointer is to do, and where that is on a monitor.

use std::iter;
use std::time::Duration;

use super::flags::{Flags, invalid};
use crate::error::Error;
use crate::monitor::Monitor;

/// Chromium counts no double click if both have the same time, which is in milliseconds.
const CLICK_PAUSE: Duration = Duration::from_millis(10);
/// Programs start a drag after several motions, and then negotiate with the window below.
const DRAG_MOTIONS: i64 = 10;
const DRAG_PAUSE: Duration = Duration::from_millis(15);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Step {
    /// To a pixel of the monitor's capture.
    Move(u32, u32),
    Press(Button),
    Release(Button),
    /// One notch of the wheel.
    Scroll(Direction),
    Pause(Duration),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Button {
    Left,
    Middle,
    Right,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

pub struct Gesture {
    pub monitor: Option<String>,
    /// The size of the scaled capture that the points are in.
    within: Option<(u32, u32)>,
    start: (i64, i64),
    action: Action,
}

enum Action {
    InPlace(Vec<Step>),
    DragTo((i64, i64)),
}

impl Gesture {
    pub(super) fn click(flags: &mut Flags) -> Result<Self, Error> {
        let button = match flags.optional("button").unwrap_or("left") {
            "left" => Button::Left,
            "middle" => Button::Middle,
            "right" => Button::Right,
            other => return Err(invalid("button", other, "left, middle or right")),
        };
        let count = flags.count("count", 1..=3, 1)?;
        let click = [Step::Press(button), Step::Release(button)];
        let steps = vec![click; count].join(&Step::Pause(CLICK_PAUSE));
        Self::new(Action::InPlace(steps), flags)
    }

    pub(super) fn hover(flags: &mut Flags) -> Result<Self, Error> {
        Self::new(Action::InPlace(Vec::new()), flags)
    }

    pub(super) fn drag(flags: &mut Flags) -> Result<Self, Error> {
        Self::new(Action::DragTo((flags.coordinate("to-x")?, flags.coordinate("to-y")?)), flags)
    }

    pub(super) fn scroll(flags: &mut Flags) -> Result<Self, Error> {
        let direction = match flags.required("direction")? {
            "up" => Direction::Up,
            "down" => Direction::Down,
            "left" => Direction::Left,
            "right" => Direction::Right,
            other => return Err(invalid("direction", other, "up, down, left or right")),
        };
        let steps = vec![Step::Scroll(direction); flags.count("amount", 1..=100, 3)?];
        Self::new(Action::InPlace(steps), flags)
    }

    fn new(action: Action, flags: &mut Flags) -> Result<Self, Error> {
        let within = flags.optional("within").map(|value| {
            parse_size(value).ok_or_else(|| invalid("within", value, "a size such as 1280x720"))
        });
        Ok(Self {
            monitor: flags.optional("monitor").map(str::to_owned),
            within: within.transpose()?,
            start: (flags.coordinate("x")?, flags.coordinate("y")?),
            action,
        })
    }

    pub(super) fn steps(&self, monitor: &Monitor) -> Result<Vec<Step>, Error> {
        let start = self.locate(self.start, monitor)?;
        let rest = match &self.action {
            Action::InPlace(steps) => steps.clone(),
            Action::DragTo(end) => drag(start, self.locate(*end, monitor)?),
        };
        Ok(iter::once(Step::Move(start.0, start.1)).chain(rest).collect())
    }

    fn locate(&self, (x, y): (i64, i64), monitor: &Monitor) -> Result<(u32, u32), Error> {
        let real = (monitor.width, monitor.height);
        let seen = self.within.unwrap_or(real);
        if !same_shape(seen, real) {
            return Err(Error::OtherShape { monitor: monitor.name.clone(), seen, real });
        }
        rescale(x, seen.0, real.0).zip(rescale(y, seen.1, real.1)).ok_or_else(|| Error::Outside {
            point: (x, y),
            monitor: monitor.name.clone(),
            size: seen,
        })
    }
}

fn parse_size(text: &str) -> Option<(u32, u32)> {
    let length = |text: &str| text.parse::<u16>().ok().filter(|&length| length > 0).map(u32::from);
    let (width, height) = text.split_once('x')?;
    length(width).zip(length(height))
}

/// Scaling may have rounded either side of the copy, by less than a pixel.
fn same_shape(copy: (u32, u32), real: (u32, u32)) -> bool {
    let product = |a: u32, b: u32| u64::from(a) * u64::from(b);
    product(copy.0, real.1).abs_diff(product(copy.1, real.0)) <= real.0.max(real.1).into()
}

/// The real pixel under the middle of the copy's pixel, if the copy has that one.
fn rescale(position: i64, copy: u32, real: u32) -> Option<u32> {
    let position = u64::try_from(position).ok().filter(|&position| position < copy.into())?;
    u32::try_from((2 * position + 1) * u64::from(real) / (2 * u64::from(copy))).ok()
}

fn drag(start: (u32, u32), end: (u32, u32)) -> Vec<Step> {
    let pause = Step::Pause(DRAG_PAUSE);
    let mut steps = vec![Step::Press(Button::Left), pause];
    for motion in 1..=DRAG_MOTIONS {
        let between = |from: u32, to: u32| {
            (i64::from(from) + (i64::from(to) - i64::from(from)) * motion / DRAG_MOTIONS) as u32
        };
        steps.extend([Step::Move(between(start.0, end.0), between(start.1, end.1)), pause]);
    }
    steps.push(Step::Release(Button::Left));
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pixel_of_a_copy_lands_on_the_monitor_and_no_other_does() {
        for (copy, real) in [(1280, 3840), (1568, 1920), (800, 800), (1600, 800), (1, 640)] {
            assert!(rescale(i64::from(copy) - 1, copy, real).unwrap() < real);
            assert_eq!([rescale(-1, copy, real), rescale(copy.into(), copy, real)], [None; 2]);
        }
        assert_eq!([rescale(0, 1280, 3840), rescale(799, 800, 800)], [Some(1), Some(799)]);
    }

    #[test]
    fn a_rounded_copy_has_the_same_shape_and_one_of_another_mode_does_not() {
        assert!(same_shape((1024, 575), (1366, 768)) && same_shape((1024, 576), (1366, 768)));
        assert!(!same_shape((1280, 720), (1920, 1200)) && !same_shape((1280, 720), (1080, 1920)));
    }
}
