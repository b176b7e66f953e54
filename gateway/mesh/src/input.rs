//! A job's input, which waits in a file until the node asks for it.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use hexis_protocol::frame::{self, FrameError};
use hexis_protocol::limits::{MAX_AUDIO_FILE, OUTPUT_CHUNK};
use hexis_protocol::message::JobControl;
use hexis_protocol::{JobId, input};
use hexis_store::{JobFile, StoreError};
use jiff::Timestamp;
use quinn::SendStream;
use tokio::fs::{self, File};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use crate::Mesh;
use crate::feed::Feed;
use crate::job_files::{files_in, job_of};

/// How long an input waits for its job to be submitted.
const UNCLAIMED: Duration = Duration::from_secs(10 * 60);

impl Mesh {
    /// Keeps `source` for the job that is about to be submitted with this id.
    pub async fn stage_input(&self, job: JobId, source: impl AsyncRead + Unpin) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.folders.inputs).await?;
        // A name of its own, so that a failed upload leaves an earlier one whole.
        let partial = self.input_path(JobId::random());
        let staged = async {
            let mut file =
                File::options().create_new(true).write(true).mode(0o600).open(&partial).await?;
            let source = tokio::io::BufReader::with_capacity(16 * OUTPUT_CHUNK, source);
            input::check_length(
                tokio::io::copy_buf(&mut source.take(MAX_AUDIO_FILE + 1), &mut file).await?,
            )?;
            file.flush().await?;
            file.sync_all().await?;
            fs::rename(&partial, self.input_path(job)).await?;
            self.share(JobFile::Input(job), &self.input_path(job)).await
        };
        let staged = staged.await;
        let _ = fs::remove_file(&partial).await;
        staged
    }

    pub async fn drop_input(&self, job: JobId) {
        let _ = fs::remove_file(self.input_path(job)).await;
        if self.store.is_shared() {
            let _ = self.store.remove_job_file(JobFile::Input(job)).await;
        }
    }

    pub(crate) async fn has_input(&self, job: JobId) -> bool {
        self.open(JobFile::Input(job), &self.input_path(job)).await.is_ok()
    }

    /// Stops early for a cancel. A file that cannot be read goes short, and fails the node's check.
    pub(crate) async fn send_input(
        &self,
        job: JobId,
        feed: &Feed,
        send: &mut SendStream,
    ) -> Result<(), FrameError> {
        if let Ok(mut file) = self.open(JobFile::Input(job), &self.input_path(job)).await {
            let mut piece = vec![0; OUTPUT_CHUNK];
            while let Ok(count @ 1..) = file.read(&mut piece).await {
                if feed.standing().borrow().cancelled {
                    return Ok(());
                }
                frame::write(send, &JobControl::Input(piece[..count].to_vec().into())).await?;
            }
        }
        frame::write(send, &JobControl::Input(Vec::new().into())).await
    }

    /// Removes the inputs of jobs that ended unsent, or were never submitted.
    pub(crate) async fn sweep_inputs(&self) -> Result<(), StoreError> {
        let own = files_in(&self.folders.inputs).await;
        let mut inputs: Vec<_> =
            own.iter().filter_map(|(path, at)| Some((job_of(path)?, *at))).collect();
        for (file, staged_at) in self.shared_files().await? {
            if let JobFile::Input(job) = file {
                inputs.push((job, staged_at));
            }
        }
        for (id, staged_at) in inputs {
            let is_old = staged_at + UNCLAIMED < Timestamp::now();
            if self.store.job(id).await?.map_or(is_old, |job| job.state.is_settled()) {
                self.drop_input(id).await;
            }
        }
        Ok(())
    }

    fn input_path(&self, job: JobId) -> PathBuf {
        self.folders.inputs.join(job.to_string())
    }
}
