//! A backup's file: JSON lines in gzip, whose checksum finds damage, and age's encryption around
//! that. `docs/running.md` has the format. An operator's laptop checks and encrypts one too.

mod encryption;
mod error;
mod format;
mod read;
mod recipient;

pub use crate::encryption::{Decryption, Encryption, Needs};
pub use crate::error::{ArchiveError, unwritten};
pub use crate::format::{FILES, FORMAT, KEY, LITTER, Label, Line, PORT, Versions};
pub use crate::read::{Archive, Reader};
pub use crate::recipient::AgeRecipient;
