//! Frames on a byte stream: what is sent is what is read, and nothing that is read does harm.

use hexis_protocol::output::Output;
use std::fmt::Debug;
use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use hexis_protocol::frame::{self, Frame, FrameError, HEADER_LEN, Header, Message};
use hexis_protocol::limits::{MAX_ARG_BYTES, MAX_ARGS, MAX_FRAME, MAX_UNPAIRED_FRAME};
use hexis_protocol::message::*;
use hexis_protocol::output::{Offsets, Stream};
use hexis_protocol::{Call, Capabilities, Capability, JobId, JobState, Outcome, Secret};
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use tokio::io::{AsyncRead, ReadBuf};

/// A stream that gives at most `step` bytes a read.
struct Trickle<'a> {
    bytes: &'a [u8],
    step: usize,
}

impl AsyncRead for Trickle<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let count = self.step.min(self.bytes.len()).min(buffer.remaining());
        buffer.put_slice(self.bytes.split_off(..count).unwrap());
        Poll::Ready(Ok(()))
    }
}

fn read<M: Message>(
    stream: &mut (impl AsyncRead + Unpin),
    limit: usize,
) -> Result<Option<M>, FrameError> {
    match pin!(frame::read(stream, limit)).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(message) => message,
        Poll::Pending => panic!("a stream in memory never waits"),
    }
}

fn read_all<M: Message>(bytes: &[u8], step: usize) -> Result<Vec<M>, FrameError> {
    let mut stream = Trickle { bytes, step };
    std::iter::from_fn(|| read(&mut stream, MAX_FRAME).transpose()).collect()
}

fn raw_frame(kind: u16, body: &[u8]) -> Vec<u8> {
    [&Header { kind, length: body.len() }.to_bytes(), body].concat()
}

fn assert_round_trip<M: Message + PartialEq + Debug>(messages: &[M], step: usize) {
    let bytes: Vec<u8> = messages.iter().flat_map(|m| frame::encode(m).unwrap()).collect();
    assert_eq!(read_all::<M>(&bytes, step).unwrap(), messages);
}

/// Whatever `bytes` are read as can be sent on, and then reads the same.
fn assert_harmless(bytes: &[u8]) {
    fn read_as<M: Message + PartialEq + Debug>(bytes: &[u8]) {
        assert_round_trip(&read_all::<M>(bytes, usize::MAX).unwrap_or_default(), usize::MAX);
    }
    read_as::<NodeEvent>(bytes);
    read_as::<GatewayEvent>(bytes);
    read_as::<Request>(bytes);
    read_as::<JobControl>(bytes);
    read_as::<Reply>(bytes);
}

fn text() -> impl Strategy<Value = String> {
    vec(any::<char>(), 0..8).prop_map(String::from_iter)
}

fn capabilities() -> impl Strategy<Value = Capabilities> {
    btree_set("[!-~]{1,12}".prop_map(|name| name.parse().unwrap()), 0..3)
}

fn job() -> impl Strategy<Value = JobId> {
    any::<u128>().prop_map(|id| format!("{id:032x}").parse().unwrap())
}

fn call() -> impl Strategy<Value = Call> {
    let capability = Capability::system_run;
    (text(), vec(text(), 0..4)).prop_map(move |(command, args)| Call {
        capability: capability(),
        command,
        args,
    })
}

prop_compose! {
    fn hello()(
        role in text(), name in "[a-zé書][a-z -]{0,8}", version in text(), system in text(),
        capabilities in capabilities(), journal: u64, invite in prop::option::of(text()),
    ) -> Hello {
        let (name, invite) = (name.parse().unwrap(), invite.as_deref().map(Secret::new));
        Hello { role, name, version, system, capabilities, journal, invite }
    }
}

prop_compose! {
    fn alias()(
        name in "[a-z][a-z._-]{0,8}", description in prop::option::of(text()),
        argv in vec(text(), 0..3), slots in vec((text(), text(), text()), 0..3),
        allow_args: bool, timeout_ms: Option<u64>, rule_hash in text(),
    ) -> AliasOffer {
        let slots = slots.into_iter().map(|(name, kind, spec)| SlotOffer { name, kind, spec });
        let (name, slots) = (name.parse().unwrap(), slots.collect());
        AliasOffer { name, description, argv, slots, allow_args, timeout_ms, rule_hash }
    }
}

fn node_event() -> impl Strategy<Value = NodeEvent> {
    let offer = (capabilities(), vec(alias(), 0..3), any::<bool>(), prop::option::of(text()));
    prop_oneof![
        hello().prop_map(NodeEvent::Hello),
        offer.prop_map(|(capabilities, aliases, paused, problem)| {
            NodeEvent::Offer(Offer { capabilities, aliases, paused, problem, ..Offer::default() })
        }),
        vec(job(), 0..4).prop_map(NodeEvent::Holding),
        Just(NodeEvent::Stopping(())),
    ]
}

fn gateway_event() -> impl Strategy<Value = GatewayEvent> {
    let pending = || {
        ("[A-Z2-9]{8}", capabilities())
            .prop_map(|(code, capabilities)| Pending { code: code.parse().unwrap(), capabilities })
    };
    let welcome = ("[a-z]{1,8}", capabilities(), vec(pending(), 0..3), capabilities());
    prop_oneof![
        pending().prop_map(GatewayEvent::Pending),
        welcome.prop_map(|(name, approved, pending, denied)| {
            GatewayEvent::Welcome(Welcome {
                name: name.parse().unwrap(),
                approved,
                pending,
                denied,
            })
        }),
        job().prop_map(GatewayEvent::Forget),
    ]
}

fn request() -> impl Strategy<Value = Request> {
    let start = (job(), call(), text(), any::<(u64, bool)>());
    prop_oneof![
        call().prop_map(Request::Check),
        start.prop_map(|(job, call, rule_hash, (timeout_ms, live))| {
            Request::Start(Start { job, call, rule_hash, timeout_ms, live })
        }),
        (job(), any::<(u64, u64, bool)>()).prop_map(|(job, (stdout, stderr, live))| {
            Request::Resume(Resume { job, offsets: Offsets { stdout, stderr }, live })
        }),
    ]
}

fn job_control() -> impl Strategy<Value = JobControl> {
    prop_oneof![any::<bool>().prop_map(JobControl::Live), Just(JobControl::Cancel(()))]
}

fn reply() -> impl Strategy<Value = Reply> {
    let output = (prop::sample::select(&Stream::BOTH), any::<(u64, Vec<u8>)>());
    prop_oneof![
        any::<u16>().prop_map(Reply::Unsupported),
        (vec(text(), 0..4), text())
            .prop_map(|(argv, rule_hash)| Reply::Plan(Plan { argv, rule_hash })),
        output.prop_map(|(stream, (offset, data))| Reply::Output(Output { stream, offset, data })),
        any::<u8>().prop_map(|code| Reply::Finished(Outcome::exited(code))),
        text().prop_map(|why| Reply::Finished(Outcome::new(JobState::Refused, why))),
        Just(Reply::NoRecord(())),
    ]
}

fn encoded() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        node_event().prop_map(|message| frame::encode(&message).unwrap()),
        gateway_event().prop_map(|message| frame::encode(&message).unwrap()),
        request().prop_map(|message| frame::encode(&message).unwrap()),
        reply().prop_map(|message| frame::encode(&message).unwrap()),
    ]
}

proptest! {
    #[test]
    fn messages_arrive_as_sent_however_the_stream_is_split(
        from_node in vec(node_event(), 0..4), from_gateway in vec(gateway_event(), 0..4),
        requests in vec(request(), 0..4), controls in vec(job_control(), 0..4),
        replies in vec(reply(), 0..4), step in 1..40usize,
    ) {
        assert_round_trip(&from_node, step);
        assert_round_trip(&from_gateway, step);
        assert_round_trip(&requests, step);
        assert_round_trip(&controls, step);
        assert_round_trip(&replies, step);
    }

    #[test]
    fn arbitrary_bytes_never_panic(kind in (1..6u8, 1..6u8), bytes: Vec<u8>) {
        assert_harmless(&bytes);
        assert_harmless(&raw_frame(u16::from_be_bytes(kind.into()), &bytes));
    }

    #[test]
    fn damaged_frames_never_panic(
        mut bytes in encoded(), damage in vec(any::<(prop::sample::Index, u8)>(), 1..4),
    ) {
        for (position, byte) in damage {
            *position.get_mut(&mut bytes) = byte;
            assert_harmless(&bytes);
        }
    }

    #[test]
    fn a_stream_that_ends_inside_a_frame_is_broken_and_not_finished(reply in reply()) {
        let bytes = frame::encode(&reply).unwrap();
        for length in 1..bytes.len() {
            let cut = read_all::<Reply>(&bytes[..length], usize::MAX);
            prop_assert!(matches!(cut, Err(FrameError::Broken(_))), "{cut:?}");
        }
    }

    #[test]
    fn a_body_that_is_cut_short_is_malformed(request in request()) {
        let mut body = Vec::new();
        let kind = request.encode_body(&mut body).unwrap();
        while body.pop().is_some() {
            let cut = Frame { kind, body: body.clone() }.decode::<Request>();
            prop_assert!(matches!(cut, Err(FrameError::Malformed(_))), "{cut:?}");
        }
    }

    #[test]
    fn frames_of_unknown_kinds_are_skipped(
        frames in vec((reply(), prop_oneof![..=0x0500u16, 0x0600u16..], any::<Vec<u8>>()), 1..5),
    ) {
        let mut bytes = Vec::new();
        for (reply, kind, body) in &frames {
            let unknown = raw_frame(*kind, body);
            bytes.extend([&unknown[..], &frame::encode(reply).unwrap(), &unknown].concat());
        }
        let known: Vec<_> = frames.into_iter().map(|frame| frame.0).collect();
        prop_assert_eq!(read_all::<Reply>(&bytes, usize::MAX).unwrap(), known);
    }

    #[test]
    fn a_frame_over_the_limit_is_refused_on_its_header_alone(
        kind: u16, length in MAX_UNPAIRED_FRAME + 1..=u32::MAX as usize,
    ) {
        let bytes = [&Header { kind, length }.to_bytes()[..], b"body"].concat();
        let mut stream = bytes.as_slice();
        let refused = read::<NodeEvent>(&mut stream, MAX_UNPAIRED_FRAME);
        let named = matches!(refused, Err(FrameError::TooLarge { length: said, .. }) if said == length);
        prop_assert!(named, "{refused:?}");
        prop_assert_eq!(stream, b"body");
    }
}

#[test]
fn the_limit_is_exact_for_the_sender_and_the_reader() {
    let output = |length| Output { stream: Stream::Stdout, offset: 0, data: vec![7; length] };
    // The stream and the offset take a byte each, and the data's length three.
    let largest = Reply::Output(output(MAX_FRAME - 5));
    let bytes = frame::encode(&largest).unwrap();
    assert_eq!(bytes.len(), HEADER_LEN + MAX_FRAME);
    assert!(read(&mut bytes.as_slice(), MAX_FRAME).unwrap() == Some(largest));

    let too_large = |error| matches!(error, Some(FrameError::TooLarge { .. }));
    assert!(too_large(read::<Reply>(&mut bytes.as_slice(), MAX_FRAME - 1).err()));
    assert!(too_large(frame::encode(&Reply::Output(output(MAX_FRAME - 4))).err()));
}

#[test]
fn a_count_inside_a_body_is_not_taken_on_trust() {
    let vast = b"\xff\xff\xff\xff\xff\xff\xff\xff\x7f";
    let malformed = |error| matches!(error, Some(FrameError::Malformed(_)));
    assert!(malformed(Frame { kind: 0x0103, body: vast.into() }.decode::<NodeEvent>().err()));
    let body = [b"\x00\x00", &vast[..]].concat();
    assert!(malformed(Frame { kind: 0x0503, body }.decode::<Reply>().err()));
}

#[test]
fn a_name_that_hides_characters_does_not_get_off_the_wire() {
    let hello = |name: &str| {
        let body = [b"\x04node", &[name.len() as u8][..], name.as_bytes(), &[0; 5]].concat();
        Frame { kind: 0x0101, body }.decode::<NodeEvent>()
    };
    assert!(hello("desk").is_ok());
    for name in ["", "de\u{200b}sk", "\u{202e}ksed", "desk\x1b[2J"] {
        assert!(matches!(hello(name), Err(FrameError::Malformed(_))), "{name:?}");
    }
}

#[test]
fn the_largest_call_fits_in_a_frame() {
    let args = vec!["x".repeat(MAX_ARG_BYTES / MAX_ARGS); MAX_ARGS];
    let call = Call { capability: Capability::system_run(), command: "a".repeat(64), args };
    assert_eq!(call.check_limits(), Ok(()));
    assert_round_trip(&[Request::Check(call)], usize::MAX);
}
