//! Lists a share, and joins the two ends of a copy. An end is a node's job, or a folder here.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hexis_protocol::output::Stream;
use hexis_protocol::{JobState, NodeName};
use hexis_transfer::{Destination, Item, Report, ReportLines, Source, Summary, TransferError};
use tokio::io::{AsyncWrite, AsyncWriteExt, DuplexStream, ReadHalf, WriteHalf, duplex, split};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio_util::io::SyncIoBridge;

use crate::{Event, Follower, Mesh, MeshError, Order, Stdin};

const PIPE: usize = 512 * 1024;
const MAX_LISTING: usize = 64 << 20;
const PROGRESS_EVERY: Duration = Duration::from_millis(100);

/// The end of a copy that has the files.
pub enum Sender {
    Node(Order),
    Here { source: Source, recursive: bool },
}

/// The end that stores them.
pub enum Receiver {
    Node(Order),
    Here(Destination),
}

/// What one end reads, and what it writes.
type Ends = (ReadHalf<DuplexStream>, WriteHalf<DuplexStream>);

impl Mesh {
    /// The items of a share's folder, by name. Dropping this ends the job.
    pub async fn list_files(self: &Arc<Self>, order: &Order) -> Result<Vec<Item>, MeshError> {
        let ((job, follower), mut lines) = (self.submit_and_follow(order).await?, Vec::new());
        let (reports, _) = mpsc::channel(1);
        relay(&job.node_name, follower, &mut lines, MAX_LISTING as u64, &reports, false).await?;
        let unreadable =
            |error| MeshError::Files(format!("{} sent no list: {error}", job.node_name));
        Item::parse_all(&lines).map_err(unreadable)
    }

    /// `reports` gets the receiver's, and must be read meanwhile. Dropping this ends both jobs.
    pub async fn copy(
        self: &Arc<Self>,
        sender: Sender,
        receiver: Receiver,
        reports: mpsc::Sender<Report>,
    ) -> Result<(), MeshError> {
        // So that neither owner is asked, and nothing is counted, for a copy that the other refuses.
        if let (Sender::Node(from), Receiver::Node(to)) = (&sender, &receiver) {
            let [from, to] = [from, to].map(with_stdin);
            tokio::try_join!(self.preview(&from), self.preview(&to))?;
        }
        let (one, other) = duplex(PIPE);
        let send = async {
            match sender {
                Sender::Node(order) => self.run_end(&order, split(one), &reports, true).await,
                Sender::Here { source, recursive } => {
                    here(split(one), move |input, output| {
                        hexis_transfer::send(&[source], recursive, input, output)
                    })
                    .await
                }
            }
        };
        let receive = async {
            match receiver {
                Receiver::Node(order) => self.run_end(&order, split(other), &reports, false).await,
                Receiver::Here(destination) => {
                    let reports = reports.clone();
                    let mut report = move |report| drop(reports.blocking_send(report));
                    here(split(other), move |input, output| {
                        hexis_transfer::receive(&destination, input, output, &mut report)
                    })
                    .await
                }
            }
        };
        tokio::try_join!(send, receive).map(drop)
    }

    async fn run_end(
        self: &Arc<Self>,
        order: &Order,
        (input, mut output): Ends,
        reports: &mpsc::Sender<Report>,
        is_sender: bool,
    ) -> Result<(), MeshError> {
        let (job, follower) = self.submit_and_follow(&with_stdin(order)).await?;
        let give = async {
            self.send_stdin(&job, 0, input, true).await?;
            std::future::pending().await
        };
        tokio::select! {
            failed = give => failed,
            ended = relay(&job.node_name, follower, &mut output, u64::MAX, reports, is_sender) => ended,
        }
    }
}

fn with_stdin(order: &Order) -> Order {
    Order { stdin: Stdin::Waiting, ..order.clone() }
}

async fn here(
    (input, output): Ends,
    end: impl FnOnce(
        &mut SyncIoBridge<ReadHalf<DuplexStream>>,
        &mut SyncIoBridge<WriteHalf<DuplexStream>>,
    ) -> Result<Summary, TransferError>
    + Send
    + 'static,
) -> Result<(), MeshError> {
    let (mut input, mut output) = (SyncIoBridge::new(input), SyncIoBridge::new(output));
    let done = spawn_blocking(move || end(&mut input, &mut output)).await;
    done.map_err(failed)?.map(drop).map_err(failed)
}

/// Passes up to `most` bytes of a job's stdout on. A job that reports problems has still run to its end.
async fn relay(
    node: &NodeName,
    mut follower: Follower,
    output: &mut (impl AsyncWrite + Unpin),
    most: u64,
    reports: &mpsc::Sender<Report>,
    is_sender: bool,
) -> Result<(), MeshError> {
    let (mut lines, mut passed, mut told) = (ReportLines::default(), 0, (0, Instant::now()));
    loop {
        match follower.next().await {
            // Only a receiver has anything to report.
            Event::Output(piece) if piece.stream == Stream::Stderr && is_sender => {}
            Event::Output(piece) if piece.stream == Stream::Stderr => {
                for report in lines.take(&piece.data) {
                    let _ = reports.send(report).await;
                }
            }
            Event::Output(piece) if piece.offset != passed => {
                return Err(failed(TransferError::BrokenOff));
            }
            Event::Output(piece) if piece.end() > most => {
                return Err(failed(format!("the list is over the limit of {} MiB", most >> 20)));
            }
            Event::Output(piece) => {
                // If the other end has gone, it is the one to say why.
                let _ = output.write_all(&piece.data).await;
                passed = piece.end();
                if is_sender && told.1.elapsed() >= PROGRESS_EVERY {
                    let _ = reports.send(Report::Progress { bytes: passed - told.0 }).await;
                    told = (passed, Instant::now());
                }
            }
            Event::Notice(text) => drop(reports.send(Report::Notice { text }).await),
            Event::Proceeding => {}
            Event::Settled(job) if job.exit_code.is_some() => return Ok(()),
            Event::Settled(job) => {
                let (node, reason) = (node.clone(), job.reason.unwrap_or_default());
                return Err(match job.state {
                    JobState::Refused => MeshError::Refused { node, reason },
                    _ => failed(format!("on {node}, {reason}")),
                });
            }
        }
    }
}

fn failed(why: impl ToString) -> MeshError {
    MeshError::Files(why.to_string())
}
