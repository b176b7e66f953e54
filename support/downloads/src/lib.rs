//! Gets the files of a model from Hugging Face, a mirror or a folder. A file appears whole and
//! checked, or not at all, and a download that was cut goes on where it stopped.

mod download;
mod part;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::{env, fmt};

use hexis_files::{self as files, FileError};

pub use part::{Checksum, Part};

const HUGGING_FACE: &str = "https://huggingface.co";

#[derive(Debug, Clone)]
pub enum Origin {
    /// The address of Hugging Face, or of a mirror.
    Hub(String),
    /// A copy of the repository or of its files, or a folder that holds one under its name.
    Folder(PathBuf),
}

/// Names the cause. The caller adds the command to type next.
#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("cannot download {url}: {why}. HF_ENDPOINT can name a mirror")]
    Download { url: String, why: String },
    #[error("{} has no {file} of the repository {repository}", folder.display())]
    NotInFolder { folder: PathBuf, repository: &'static str, file: String },
    #[error("{origin} is not the file that Hexis expects ({expected}), so it was not kept")]
    Checksum { origin: String, expected: Checksum },
}

impl Origin {
    /// The hub that `HF_ENDPOINT` names, or else Hugging Face.
    pub fn hub() -> Self {
        let named = env::var("HF_ENDPOINT").ok().filter(|address| !address.is_empty());
        Self::Hub(named.unwrap_or_else(|| HUGGING_FACE.to_owned()))
    }

    /// Puts `part` into `folder` under its name, unless it is there, and blocks meanwhile. The
    /// steps told to `advance` add up to its size.
    pub fn fetch(
        &self,
        part: &Part,
        folder: &Path,
        advance: &dyn Fn(u64),
    ) -> Result<PathBuf, DownloadError> {
        files::create_dir(folder)?;
        let _alone = lock(folder)?;
        let path = folder.join(part.name());
        if part.is_at(&path) {
            advance(part.size);
            return Ok(path);
        }
        let partial = folder.join(format!("{}.part", part.name()));
        let mut progress = Progress { reached: 0, advance };
        let origin = match self {
            Self::Hub(hub) => {
                let url = download::url(hub, part.repository, &part.path);
                download::resume(&url, part, &partial, &mut progress)?;
                url
            }
            Self::Folder(folder) => {
                let source = find(folder, part.repository, &part.path)?;
                let from = File::open(&source).map_err(FileError::of("read", &source))?;
                files::remove(&partial)?;
                progress.append(from, &partial, part)?.map_err(FileError::of("read", &source))?;
                source.display().to_string()
            }
        };
        if !part.is_at(&partial) {
            files::remove(&partial)?;
            return Err(DownloadError::Checksum { origin, expected: part.checksum.clone() });
        }
        let publish = File::open(&partial)
            .and_then(|file| file.sync_all())
            .and_then(|()| fs::rename(&partial, &path));
        publish.map_err(FileError::of("write", &path))?;
        Ok(path)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hub(address) => formatter.write_str(address),
            Self::Folder(folder) => folder.display().fmt(formatter),
        }
    }
}

/// A small file of a repository on `hub` for which no checksum is known, such as its index.
pub fn read(hub: &str, repository: &str, path: &str) -> Result<Vec<u8>, DownloadError> {
    download::whole(&download::url(hub, repository, path))
}

/// Where in an [`Origin::Folder`] a repository's file is.
pub fn find(folder: &Path, repository: &'static str, path: &str) -> Result<PathBuf, DownloadError> {
    [repository, part::last_name(repository), ""]
        .into_iter()
        .flat_map(|copy| [path, part::last_name(path)].map(|file| folder.join(copy).join(file)))
        .find(|candidate| candidate.is_file())
        .ok_or_else(|| DownloadError::NotInFolder {
            folder: folder.to_owned(),
            repository,
            file: path.to_owned(),
        })
}

/// Waits until no other process holds `folder`, and holds it until the result is dropped.
pub fn lock(folder: &Path) -> Result<File, FileError> {
    let held = File::open(folder).and_then(|handle| handle.lock().map(|()| handle));
    held.map_err(FileError::of("lock", folder))
}

/// Tells of each byte once, though a download may start again.
struct Progress<'a> {
    reached: u64,
    advance: &'a dyn Fn(u64),
}

impl Progress<'_> {
    fn reach(&mut self, position: u64) {
        (self.advance)(position.saturating_sub(self.reached));
        self.reached = self.reached.max(position);
    }

    /// Adds `source` to the file, but no more than shows it to be too long. The inner error is
    /// the source's.
    fn append(
        &mut self,
        source: impl Read,
        path: &Path,
        part: &Part,
    ) -> Result<io::Result<()>, FileError> {
        let file = File::options().create(true).append(true).open(path);
        let mut file = file.map_err(FileError::of("write", path))?;
        let mut position = length(path);
        let mut source = source.take((part.size + 1).saturating_sub(position));
        let mut buffer = vec![0; 1 << 16];
        loop {
            self.reach(position.min(part.size));
            let count = match source.read(&mut buffer) {
                Ok(0) => return Ok(Ok(())),
                Ok(count) => count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Ok(Err(error)),
            };
            file.write_all(&buffer[..count]).map_err(FileError::of("write", path))?;
            position += count as u64;
        }
    }
}

fn length(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |file| file.len())
}
