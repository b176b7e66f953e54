//! Making and restoring backups, and what a gateway notes outside its database so that the loss of
//! that shows: where the audit chain ends, and what was revoked.

mod anchor;
mod checks;
mod encrypt;
mod error;
mod restore;
pub mod revoked;
mod write;

pub use crate::anchor::Anchor;
pub use crate::checks::{may_replace, require_database};
pub use crate::encrypt::encrypt;
pub use crate::error::BackupError;
pub use crate::restore::{clone, reset, restore};
pub use crate::write::stream;
