//! A job's processes on Linux and macOS.

mod desktop;
pub mod environment;
#[cfg_attr(target_os = "linux", path = "launch/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "launch/other.rs")]
mod launch;
pub mod output;
mod process;
mod stdin_pipe;
mod tree;

use hexis_protocol::JobId;

pub(super) use self::process::start;
pub(crate) use self::tree::{Leader, boot_id};

/// Ends what a dead daemon left of a job.
pub(super) async fn end_orphans(job: JobId, leader: Option<Leader>) {
    tree::end_orphans(job, leader).await;
    tree::end_orphans(stdin_pipe::holder_id(job), None).await;
}
