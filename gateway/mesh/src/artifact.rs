//! A job's artifact, which goes to a file as it arrives instead of into the job's record.

use std::io;
use std::path::PathBuf;

use hexis_protocol::capability::Artifact;
use hexis_protocol::output::Output;
use hexis_protocol::{JobId, JobState, Outcome};
use hexis_store::JobFile;
use tokio::fs::{self, File};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::Mesh;

pub(crate) struct ArtifactFile {
    job: JobId,
    kind: &'static Artifact,
    path: PathBuf,
    file: File,
    length: u64,
}

impl ArtifactFile {
    /// Goes on with what an earlier gateway process had received.
    pub async fn open(mesh: &Mesh, job: JobId, kind: &'static Artifact) -> Result<Self, Outcome> {
        let path = mesh.artifact_path(job, kind);
        let open = async {
            fs::DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(&mesh.folders.artifacts)
                .await?;
            let file = File::options().create(true).append(true).mode(0o600).open(&path).await?;
            Ok(Self { job, kind, path: path.clone(), length: file.metadata().await?.len(), file })
        };
        open.await.map_err(|error| unsaved(&path, &error))
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub async fn put(&mut self, piece: &Output) -> Result<(), Outcome> {
        let Artifact { noun, max_bytes, .. } = self.kind;
        if piece.offset != self.length {
            return Err(failed(format!("the {noun} was interrupted on its way. Take another.")));
        }
        if piece.end() > *max_bytes {
            return Err(failed(format!("the {noun} is over the limit of {} MiB", max_bytes >> 20)));
        }
        self.file.write_all(&piece.data).await.map_err(|error| unsaved(&self.path, &error))?;
        self.length = piece.end();
        Ok(())
    }

    /// Makes the file durable if the job succeeded, and otherwise removes what there is of it.
    pub async fn finish(mut self, mesh: &Mesh, mut outcome: Outcome) -> Outcome {
        if outcome.state() == JobState::Succeeded {
            outcome = match self.seal(mesh).await {
                Ok(true) => return outcome,
                Ok(false) => {
                    let kind = self.kind.extension.to_uppercase();
                    failed(format!("the node sent something other than a {kind}"))
                }
                Err(error) => unsaved(&self.path, &error),
            };
        }
        let _ = fs::remove_file(&self.path).await;
        outcome
    }

    /// Says whether it is of its kind.
    async fn seal(&mut self, mesh: &Mesh) -> io::Result<bool> {
        self.file.flush().await?;
        self.file.sync_all().await?;
        let (signature, mut start) = (self.kind.signature, Vec::new());
        File::open(&self.path).await?.take(signature.len() as u64).read_to_end(&mut start).await?;
        if start == signature {
            mesh.share(JobFile::Artifact(self.job), &self.path).await?;
        }
        Ok(start == signature)
    }
}

fn failed(reason: String) -> Outcome {
    Outcome::new(JobState::Failed, reason)
}

fn unsaved(path: &std::path::Path, error: &io::Error) -> Outcome {
    failed(format!(
        "the gateway cannot write {}: {error}. Mend that, and take another.",
        path.display()
    ))
}
