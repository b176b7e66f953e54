//! A microphone of the sound server.

use std::ffi::CString;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{
    Command, CreateRecordStreamReply, DEFAULT_SOURCE, GetSourceInfo, Prop, Props,
    RecordStreamParams, SampleFormat, SampleSpec, ServerInfo, SinkFlags, SinkInfo, SinkInfoList,
    SourceInfo,
};

use super::connection::{Connection, Message};
use crate::device::{DeviceError, INPUT_STALL, Input, Kind, PERIOD, Result, frames};

/// The default microphone, when it was last opened.
static LAST_DEFAULT: Mutex<Option<CString>> = Mutex::new(None);

pub struct Capture {
    server: Connection,
    format: SampleSpec,
    /// If it was opened as the default: the server's socket, and the device's name.
    default: Option<(PathBuf, CString)>,
    /// The start of a sample that the next message completes.
    partial: Vec<u8>,
}

impl Capture {
    pub fn open(socket: PathBuf, name: Option<&str>) -> Result<Self> {
        let mut server = Connection::open(&socket, Kind::Microphone, name)?;
        let wanted = Some(server.device()?.unwrap_or_else(|| DEFAULT_SOURCE.to_owned()));
        let source: SourceInfo =
            server.ask(Command::GetSourceInfo(GetSourceInfo { index: None, name: wanted }))?;
        if name.is_none() {
            accept_default(&mut server, &source)?;
        }

        // Its own channels, since the server's mix would cancel or bury speech that is not on all.
        let format = SampleSpec { format: SampleFormat::Float32Le, ..source.sample_spec };
        let fragment_size = frames(PERIOD, format.sample_rate) * 4 * u32::from(format.channels);
        let mut props = Props::new();
        props.set(Prop::MediaName, c"Listening");
        server.ask::<CreateRecordStreamReply>(Command::CreateRecordStream(RecordStreamParams {
            sample_spec: format,
            channel_map: source.channel_map,
            source_index: Some(source.index),
            buffer_attr: BufferAttr { fragment_size, ..Default::default() },
            // Unplugged, it would be moved to whatever source is left, without a word.
            flags: StreamFlags { adjust_latency: true, no_move: true, ..Default::default() },
            props,
            ..Default::default()
        }))?;
        let default = name.is_none().then_some((socket, source.name));
        Ok(Self { server, format, default, partial: Vec::new() })
    }
}

impl Input for Capture {
    fn rate(&self) -> u32 {
        self.format.sample_rate
    }

    fn channels(&self) -> usize {
        self.format.channels.into()
    }

    fn read(&mut self) -> Result<Vec<f32>> {
        let began = Instant::now();
        loop {
            match self.server.next()? {
                Message::Sound(bytes) => break self.partial.extend_from_slice(&bytes),
                _ if began.elapsed() > INPUT_STALL => {
                    return Err(DeviceError::Stalled(Kind::Microphone));
                }
                _ => {}
            }
        }
        let (whole, rest) = self.partial.as_chunks();
        let samples = whole.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect();
        self.partial = rest.to_vec();
        Ok(samples)
    }

    fn is_superseded(&self) -> bool {
        let Some((socket, name)) = &self.default else { return false };
        let server = Connection::open(socket, Kind::Microphone, None);
        let now = server.and_then(|mut server| server.ask::<ServerInfo>(Command::GetServerInfo));
        now.is_ok_and(|now| now.default_source_name.is_some_and(|default| default != *name))
    }
}

/// Whether the source only repeats what a real speaker plays, or the stand-in for none.
pub(super) fn is_loudspeaker(source: &SourceInfo, sinks: &[SinkInfo]) -> bool {
    let sink = sinks.iter().find(|sink| Some(sink.index) == source.monitor_of_sink_index);
    sink.is_some_and(|sink| sink.flags.contains(SinkFlags::HARDWARE) || sink.name == c"auto_null")
}

/// With no microphone, the server's default is a speaker's monitor, where a film could give orders.
/// A virtual device's monitor can be a microphone, unless it merely took a lost one's place.
fn accept_default(server: &mut Connection, source: &SourceInfo) -> Result {
    let mut last = LAST_DEFAULT.lock().unwrap_or_else(PoisonError::into_inner);
    if source.monitor_of_sink_index.is_some() {
        let sinks: SinkInfoList = server.ask(Command::GetSinkInfoList)?;
        let speaker = server.ask::<ServerInfo>(Command::GetServerInfo)?.default_sink_name;
        let is_stand_in = source.monitor_of_sink_name == speaker
            && last.as_ref().is_some_and(|last| *last != source.name);
        if is_stand_in || is_loudspeaker(source, &sinks) {
            return Err(server.absent());
        }
    }
    *last = Some(source.name.clone());
    Ok(())
}
