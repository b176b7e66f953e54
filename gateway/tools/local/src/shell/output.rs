//! Keeps both ends of what a command prints: the start says what it did, and the end how it went.

use std::collections::VecDeque;

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::text;

const CHUNK_BYTES: usize = 64 << 10;
const STDERR_LABEL: &str = "[stderr]\n";

pub(super) struct Stream {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    /// The size of each end. It is the whole limit, so the seam between them is never shown.
    keep: usize,
    total: u64,
}

impl Stream {
    pub(super) fn new(limit: usize) -> Self {
        Self { head: Vec::new(), tail: VecDeque::new(), keep: limit, total: 0 }
    }

    pub(super) async fn read(&mut self, pipe: Option<impl AsyncRead + Unpin>) {
        self.read_until(pipe, None).await;
    }

    /// Stops early at a whole line with `mark`.
    pub(super) async fn read_until(
        &mut self,
        pipe: Option<impl AsyncRead + Unpin>,
        mark: Option<&str>,
    ) {
        let Some(mut pipe) = pipe else { return };
        let mut chunk = vec![0; CHUNK_BYTES];
        while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
            let (head, tail) = chunk[..length].split_at(length.min(self.keep - self.head.len()));
            self.head.extend_from_slice(head);
            self.tail.extend(tail);
            self.tail.drain(..self.tail.len().saturating_sub(self.keep));
            self.total += length as u64;
            let found =
                mark.and_then(|mark| memchr::memmem::find(&chunk[..length], mark.as_bytes()));
            if found.is_some_and(|start| chunk[start..length].contains(&b'\n')) {
                return;
            }
        }
    }

    /// Removes the last line that begins with the word `mark`, and gives the rest of that line.
    pub(super) fn take_line(&mut self, mark: &str) -> Option<String> {
        self.head.extend(self.tail.drain(..));
        let start = memchr::memmem::rfind(&self.head, mark.as_bytes())?;
        let end = start + memchr::memchr(b'\n', &self.head[start..])?;
        let line = Vec::from_iter(self.head.drain(start..=end));
        self.total -= line.len() as u64;
        Some(String::from_utf8_lossy(&line[mark.len()..]).trim().to_owned())
    }

    fn into_text(mut self) -> (String, u64) {
        self.head.extend(self.tail);
        let mut text = String::from_utf8_lossy(&self.head).into_owned();
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        (text, self.total)
    }
}

pub(super) fn report(stdout: Stream, stderr: Stream, ending: &str, limit: usize) -> String {
    let ((stdout, stdout_total), (stderr, stderr_total)) = (stdout.into_text(), stderr.into_text());
    let label = if stderr.is_empty() { "" } else { STDERR_LABEL };
    let room = limit.saturating_sub(label.len() + ending.len() + "\n[]".len());
    // Each stream has half, and whatever the other does not need.
    let stderr = ends(&stderr, stderr_total, (room / 2).max(room.saturating_sub(stdout.len())));
    let stdout = ends(&stdout, stdout_total, room.saturating_sub(stderr.len()));
    text::noted(&format!("{stdout}{label}{stderr}"), ending, limit)
}

fn ends(text: &str, total: u64, room: usize) -> String {
    if text.len() <= room {
        return text.to_owned();
    }
    let note = format!("\n[Cut from {total} bytes. For all of it, redirect it to a file.]\n");
    let half = room.saturating_sub(note.len()) / 2;
    format!("{}{note}{}", text::head(text, half), text::tail(text, half))
}
