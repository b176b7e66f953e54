//! Sees one request to a share through, on a thread of its own.

use std::io::{self, BufWriter, Cursor, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hexis_policy::FileTask;
use hexis_protocol::capability::ShareCommand;
use hexis_protocol::limits::OUTPUT_CHUNK;
use hexis_protocol::output::Stream;
use hexis_protocol::{JobState, Outcome, ShareName};
use hexis_transfer::{Destination, RelativePath, Report, Root, Source, Summary, TransferError};
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::Job;

/// How long a copy that is ended gets to put its files in order.
const TIDYING: Duration = Duration::from_secs(4);

/// The job's streams, for a thread that may block.
#[derive(Clone)]
struct Streams {
    job: Arc<Job>,
    runtime: Handle,
    ended: CancellationToken,
}

struct Input(Streams, Cursor<Vec<u8>>);
struct Output(Streams, Stream);

/// With the hash of what was copied, if anything was.
pub(super) async fn run(
    task: &FileTask,
    share: Option<ShareName>,
    barred: Vec<PathBuf>,
    timeout: Duration,
    job: &Arc<Job>,
) -> (Outcome, Option<String>) {
    let ended = CancellationToken::new();
    let streams =
        Streams { job: Arc::clone(job), runtime: Handle::current(), ended: ended.clone() };
    let (root, task) = (Root { path: task.folder.clone(), barred }, task.clone());
    let takes_stdin = task.command != ShareCommand::List;
    let mut work = spawn_blocking(move || perform(&task, share, root, streams));
    let outcome = tokio::select! {
        done = &mut work => return match done {
            Ok(Ok(Summary { problems, blake3, .. })) => (Outcome::exited(u8::from(problems > 0)), blake3),
            Ok(Err(error)) => (Outcome::new(JobState::Failed, error), None),
            Err(error) => (Outcome::new(JobState::Failed, error), None),
        },
        outcome = job.interrupted(timeout, true, takes_stdin) => outcome,
    };
    ended.cancel();
    let _ = tokio::time::timeout(TIDYING, work).await;
    (outcome, None)
}

fn perform(
    task: &FileTask,
    share: Option<ShareName>,
    root: Root,
    streams: Streams,
) -> Result<Summary, TransferError> {
    let (input, output) =
        (Input(streams.clone(), Cursor::default()), Output(streams.clone(), Stream::Stdout));
    let path = RelativePath::parse(task.path.as_bytes())?;
    match task.command {
        ShareCommand::List => {
            hexis_transfer::list(&root, &path, output).map(|()| Summary::default())
        }
        ShareCommand::Read | ShareCommand::ReadTree => {
            let top = || share.map(|share| share.to_string()).unwrap_or_default().into();
            let source = Source { name: path.name().map_or_else(top, Into::into), root, path };
            hexis_transfer::send(&[source], task.command == ShareCommand::ReadTree, input, output)
        }
        ShareCommand::Write | ShareCommand::Overwrite => {
            let (only, overwrite) =
                (task.only.clone().map(Into::into), task.command == ShareCommand::Overwrite);
            let destination = Destination::new(root, task.path.as_bytes(), only, overwrite)?;
            let mut reports =
                BufWriter::with_capacity(OUTPUT_CHUNK, Output(streams, Stream::Stderr));
            hexis_transfer::receive(&destination, input, output, &mut |report| {
                let _ = writeln!(reports, "{}", serde_json::to_string(&report).unwrap_or_default());
                if !matches!(report, Report::File { .. }) {
                    let _ = reports.flush();
                }
            })
        }
    }
}

impl Streams {
    fn wait<T>(&self, work: impl Future<Output = T>) -> io::Result<T> {
        self.runtime
            .block_on(self.ended.run_until_cancelled(work))
            .ok_or(io::ErrorKind::BrokenPipe.into())
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(streams, piece) = self;
        if piece.position() == piece.get_ref().len() as u64 {
            *piece = Cursor::new(streams.wait(streams.job.stdin.next())?.unwrap_or_default());
        }
        piece.read(buffer)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (Self(streams, stream), piece) = (&*self, &bytes[..bytes.len().min(4 * OUTPUT_CHUNK)]);
        streams.wait(streams.job.room(*stream))?;
        streams.job.write(*stream, piece);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
