//! What every kind of display server must be able to do.

use xcap::image::RgbImage;

use crate::clipboard::Content;
use crate::error::{Cause, Error};
use crate::input::keys::Stroke;
use crate::input::pointer::Step;
use crate::lifetime::Interrupt;
use crate::monitor::Monitor;

pub trait Desktop {
    /// The monitors that are switched on, in any order. None need be the primary.
    fn monitors(&self) -> Result<Vec<Monitor>, Error>;

    /// The whole of one of [`Desktop::monitors`], upright and at its real size. There is no alpha
    /// channel, because some servers leave garbage in it.
    fn capture(&self, monitor: &Monitor) -> Result<RgbImage, Error>;

    /// Plays the steps on that monitor, and returns once the server has taken them.
    fn point(&self, monitor: &Monitor, steps: &[Step]) -> Result<(), Cause>;

    /// Sends the strokes to whatever has the focus. However it ends, no key is down and the
    /// keyboard is as it was.
    fn press(&self, strokes: &[Stroke], interrupt: &Interrupt) -> Result<(), Cause>;

    fn read_clipboard(&self) -> Result<Content, Cause>;
}
