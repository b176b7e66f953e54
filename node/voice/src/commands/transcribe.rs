//! `voice transcribe`.

use hexis_speech::{Abort, AudioFile, Transcriber, Transcript};
use hexis_text as text;
use hexis_voice_contract::args::Transcribe;
use serde_json::json;

use crate::home::Home;
use crate::{Result, terminal};

pub fn run(home: &Home, transcribe: &Transcribe) -> Result {
    let settings = home.voice.settings()?;
    let recording = AudioFile::open(&transcribe.file)?;
    let language = transcribe.language.as_deref().unwrap_or(settings.language_of_recordings());
    let mut whisper = Transcriber::load(&home.models, settings.whisper, language.parse()?)?;
    let abort = Abort::default();
    let segments = whisper.segments(recording, &abort);
    if transcribe.json {
        let transcript = Transcript { segments: segments.collect::<std::result::Result<_, _>>()? };
        let (text, segments) = (transcript.text(), transcript.segments);
        // A bare `f32` would gain false digits on its way into JSON.
        let time = |seconds: f32| (f64::from(seconds) * 100.0).round() / 100.0;
        let segments: Vec<_> = (segments.into_iter())
            .map(|it| json!({"start": time(it.start), "end": time(it.end), "text": it.text}))
            .collect();
        return terminal::print_json(&json!({"text": text, "segments": segments}));
    }
    for segment in segments {
        say!("{}", text::escape(&segment?.text));
    }
    Ok(())
}
