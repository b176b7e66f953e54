//! The Python pipeline in `dev/bench/python`, with the same models as Hexis's defaults.

use std::path::Path;
use std::process::Command;

use hexis_testkit::world::shared_cache;

use super::output;

/// Installs it, the first time.
pub fn baseline() -> Command {
    let (source, cache) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("python"), shared_cache());
    let (environment, whisper) = (cache.join("python"), cache.join("faster-whisper-base"));
    let program = |name| Command::new(environment.join("bin").join(name));
    if !whisper.join("model.bin").exists() {
        output(Command::new("python3").args(["-m", "venv"]).arg(&environment));
        output(program("pip").args(["install", "-r"]).arg(source.join("requirements.txt")));
        let mut convert = program("ct2-transformers-converter");
        convert.args(["--model", "openai/whisper-base", "--quantization", "int8", "--force"]);
        output(convert.args(["--copy_files", "tokenizer.json", "--output_dir"]).arg(&whisper));
    }
    let mut python = program("python");
    python.arg(source.join("baseline.py")).arg(whisper);
    python
}
