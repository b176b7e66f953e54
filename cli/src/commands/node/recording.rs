//! Sending a recording to a node, and printing its transcript.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use hexis_contract::api::{ShowJob, StageInput};
use hexis_contract::{Job, JobDetail};
use hexis_files::FileError;
use hexis_protocol::{Call, JobId, JobState, input};
use hexis_text as text;

use crate::Result;
use crate::client::Client;

pub struct Recording {
    pub path: PathBuf,
    file: File,
    digest: String,
}

impl Recording {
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

    pub fn call(&self) -> Call {
        Call::transcribe(self.digest.clone())
    }

    pub fn send(&self, client: &Client, job: JobId) -> Result {
        Ok(client.upload(StageInput(job), &self.file)?)
    }
}

/// If `job` made a transcript, prints it. A node wrote it, so it is escaped.
pub fn print_transcript(client: &Client, job: &Job) -> Result {
    if job.call.input().is_some() && job.state == JobState::Succeeded {
        let JobDetail { stdout, .. } = client.call(ShowJob(job.id.to_string()))?;
        for line in stdout.lines() {
            say!("{}", text::escape(line));
        }
    }
    Ok(())
}
