//! PulseAudio, and PipeWire, which speaks the same protocol.
//!
//! cpal's host for it is not used: it lets the server drop all but one period of a microphone that
//! is read late, waits for ever on a stalled one, and cannot keep a stream from being moved to
//! another device.

mod capture;
mod connection;
mod playback;

use std::env;
use std::ffi::{CStr, CString};
use std::path::{Path, PathBuf};

use pulseaudio::protocol::{Command, ServerInfo, SinkInfoList, SourceInfoList};

pub(super) use self::capture::Capture;
use self::connection::Connection;
pub(super) use self::playback::play;
use super::{Device, Kind, Result};

/// The server's socket, if there is a server.
pub(super) fn socket() -> Option<PathBuf> {
    let named = env::var("PULSE_SERVER").ok();
    let named = named.map(|server| PathBuf::from(server.trim_start_matches("unix:")));
    named.filter(|path| path.is_absolute()).or_else(pulseaudio::socket_path_from_env)
}

pub(super) fn list(socket: &Path) -> Result<Vec<Device>> {
    let mut server = Connection::open(socket, Kind::Microphone, None)?;
    let defaults: ServerInfo = server.ask(Command::GetServerInfo)?;
    let sources: SourceInfoList = server.ask(Command::GetSourceInfoList)?;
    let sinks: SinkInfoList = server.ask(Command::GetSinkInfoList)?;
    let device = |kind, name: CString, description: Option<CString>, default: &Option<CString>| {
        let description = description.as_deref().map(text).unwrap_or_default();
        Device { kind, name: text(&name), description, default: Some(name) == *default }
    };
    let microphones = sources.into_iter().filter(|source| !capture::is_loudspeaker(source, &sinks));
    let mut devices: Vec<_> = microphones
        .map(|it| device(Kind::Microphone, it.name, it.description, &defaults.default_source_name))
        .collect();
    for it in sinks {
        devices.push(device(Kind::Speaker, it.name, it.description, &defaults.default_sink_name));
    }
    Ok(devices)
}

fn text(name: &CStr) -> String {
    name.to_string_lossy().into_owned()
}
