//! Any bytes, as any kind of stream: no panic, and what decodes comes back the same once encoded.

#![no_main]
#![allow(clippy::unwrap_used)]

use std::fmt::Debug;

use futures_util::FutureExt;
use hexis_protocol::cluster::{LinkNews, PeerRequest};
use hexis_protocol::frame::{self, Frame, Message};
use hexis_protocol::limits::MAX_UNPAIRED_FRAME;
use hexis_protocol::message::*;
use hexis_protocol::output::Spool;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut stream, mut spool) = (bytes, Spool::new(16));
    while let Some(frame) = next(&mut stream) {
        decode::<NodeEvent>(&frame);
        decode::<GatewayEvent>(&frame);
        decode::<Request>(&frame);
        decode::<JobControl>(&frame);
        decode::<NodeRequest>(&frame);
        decode::<Answer>(&frame);
        decode::<PeerRequest>(&frame);
        decode::<LinkNews>(&frame);
        match decode(&frame) {
            Some(Reply::Output(piece)) => spool.put(piece.stream, piece.offset, &piece.data),
            Some(Reply::Finished(outcome)) => {
                assert!(outcome.state().is_settled());
                assert!(!outcome.reason().unwrap_or_default().contains(char::is_control));
            }
            _ => {}
        }
    }
    let record = spool.record();
    assert!((record.stdout.head.len() + record.stdout.tail.len()) as u64 <= record.stdout.total);
});

fn next(stream: &mut &[u8]) -> Option<Frame> {
    Frame::read(stream, MAX_UNPAIRED_FRAME).now_or_never().unwrap().ok()?
}

fn decode<M: Message + PartialEq + Debug>(frame: &Frame) -> Option<M> {
    let message: M = frame.decode().ok()??;
    let again = next(&mut frame::encode(&message).unwrap().as_slice()).unwrap();
    assert_eq!(again.decode().unwrap().as_ref(), Some(&message));
    Some(message)
}
