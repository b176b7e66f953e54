//! A file that goes to a node with a job, such as a recording.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use hexis_contract::api::StageInput;
use hexis_files::FileError;
use hexis_protocol::{JobId, input};

use crate::Result;
use crate::client::Client;

pub struct Input {
    pub path: PathBuf,
    file: File,
    pub digest: String,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || -> io::Result<Self> {
            let mut file = File::open(path)?;
            input::check_length(file.metadata()?.len())?;
            let digest = input::digest(&file)?;
            file.rewind()?;
            Ok(Self { path: path.to_owned(), file, digest })
        };
        Ok(open().map_err(FileError::of("send", path))?)
    }

    pub fn send(&self, client: &Client, job: JobId) -> Result {
        Ok(client.upload(StageInput(job), &self.file)?)
    }
}
