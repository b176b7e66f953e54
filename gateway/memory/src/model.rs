//! The embedding model's files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use crate::ModelError;

/// Stored vectors can be compared only with those of the very same weights, so each file is pinned.
pub(crate) struct Part {
    /// Its path in the model's repository.
    pub path: &'static str,
    pub size: u64,
    pub sha256: &'static str,
}

pub(crate) const TOKENIZER: Part = Part {
    path: "tokenizer.json",
    size: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};
pub(crate) const WEIGHTS: Part = Part {
    path: "onnx/model_quantized.onnx",
    size: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};
pub(crate) const PARTS: [Part; 2] = [TOKENIZER, WEIGHTS];

/// Differs once a file has been replaced.
pub(crate) type Stamp = [Option<(u64, SystemTime)>; PARTS.len()];

/// Where the model is, or will be.
#[derive(Debug, Clone)]
pub struct Model {
    folder: PathBuf,
}

impl Model {
    pub const NAME: &str = "Xenova/all-MiniLM-L6-v2";
    /// In bytes.
    pub const SIZE: u64 = TOKENIZER.size + WEIGHTS.size;

    /// `cache` is Hexis's cache folder.
    pub fn new(cache: impl AsRef<Path>) -> Self {
        Self { folder: cache.as_ref().join("models/all-MiniLM-L6-v2") }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether its files are there. It does not read them.
    pub fn is_present(&self) -> bool {
        PARTS.iter().all(|part| self.path(part).is_file())
    }

    /// Whether its files are there, and are the right ones.
    pub fn is_intact(&self) -> bool {
        PARTS.iter().all(|part| self.read(part).is_ok())
    }

    pub(crate) fn path(&self, part: &Part) -> PathBuf {
        self.folder.join(part.name())
    }

    pub(crate) fn read(&self, part: &Part) -> Result<Vec<u8>, ModelError> {
        let path = self.path(part);
        let why = match File::open(&path).and_then(|file| part.take_from(file)) {
            Ok(Some(bytes)) => return Ok(bytes),
            Ok(None) => "its checksum is wrong".to_owned(),
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(ModelError::Missing),
            Err(error) => error.to_string(),
        };
        Err(ModelError::Damaged { path, why })
    }

    pub(crate) fn stamp(&self) -> Stamp {
        PARTS.map(|part| {
            let file = fs::metadata(self.path(&part)).ok()?;
            Some((file.len(), file.modified().ok()?))
        })
    }
}

impl Part {
    pub fn name(&self) -> &'static str {
        self.path.rsplit_once('/').map_or(self.path, |(_, name)| name)
    }

    /// Its bytes, or `None` if `source` holds anything else.
    pub fn take_from(&self, source: impl Read) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = Vec::with_capacity(self.size as usize);
        source.take(self.size + 1).read_to_end(&mut bytes)?;
        Ok((hex::encode(Sha256::digest(&bytes)) == self.sha256).then_some(bytes))
    }
}
