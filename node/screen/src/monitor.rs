//! Monitors: their order, their numbers, and which one a caller means.

use serde::{Serialize, Serializer};

use crate::error::Error;

#[derive(Debug, Clone, Serialize)]
pub struct Monitor {
    /// Tells monitors apart for the desktop that listed them, since names may repeat.
    #[serde(skip)]
    pub id: u32,
    pub name: String,
    /// The position is in the desktop's own units, which on a scaled output are not pixels.
    pub x: i32,
    pub y: i32,
    /// The size is that of a capture: real pixels, upright.
    pub width: u32,
    pub height: u32,
    pub primary: bool,
}

/// At least one monitor, from left to right and then top to bottom. Exactly one is the primary.
#[derive(Debug)]
pub struct Layout(Vec<Monitor>);

impl Layout {
    pub fn new(mut monitors: Vec<Monitor>) -> Result<Self, Error> {
        if monitors.is_empty() {
            return Err(Error::NoMonitors);
        }
        monitors.sort_by(|a, b| (a.x, a.y, &a.name).cmp(&(b.x, b.y, &b.name)));
        let marked = monitors.iter().position(|monitor| monitor.primary);
        let at_origin = monitors.iter().position(|monitor| (monitor.x, monitor.y) == (0, 0));
        let primary = marked.or(at_origin).unwrap_or(0);
        for (index, monitor) in monitors.iter_mut().enumerate() {
            monitor.primary = index == primary;
        }
        Ok(Self(monitors))
    }

    /// The monitor with that name, or else that number. With nothing asked for, the primary.
    pub fn select(&self, wanted: Option<&str>) -> Result<&Monitor, Error> {
        let Some(wanted) = wanted else {
            return self.0.iter().find(|monitor| monitor.primary).ok_or(Error::NoMonitors);
        };
        self.numbered()
            .find(|entry| entry.monitor.name == wanted)
            .or_else(|| self.numbered().find(|entry| wanted.parse() == Ok(entry.number)))
            .map(|entry| entry.monitor)
            .ok_or_else(|| Error::UnknownMonitor {
                wanted: wanted.to_owned(),
                available: self.describe(),
            })
    }

    fn numbered(&self) -> impl Iterator<Item = Numbered<'_>> {
        self.0.iter().zip(1..).map(|(monitor, number)| Numbered { number, monitor })
    }

    fn describe(&self) -> String {
        let describe = |Numbered { number, monitor }| {
            let primary = if monitor.primary { ", primary" } else { "" };
            format!("{number} {} ({}x{}{primary})", monitor.name, monitor.width, monitor.height)
        };
        self.numbered().map(describe).collect::<Vec<_>>().join(", ")
    }
}

impl Serialize for Layout {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.numbered())
    }
}

#[derive(Serialize)]
struct Numbered<'a> {
    number: usize,
    #[serde(flatten)]
    monitor: &'a Monitor,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(monitors: &[(&str, i32, i32)]) -> Layout {
        let monitor = |&(name, x, y): &(&str, i32, i32)| Monitor {
            id: 0,
            name: name.to_owned(),
            x,
            y,
            width: 10,
            height: 10,
            primary: false,
        };
        Layout::new(monitors.iter().map(monitor).collect()).unwrap()
    }

    #[test]
    fn numbers_run_left_to_right_then_top_to_bottom() {
        let layout = layout(&[("right", 10, -5), ("below", 0, 10), ("above", 0, 0)]);
        let names = ["1", "2", "3"].map(|number| &layout.select(Some(number)).unwrap().name);
        assert_eq!(names, ["above", "below", "right"]);
    }

    #[test]
    fn without_a_marked_primary_it_is_the_one_at_the_origin_or_else_the_first() {
        assert_eq!(layout(&[("left", -10, 0), ("home", 0, 0)]).select(None).unwrap().name, "home");
        assert_eq!(layout(&[("far", 15, 0), ("near", 5, 0)]).select(None).unwrap().name, "near");
    }

    #[test]
    fn mirrored_monitors_have_one_primary_between_them() {
        let layout = layout(&[("projector", 0, 0), ("laptop", 0, 0)]);
        assert_eq!(layout.describe(), "1 laptop (10x10, primary), 2 projector (10x10)");
    }

    #[test]
    fn a_name_wins_over_a_number() {
        assert_eq!(layout(&[("left", 0, 0), ("1", 10, 0)]).select(Some("1")).unwrap().x, 10);
    }

    #[test]
    fn a_desktop_without_monitors_is_an_error() {
        assert!(matches!(Layout::new(Vec::new()), Err(Error::NoMonitors)));
    }
}
