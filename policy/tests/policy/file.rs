//! The policy file: what it enables, and the line that is named when it is broken.

use hexis_policy::Refusal;
use hexis_protocol::{Call, Capability, capability};
use hexis_text as text;
use proptest::prelude::*;

use crate::desk::*;
use crate::disk::Disk;

const GOOD: &str = "\
# The desk.
capabilities = ['system.run']

[aliases.logs]
argv = ['/bin/log', '{n}']
slots = ['n=int:1..500']
";

#[test]
fn every_capability_but_system_run_is_off_until_it_is_enabled() {
    let capture = Call { capability: capability::SCREEN.capability(), ..call("capture", &["2"]) };
    let permit = |source| {
        parse(source).unwrap().permit_helper(
            &capture,
            "/bin/screen".into(),
            &["capture", "2"],
            Default::default(),
        )
    };
    assert_eq!(*parse("").unwrap().enabled(), [Capability::system_run()].into());
    assert_eq!(permit("").unwrap_err(), Refusal::Disabled(capability::SCREEN.capability()));
    let enabled = permit("capabilities = ['screen.capture']").unwrap();
    assert_eq!(enabled.argv(), ["/bin/screen", "capture", "2"]);
}

#[test]
fn with_system_run_off_no_alias_runs_under_any_capability() {
    let policy = parse(&GOOD.replace("system.run", "screen.capture")).unwrap();
    for capability in [Capability::system_run(), capability::SCREEN.capability()] {
        let call = Call { capability, ..call("logs", &["1"]) };
        let refusal = policy.permit_alias(&call, &Disk::default()).unwrap_err();
        assert_eq!(refusal, Refusal::Disabled(Capability::system_run()));
    }
}

#[test]
fn a_broken_file_names_the_line_and_the_fault() {
    for (good, broken, line, fault) in [
        ("system.run", "system.fly", 2, "no capability \"system.fly\""),
        ("capabilities", "capabilitys", 2, "capabilitys"),
        ("aliases.logs", "aliases.'my logs'", 4, "not an alias"),
        ("/bin/log", "log", 4, "in logs, the program must be an absolute path"),
        ("1..500", "500..1", 4, "in logs, the slot"),
        ("['/bin/log', '{n}']", "'/bin/log {n}'", 5, "expected a sequence"),
        ("'{n}']", "'{n}]", 5, "string"),
        ("slots", "slot", 6, "unknown field"),
        ("500']\n", "500']\n[aliases.logs]\n", 7, "duplicate"),
    ] {
        let error = parse(&GOOD.replace(good, broken)).unwrap_err();
        assert!(error.line == line && error.message.contains(fault), "{broken}: {error}");
    }
}

proptest! {
    #[test]
    fn any_slip_of_the_hand_parses_or_names_a_line_of_the_file(
        at in 0..GOOD.len(), removed in 0..5usize, typed in "(?s).{0,3}",
    ) {
        let mut source = GOOD.to_owned();
        source.replace_range(at..GOOD.len().min(at + removed), &typed);
        if let Err(error) = parse(&source) {
            prop_assert!((1..=source.split('\n').count()).contains(&error.line));
            prop_assert!(!error.message.chars().any(text::is_hidden));
        }
    }
}
