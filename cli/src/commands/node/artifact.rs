//! Saving a job's artifact, such as a capture.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use hexis_contract::Job;
use hexis_contract::api::FetchArtifact;
use hexis_files::{self as files, FileError};
use hexis_protocol::JobState;

use crate::Result;
use crate::client::Client;
use crate::home::Home;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "A job that makes a file, such as a capture")]
pub struct Destination {
    /// Where to save it [default: in your cache folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    overwrite: bool,
}

impl Destination {
    pub fn is_default(&self) -> bool {
        self.output.is_none()
    }

    /// Finds out now, and not after the job, that its file could not be saved.
    pub fn check(&self) -> Result {
        let Some(path) = &self.output else { return Ok(()) };
        match path.symlink_metadata() {
            Ok(found) if !found.is_file() && !found.is_symlink() => {
                Err(format!("{} is not a plain file. Give --output a file name.", path.display())
                    .into())
            }
            Ok(_) if !self.overwrite => Err(exists(path).into()),
            _ => Ok(files::stage(path).map(drop).map_err(FileError::of("write", path))?),
        }
    }

    /// If `job` made an artifact, saves it as a 0600 file and prints the path. An alias's is its
    /// stdout, and goes where that is sent, unless that is a terminal.
    pub fn save(&self, home: &Home, client: &Client, job: &Job) -> Result {
        let kind = job.options.returns(&job.call).artifact();
        let Some(kind) = kind.filter(|_| job.state == JobState::Succeeded) else { return Ok(()) };
        if job.options.image.is_some() && self.is_default() && !io::stdout().is_terminal() {
            io::copy(&mut client.call(FetchArtifact(job.id.to_string()))?, &mut io::stdout())?;
            return Ok(io::stdout().flush()?);
        }
        let cached = home.instance.captures().join(format!("{}.{}", job.id, kind.extension));
        let path = self.output.as_ref().unwrap_or(&cached);
        // A gateway that shares this cache folder has put it there already.
        if self.output.is_some() || !cached.exists() {
            let mut contents = client.call(FetchArtifact(job.id.to_string()))?;
            if self.output.is_none() {
                files::create_dir(&home.instance.captures())?;
            }
            let mut write = || {
                let staged = files::stage(path)?;
                io::copy(&mut contents, &mut staged.as_file())?;
                Ok(if self.overwrite {
                    staged.persist(path)
                } else {
                    staged.persist_noclobber(path)
                }?)
            };
            match write().map_err(FileError::of("write", path)) {
                Err(error) if error.is(ErrorKind::AlreadyExists) => return Err(exists(path).into()),
                written => written?,
            };
        }
        say!("{}", path.display());
        Ok(())
    }
}

fn exists(path: &Path) -> String {
    format!("{} exists already. To replace it, add --overwrite.", path.display())
}
