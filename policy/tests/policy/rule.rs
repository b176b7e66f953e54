//! What the author of a rule is told: why it is wrong, or that it allows more than it seems to.

use hexis_policy::{Rule, RuleError, RuleSpec};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::desk::*;

fn spec(argv: &[&str], slots: &[&str]) -> RuleSpec {
    RuleSpec { argv: strings(argv), slots: strings(slots), ..RuleSpec::default() }
}

fn error(spec: RuleSpec) -> RuleError {
    Rule::new(spec).unwrap_err()
}

fn warning(program: &str, allow_args: bool, slot: Option<&str>) -> Option<String> {
    let spec = RuleSpec { allow_args, ..spec(&[program, "{a}"], slot.as_slice()) };
    Rule::new(spec).unwrap().warning()
}

#[test]
fn no_path_in_a_rule_may_depend_on_path_or_the_working_folder() {
    for relative in [
        spec(&["ls"], &[]),
        spec(&["./ls"], &[]),
        spec(&[""], &[]),
        spec(&["/bin/x", "{f}"], &["f=path:notes"]),
        RuleSpec { cwd: Some("~/notes".into()), ..spec(&["/bin/x"], &[]) },
    ] {
        assert!(matches!(error(relative), RuleError::Relative { .. }));
    }
    assert_eq!(error(spec(&[], &[])), RuleError::NoProgram);
}

#[test]
fn a_caller_never_chooses_the_program() {
    for argv in [["{a}", "x"], ["/bin/{a}", "{a}"]] {
        assert_eq!(error(spec(&argv, &["a=choice:ls"])), RuleError::SlotInProgram);
    }
}

#[test]
fn each_slot_is_declared_once_and_used() {
    let (argv, slot) = (["/bin/x", "{a}"], "a=int:1..2");
    assert_eq!(error(spec(&argv, &[slot, slot])), RuleError::DuplicateSlot("a".into()));
    assert_eq!(error(spec(&argv, &[slot, "b=int:1..2"])), RuleError::UnusedSlot("b".into()));
    let both = RuleSpec { allow_args: true, ..spec(&argv, &[slot]) };
    assert_eq!(error(both), RuleError::SlotsAndFreeArgs);
}

#[test]
fn a_slot_that_makes_no_sense_is_refused_with_how_to_write_it() {
    for (slot, hint) in [
        ("a", "NAME=KIND:SPEC"),
        ("a=int", "NAME=KIND:SPEC"),
        ("=int:1..2", "its name"),
        ("a}=int:1..2", "its name"),
        ("a=int:5..1", "LOWEST..HIGHEST"),
        ("a=int:1..", "LOWEST..HIGHEST"),
        ("a=choice:", "with commas"),
        ("a=choice:x,,y", "with commas"),
        ("a=regex:x)|(?:.*", "unopened group"),
        ("a=path:", "name a folder"),
        ("a=float:1..2", "the kinds are"),
    ] {
        let error = error(spec(&["/bin/x", "{a}"], &[slot])).to_string();
        assert!(error.contains(hint), "{error}");
    }
}

#[test]
fn what_no_process_could_be_given_is_refused() {
    let env = |name: &str, value: &str| RuleSpec {
        env: [(name.to_owned(), value.to_owned())].into(),
        ..spec(&["/bin/x"], &[])
    };
    for name in ["", "A=B", "A\0"] {
        assert!(matches!(error(env(name, "1")), RuleError::EnvName(_)));
    }
    let cwd = RuleSpec { cwd: Some("/a\0".into()), ..spec(&["/bin/x"], &[]) };
    for nul in [env("A", "\0"), spec(&["/bin/x", "a\0"], &[]), cwd] {
        assert_eq!(error(nul), RuleError::Nul);
    }
}

#[test]
fn a_longest_time_is_more_than_nothing_and_at_most_a_day() {
    let timed = |seconds| RuleSpec { timeout_seconds: Some(seconds), ..spec(&["/bin/x"], &[]) };
    for seconds in [0.0, -1.0, 86_400.5, f64::INFINITY, f64::NAN] {
        assert_eq!(error(timed(seconds)), RuleError::Timeout);
    }
    assert!(Rule::new(timed(86_400.0)).is_ok() && Rule::new(timed(0.25)).is_ok());
}

#[test]
fn free_arguments_to_a_shell_an_interpreter_or_a_wrapper_warn_that_they_allow_everything() {
    for name in ["sh", "bash", "ksh93", "python3", "python3.11", "perl", "env", "xargs", "sudo"] {
        let warning = warning(&format!("/usr/bin/{name}"), true, None).unwrap();
        assert!(warning.starts_with(name) && warning.contains("everything"), "{warning}");
    }
    for plain in ["/bin/ls", "/usr/bin/sha256sum", "/opt/python/tidy"] {
        assert_eq!(warning(plain, true, None), None);
    }
}

#[test]
fn a_wrapper_with_slots_warns_only_where_the_caller_makes_up_the_text() {
    for slot in ["a=regex:.+", "a=path:/srv"] {
        assert!(warning("/bin/sh", false, Some(slot)).unwrap().contains("{a}"));
    }
    for slot in [None, Some("a=int:1..9"), Some("a=choice:x,y")] {
        assert_eq!(warning("/bin/sh", false, slot), None);
    }
}

proptest! {
    #[test]
    fn any_rule_is_accepted_or_refused_without_a_panic(
        argv in vec("(/|\\{|\\}|a|é){0,6}", 0..3),
        slots in vec("[aé]?=?(int|choice|regex|path)?:?\\PC{0,5}", 0..3),
        timeout_seconds: Option<f64>,
    ) {
        if let Ok(rule) = Rule::new(RuleSpec { argv, slots, timeout_seconds, ..RuleSpec::default() }) {
            prop_assert!(rule.spec().argv[0].starts_with('/'));
        }
    }
}
