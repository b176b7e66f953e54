//! What the local tools do: files in a workspace, a confined shell and the web.
//!
//! Every result is text for the model, at most `limit` bytes long, and says so where it was cut.
//! Whether a call may run at all is the gate's decision, and is not made here.

pub mod claude;
mod error;
pub mod shell;
mod text;
pub mod web;
mod workspace;

pub use error::Error;
pub use workspace::{EditArgs, GlobArgs, GrepArgs, LinesArgs, ReadArgs, Workspace, WriteArgs};
