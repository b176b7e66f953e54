//! The header of a WAV file whose recorder was cut off, and so never wrote how long it is.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// Far more than the chunks before the samples take.
const MOST: u64 = 1 << 20;
/// What a WAV stream has for a length that is not known.
const UNKNOWN: [u8; 4] = [0xff; 4];

/// Its bytes up to the samples, with both lengths unknown. `None` if the file is not WAV, or is sound
/// as it is. RF64 is the same, but keeps its lengths elsewhere.
pub(super) fn mended(file: &File) -> io::Result<Option<Vec<u8>>> {
    let length = file.metadata()?.len();
    let mut header = vec![0; length.min(MOST) as usize];
    file.read_exact_at(&mut header, 0)?;
    let is_rf64 = header.starts_with(b"RF64");
    if !(is_rf64 || header.starts_with(b"RIFF")) || header.get(8..12) != Some(b"WAVE") {
        return Ok(None);
    }
    let mut start = 12;
    while let Some((name, size)) = header.get(start..).and_then(chunk) {
        let (body, end) = (start + 8, start as u64 + 8 + size.next_multiple_of(2));
        if name != *b"data" {
            start = end.min(MOST) as usize;
            continue;
        }
        let mut next = [0; 8];
        let is_followed_by_samples =
            file.read_exact_at(&mut next, end).is_ok() && !is_metadata(next, length - end);
        let outer = chunk(&header).map_or(0, |(_, size)| size + 8);
        if !is_rf64 && !is_followed_by_samples && outer >= body as u64 + size {
            return Ok(None);
        }
        header.truncate(body);
        header[..4].copy_from_slice(b"RIFF");
        header[4..8].copy_from_slice(&UNKNOWN);
        header[body - 4..].copy_from_slice(&UNKNOWN);
        return Ok(Some(header));
    }
    Ok(None)
}

fn chunk(bytes: &[u8]) -> Option<([u8; 4], u64)> {
    let (name, rest) = bytes.split_first_chunk()?;
    Some((*name, u32::from_le_bytes(*rest.first_chunk()?).into()))
}

/// Whether `start` begins a tag, or a chunk that fits in the `rest` of the file.
fn is_metadata(start: [u8; 8], rest: u64) -> bool {
    let is_name = |name: [u8; 4]| {
        name.iter().all(|byte| byte.is_ascii_alphanumeric() || b" _".contains(byte))
    };
    [b"ID3", b"TAG"].iter().any(|tag| start.starts_with(*tag))
        || chunk(&start).is_some_and(|(name, size)| is_name(name) && size < rest)
}
