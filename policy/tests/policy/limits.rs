//! The limits on a call, and that what is within them fits on the wire.

use std::time::Duration;

use hexis_policy::{MAX_POLICY_BYTES, Refusal};
use hexis_protocol::frame;
use hexis_protocol::limits::{MAX_ARG_BYTES, MAX_ARGS, MAX_TIMEOUT};
use hexis_protocol::message::{NodeEvent, Offer, Reply};

use crate::desk::*;

#[test]
fn the_node_holds_a_call_to_the_argument_limits_itself() {
    let desk = Desk::new("argv = ['/bin/x']\nallow_args = true");
    let long = "x".repeat(MAX_ARG_BYTES);
    assert!(desk.run(&[""; MAX_ARGS]).is_ok() && desk.run(&[&long]).is_ok());
    for args in [&[""; MAX_ARGS + 1][..], &[&long, "x"], &["a\0b"]] {
        assert!(matches!(desk.run(args), Err(Refusal::OverLimit(_))));
    }
}

#[test]
fn a_slot_that_is_used_many_times_cannot_make_a_plan_too_large_to_send() {
    let long = "x".repeat(MAX_ARG_BYTES);
    for uses in 1..=9 {
        match Desk::with_slots(&vec!["{a}"; uses], &["a=regex:x+"]).permit(&[&long]) {
            Ok(permit) => assert!(frame::encode(&Reply::Plan(permit.plan())).is_ok()),
            Err(refusal) => assert!(uses > 2 && matches!(refusal, Refusal::OverLimit(_))),
        }
    }
}

#[test]
fn a_rule_shortens_a_jobs_time_and_never_lengthens_it() {
    let seconds = Duration::from_secs;
    let capped = Desk::new("argv = ['/bin/x']\ntimeout_seconds = 10").permit(NO_ARGS).unwrap();
    assert_eq!([capped.timeout(seconds(5)), capped.timeout(seconds(60))], [5, 10].map(seconds));
    let open = Desk::new("argv = ['/bin/x']").permit(NO_ARGS).unwrap();
    assert_eq!(open.timeout(Duration::MAX), MAX_TIMEOUT);
}

#[test]
fn the_most_aliases_that_a_file_can_hold_fit_in_one_offer() {
    let mut source = "[aliases]\n".to_owned();
    let lines = (0..).map(|number| format!("{number:x}.argv=['/']\n"));
    for line in lines {
        if source.len() + line.len() > MAX_POLICY_BYTES {
            let error = parse(&format!("{source}{line}")).unwrap_err();
            assert!(error.message.contains("128 KiB"), "{error}");
            break;
        }
        source += &line;
    }
    let offer = Offer { aliases: parse(&source).unwrap().aliases(), ..Offer::default() };
    assert!(frame::encode(&NodeEvent::Offer(offer)).is_ok());
}
