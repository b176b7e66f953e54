//! Carries one of a child's output pipes into its job.

use std::time::Duration;

use hexis_protocol::limits::OUTPUT_CHUNK;
use hexis_protocol::output::Stream;
use tokio::io::AsyncReadExt;
use tokio::time::Instant;

use super::Job;
use super::job::FLOODED_PIPE;
use super::system::output::{self, Reader};

/// How long a pipe is read after the program has exited, for what its own children still write.
/// Time spent waiting for a slow caller does not count.
const LINGER: Duration = Duration::from_secs(1);

pub(super) struct Pipe {
    /// `None` once every writer has closed it.
    reader: Option<Reader>,
    stream: Stream,
    buffer: Vec<u8>,
}

impl Pipe {
    pub fn new(reader: Reader, stream: Stream) -> Self {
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
        let Some(reader) = self.reader else { return false };
        output::close(reader, &mut self.buffer, |rest| job.write(self.stream, rest)).await
    }

    async fn read(&mut self, job: &Job) {
        let Some(reader) = &mut self.reader else { return };
        self.buffer.clear();
        match reader.read_buf(&mut self.buffer).await {
            Ok(count @ 1..) => {
                if count == OUTPUT_CHUNK && job.written(self.stream) < 16 * FLOODED_PIPE as u64 {
                    output::enlarge(reader);
                }
                job.write(self.stream, &self.buffer[..count]);
            }
            Ok(0) | Err(_) => self.reader = None,
        }
    }
}
