//! A checksum beside each installed file. Native code would crash on a damaged model, or talk
//! nonsense, and a CRC is quick enough to check at every load.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use hexis_files::{self as files, FileError};

use crate::{Result, SpeechError};

pub(super) fn apply(path: &Path) -> Result {
    let sum = checksum(path).map_err(FileError::of("read", path))?;
    Ok(files::replace(&beside(path), sum.as_bytes())?)
}

pub(super) fn remove(path: &Path) -> Result {
    files::remove(&beside(path))?;
    files::remove(path)?;
    Ok(())
}

pub(super) fn is_present(path: &Path) -> bool {
    path.is_file() && beside(path).is_file()
}

pub(super) fn check(path: &Path) -> Result {
    let sum = checksum(path).map_err(FileError::of("read", path))?;
    if files::read(&beside(path)).is_ok_and(|sealed| sealed == Some(sum)) {
        return Ok(());
    }
    Err(SpeechError::Damaged { path: path.to_owned(), why: "its checksum is wrong".to_owned() })
}

fn beside(path: &Path) -> PathBuf {
    path.with_added_extension("crc32")
}

fn checksum(path: &Path) -> io::Result<String> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    let mut sum = crc32fast::Hasher::new();
    while !file.fill_buf()?.is_empty() {
        sum.update(file.buffer());
        file.consume(file.buffer().len());
    }
    Ok(format!("{:08x}\n", sum.finalize()))
}
