//! The writes that wait for a group commit.

use std::collections::VecDeque;
use std::sync::Mutex;

use hexis_protocol::receipt::Receipt;
use jiff::Timestamp;
use sqlx::Any;
use sqlx::any::AnyArguments;
use sqlx::query::QueryAs;
use tokio::sync::oneshot;

use crate::Job;

#[derive(Default)]
pub(crate) struct Group(pub Mutex<Queue>);

#[derive(Default)]
pub(crate) struct Queue {
    pub waiting: VecDeque<(Write, oneshot::Sender<sqlx::Result<Option<Job>>>)>,
    pub draining: bool,
}

/// One statement, which returns one job or none. It is run with `fetch_all`: SQLite commits only
/// after the last row, and stopping at the first would return before the commit, and hide its failure.
pub(crate) type Statement = QueryAs<'static, Any, Job, AnyArguments>;

pub(crate) struct Write {
    pub make: Box<dyn Fn() -> Statement + Send + Sync>,
    pub ending: Option<Ending>,
}

/// What the audit chain needs of a write that settles its job.
pub(crate) struct Ending {
    pub receipt: Option<Receipt>,
    pub at: Timestamp,
}
