//! Recordings, decoded a packet at a time, so that their length costs no memory.

use std::fs::File;
use std::io::{Cursor, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hexis_files::FileError;
use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::codecs::registry::CodecRegistry;
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};
use symphonia_adapter_libopus::OpusDecoder;

use super::{ffmpeg, wav_header};
use crate::{Converter, Result, SpeechError};

static CODECS: LazyLock<CodecRegistry> = LazyLock::new(|| {
    let mut codecs = CodecRegistry::new();
    symphonia::default::register_enabled_codecs(&mut codecs);
    codecs.register_audio_decoder::<OpusDecoder>();
    codecs
});

/// Yields a recording's sound in short pieces. Its format is told by its content. A damaged packet
/// is skipped, and a file that was cut short gives what it has.
pub struct AudioFile {
    path: PathBuf,
    container: Box<dyn FormatReader>,
    track: (u32, Box<dyn AudioDecoder>),
    /// With the rate and channel count that it is for, which can change within a file.
    converter: Option<((u32, usize), Converter)>,
    /// Why a packet was skipped.
    damage: Option<Error>,
    /// What was decoded to see whether it can be.
    first: Vec<f32>,
    ended: bool,
}

pub fn read_audio(path: &Path) -> Result<Vec<f32>> {
    Ok(AudioFile::open(path)?.collect::<Result<Vec<_>>>()?.concat())
}

impl AudioFile {
    pub fn open(path: &Path) -> Result<Self> {
        let unread = |error| SpeechError::from(FileError::of("read", path)(error));
        let mut file = File::open(path).map_err(unread)?;
        if path.is_dir() {
            return Err(unread(ErrorKind::IsADirectory.into()));
        } else if !path.is_file() {
            // A pipe can be read only once.
            return Self::decode(path, Box::new(file));
        }
        let mut own = file.try_clone().map_err(unread)?;
        let source: Box<dyn MediaSource> = match wav_header::mended(&own).map_err(unread)? {
            Some(header) => {
                own.seek(SeekFrom::Start(header.len() as u64)).map_err(unread)?;
                Box::new(ReadOnlySource::new(Cursor::new(header).chain(own)))
            }
            None => Box::new(own),
        };
        match Self::decode(path, source) {
            Err(SpeechError::NotAudio { .. }) => file.rewind().map_err(unread)?,
            opened => return opened,
        }
        let decoded =
            ffmpeg::decode(file).map_err(|_| SpeechError::NeedsFfmpeg(path.to_owned()))?;
        Self::decode(path, Box::new(ReadOnlySource::new(decoded))).map_err(|_| {
            SpeechError::NotAudio { path: path.to_owned(), why: "nor can ffmpeg".to_owned() }
        })
    }

    fn decode(path: &Path, source: Box<dyn MediaSource>) -> Result<Self> {
        let source = MediaSourceStream::new(source, Default::default());
        let container = symphonia::default::get_probe()
            .probe(&Hint::new(), source, Default::default(), Default::default())
            .map_err(|error| not_audio(path, error))?;
        let track = track(&*container).map_err(|error| not_audio(path, error))?;
        let (path, first) = (path.to_owned(), Vec::new());
        let mut opened =
            Self { path, container, track, converter: None, damage: None, first, ended: false };
        while opened.first.is_empty() && !opened.ended {
            opened.first = opened.read()?;
        }
        Ok(opened)
    }

    fn read(&mut self) -> Result<Vec<f32>> {
        let packet = match self.container.next_packet() {
            Ok(Some(packet)) if packet.track_id == self.track.0 => packet,
            Ok(Some(_)) => return Ok(Vec::new()),
            Ok(None) => return self.finish(),
            Err(Error::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => {
                return self.finish();
            }
            // Ogg files can be chained.
            Err(Error::ResetRequired) => {
                self.track = track(&*self.container).map_err(|why| not_audio(&self.path, why))?;
                return Ok(Vec::new());
            }
            Err(error) => return Err(not_audio(&self.path, error)),
        };
        let decoded = match self.track.1.decode(&packet) {
            Ok(decoded) => decoded,
            Err(error @ (Error::DecodeError(_) | Error::IoError(_))) => {
                self.damage = Some(error);
                return Ok(Vec::new());
            }
            Err(error) => return Err(not_audio(&self.path, error)),
        };
        let format = (decoded.spec().rate(), decoded.spec().channels().count());
        let mut interleaved = Vec::new();
        decoded.copy_to_vec_interleaved::<f32>(&mut interleaved);
        let (mut samples, mut converter) = match self.converter.take() {
            Some((before, converter)) if before == format => (Vec::new(), converter),
            other => (
                other.map(|(_, converter)| converter.finish()).unwrap_or_default(),
                Converter::new(format.0, format.1)?,
            ),
        };
        samples.extend(converter.push(&interleaved));
        self.converter = Some((format, converter));
        Ok(samples)
    }

    fn finish(&mut self) -> Result<Vec<f32>> {
        self.ended = true;
        match (self.converter.take(), self.damage.take()) {
            (Some((_, converter)), _) => Ok(converter.finish()),
            (None, Some(error)) => Err(not_audio(&self.path, error)),
            (None, None) => Ok(Vec::new()),
        }
    }
}

impl Iterator for AudioFile {
    type Item = Result<Vec<f32>>;

    fn next(&mut self) -> Option<Self::Item> {
        if !self.first.is_empty() {
            return Some(Ok(std::mem::take(&mut self.first)));
        }
        (!self.ended).then(|| self.read().inspect_err(|_| self.ended = true))
    }
}

fn track(container: &dyn FormatReader) -> std::result::Result<(u32, Box<dyn AudioDecoder>), Error> {
    let track = container.default_track(TrackType::Audio);
    let found = track.and_then(|track| Some((track.id, track.codec_params.as_ref()?.audio()?)));
    let (id, codec) = found.ok_or(Error::Unsupported("it has no sound track"))?;
    Ok((id, CODECS.make_audio_decoder(codec, &AudioDecoderOptions::default())?))
}

fn not_audio(path: &Path, error: Error) -> SpeechError {
    let why = match error {
        Error::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => "it ends too soon",
        Error::IoError(error) => return FileError::of("read", path)(error).into(),
        Error::DecodeError(why) | Error::Unsupported(why) | Error::LimitError(why) => why,
        _ => "it is damaged",
    };
    // Symphonia begins with the name of its module.
    let why = why.rsplit(": ").next().unwrap_or(why).to_owned();
    SpeechError::NotAudio { path: path.to_owned(), why }
}
