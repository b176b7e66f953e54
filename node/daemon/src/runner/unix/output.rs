//! The daemon's end of a program's stdout or stderr.

use std::os::fd::AsFd;

use tokio::io::AsyncReadExt;
pub use tokio::net::unix::pipe::Receiver as Reader;

use super::process;

/// For a program with much output, which is then woken less often.
pub fn enlarge(_pipe: &Reader) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(_pipe, crate::runner::job::FLOODED_PIPE);
}

/// Shows `take` what is in the pipe now, and says whether some process still holds it open. All
/// that comes later is discarded.
pub async fn close(mut pipe: Reader, buffer: &mut Vec<u8>, take: impl Fn(&[u8])) -> bool {
    let mut waiting = rustix::io::ioctl_fionread(&pipe).unwrap_or(0);
    while waiting > 0 {
        buffer.clear();
        let Ok(count @ 1..) = pipe.read_buf(buffer).await else { return false };
        take(buffer);
        waiting = waiting.saturating_sub(count as u64);
    }
    // The pipe does not block, so this is either its end or a sign of a writer.
    let held = rustix::io::read(&pipe, &mut [0]) != Ok(0);
    if held && let Err(error) = pipe.as_fd().try_clone_to_owned().and_then(process::drain) {
        tracing::warn!("What a job left running may die at its next write: cat: {error}");
    }
    held
}
