//! A process's log, which no peer can grow without bound.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hexis_files::{self as files, FileError};

/// A longer log is set aside, in place of the one set aside before.
const MAX_LOG: u64 = 10 << 20;

/// Before the reason in the log of a service that gave up.
pub const FAILURE: &str = "ERROR The service stopped: ";

pub struct LogFile {
    pub file: File,
    path: PathBuf,
    length: u64,
}

impl LogFile {
    pub fn open(path: &Path) -> Result<Self, FileError> {
        path.parent().map(files::create_dir).transpose()?;
        let file = hexis_system::private::options().create(true).append(true).open(path);
        let file = file.map_err(FileError::of("open", path))?;
        Ok(Self { length: file.metadata().map_or(0, |it| it.len()), file, path: path.to_owned() })
    }

    /// For a service, whose manager shows nobody why it has ended.
    pub fn note_failure(path: &Path, why: &dyn std::fmt::Display) {
        let (now, why) = (jiff::ZonedDateTime::now(), why.to_string().replace('\n', " "));
        let line = format!("{} {FAILURE}{}\n", now.strftime("%F %T"), hexis_text::escape(&why));
        let _ = Self::open(path).map(|mut log| log.write_all(line.as_bytes()));
    }
}

impl Write for LogFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.length > MAX_LOG {
            let _ = fs::rename(&self.path, self.path.with_extension("log.old"));
            *self = Self::open(&self.path).map_err(io::Error::other)?;
        }
        self.file.write(bytes).inspect(|written| self.length += *written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
