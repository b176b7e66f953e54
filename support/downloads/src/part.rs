//! One file of a model, and how to know it.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use md5::Md5;
use sha2::{Digest, Sha256};

#[derive(Debug, Clone)]
pub struct Part {
    /// Such as `openai/whisper-tiny`.
    pub repository: &'static str,
    /// Its path in the repository.
    pub path: Cow<'static, str>,
    /// In bytes.
    pub size: u64,
    pub checksum: Checksum,
}

/// In hex.
#[derive(Debug, Clone)]
pub enum Checksum {
    Sha256(&'static str),
    /// From a repository's own index, so it shows damage and not forgery.
    Md5(String),
    /// For a user's own file.
    SizeOnly,
}

impl Part {
    pub const fn pinned(
        repository: &'static str,
        path: &'static str,
        size: u64,
        sha256: &'static str,
    ) -> Self {
        Self { repository, path: Cow::Borrowed(path), size, checksum: Checksum::Sha256(sha256) }
    }

    pub fn name(&self) -> &str {
        last_name(&self.path)
    }

    /// Whether `source` holds this very file.
    pub fn matches(&self, source: impl Read) -> io::Result<bool> {
        let mut source = source.take(self.size + 1);
        let alike = match &self.checksum {
            Checksum::Sha256(expected) => digest::<Sha256>(&mut source)? == *expected,
            Checksum::Md5(expected) => digest::<Md5>(&mut source)? == *expected,
            Checksum::SizeOnly => io::copy(&mut source, &mut io::sink()).map(|_| true)?,
        };
        Ok(alike && source.limit() == 1)
    }

    pub(crate) fn is_at(&self, path: &Path) -> bool {
        File::open(path).and_then(|file| self.matches(file)).unwrap_or(false)
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sha256(sum) => write!(formatter, "SHA-256 {sum}"),
            Self::Md5(sum) => write!(formatter, "MD5 {sum}"),
            Self::SizeOnly => formatter.write_str("its size changed"),
        }
    }
}

pub(crate) fn last_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn digest<D: Digest>(source: impl Read) -> io::Result<String> {
    let (mut digest, mut source) = (D::new(), BufReader::with_capacity(1 << 16, source));
    loop {
        let bytes = source.fill_buf()?;
        if bytes.is_empty() {
            return Ok(hex::encode(digest.finalize()));
        }
        digest.update(bytes);
        let count = bytes.len();
        source.consume(count);
    }
}
