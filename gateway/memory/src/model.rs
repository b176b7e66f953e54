//! The embedding model's files.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hexis_downloads::{Origin, Part};

use crate::{ModelError, PullError};

// Stored vectors can be compared only with those of the very same weights, so each file is pinned.
pub(crate) static TOKENIZER: Part = Part::pinned(
    Model::NAME,
    "tokenizer.json",
    711_661,
    "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
);
pub(crate) static WEIGHTS: Part = Part::pinned(
    Model::NAME,
    "onnx/model_quantized.onnx",
    22_972_370,
    "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
);
const PARTS: [&Part; 2] = [&TOKENIZER, &WEIGHTS];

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

    /// Fetches the files that are missing or damaged, and blocks meanwhile. The steps told to
    /// `advance` add up to [`Self::SIZE`].
    pub fn pull(&self, origin: &Origin, advance: &dyn Fn(u64)) -> Result<(), PullError> {
        for part in PARTS {
            origin.fetch(part, &self.folder, advance)?;
        }
        Ok(())
    }

    pub(crate) fn path(&self, part: &Part) -> PathBuf {
        self.folder.join(part.name())
    }

    pub(crate) fn read(&self, part: &Part) -> Result<Vec<u8>, ModelError> {
        let path = self.path(part);
        let why = match fs::read(&path) {
            Ok(bytes) if part.matches(&*bytes).unwrap_or(false) => return Ok(bytes),
            Ok(_) => "its checksum is wrong".to_owned(),
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(ModelError::Missing),
            Err(error) => error.to_string(),
        };
        Err(ModelError::Damaged { path, why })
    }

    pub(crate) fn stamp(&self) -> Stamp {
        PARTS.map(|part| {
            let file = fs::metadata(self.path(part)).ok()?;
            Some((file.len(), file.modified().ok()?))
        })
    }
}
