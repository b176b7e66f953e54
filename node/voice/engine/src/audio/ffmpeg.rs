//! An installed ffmpeg, for the formats that Hexis has no code for.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

/// A recording can come from the gateway. ffmpeg would also take a playlist, and then read the other
/// files and addresses that it names.
const CONTAINERS: &str = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,gsm,matroska,mov,mp3,mpeg,\
                          mpegts,ogg,w64,wav,wv";

/// A recording as a WAV stream. It fails at its end, if ffmpeg has.
pub(super) struct Decoded {
    child: Child,
    output: ChildStdout,
}

/// `file` must be at its start.
pub(super) fn decode(file: File) -> io::Result<Decoded> {
    let mut child = ffmpeg()
        .args(["-nostdin", "-protocol_whitelist", "file", "-format_whitelist", CONTAINERS])
        .args(["-i", "file:/dev/stdin", "-map", "0:a:0", "-map_metadata", "-1"])
        .args(["-c:a", "pcm_s16le", "-f", "wav", "-"])
        .stdin(file)
        .stdout(Stdio::piped())
        .spawn()?;
    let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    Ok(Decoded { child, output })
}

/// Writes `wav` in the format that `path` is named for.
pub(super) fn encode(wav: &[u8], path: &Path) -> io::Result<()> {
    // A path that begins with a slash is no option and no address.
    let mut command = ffmpeg();
    command.args(["-y", "-f", "wav", "-i", "-"]).arg(std::path::absolute(path)?);
    let mut child = command.stdin(Stdio::piped()).spawn()?;
    let written = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?.write_all(wav);
    finish(&mut child).and(written)
}

fn ffmpeg() -> Command {
    let mut command = Command::new("ffmpeg");
    command.stderr(Stdio::null());
    command
}

fn finish(child: &mut Child) -> io::Result<()> {
    let status = child.wait()?;
    status
        .success()
        .then_some(())
        .ok_or_else(|| io::Error::other(format!("ffmpeg ended with {status}")))
}

impl Read for Decoded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.output.read(buffer)? {
            0 if !buffer.is_empty() => finish(&mut self.child).map(|()| 0),
            count => Ok(count),
        }
    }
}

impl Drop for Decoded {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
