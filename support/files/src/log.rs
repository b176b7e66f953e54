//! Reading a log as it grows.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use crate::FileError;

/// The last `most` whole lines after the byte `from`, and where to go on from. A log
/// that was set aside since is read anew.
pub fn read_log(path: &Path, from: u64, most: usize) -> Result<(Vec<String>, u64), FileError> {
    let read = || {
        let mut file = BufReader::new(File::open(path)?);
        let mut end = if file.get_ref().metadata()?.len() < from { 0 } else { from };
        file.seek(SeekFrom::Start(end))?;
        let (mut lines, mut line) = (Vec::new(), Vec::new());
        while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            end += line.len() as u64;
            lines.push(String::from_utf8_lossy(line.trim_ascii_end()).into_owned());
            line.clear();
        }
        Ok((lines.split_off(lines.len().saturating_sub(most)), end))
    };
    read().map_err(FileError::of("read", path))
}
