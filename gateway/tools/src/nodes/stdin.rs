//! What a model gives a job as its stdin: a text, or a file in the workspace.

use std::fs::File;
use std::io::{self, Cursor};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::stream;
use hexis_local::Workspace;
use hexis_mesh::Mesh;
use hexis_store::Job;
use sha2::{Digest, Sha256};
use tokio::task::spawn_blocking;
use tokio_util::io::StreamReader;

use crate::ToolError;

const PIECE: usize = 256 * 1024;

#[derive(Clone)]
pub(super) struct JobStdin {
    source: Arc<Source>,
    /// Its size and its hash, which an approval is of.
    pub summary: String,
}

enum Source {
    Text(String),
    File(File),
}

impl JobStdin {
    pub async fn text(text: String) -> Result<Self, ToolError> {
        Self::of(Arc::new(Source::Text(text))).await
    }

    pub async fn file(workspace: Workspace, path: PathBuf) -> Result<Self, ToolError> {
        Self::of(Arc::new(Source::File(spawn_blocking(move || workspace.open_file(&path)).await??)))
            .await
    }

    /// Fails if the file is no longer the one that was decided on.
    pub async fn check(&self) -> Result<(), ToolError> {
        let is_same = Self::of(Arc::clone(&self.source)).await?.summary == self.summary;
        is_same
            .then_some(())
            .ok_or(ToolError::NotRun("its input has changed since the call was made".to_owned()))
    }

    /// Sends it meanwhile. If that fails, the job is cancelled, and never sees an end.
    pub fn send(self, mesh: &Arc<Mesh>, job: &Job) {
        let (mesh, job) = (Arc::clone(mesh), job.clone());
        let pieces =
            stream::try_unfold((self.source, 0), async |(source, offset): (Arc<Source>, u64)| {
                let reader = Arc::clone(&source);
                let piece = spawn_blocking(move || reader.piece(offset)).await??;
                let next = (source, offset + piece.len() as u64);
                Ok::<_, io::Error>((!piece.is_empty()).then(|| (Cursor::new(piece), next)))
            });
        let reader = StreamReader::new(Box::pin(pieces));
        tokio::spawn(async move {
            if let Err(error) = mesh.send_stdin(&job, 0, reader, true).await {
                tracing::warn!("Job {}: {error}", job.asked.id);
                let _ = mesh.cancel(&job).await;
            }
        });
    }

    async fn of(source: Arc<Source>) -> Result<Self, ToolError> {
        let summarize = move || {
            let (mut hash, mut length) = (Sha256::new(), 0);
            while let piece @ [_, ..] = source.piece(length)?.as_slice() {
                hash.update(piece);
                length += piece.len() as u64;
            }
            let hash: String = hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
            Ok::<_, io::Error>(Self { source, summary: format!("{length} bytes (SHA-256 {hash})") })
        };
        Ok(spawn_blocking(summarize).await??)
    }
}

impl Source {
    /// Empty at the end.
    fn piece(&self, offset: u64) -> io::Result<Vec<u8>> {
        match self {
            Self::Text(text) => {
                Ok(text.as_bytes().get(offset as usize..).unwrap_or_default().to_vec())
            }
            Self::File(file) => {
                let mut piece = vec![0; PIECE];
                let count = file.read_at(&mut piece, offset)?;
                piece.truncate(count);
                Ok(piece)
            }
        }
    }
}
