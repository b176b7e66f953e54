use std::path::PathBuf;

use hexis_downloads::DownloadError;
use hexis_files::FileError;

/// Each is one line, since the daemon relays it and the node may say it aloud.
#[derive(Debug, thiserror::Error)]
pub enum SpeechError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{0}. Try again, or get the models elsewhere and run: hexis voice setup --from FOLDER")]
    Hub(DownloadError),
    #[error("{0} is not on this machine. To get it, run: hexis voice setup")]
    Missing(String),
    #[error("{} is damaged ({why}). To replace it, run: hexis voice setup", path.display())]
    Damaged { path: PathBuf, why: String },
    #[error(
        "Piper has no voice \"{0}\". Name one such as en_US-ljspeech-medium, from \
         https://huggingface.co/rhasspy/piper-voices"
    )]
    UnknownVoice(String),
    #[error("Whisper knows no language \"{0}\". Name a code such as en or de, or auto")]
    UnknownLanguage(String),
    #[error("this processor lacks {0}, which Whisper needs. Use speech on another node")]
    Processor(&'static str),
    #[error("espeak-ng is not installed, and speech needs it. Run: sudo apt install espeak-ng")]
    NoEspeak,
    #[error("espeak-ng failed ({0}). To see which languages it has, run: espeak-ng --voices")]
    Espeak(String),
    #[error("{model} failed ({why}). To check the models, run: hexis voice setup")]
    Failed { model: &'static str, why: String },
    #[error("the transcription was stopped")]
    Aborted,
    #[error(
        "{} is not audio that Hexis can read ({why}). Use WAV, FLAC, MP3, M4A, Ogg Vorbis or Opus",
        path.display()
    )]
    NotAudio { path: PathBuf, why: String },
    #[error(
        "{} is not audio that Hexis can read by itself. For AMR, 3GP, CAF, HE-AAC and others, run: \
         sudo apt install ffmpeg",
        .0.display()
    )]
    NeedsFfmpeg(PathBuf),
    #[error("cannot write {format}: {why}. Name a .wav file")]
    Unwritable { format: &'static str, why: &'static str },
    #[error(
        "that voice reads its text as \"{0}\", and Hexis has only espeak's phonemes for it. Choose \
         another: hexis voice setup --voice NAME"
    )]
    Phonemes(String),
    #[error("audio at {rate} Hz in {channels} channels cannot be used. Choose a usual format")]
    Format { rate: u32, channels: usize },
    #[error(
        "\"{0}\" is too short for a wake phrase: everyday speech would set it off. Choose one of \
         two syllables or more, such as \"hey hexis\""
    )]
    ShortPhrase(String),
    #[error("that is too long for a wake phrase. Choose one of {0} syllables or fewer")]
    LongPhrase(usize),
    #[error("the wake phrase \"{0}\" is not set up. Run: hexis node wake setup")]
    NoReferences(String),
    #[error("{} is damaged ({why}). To replace it, run: hexis node wake setup", path.display())]
    DamagedReferences { path: PathBuf, why: String },
    #[error("{} is not a rustpotter reference of 16 coefficients. Use --phrase TEXT", .0.display())]
    NotReferences(PathBuf),
    #[error("{0}. Say the phrase once, and nothing else")]
    BadRecording(String),
}

pub(crate) type Result<T = ()> = std::result::Result<T, SpeechError>;

impl SpeechError {
    /// Makes the argument for `map_err`.
    pub(crate) fn of<E: ToString>(model: &'static str) -> impl Fn(E) -> Self {
        move |why| Self::Failed { model, why: why.to_string() }
    }
}

impl From<DownloadError> for SpeechError {
    fn from(error: DownloadError) -> Self {
        match error {
            DownloadError::File(error) => Self::File(error),
            error => Self::Hub(error),
        }
    }
}
