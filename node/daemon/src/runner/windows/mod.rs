//! A job's processes on Windows. They are in a job object, which the system ends if the daemon dies.

pub mod environment;
pub mod output;
mod process;
mod stdin_pipe;

use hexis_protocol::JobId;
use serde::{Deserialize, Serialize};

pub(super) use self::process::start;

/// No process outlives the daemon unasked, so the journal names none.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Leader {}

/// The system has ended them.
pub(super) async fn end_orphans(_: JobId, _: Option<Leader>) {}

/// Windows has no documented id for a boot.
pub(crate) fn boot_id() -> Option<&'static str> {
    None
}
