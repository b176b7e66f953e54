//! A server's process, which ends with all that it started, and can neither fill memory nor the log.

use std::io;
use std::pin::Pin;
use std::process::Stdio;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use hexis_text as text;
use process_wrap::tokio::CommandWrap;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader, ReadBuf};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::{Fault, MAX_MESSAGE, Program, lock};

/// Between TERM and KILL.
const GRACE: Duration = Duration::from_secs(1);
/// What a server may write between two of our requests.
const ALLOWANCE: usize = 2 * MAX_MESSAGE;
/// What a line counts for besides its bytes, since each one is parsed.
const LINE_COST: usize = 2048;
const LOGGED_EACH_MINUTE: usize = 200;
/// Of stderr: the longest logged line, and how much is kept for an error's text.
const EXCERPT: usize = 1000;

static STOPPING: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);
static CHILDREN: LazyLock<TaskTracker> = LazyLock::new(TaskTracker::new);

/// Dropping this ends the process.
pub(crate) struct Child {
    shared: Arc<Shared>,
    /// How it ended.
    status: watch::Receiver<Option<String>>,
}

struct Shared {
    written: AtomicUsize,
    stderr: Mutex<String>,
    end: CancellationToken,
}

/// A server's stdout, which fails once the server has written more than it was asked for.
pub(crate) struct Metered(ChildStdout, Arc<Shared>);

/// Ends every server of this process, which is about to exit.
pub async fn end_all() {
    STOPPING.cancel();
    CHILDREN.close();
    CHILDREN.wait().await;
}

impl Child {
    pub fn spawn(label: &str, program: &Program) -> io::Result<(Self, (Metered, ChildStdin))> {
        let (name, args) = program.argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(name);
        command.args(args).env_clear().envs(&program.env).current_dir(&program.cwd);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = grouped(command).spawn()?;
        let pipes = child.stdin().take().zip(child.stdout().take()).zip(child.stderr().take());
        let ((stdin, stdout), stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;

        let (written, said) = Default::default();
        let shared = Arc::new(Shared { written, stderr: said, end: STOPPING.child_token() });
        let (report, status) = watch::channel(None);
        let mut relay = tokio::spawn(relay(
            label.to_owned(),
            program.all_secrets(),
            stderr,
            Arc::clone(&shared),
        ));
        let end = shared.end.clone();
        CHILDREN.spawn(async move {
            if end.run_until_cancelled(child.wait()).await.is_none() {
                // On Windows, the end of its stdin is all that asks it to leave.
                #[cfg(unix)]
                let _ = child.signal(rustix::process::Signal::TERM.as_raw());
                let _ = timeout(GRACE, child.wait()).await;
            }
            // The group, and then the server itself, in case it has left that.
            let _ = child.start_kill();
            let _ = child.inner_mut().start_kill();
            let status = child.wait().await;
            let _ = timeout(GRACE, &mut relay).await;
            relay.abort();
            report.send_replace(Some(status.map_or_else(|e| e.to_string(), |s| s.to_string())));
        });
        Ok((Self { shared: Arc::clone(&shared), status }, (Metered(stdout, shared), stdin)))
    }

    /// Notes that it was asked something, and so may write again.
    pub fn ask(&self) {
        if !self.shared.end.is_cancelled() {
            self.shared.written.store(0, Relaxed);
        }
    }

    pub fn has_ended(&self) -> bool {
        self.status.borrow().is_some() || self.shared.end.is_cancelled()
    }

    /// Why its pipe closed.
    pub async fn cause(&self) -> Fault {
        if self.shared.written.load(Relaxed) > ALLOWANCE {
            return Fault::Flooded;
        }
        let mut status = self.status.clone();
        let _ = timeout(2 * GRACE, status.wait_for(Option::is_some)).await;
        Fault::Ended(status.borrow().clone().unwrap_or_else(|| "it closed its output".to_owned()))
    }

    pub fn stderr(&self) -> String {
        lock(&self.shared.stderr).clone()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.shared.end.cancel();
    }
}

impl AsyncRead for Metered {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.1.written.load(Relaxed) > ALLOWANCE {
            self.1.end.cancel();
            return Poll::Ready(Err(io::ErrorKind::QuotaExceeded.into()));
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.0).poll_read(context, buffer))?;
        let new = &buffer.filled()[before..];
        let lines = new.iter().filter(|byte| **byte == b'\n').count();
        self.1.written.fetch_add(new.len() + lines * LINE_COST, Relaxed);
        Poll::Ready(Ok(()))
    }
}

#[cfg(unix)]
fn grouped(command: Command) -> CommandWrap {
    let mut command = CommandWrap::from(command);
    command.wrap(process_wrap::tokio::ProcessGroup::leader());
    command
}

/// With `KillOnDrop`, the job object also ends when this process is killed.
#[cfg(windows)]
fn grouped(command: Command) -> CommandWrap {
    use process_wrap::tokio::{JobObject, KillOnDrop};
    let mut command = CommandWrap::from(command);
    command.wrap(KillOnDrop).wrap(JobObject);
    command
}

async fn relay(label: String, secrets: Vec<String>, stderr: ChildStderr, shared: Arc<Shared>) {
    let (mut stderr, mut bytes) = (BufReader::new(stderr), Vec::new());
    let (mut minute, mut count) = (Instant::now(), 0);
    while let Ok(1..) = (&mut stderr).take(EXCERPT as u64).read_until(b'\n', &mut bytes).await {
        let line =
            text::escape(&text::redact(String::from_utf8_lossy(&bytes).trim_end(), &secrets));
        bytes.clear();
        if minute.elapsed().as_secs() >= 60 {
            (minute, count) = (Instant::now(), 0);
        }
        count += 1;
        if count <= LOGGED_EACH_MINUTE {
            tracing::info!("From {label}: {line}");
        } else if count % LOGGED_EACH_MINUTE == 0 {
            // Slows a flood down, at its own expense.
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        let mut kept = lock(&shared.stderr);
        kept.extend([line.as_str(), "\n"]);
        let excess = kept.ceil_char_boundary(kept.len().saturating_sub(EXCERPT));
        kept.drain(..excess);
    }
}
