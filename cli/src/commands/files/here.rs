//! A copy with one end on this machine. That end runs on a thread, joined to the node's job.

use std::io::{self, Cursor, Read, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use hexis_contract::api::CancelJob;
use hexis_contract::{Job, NewJob};
use hexis_protocol::{Call, JobId, JobState};
use hexis_transfer::{Destination, Report, ReportLines, Source, TransferError};

use super::progress::Progress;
use crate::attach::{self, AfterGap, Sinks};
use crate::client::Client;
use crate::commands::node::JobOptions;
use crate::terminal::Interrupted;
use crate::upload::Upload;
use crate::{Result, signals};

/// Pieces of the job's stdout that wait for the thread.
const PIECES: usize = 32;
/// How long Ctrl+C waits for both ends to put their files in order.
const TIDYING: Duration = Duration::from_secs(8);

pub enum End {
    Sender { sources: Vec<Source>, recursive: bool },
    Receiver(Destination),
}

pub struct Copier<'a> {
    client: Client,
    progress: &'a Progress,
    /// The job that Ctrl+C cancels.
    current: Arc<Mutex<Option<JobId>>>,
}

/// Calls its closure with each piece that is written.
struct Pieces<F>(F);
/// Shows its closure how much passes through.
struct Counted<T, F>(T, F);
struct Stdout(Receiver<Vec<u8>>, Cursor<Vec<u8>>);

impl<'a> Copier<'a> {
    pub fn new(client: Client, progress: &'a Progress) -> Result<Self> {
        let current = Arc::<Mutex<Option<JobId>>>::default();
        let (job, own) = (Arc::clone(&current), client.clone());
        signals::on_stop(move || {
            let job = *job.lock().unwrap_or_else(PoisonError::into_inner);
            if job.is_some_and(|job| cancel(&own, job)) {
                std::thread::sleep(TIDYING);
            }
            crate::bridge::close();
            std::process::exit(Interrupted::STATUS.into());
        })?;
        Ok(Self { client, progress, current })
    }

    pub fn copy(&mut self, node: &str, call: Call, end: &End) -> Result {
        let asked = NewJob { stdin: true, ..JobOptions::default().job(node.to_owned(), call) };
        let ((pieces, waiting), progress, mut lines) =
            (sync_channel(PIECES), self.progress, ReportLines::default());
        let (mut stdout, is_sender) =
            (Some(Stdout(waiting, Cursor::default())), matches!(end, End::Sender { .. }));
        let pass_on = move |piece: &[u8]| drop(SyncSender::send(&pieces, piece.to_vec()));
        // Only a receiver has anything to report.
        let report = |piece: &[u8]| {
            lines.take(piece).into_iter().filter(|_| is_sender).for_each(|it| progress.take(it))
        };
        let sinks = Sinks { stdout: Box::new(Pieces(pass_on)), stderr: Box::new(Pieces(report)) };
        let (ended, done) = std::thread::scope(|scope| {
            let mut running = None;
            let mut start = |client: &Client, job: &Job| {
                *self.current.lock().unwrap_or_else(PoisonError::into_inner) = Some(job.id);
                let (upload, client, id) = (Upload::start(client, job.id), client.clone(), job.id);
                let close = upload.closer();
                running = stdout.take().map(|stdout| {
                    let run = move || {
                        end.run(stdout, upload, progress).inspect_err(|error| {
                            // After a break it is the job that has ended, and knows why.
                            if !matches!(error, TransferError::BrokenOff) {
                                cancel(&client, id);
                            }
                        })
                    };
                    (scope.spawn(run), close)
                });
            };
            let (client, id) = (&mut self.client, OnceLock::new());
            let ended =
                attach::submit_as(client, &asked, &id, sinks, AfterGap::CloseStdout, &mut start);
            let done = running.map(|(thread, close)| {
                close();
                thread.join().unwrap_or(Err(TransferError::BrokenOff))
            });
            (ended, done)
        });
        let Job { node, state, exit_code, reason, .. } = match done {
            _ if signals::is_stopping() => return Err(Interrupted.into()),
            Some(Err(error)) if !matches!(error, TransferError::BrokenOff) => {
                return Err(error.into());
            }
            _ => ended?.job,
        };
        match (state, exit_code, reason.unwrap_or_default()) {
            (_, Some(_), _) => Ok(done.unwrap_or(Ok(()))?),
            (JobState::Refused, _, reason) => Err(format!("{node} refused: {reason}").into()),
            (_, _, reason) => Err(format!("on {node}, {reason}").into()),
        }
    }
}

impl End {
    fn run(
        &self,
        stdout: Stdout,
        upload: Upload,
        progress: &Progress,
    ) -> std::result::Result<(), TransferError> {
        let moved = |bytes: usize| progress.take(Report::Progress { bytes: bytes as u64 });
        let upload = match self {
            Self::Sender { sources, recursive } => {
                let mut counted = Counted(upload, moved);
                hexis_transfer::send(sources, *recursive, stdout, &mut counted)
                    .map(|_| counted.0)?
            }
            Self::Receiver(destination) => {
                let mut upload = upload;
                hexis_transfer::receive(
                    destination,
                    Counted(stdout, moved),
                    &mut upload,
                    &mut |it| progress.take(it),
                )?;
                return Ok(());
            }
        };
        upload.finish().map_err(|_| TransferError::BrokenOff)
    }
}

fn cancel(client: &Client, job: JobId) -> bool {
    client.reconnected().and_then(|client| client.call(CancelJob(job.to_string()))).is_ok()
}

impl<F: FnMut(&[u8])> Write for Pieces<F> {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.0(piece);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<T: Write, F: Fn(usize)> Write for Counted<T, F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|count| self.1(*count))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl<T: Read, F: Fn(usize)> Read for Counted<T, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|count| self.1(*count))
    }
}

impl Read for Stdout {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.position() == self.1.get_ref().len() as u64 {
            self.1 = Cursor::new(self.0.recv().unwrap_or_default());
        }
        self.1.read(buffer)
    }
}
