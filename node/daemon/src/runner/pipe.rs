//! Carries one of a child's output pipes into its job.

use std::os::fd::AsFd;
use std::time::Duration;

use hexis_protocol::limits::OUTPUT_CHUNK;
use hexis_protocol::output::Stream;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::time::Instant;

use super::{Job, process};

/// How long a pipe is read after the program has exited, for what its own children still write.
/// Time spent waiting for a slow caller does not count.
const LINGER: Duration = Duration::from_secs(1);

pub(super) struct Pipe {
    /// `None` once every writer has closed it.
    reader: Option<Receiver>,
    stream: Stream,
    buffer: Vec<u8>,
}

impl Pipe {
    pub fn new(reader: Receiver, stream: Stream) -> Self {
        Self { reader: Some(reader), stream, buffer: Vec::with_capacity(OUTPUT_CHUNK) }
    }

    /// Relays at the caller's pace. Returns only if the stream passes `limit`. Cancel-safe.
    pub async fn relay(&mut self, job: &Job, limit: u64) {
        while job.written(self.stream) <= limit {
            if self.reader.is_none() {
                std::future::pending::<()>().await;
            }
            job.room(self.stream).await;
            self.read(job).await;
        }
    }

    /// Relays until the pipe closes or has had its time. Cancel-safe.
    pub async fn linger(&mut self, job: &Job) {
        let mut left = LINGER;
        while self.reader.is_some() && !left.is_zero() {
            job.room_for_the_rest(self.stream).await;
            let began = Instant::now();
            let _ = tokio::time::timeout(left, self.read(job)).await;
            left = left.saturating_sub(began.elapsed());
        }
    }

    /// Takes what is in the pipe now, and says whether some process still holds it open.
    pub async fn close(mut self, job: &Job) -> bool {
        let waiting = self.reader.as_ref().and_then(|pipe| rustix::io::ioctl_fionread(pipe).ok());
        let end = job.written(self.stream) + waiting.unwrap_or(0);
        while self.reader.is_some() && job.written(self.stream) < end {
            self.read(job).await;
        }
        let Some(reader) = self.reader else { return false };
        // The pipe does not block, so this is either its end or a sign of a writer.
        let held = rustix::io::read(&reader, &mut [0]) != Ok(0);
        if held && let Err(error) = reader.as_fd().try_clone_to_owned().and_then(process::drain) {
            tracing::warn!("What a job left running may die at its next write: cat: {error}");
        }
        held
    }

    async fn read(&mut self, job: &Job) {
        let Some(reader) = &mut self.reader else { return };
        self.buffer.clear();
        match reader.read_buf(&mut self.buffer).await {
            Ok(count @ 1..) => {
                // A program that fills its pipe is then woken less often.
                #[cfg(target_os = "linux")]
                if count == OUTPUT_CHUNK
                    && job.written(self.stream) < 16 * super::job::FLOODED_PIPE as u64
                {
                    let _ = rustix::pipe::fcntl_setpipe_size(&*reader, super::job::FLOODED_PIPE);
                }
                job.write(self.stream, &self.buffer[..count]);
            }
            Ok(0) | Err(_) => self.reader = None,
        }
    }
}
