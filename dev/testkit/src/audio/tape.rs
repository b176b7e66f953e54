//! A running recording. Its length is a clock that a loaded machine does not upset.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::NamedTempFile;

use super::RATE;
use crate::wait_until;
use crate::world::Process;

/// -40 dB: the faintest that counts as a sound.
const AUDIBLE: f32 = 0.01;

pub struct Tape {
    _recorder: Process,
    file: NamedTempFile,
}

impl Tape {
    pub(super) fn start(mut parec: Command, source: &str) -> Self {
        let file = NamedTempFile::new().unwrap();
        parec.args(["--raw", "--format=float32le", "--channels=1", "--latency-msec=10"]);
        parec.arg(format!("--rate={RATE}")).arg(format!("--device={source}")).arg(file.path());
        let tape = Self { _recorder: Process::spawn(parec), file };
        wait_until("the recording to begin", || (tape.position() > 0).then_some(()));
        tape
    }

    /// How many samples it holds.
    pub fn position(&self) -> usize {
        fs::metadata(&self.file).unwrap().len() as usize / size_of::<f32>()
    }

    /// The samples from that position on.
    pub fn since(&self, position: usize) -> Vec<f32> {
        let bytes = fs::read(&self.file).unwrap();
        bytes.as_chunks().0.iter().skip(position).copied().map(f32::from_le_bytes).collect()
    }

    /// Where the first sound from that position on is, if there is one yet.
    pub fn sound_after(&self, position: usize) -> Option<usize> {
        Some(position + self.since(position).iter().position(|sample| sample.abs() > AUDIBLE)?)
    }

    /// Where the latest sound is.
    pub fn last_sound(&self) -> Option<usize> {
        self.since(0).iter().rposition(|sample| sample.abs() > AUDIBLE)
    }

    #[track_caller]
    pub fn await_sound(&self, after: usize) -> usize {
        wait_until("a sound", || self.sound_after(after))
    }

    /// Waits until the last so many seconds are silent, and returns the position.
    #[track_caller]
    pub fn await_quiet(&self, seconds: f32) -> usize {
        wait_until("quiet", || {
            let position = self.position();
            let from = position.checked_sub((seconds * RATE as f32) as usize)?;
            self.sound_after(from).is_none().then_some(position)
        })
    }

    /// Waits until it has recorded so many seconds more.
    #[track_caller]
    pub fn run_for(&self, seconds: f32) {
        let end = self.position() + (seconds * RATE as f32) as usize;
        wait_until("the recording to go on", || (self.position() >= end).then_some(()));
    }

    /// Writes what it holds from that position on as a WAV file.
    pub fn save(&self, position: usize, path: &Path) {
        crate::speech::write_wav(path, &self.since(position));
    }
}
