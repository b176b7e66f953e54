//! A spool keeps true bytes at true offsets, in bounded memory, and says what it left out.

use hexis_protocol::limits::{OUTPUT_CHUNK, RECORD_EDGE};
use hexis_protocol::output::Output;
use hexis_protocol::output::{Offsets, Record, Spool, Stream};
use proptest::collection::vec;
use proptest::prelude::*;

/// What a program writes to `stream` from `offset` on. The period is prime, so a slip shows.
fn written(stream: Stream, offset: u64, length: usize) -> Vec<u8> {
    let mut period: Vec<u8> = (0..251).collect();
    period.rotate_left((offset + 100 * stream as u64) as usize % 251);
    let mut bytes = period.repeat(length / 251 + 1);
    bytes.truncate(length);
    bytes
}

fn append(spool: &mut Spool, stream: Stream, length: usize) {
    let end = spool.ends()[stream];
    spool.put(stream, end, &written(stream, end, length));
}

fn drain(spool: &Spool, cursor: &mut Offsets) -> Vec<Output> {
    std::iter::from_fn(|| spool.next(cursor)).collect()
}

fn is_true(piece: &Output) -> bool {
    piece.data == written(piece.stream, piece.offset, piece.data.len())
}

fn assert_true_record(record: &Record, ends: Offsets) {
    for stream in Stream::BOTH {
        let (excerpt, total) = (&record[stream], ends[stream]);
        let (head, tail) = (excerpt.head.len(), excerpt.tail.len());
        assert!(head <= RECORD_EDGE && tail <= RECORD_EDGE);
        assert_eq!((excerpt.total, (head + tail) as u64 + excerpt.omitted()), (total, total));
        assert!(excerpt.head == written(stream, 0, head));
        assert!(excerpt.tail == written(stream, total - tail as u64, tail));
    }
}

fn stream() -> impl Strategy<Value = Stream> {
    prop::sample::select(&Stream::BOTH)
}

fn length() -> impl Strategy<Value = usize> {
    prop_oneof![0..10usize, 0..300_000usize, RECORD_EDGE - 1..=RECORD_EDGE + 1]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn a_reader_that_keeps_up_gets_every_byte_once(writes in vec((stream(), length()), 0..16)) {
        let (mut spool, mut cursor) = (Spool::new(RECORD_EDGE + 1), Offsets::default());
        let mut got = Offsets::default();
        for (stream, length) in writes {
            append(&mut spool, stream, length);
            for piece in drain(&spool, &mut cursor) {
                prop_assert!(is_true(&piece) && piece.data.len() <= OUTPUT_CHUNK);
                prop_assert_eq!(piece.offset, got[piece.stream]);
                got[piece.stream] = piece.end();
            }
            prop_assert_eq!(got, spool.ends());
        }
    }

    #[test]
    fn gaps_and_repeats_never_put_a_byte_in_the_wrong_place(
        capacity in prop_oneof![1..1000usize, RECORD_EDGE..2 * RECORD_EDGE],
        puts in vec((stream(), prop_oneof![3 => Just(0), 2 => -1000..1000i64], length()), 0..16),
    ) {
        let (mut spool, mut ends) = (Spool::new(capacity), Offsets::default());
        for (stream, slip, length) in puts {
            let offset = ends[stream].saturating_add_signed(slip);
            spool.put(stream, offset, &written(stream, offset, length));
            ends[stream] = ends[stream].max(offset + length as u64);
        }
        let (mut reached, mut kept) = (Offsets::default(), Offsets::default());
        for piece in drain(&spool, &mut Offsets::default()) {
            prop_assert!(is_true(&piece) && piece.offset >= reached[piece.stream]);
            reached[piece.stream] = piece.end();
            kept[piece.stream] += piece.data.len() as u64;
        }
        prop_assert!(kept.stdout.max(kept.stderr) <= (RECORD_EDGE + capacity) as u64);

        let record = spool.record();
        assert_true_record(&record, ends);
        prop_assert!(Spool::from(&record).record() == record);
    }

    #[test]
    fn a_gateway_that_resumes_anywhere_ends_with_the_nodes_record(
        writes in vec((stream(), length(), 0..4usize), 0..16),
    ) {
        let (mut node, mut gateway) = (Spool::new(RECORD_EDGE + 1000), Spool::new(RECORD_EDGE));
        let mut deliver = |node: &Spool, before_the_cut: usize| {
            for piece in drain(node, &mut gateway.ends()).iter().take(before_the_cut) {
                gateway.put(piece.stream, piece.offset, &piece.data);
            }
        };
        for (stream, length, before_the_cut) in writes {
            append(&mut node, stream, length);
            deliver(&node, before_the_cut);
        }
        deliver(&node, usize::MAX);
        prop_assert!(gateway.record() == node.record());
    }
}

#[test]
fn the_record_is_whole_up_to_twice_the_edge_and_counts_what_it_leaves_out_after() {
    for (length, omitted) in [(0, 0), (2 * RECORD_EDGE, 0), (2 * RECORD_EDGE + 1, 1)] {
        let mut spool = Spool::new(RECORD_EDGE);
        append(&mut spool, Stream::Stdout, length);
        assert_true_record(&spool.record(), spool.ends());
        assert_eq!(spool.record().stdout.omitted(), omitted);
    }
}

#[test]
fn a_flood_on_one_stream_does_not_hold_up_the_other() {
    let mut spool = Spool::new(RECORD_EDGE);
    append(&mut spool, Stream::Stdout, RECORD_EDGE);
    append(&mut spool, Stream::Stderr, 1);
    let pieces = drain(&spool, &mut Offsets::default());
    assert!(pieces[..2].iter().any(|piece| piece.stream == Stream::Stderr));
}

#[test]
fn a_reader_can_stop_at_the_end_of_the_head() {
    let (mut spool, mut cursor) = (Spool::new(RECORD_EDGE), Offsets::default());
    append(&mut spool, Stream::Stdout, 3 * RECORD_EDGE);
    append(&mut spool, Stream::Stderr, 9);
    while spool.next_before(&mut cursor, RECORD_EDGE as u64).is_some() {}
    assert_eq!(cursor, Offsets { stdout: RECORD_EDGE as u64, stderr: 9 });
}
