//! An embedding model's files.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hexis_contract::EmbeddingModel;
use hexis_downloads::{Origin, Part};

use crate::{ModelError, PullError};

const ENGLISH: &str = "Xenova/all-MiniLM-L6-v2";
const MULTILINGUAL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/// For each model, its tokenizer and its weights. Stored vectors can be compared only with those of
/// the very same weights, so each file is pinned.
static PARTS: [[Part; 2]; 2] = [
    [
        Part::pinned(
            ENGLISH,
            "tokenizer.json",
            711_661,
            "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        ),
        Part::pinned(
            ENGLISH,
            "onnx/model_quantized.onnx",
            22_972_370,
            "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        ),
    ],
    [
        Part::pinned(
            MULTILINGUAL,
            "tokenizer.json",
            9_081_518,
            "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        ),
        Part::pinned(
            MULTILINGUAL,
            "model.safetensors",
            470_641_600,
            "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        ),
    ],
];

/// Differs once a file has been replaced.
pub(crate) type Stamp = [Option<(u64, SystemTime)>; 2];

/// Where a model is, or will be.
#[derive(Debug, Clone)]
pub struct Model {
    kind: EmbeddingModel,
    folder: PathBuf,
}

impl Model {
    /// `cache` is Hexis's cache folder.
    pub fn new(cache: impl AsRef<Path>, kind: EmbeddingModel) -> Self {
        let name = hexis_contract::file_name(PARTS[kind as usize][0].repository);
        Self { kind, folder: cache.as_ref().join("models").join(name) }
    }

    pub fn kind(&self) -> EmbeddingModel {
        self.kind
    }

    pub fn name(&self) -> &'static str {
        self.parts()[0].repository
    }

    /// In bytes.
    pub fn size(&self) -> u64 {
        self.parts().iter().map(|part| part.size).sum()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether its files are there. It does not read them.
    pub fn is_present(&self) -> bool {
        self.parts().iter().all(|part| self.path(part).is_file())
    }

    /// Whether its files are there, and are the right ones.
    pub fn is_intact(&self) -> bool {
        self.parts().iter().all(|part| self.open(part).is_ok())
    }

    /// Fetches the files that are missing or damaged, and blocks meanwhile. The steps told to
    /// `advance` add up to [`Self::size`].
    pub fn pull(&self, origin: &Origin, advance: &dyn Fn(u64)) -> Result<(), PullError> {
        for part in self.parts() {
            origin.fetch(part, &self.folder, advance)?;
        }
        Ok(())
    }

    /// The cosine from which two texts plausibly bear on each other.
    pub(crate) fn relevant(&self) -> f32 {
        match self.kind {
            EmbeddingModel::English => 0.28,
            EmbeddingModel::Multilingual => 0.33,
        }
    }

    pub(super) fn parts(&self) -> &'static [Part; 2] {
        &PARTS[self.kind as usize]
    }

    /// The file, once it has proved to be the right one.
    pub(super) fn open(&self, part: &Part) -> Result<File, ModelError> {
        let path = self.path(part);
        let why = match File::open(&path).and_then(|file| Ok((part.matches(&file)?, file))) {
            Ok((true, file)) => return Ok(file),
            Ok(_) => "its checksum is wrong".to_owned(),
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(ModelError::Missing),
            Err(error) => error.to_string(),
        };
        Err(ModelError::Damaged { path, why })
    }

    pub(super) fn read(&self, part: &Part) -> Result<Vec<u8>, ModelError> {
        let (mut file, mut bytes) = (self.open(part)?, Vec::new());
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map_err(ModelError::failed)?;
        Ok(bytes)
    }

    pub(crate) fn stamp(&self) -> Stamp {
        self.parts().each_ref().map(|part| {
            let file = fs::metadata(self.path(part)).ok()?;
            Some((file.len(), file.modified().ok()?))
        })
    }

    fn path(&self, part: &Part) -> PathBuf {
        self.folder.join(part.name())
    }
}
