//! Turns an `input` command into steps that any desktop can play, or refuses it whole.

mod flags;
pub mod keys;
pub mod pointer;

use self::flags::Flags;
use self::keys::Stroke;
use self::pointer::Gesture;
use crate::error::Error;
use crate::lifetime::Interrupt;
use crate::monitor::Layout;
use crate::request;

const MAX_TYPED_KIB: usize = 8;

pub enum Input {
    Pointer(Gesture),
    Keyboard(Vec<Stroke>),
}

impl Input {
    pub fn parse(action: &str, arguments: &[&str]) -> Result<Self, Error> {
        let mut flags = Flags::parse(arguments)?;
        let input = match action {
            "click" => Self::Pointer(Gesture::click(&mut flags)?),
            "move" => Self::Pointer(Gesture::hover(&mut flags)?),
            "drag" => Self::Pointer(Gesture::drag(&mut flags)?),
            "scroll" => Self::Pointer(Gesture::scroll(&mut flags)?),
            "type" => Self::Keyboard(keys::for_text(&request::text(MAX_TYPED_KIB)?)?),
            "key" => Self::Keyboard(keys::for_combinations(flags.required("keys")?)?),
            _ => return Err(Error::Usage),
        };
        flags.finish()?;
        Ok(input)
    }

    pub fn send(&self) -> Result<(), Error> {
        let desktop = crate::connect()?;
        match self {
            Self::Pointer(gesture) => {
                let layout = Layout::new(desktop.monitors()?)?;
                let monitor = layout.select(gesture.monitor.as_deref())?;
                let steps = gesture.steps(monitor)?;
                // A gesture is short, so it is played to its end, where no button is down.
                Interrupt::defer().map_err(|cause| Error::Input(cause.into()))?;
                desktop.point(monitor, &steps)
            }
            Self::Keyboard(strokes) => {
                let interrupt = Interrupt::defer().map_err(|cause| Error::Input(cause.into()))?;
                desktop.press(strokes, &interrupt)
            }
        }
        .map_err(Error::Input)
    }
}
