//! What the two ends of a copy say to each other, on the stdin and the stdout of their jobs.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::message::messages;

/// The kind of a frame whose whole body is the next bytes of the file that was begun.
pub const DATA: u16 = 0x0b00;
/// The most entries in one batch.
pub const MAX_BATCH: usize = 1000;

pub type Hash = [u8; 32];

messages! {
    /// From the end that has the files.
    FromSender {
        /// The first frame.
        0x0b01 => Total(Total),
        /// Answered with `Wants`. Then comes each file that is wanted, in this order.
        0x0b02 => Entries(Vec<Entry>),
        /// Data follows, and then `End` or `Failed`.
        0x0b03 => Begin(Begin),
        /// The BLAKE3 hash of the whole file.
        0x0b04 => End(Hash),
        /// The file cannot be sent, or is void. It may also stand in the place of `Begin`.
        0x0b05 => Failed(String),
        /// In the place of `Begin`: whether the receiver's file is the same.
        0x0b06 => Same(bool),
        /// Before a batch: something that is not in it.
        0x0b07 => LeftOut(LeftOut),
        0x0b08 => Done(()),
    }
}

messages! {
    /// From the end that stores them.
    FromReceiver {
        /// One for each entry of the batch.
        0x0c01 => Wants(Vec<Want>),
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Total {
    pub files: u64,
    pub bytes: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// Names with `/` between them. The first is that of the file or folder which is copied.
    pub path: ByteBuf,
    /// `None` for a folder, which comes before all that it holds.
    pub size: Option<u64>,
    pub mode: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Begin {
    /// Where the data starts. It is 0, or the length of the receiver's part.
    pub offset: u64,
    pub size: u64,
    /// Since 1970.
    pub modified_seconds: i64,
    pub modified_nanoseconds: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    pub path: ByteBuf,
    pub why: String,
    /// Whether it should have been copied. A link, for one, never is.
    pub is_fault: bool,
}

/// With nothing set, the file is passed over in silence.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Want {
    /// The hash of a file of that name and size that the receiver has.
    pub present: Option<Hash>,
    /// Whether to send the file, unless it is that one.
    pub send: bool,
    /// The length and the hash of what an earlier copy brought of it.
    pub part: Option<(u64, Hash)>,
}
