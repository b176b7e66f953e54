//! Getting the model onto this machine.

use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hexis_files::{self as files, FileError};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use crate::model::{PARTS, Part};
use crate::{Model, PullError};

const HUB: &str = "https://huggingface.co";
const CONNECT_PATIENCE: Duration = Duration::from_secs(15);
/// A mirror may fetch the file before it begins to answer.
const ANSWER_PATIENCE: Duration = Duration::from_secs(120);
/// Enough for the weights at 20 kB/s.
const BODY_PATIENCE: Duration = Duration::from_secs(20 * 60);

#[derive(Debug, Clone)]
pub enum Origin {
    /// The address of Hugging Face, or of a mirror.
    Hub(String),
    /// A copy of the model's repository, or of [`Model::folder`].
    Folder(PathBuf),
}

impl Origin {
    /// The hub that `HF_ENDPOINT` names, or else Hugging Face.
    pub fn hub() -> Self {
        let named = env::var("HF_ENDPOINT").ok().filter(|address| !address.is_empty());
        Self::Hub(named.unwrap_or_else(|| HUB.to_owned()))
    }
}

impl Model {
    /// Fetches the files that are missing or damaged, and blocks meanwhile. A file appears whole
    /// and checked, or not at all. The steps told to `advance` add up to [`Self::SIZE`].
    pub fn pull(&self, origin: &Origin, advance: &dyn Fn(u64)) -> Result<(), PullError> {
        for part in &PARTS {
            if self.read(part).is_ok() {
                advance(part.size);
                continue;
            }
            let bytes = match origin {
                Origin::Hub(hub) => download(hub, part, advance)?,
                Origin::Folder(folder) => copy(folder, part, advance)?,
            };
            files::create_dir(self.folder())?;
            files::replace(&self.path(part), &bytes)?;
        }
        Ok(())
    }
}

fn download(hub: &str, part: &Part, advance: &dyn Fn(u64)) -> Result<Vec<u8>, PullError> {
    let url = format!("{}/{}/resolve/main/{}", hub.trim_end_matches('/'), Model::NAME, part.path);
    let failed = |why: String| PullError::Download { url: url.clone(), why };
    let answer = agent().get(&url).call().map_err(|error| failed(error.into_io().to_string()))?;
    let bytes = part.take_from(Watched { source: answer.into_body().into_reader(), advance });
    let bytes = bytes.map_err(|error| failed(error.to_string()))?;
    bytes.ok_or(PullError::Checksum { origin: url, expected: part.sha256 })
}

fn copy(folder: &Path, part: &Part, advance: &dyn Fn(u64)) -> Result<Vec<u8>, PullError> {
    let path = [part.path, part.name()].map(|name| folder.join(name));
    let path = (path.into_iter().find(|path| path.is_file()))
        .ok_or_else(|| PullError::NotInFolder { folder: folder.to_owned(), file: part.path })?;
    let bytes = File::open(&path).and_then(|source| part.take_from(Watched { source, advance }));
    (bytes.map_err(FileError::of("read", &path))?).ok_or_else(|| PullError::Checksum {
        origin: path.display().to_string(),
        expected: part.sha256,
    })
}

fn agent() -> Agent {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider);
    Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(Some(CONNECT_PATIENCE))
        .timeout_recv_response(Some(ANSWER_PATIENCE))
        .timeout_recv_body(Some(BODY_PATIENCE))
        .build()
        .new_agent()
}

struct Watched<'a, R> {
    source: R,
    advance: &'a dyn Fn(u64),
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.source.read(buffer).inspect(|count| (self.advance)(*count as u64))
    }
}
