//! Speech on a node: Whisper, Piper and the wake word. It opens no audio device.
//!
//! Audio is mono `f32` at [`SAMPLE_RATE`] unless something says otherwise. Every call blocks, and
//! every type can be sent to another thread.
//
// Signatures, while the modules are filled in (all errors are `SpeechError`: one line, with the next command):
//
// const SAMPLE_RATE: u32 = 16_000;
// WhisperSize is hexis_voice_contract::WhisperSize, re-exported: pass `settings.whisper` as it is
// struct VoiceName                           FromStr ("en_US-ljspeech-medium"), Display, Clone
// struct Language                            FromStr ("en", "de", "auto"), Display, Copy
//   (the FromStr errors are SpeechError too, so settings can hold plain strings)
// Models::new(cache: impl AsRef<Path>)       `cache` is $XDG_CACHE_HOME/hexis
//   .has_whisper(WhisperSize) -> bool, .has_voice(&VoiceName) -> bool       no reading
// Converter::new(rate: u32, channels: usize) -> Result<Self>
//   .push(interleaved: &[f32]) -> Vec<f32>, .finish(self) -> Vec<f32>
// resample(mono: &[f32], from: u32, to: u32) -> Result<Vec<f32>>            e.g. for the speaker
// Vad::new(); Vad::FRAME = 256 samples (16 ms); .is_speech(&[f32; Vad::FRAME]) -> bool
// Abort::default(), Clone; .abort(), .is_aborted()
// Transcriber::load(&Models, WhisperSize, Language) -> Result<Self>
//   .transcribe(&mut self, samples: &[f32], &Abort) -> Result<Transcript>   Err(SpeechError::Aborted)
// Transcript { segments: Vec<Segment { start: f32, end: f32, text: String }> }; .text() -> String
//   (empty for silence, hiss, clicks)
// Voice::load(&Models, &VoiceName) -> Result<Self>       Send + Sync
//   .rate() -> u32, .say(&self, text: &str) -> Result<Vec<f32>>   empty if there is nothing to say;
//   time grows with the length, so give it a clause or a sentence at a time
// Phrase::new(text: &str, Language) -> Result<Self>      Clone; .text()
//   .occurs_in(text: &str) -> Result<bool>               by sound
//   .strip(transcript: &str) -> Result<String>           without the phrase at its start, if it is there
// WakeDetector::load(&Models, folder: &Path /* node/wake */, Phrase, threshold: f32) -> Result<Self>
//   WakeDetector::DEFAULT_THRESHOLD
//   .push(samples: &[f32]) -> Result<Option<Wake>>       any length; blocks ~0.2 s when Whisper confirms
//   .reset()                                             forgets the audio so far (after a turn, a gap)
// Wake { end: u64 /* samples pushed before the phrase ended; reset() does not zero the count */,
//        following: Vec<f32> /* the audio pushed since `end` */, words: String /* heard in it so far */ }
//   `end` errs early, so run Phrase::strip on the transcript of what follows.
// AudioFile::open(&Path) -> Result<Self>: Iterator<Item = Result<Vec<f32>>>; read_audio(&Path) -> Result<Vec<f32>>
// write_wav(&Path, mono: &[f32], rate: u32) -> Result<()>
