//! The two ends of a copy. A node, the command line and the gateway all run these same two, joined
//! by a pair of byte streams. Everything here blocks.
//!
//! The sender names a batch of files, the receiver says which it lacks and how much of each it
//! has, and the sender sends the rest. So a copy that is run again goes on where it stopped.

mod error;
mod folder;
mod frames;
mod list;
mod location;
mod path;
mod receive;
mod report;
mod send;
mod staging;
mod stat;
#[cfg_attr(unix, path = "system/unix.rs")]
#[cfg_attr(windows, path = "system/windows.rs")]
mod system;
mod walk;

pub use error::TransferError;
pub use folder::Root;
pub use list::{Item, ItemKind, list};
pub use location::Location;
pub use path::{CONTENTS, RelativePath, STATE};
pub use receive::{Destination, receive};
pub use report::{Report, ReportLines, Summary};
pub use send::send;
pub use staging::EXISTS;
pub use walk::{FOLDER, Source};
