//! Speech that should wake nothing: quotations and riddles, read by two Piper voices.

use std::fs;
use std::path::PathBuf;

use hexis_testkit::world::shared_cache;

use super::{output, with_models};

/// Debian's `fortunes-min`.
const FOLDER: &str = "/usr/share/games/fortunes";
const TEXTS: [&str; 3] = ["literature", "riddles", "fortunes"];
const VOICES: [&str; 2] = ["en_US-john-medium", "en_US-ljspeech-medium"];
const QUOTATIONS_A_FILE: usize = 10;
/// Somewhat more than an hour.
const FILES: usize = 40;

/// Each recording with its text. They are made once, and kept.
pub fn recordings() -> Vec<(PathBuf, String)> {
    let text =
        TEXTS.map(|name| fs::read_to_string(format!("{FOLDER}/{name}")).unwrap()).join("\n%\n");
    let flowing = |quotation: &str| quotation.split_whitespace().collect::<Vec<_>>().join(" ");
    let quotations: Vec<_> = text.split("\n%\n").map(flowing).collect();
    let (machine, folder) = (with_models(), shared_cache().join("other-speech"));
    fs::create_dir_all(&folder).unwrap();
    let record = |(index, quotations): (usize, &[String])| {
        let (path, text) = (folder.join(format!("{index}.wav")), quotations.join("\n"));
        if !path.exists() {
            let setup = format!("voice setup -y --voice {}", VOICES[index % VOICES.len()]);
            machine.ok(&setup);
            output(machine.command("voice say --output").arg(&path).args(["--", &text]));
        }
        (path, text)
    };
    quotations.chunks(QUOTATIONS_A_FILE).take(FILES).enumerate().map(record).collect()
}
