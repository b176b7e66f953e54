//! macOS and Windows, which have one display system each and leave everything to xcap, enigo and
//! arboard.

mod input;

use arboard::Clipboard;
use xcap::XCapResult;
use xcap::image::{DynamicImage, RgbImage};

use crate::clipboard::Content;
use crate::desktop::Desktop;
use crate::error::{Cause, Error};
use crate::input::keys::Stroke;
use crate::input::pointer::Step;
use crate::lifetime::Interrupt;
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

    fn point(&self, monitor: &Monitor, steps: &[Step]) -> Result<(), Cause> {
        let source = self.0.iter().find(|source| source.id().is_ok_and(|id| id == monitor.id));
        input::play(monitor, pixels_per_unit(source.ok_or("the monitor has gone")?)?, steps)
    }

    fn press(&self, strokes: &[Stroke], interrupt: &Interrupt) -> Result<(), Cause> {
        input::press(strokes, interrupt)
    }

    fn read_clipboard(&self) -> Result<Content, Cause> {
        match Clipboard::new()?.get_text() {
            Ok(text) => Ok(Content::Text(text.into_bytes())),
            // arboard says the same of an empty clipboard.
            Err(arboard::Error::ContentNotAvailable) => Ok(Content::NotText),
            Err(error) => Err(error.into()),
        }
    }
}

/// macOS gives sizes and takes positions in points, Windows in pixels.
fn pixels_per_unit(monitor: &xcap::Monitor) -> XCapResult<f32> {
    if cfg!(target_os = "macos") { monitor.scale_factor() } else { Ok(1.0) }
}

fn describe(monitor: &xcap::Monitor) -> XCapResult<Monitor> {
    let scale = pixels_per_unit(monitor)?;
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

pub fn ask(title: &str, text: &str) -> Result<Option<&'static str>, Error> {
    notify(title, text).map(|()| None)
}

pub fn indicate(_text: &str) -> Result<(), Error> {
    Err(Error::Indicator("Hexis can show that on Linux only".into()))
}

/// These systems keep the text themselves, so no process stays behind.
pub fn write_clipboard(text: &str) -> Result<(), Error> {
    Clipboard::new()
        .and_then(|mut clipboard| clipboard.set_text(text))
        .map_err(|cause| Error::ClipboardWrite(cause.into()))
}
