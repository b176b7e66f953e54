//! A capture's PNG, which goes to a file as it arrives instead of into the job's record.

use std::io;
use std::path::{Path, PathBuf};

use hexis_protocol::limits::MAX_CAPTURE;
use hexis_protocol::message::Output;
use hexis_protocol::{JobId, JobState, Outcome};
use jiff::Timestamp;
use tokio::fs::{self, File};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::Mesh;

const PNG_SIGNATURE: &[u8; 8] = b"\x89PNG\r\n\x1a\n";

impl Mesh {
    /// Where a capture is kept. The file is whole only if its job succeeded.
    pub fn capture_path(&self, job: JobId) -> PathBuf {
        self.folders.captures.join(format!("{job}.png"))
    }

    /// Deletes the captures that were taken before `cutoff`.
    pub async fn prune_captures(&self, cutoff: Timestamp) {
        let Ok(mut files) = fs::read_dir(&self.folders.captures).await else { return };
        while let Ok(Some(file)) = files.next_entry().await {
            let name = file.file_name();
            let job =
                name.to_str().and_then(|name| name.strip_suffix(".png")?.parse::<JobId>().ok());
            let taken = file.metadata().await.and_then(|file| file.modified());
            if job.is_some()
                && taken.is_ok_and(|at| Timestamp::try_from(at).is_ok_and(|at| at < cutoff))
            {
                let _ = fs::remove_file(file.path()).await;
            }
        }
    }
}

pub(crate) struct Capture {
    path: PathBuf,
    file: File,
    length: u64,
}

impl Capture {
    /// Goes on with what an earlier gateway process had received.
    pub async fn open(path: &Path) -> Result<Self, Outcome> {
        let open = async {
            let folder = path.parent().unwrap_or(path);
            fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).await?;
            let file = File::options().create(true).append(true).mode(0o600).open(path).await?;
            Ok(Self { path: path.to_owned(), length: file.metadata().await?.len(), file })
        };
        open.await.map_err(|error| unsaved(path, &error))
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub async fn put(&mut self, piece: &Output) -> Result<(), Outcome> {
        if piece.offset != self.length {
            return Err(failed("the image was interrupted on its way. Take another."));
        }
        if piece.end() > MAX_CAPTURE {
            return Err(failed(&format!(
                "the image is over the limit of {} MiB",
                MAX_CAPTURE >> 20
            )));
        }
        self.file.write_all(&piece.data).await.map_err(|error| unsaved(&self.path, &error))?;
        self.length = piece.end();
        Ok(())
    }

    /// Makes the image durable if the job succeeded, and otherwise removes what there is of it.
    pub async fn finish(mut self, mut outcome: Outcome) -> Outcome {
        if outcome.state() == JobState::Succeeded {
            outcome = match self.seal().await {
                Ok(true) => return outcome,
                Ok(false) => failed("the node sent something other than a PNG"),
                Err(error) => unsaved(&self.path, &error),
            };
        }
        let _ = fs::remove_file(&self.path).await;
        outcome
    }

    async fn seal(&mut self) -> io::Result<bool> {
        self.file.flush().await?;
        self.file.sync_all().await?;
        let mut start = Vec::new();
        File::open(&self.path)
            .await?
            .take(PNG_SIGNATURE.len() as u64)
            .read_to_end(&mut start)
            .await?;
        Ok(start == PNG_SIGNATURE)
    }
}

fn failed(reason: &str) -> Outcome {
    Outcome::new(JobState::Failed, reason)
}

fn unsaved(path: &Path, error: &io::Error) -> Outcome {
    failed(&format!(
        "the gateway cannot write {}: {error}. Mend that, and take another.",
        path.display()
    ))
}
