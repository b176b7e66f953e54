//! Writes a job's stdin to its program, which sees an end only if the caller meant one.
//!
//! A pipe ends when its last writer does, and the daemon can be killed. So a second process holds
//! the writing end too, and writes nothing. It goes once the input is whole, or nobody reads any more.

use std::convert::Infallible;
use std::io;
use std::os::fd::OwnedFd;

use hexis_protocol::JobId;
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncWriteExt, Interest};
use tokio::net::unix::pipe::Sender;

use super::process::{self, Child};
use crate::runner::stdin::Stdin;

pub struct StdinPipe(Option<(Sender, Child)>);

/// The id that a job's holder carries. It is not the job's, whose processes are all ended at once.
pub(super) fn holder_id(job: JobId) -> JobId {
    JobId::derive(&format!("stdin of {job}"))
}

impl StdinPipe {
    /// With the end that the program reads.
    pub fn new(job: JobId) -> io::Result<(Self, OwnedFd)> {
        let (reader, writer) = io::pipe()?;
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&writer, crate::runner::job::FLOODED_PIPE);
        let sender = Sender::from_owned_fd(writer.try_clone()?.into())?;
        let holder = process::hold(writer.into(), holder_id(job))?;
        Ok((Self(Some((sender, holder))), reader.into()))
    }

    pub async fn relay(&mut self, stdin: &Stdin) -> Infallible {
        if let Some((sender, _)) = &mut self.0 {
            while let Some(piece) = stdin.next().await {
                if sender.write_all(&piece).await.is_err() {
                    stdin.close();
                    break;
                }
            }
        }
        self.0.take().into_iter().for_each(release);
        std::future::pending().await
    }
}

/// A reader may be left that could not be ended, such as one of another user.
impl Drop for StdinPipe {
    fn drop(&mut self) {
        if let Some((pipe, runtime)) = self.0.take().zip(tokio::runtime::Handle::try_current().ok())
        {
            runtime.spawn(async move {
                while pipe.0.ready(Interest::ERROR).await.is_ok_and(|ready| ready.is_empty()) {}
                release(pipe);
            });
        }
    }
}

fn release((_, holder): (Sender, Child)) {
    let _ = Pid::from_raw(holder.pid.cast_signed()).map(|pid| kill_process(pid, Signal::KILL));
}
