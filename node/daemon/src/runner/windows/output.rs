//! The daemon's end of a program's stdout or stderr.

use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::time::timeout;

use crate::runner::job::FLOODED_PIPE;

/// A pipe that is silent for so long is empty. It cannot be asked, since a thread waits on it.
const SILENCE: Duration = Duration::from_millis(100);
/// After so long, what comes is new and was not waiting.
const LONGEST: Duration = Duration::from_secs(1);

pub type Reader = Box<dyn AsyncRead + Send + Unpin>;

/// The size of a pipe is fixed.
pub fn enlarge(_: &Reader) {}

/// Shows `take` what is in the pipe now, and says whether some process still holds it open. All
/// that comes later is discarded, for as long as the daemon runs.
pub async fn close(mut pipe: Reader, buffer: &mut Vec<u8>, take: impl Fn(&[u8])) -> bool {
    let (began, mut taken) = (tokio::time::Instant::now(), 0);
    while taken < FLOODED_PIPE && began.elapsed() < LONGEST {
        buffer.clear();
        match timeout(SILENCE, pipe.read_buf(buffer)).await {
            Ok(Ok(count @ 1..)) => taken += count,
            Ok(_) => return false,
            Err(_) => break,
        }
        take(buffer);
    }
    tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
    true
}
