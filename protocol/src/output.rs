//! A job's output in bounded memory: its first bytes, and a window on its latest.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::limits::{OUTPUT_CHUNK, RECORD_EDGE};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    pub const BOTH: [Self; 2] = [Self::Stdout, Self::Stderr];
}

/// A piece of output. An offset past the previous piece's end means that bytes were left out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    pub stream: Stream,
    pub offset: u64,
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
}

impl Output {
    /// The offset of the byte after this piece.
    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.data.len() as u64)
    }
}

/// One `T` for each stream.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PerStream<T> {
    pub stdout: T,
    pub stderr: T,
}

impl<T> PerStream<T> {
    pub fn from_fn(mut make: impl FnMut(Stream) -> T) -> Self {
        Self { stdout: make(Stream::Stdout), stderr: make(Stream::Stderr) }
    }
}

impl<T> Index<Stream> for PerStream<T> {
    type Output = T;

    fn index(&self, stream: Stream) -> &T {
        match stream {
            Stream::Stdout => &self.stdout,
            Stream::Stderr => &self.stderr,
        }
    }
}

impl<T> IndexMut<Stream> for PerStream<T> {
    fn index_mut(&mut self, stream: Stream) -> &mut T {
        match stream {
            Stream::Stdout => &mut self.stdout,
            Stream::Stderr => &mut self.stderr,
        }
    }
}

/// How far a reader has come in each stream.
pub type Offsets = PerStream<u64>;
/// What is kept of a job's output for good.
pub type Record = PerStream<Excerpt>;

/// The two ends of a stream of `total` bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    #[serde(with = "serde_bytes")]
    pub head: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub tail: Vec<u8>,
    pub total: u64,
}

impl Excerpt {
    /// How many bytes between the head and the tail were left out.
    pub fn omitted(&self) -> u64 {
        self.total.saturating_sub((self.head.len() + self.tail.len()) as u64)
    }
}

/// Both streams of a job while it is under way.
#[derive(Debug)]
pub struct Spool {
    streams: PerStream<Window>,
    capacity: usize,
}

#[derive(Debug, Default)]
struct Window {
    head: Vec<u8>,
    /// The bytes that end at `end`. They never overlap the head.
    latest: VecDeque<u8>,
    end: u64,
}

impl Spool {
    /// Keeps the first [`RECORD_EDGE`] and the latest `capacity` bytes of each stream.
    pub fn new(capacity: usize) -> Self {
        Self { streams: PerStream::default(), capacity }
    }

    /// From now on, keeps `more` of the latest bytes of each stream.
    pub fn widen(&mut self, more: usize) {
        self.capacity += more;
    }

    pub fn ends(&self) -> Offsets {
        Offsets::from_fn(|stream| self.streams[stream].end)
    }

    /// Adds bytes that begin at `offset`. Bytes that were already seen are ignored.
    pub fn put(&mut self, stream: Stream, offset: u64, data: &[u8]) {
        let window = &mut self.streams[stream];
        if offset > window.end {
            window.latest.clear();
            window.end = offset;
        }
        let seen = usize::try_from(window.end - offset).unwrap_or(usize::MAX);
        let new = data.get(seen..).unwrap_or_default();
        let unbroken = window.end == window.head.len() as u64;
        let room = if unbroken { RECORD_EDGE - window.head.len() } else { 0 };
        let (head, rest) = new.split_at(room.min(new.len()));
        window.head.extend_from_slice(head);

        let rest = &rest[rest.len().saturating_sub(self.capacity)..];
        let excess = (window.latest.len() + rest.len()).saturating_sub(self.capacity);
        window.latest.drain(..excess);
        if !rest.is_empty() {
            // Growing by doubling would overshoot the capacity.
            window.latest.reserve_exact(self.capacity - window.latest.len());
        }
        window.latest.extend(rest);
        window.end = window.end.saturating_add(new.len() as u64);
    }

    pub fn put_record(&mut self, record: &Record) {
        for stream in Stream::BOTH {
            let Excerpt { head, tail, total } = &record[stream];
            self.put(stream, 0, head);
            self.put(stream, total.saturating_sub(tail.len() as u64), tail);
        }
    }

    /// The next kept piece at or after `cursor`, which it advances.
    pub fn next(&self, cursor: &mut Offsets) -> Option<Output> {
        self.next_before(cursor, u64::MAX)
    }

    /// Like [`Self::next`], but only from streams whose cursor is below `limit`.
    pub fn next_before(&self, cursor: &mut Offsets, limit: u64) -> Option<Output> {
        // The stream that has had less goes first, so that a flood does not hold up the other.
        let mut order = Stream::BOTH;
        order.sort_by_key(|stream| cursor[*stream]);
        let piece =
            order.into_iter().filter(|stream| cursor[*stream] < limit).find_map(|stream| {
                let (offset, data) = self.streams[stream].from(cursor[stream]);
                let data = &data[..data.len().min(OUTPUT_CHUNK)];
                (!data.is_empty()).then(|| Output { stream, offset, data: data.to_vec() })
            })?;
        cursor[piece.stream] = piece.end();
        Some(piece)
    }

    pub fn record(&self) -> Record {
        Record::from_fn(|stream| {
            let Window { head, latest, end } = &self.streams[stream];
            let tail = latest.range(latest.len().saturating_sub(RECORD_EDGE)..).copied().collect();
            Excerpt { head: head.clone(), tail, total: *end }
        })
    }
}

impl From<&Record> for Spool {
    fn from(record: &Record) -> Self {
        let mut spool = Self::new(RECORD_EDGE);
        spool.put_record(record);
        spool
    }
}

impl Window {
    /// The first run of kept bytes at or after `offset`, and where it begins.
    fn from(&self, offset: u64) -> (u64, &[u8]) {
        if offset < self.head.len() as u64 {
            return (offset, &self.head[offset as usize..]);
        }
        let start = self.end.saturating_sub(self.latest.len() as u64);
        let offset = offset.clamp(start, self.end);
        let skip = (offset - start) as usize;
        let (older, newer) = self.latest.as_slices();
        (offset, if skip < older.len() { &older[skip..] } else { &newer[skip - older.len()..] })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn bytes(length: usize) -> Vec<u8> {
        let pattern: Vec<u8> = (0..251).collect();
        pattern.repeat(length / 251 + 1)[..length].to_vec()
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]

        #[test]
        fn the_record_is_both_ends_however_the_bytes_came(
            length in prop_oneof![0..3 * RECORD_EDGE, 2 * RECORD_EDGE - 1..2 * RECORD_EDGE + 2],
            step in 1000..300_000usize,
        ) {
            let all = bytes(length);
            let mut node = Spool::new(RECORD_EDGE + 1000);
            for (index, piece) in all.chunks(step).enumerate() {
                node.put(Stream::Stderr, (index * step) as u64, piece);
            }
            let (mut gateway, mut cursor) = (Spool::new(RECORD_EDGE), Offsets::default());
            while let Some(piece) = node.next(&mut cursor) {
                prop_assert!(all[piece.offset as usize..].starts_with(&piece.data));
                gateway.put(piece.stream, piece.offset, &piece.data);
                gateway.put(piece.stream, piece.offset, &piece.data);
            }

            let record = gateway.record();
            let head = length.min(RECORD_EDGE);
            prop_assert!(record.stderr.head == all[..head]);
            prop_assert!(record.stderr.tail == all[head.max(length.saturating_sub(RECORD_EDGE))..]);
            prop_assert_eq!(record.stderr.omitted(), length.saturating_sub(2 * RECORD_EDGE) as u64);
            prop_assert!(Spool::from(&record).record() == record);
        }
    }

    proptest! {
        #[test]
        fn no_offset_from_a_peer_breaks_a_spool(
            offsets in prop::collection::vec(prop_oneof![0..9u64, u64::MAX - 9..=u64::MAX], 0..8),
        ) {
            let mut spool = Spool::new(4);
            for offset in offsets {
                spool.put(Stream::Stdout, offset, b"abcdef");
            }
            let mut cursor = Offsets::default();
            prop_assert!(std::iter::from_fn(|| spool.next(&mut cursor)).take(9).count() < 9);
        }
    }
}
