//! What every kind of display server must be able to do.

use xcap::image::RgbImage;

use crate::error::Error;
use crate::monitor::Monitor;

pub trait Desktop {
    /// The monitors that are switched on, in any order. None need be the primary.
    fn monitors(&self) -> Result<Vec<Monitor>, Error>;

    /// The whole of one of [`Desktop::monitors`], upright and at its real size. There is no alpha
    /// channel, because some servers leave garbage in it.
    fn capture(&self, monitor: &Monitor) -> Result<RgbImage, Error>;
}
