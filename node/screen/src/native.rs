//! macOS and Windows, which have one display system each and leave everything to xcap.

use xcap::XCapResult;
use xcap::image::{DynamicImage, RgbImage};

use crate::desktop::Desktop;
use crate::error::Error;
use crate::monitor::Monitor;

pub fn connect() -> Result<Box<dyn Desktop>, Error> {
    Ok(Box::new(Native(xcap::Monitor::all().map_err(Error::failed)?)))
}

struct Native(Vec<xcap::Monitor>);

impl Desktop for Native {
    fn monitors(&self) -> Result<Vec<Monitor>, Error> {
        self.0.iter().map(describe).collect::<XCapResult<_>>().map_err(Error::failed)
    }

    fn capture(&self, monitor: &Monitor) -> Result<RgbImage, Error> {
        let source = self.0.iter().find(|source| source.id().is_ok_and(|id| id == monitor.id));
        let source = source.ok_or_else(|| Error::failed("the monitor has gone"))?;
        Ok(DynamicImage::from(source.capture_image().map_err(Error::failed)?).into_rgb8())
    }
}

fn describe(monitor: &xcap::Monitor) -> XCapResult<Monitor> {
    // macOS gives sizes in points, Windows in pixels.
    let scale = if cfg!(target_os = "macos") { monitor.scale_factor()? } else { 1.0 };
    let pixels = |length: u32| (length as f32 * scale).round() as u32;
    Ok(Monitor {
        id: monitor.id()?,
        name: monitor.name()?,
        x: monitor.x()?,
        y: monitor.y()?,
        width: pixels(monitor.width()?),
        height: pixels(monitor.height()?),
        primary: monitor.is_primary()?,
    })
}

pub fn notify(_title: &str, _text: &str) -> Result<(), Error> {
    Err(Error::NotShown("Hexis shows notifications on Linux only".to_owned()))
}
