//! A file that goes to a node with a job. The call names it by its digest, so what was approved
//! is what the node works on.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use sha2::{Digest, Sha256};

use crate::limits::{MAX_AUDIO_FILE, OUTPUT_CHUNK};

/// The hex SHA-256 of `source`. It stops reading one that is over the limit.
pub fn digest(source: impl Read) -> io::Result<String> {
    let mut source = BufReader::with_capacity(OUTPUT_CHUNK, source);
    let (mut digest, mut length) = (Sha256::new(), 0);
    while let bytes @ [_, ..] = source.fill_buf()? {
        let count = bytes.len();
        digest.update(bytes);
        source.consume(count);
        length += count as u64;
        check_length(length)?;
    }
    Ok(hex::encode(digest.finalize()))
}

pub fn check_length(length: u64) -> io::Result<()> {
    (length <= MAX_AUDIO_FILE).then_some(()).ok_or_else(|| {
        let limit = MAX_AUDIO_FILE >> 20;
        let why = format!("a recording for a node takes at most {limit} MiB");
        io::Error::new(ErrorKind::FileTooLarge, why)
    })
}
