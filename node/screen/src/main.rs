//! `hexis-screen` captures the desktop that its environment names, sends it input, uses its
//! clipboard and shows notifications there.
//!
//! The node daemon starts it once per command, so that the daemon links no display library.

mod clipboard;
mod desktop;
mod error;
mod input;
mod lifetime;
#[cfg(target_os = "linux")]
mod linux;
mod monitor;
#[cfg(not(target_os = "linux"))]
mod native;
mod request;

use std::io::{self, Write};
use std::process::{self, ExitCode};
use std::{env, panic};

use xcap::image::RgbImage;
use xcap::image::codecs::png::{CompressionType, FilterType, PngEncoder};

use crate::error::Error;
#[cfg(target_os = "linux")]
use crate::linux::{ask, connect, indicate, notify, serve_clipboard, write_clipboard};
use crate::monitor::Layout;
#[cfg(not(target_os = "linux"))]
use crate::native::{ask, connect, indicate, notify, write_clipboard};
use crate::request::Request;

fn main() -> ExitCode {
    // The display libraries panic on some replies, and stderr is read by a person elsewhere.
    panic::set_hook(Box::new(|panic| {
        eprintln!("{}", Error::failed(panic.payload_as_str().unwrap_or("an internal error")));
        process::exit(1);
    }));
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Error> {
    let answer = match Request::parse(env::args_os().skip(1))? {
        Request::Help => request::HELP.into(),
        Request::Version => format!("hexis-screen {}\n", env!("CARGO_PKG_VERSION")).into(),
        Request::Notify { title, text } => return notify(&title, &text),
        Request::Ask { title, text } => match ask(&title, &text)? {
            Some(answer) => format!("{answer}\n").into(),
            None => Vec::new(),
        },
        Request::Indicate { text } => return indicate(&text),
        Request::Input(input) => return input.send(),
        Request::ReadClipboard => clipboard::read()?.into(),
        Request::WriteClipboard { text } => return write_clipboard(&text),
        #[cfg(target_os = "linux")]
        Request::ServeClipboard => return serve_clipboard(),
        Request::Monitors => {
            let layout = Layout::new(connect()?.monitors()?)?;
            format!("{}\n", serde_json::to_string(&layout).map_err(Error::failed)?).into()
        }
        Request::Capture { monitor } => {
            let desktop = connect()?;
            let layout = Layout::new(desktop.monitors()?)?;
            to_png(&desktop.capture(layout.select(monitor.as_deref())?)?)?
        }
    };
    let mut stdout = io::stdout().lock();
    stdout.write_all(&answer).and_then(|()| stdout.flush()).map_err(Error::Output)
}

fn to_png(image: &RgbImage) -> Result<Vec<u8>, Error> {
    let mut png = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Up);
    image.write_with_encoder(encoder).map_err(Error::failed)?;
    Ok(png)
}
