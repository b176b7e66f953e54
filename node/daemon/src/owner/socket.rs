//! Both ends of the daemon's socket. A connection carries one order, and its answers, a line of
//! JSON each.

use std::convert::Infallible;
use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use hexis_files::{FileError, socket};
use hexis_protocol::JobId;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use super::listener::Listener;
use super::{Happening, Running};
use crate::link::Node;
use crate::{Gateway, NodeError, NodeHome};

const MAX_ORDER: u64 = 64 * 1024;
/// Longer than ending a job takes.
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    Running,
    Follow,
    Decide { job: JobId, approve: bool },
    Cancel(JobId),
    SetGateway { gateway: Gateway, redial: bool },
}

/// The running daemon, for a command on its machine.
pub struct Daemon(PathBuf);

impl Daemon {
    pub fn of(home: &NodeHome) -> Self {
        Self(home.folder().join("daemon.sock"))
    }

    /// Empty if no daemon runs.
    pub fn running(&self) -> Result<Vec<Running>, NodeError> {
        Ok(self.ask(&Order::Running)?.unwrap_or_default())
    }

    /// What happens from now on, until the daemon stops. `None` if none runs.
    pub fn follow(&self) -> Result<Option<impl Iterator<Item = Happening> + use<>>, NodeError> {
        let Some(mut answers) = self.send(&Order::Follow, None)? else { return Ok(None) };
        // Its first line says that nothing is missed from here on.
        answers.next();
        Ok(Some(answers.map_while(|line| serde_json::from_str(&line.ok()?).ok())))
    }

    /// Says whether the job was waiting for that.
    pub fn decide(&self, job: JobId, approve: bool) -> Result<bool, NodeError> {
        Ok(self.ask(&Order::Decide { job, approve })?.unwrap_or_default())
    }

    /// Ends a job, and says whether it was under way.
    pub fn cancel(&self, job: JobId) -> Result<bool, NodeError> {
        Ok(self.ask(&Order::Cancel(job))?.unwrap_or_default())
    }

    /// With `redial`, the present link is given up. Says whether a daemon runs.
    pub fn set_gateway(&self, gateway: Gateway, redial: bool) -> Result<bool, NodeError> {
        Ok(self.ask(&Order::SetGateway { gateway, redial })?.unwrap_or_default())
    }

    fn ask<T: DeserializeOwned>(&self, order: &Order) -> Result<Option<T>, NodeError> {
        let Some(mut answers) = self.send(order, Some(PATIENCE))? else { return Ok(None) };
        let mut read =
            || Ok(serde_json::from_str(&answers.next().ok_or(io::ErrorKind::UnexpectedEof)??)?);
        Ok(Some(read().map_err(FileError::of("hear the daemon at", &self.0))?))
    }

    fn send(
        &self,
        order: &Order,
        patience: Option<Duration>,
    ) -> Result<Option<io::Lines<io::BufReader<socket::Stream>>>, NodeError> {
        let Some(mut stream) = socket::connect(&self.0)? else { return Ok(None) };
        let sent = stream.set_read_timeout(patience).and_then(|()| stream.write_all(&line(order)));
        sent.map_err(FileError::of("reach the daemon at", &self.0))?;
        Ok(Some(io::BufReader::new(stream).lines()))
    }
}

/// The caller holds the daemon's lock.
pub(crate) fn listen(home: &NodeHome) -> Result<Listener, FileError> {
    super::listener::listen(&Daemon::of(home).0)
}

pub(crate) async fn serve(node: &Node, mut listener: Listener) -> Infallible {
    let mut connections = FuturesUnordered::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok(stream) => connections.push(Box::pin(obey(node, stream))),
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            },
            Some(_) = connections.next() => {}
        }
    }
}

async fn obey(node: &Node, stream: impl AsyncRead + AsyncWrite) -> io::Result<()> {
    let (reader, mut writer) = tokio::io::split(stream);
    let (mut reader, mut order) = (BufReader::new(reader.take(MAX_ORDER)), String::new());
    reader.read_line(&mut order).await?;
    let activity = &node.runner.activity;
    let answer = match serde_json::from_str(&order)? {
        Order::Running => line(&activity.running()),
        Order::Decide { job, approve } => line(&activity.decide(job, approve)),
        Order::Cancel(id) => {
            let job = node.runner.get(id).filter(|job| !job.has_ended());
            if let Some(job) = &job {
                job.stop("the node's owner cancelled it");
                job.ended().await;
            }
            line(&job.is_some())
        }
        Order::SetGateway { gateway, redial } => {
            node.gateway.send_if_modified(|known| {
                *known = gateway;
                redial
            });
            line(&true)
        }
        Order::Follow => {
            let mut happenings = activity.follow();
            writer.write_all(&line(&true)).await?;
            loop {
                tokio::select! {
                    happening = happenings.recv() => if let Ok(happening) = happening {
                        writer.write_all(&line(&*happening)).await?;
                    },
                    _ = reader.fill_buf() => return Ok(()),
                }
            }
        }
    };
    writer.write_all(&answer).await
}

fn line(value: &impl Serialize) -> Vec<u8> {
    (serde_json::to_string(value).unwrap_or_default() + "\n").into_bytes()
}
