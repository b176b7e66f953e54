//! Reading a backup, which may be damaged or not be one.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;
use hexis_files::FileError;
use hexis_text as text;
use serde::de::DeserializeOwned;

use crate::{ArchiveError, FILES, FORMAT, Label, Line, Versions};

/// Above the largest skill's largest file, in base64.
const MAX_LINE: u64 = 256 << 20;

pub struct Reader {
    path: PathBuf,
    lines: BufReader<MultiGzDecoder<File>>,
    line: Vec<u8>,
}

/// A backup in an open file, which need have no path.
pub struct Archive {
    /// For messages.
    pub name: PathBuf,
    pub file: File,
}

impl Archive {
    /// Reads all of it, and changes nothing. `schema` is the newest one that the caller can take.
    pub fn check(&self, schema: i64) -> Result<Label, ArchiveError> {
        let (mut reader, label) = Reader::open(self, schema)?;
        while reader.next_line()?.is_some() {}
        Ok(label)
    }
}

impl Reader {
    pub fn open(
        Archive { name: path, file }: &Archive,
        newest: i64,
    ) -> Result<(Self, Label), ArchiveError> {
        let rewound = file.try_clone().and_then(|mut file| file.rewind().map(|()| file));
        let file = rewound.map_err(FileError::of("read", path))?;
        let mut reader = Self {
            path: path.to_owned(),
            lines: BufReader::new(MultiGzDecoder::new(file)),
            line: Vec::new(),
        };
        reader.advance()?;
        let Versions { hexis_backup, schema, version } = reader.parse()?;
        if hexis_backup > FORMAT || schema > newest {
            return Err(ArchiveError::Newer(text::escape(&version)));
        }
        let label = reader.parse()?;
        Ok((reader, label))
    }

    /// `None` at the end, once the checksum has held.
    pub fn next_line(&mut self) -> Result<Option<Line>, ArchiveError> {
        if !self.advance()? {
            return Err(self.damaged("it is cut short"));
        }
        match self.parse()? {
            Line::End if self.advance()? => Err(self.damaged("it goes on after its end")),
            Line::End => Ok(None),
            Line::File { path, .. } if !is_own(&path) => {
                Err(self.damaged("it has a file that is not Hexis's"))
            }
            line => Ok(Some(line)),
        }
    }

    /// The length of the latest line.
    pub fn weight(&self) -> usize {
        self.line.len()
    }

    pub fn damaged(&self, why: impl ToString) -> ArchiveError {
        ArchiveError::Damaged { path: self.path.clone(), why: why.to_string() }
    }

    fn advance(&mut self) -> Result<bool, ArchiveError> {
        self.line.clear();
        let read = self.lines.by_ref().take(MAX_LINE).read_until(b'\n', &mut self.line);
        Ok(read.map_err(|error| self.damaged(error))? > 0)
    }

    /// The parser's own message is left out, since it may quote a key.
    fn parse<T: DeserializeOwned>(&self) -> Result<T, ArchiveError> {
        serde_json::from_slice(&self.line).map_err(|_| self.damaged("a line of it cannot be read"))
    }
}

fn is_own(path: &Path) -> bool {
    FILES.iter().any(|name| path.starts_with(name))
        && path.components().all(|part| matches!(part, Component::Normal(_)))
}
