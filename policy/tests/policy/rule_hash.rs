//! A job is bound to the rule as its caller saw it.

use std::collections::BTreeSet;

use hexis_policy::{NodePolicy, Refusal};
use hexis_protocol::capability;

use crate::desk::*;

fn hash(rule: &str) -> String {
    Desk::new(rule).policy.aliases().remove(0).rule_hash
}

#[test]
fn whatever_changes_a_run_changes_the_hash() {
    let rules = [
        "argv = ['/bin/x']",
        "argv = ['/bin/y']",
        "argv = ['/bin/x', '']",
        "argv = ['/bin/x', 'a b']",
        "argv = ['/bin/x', 'a', 'b']",
        "argv = ['/bin/x', 'ab']",
        "argv = ['/bin/x', '/srv']",
        "argv = ['/bin/x']\ncwd = '/srv'",
        "argv = ['/bin/x']\ncwd = '/tmp'",
        "argv = ['/bin/x']\nallow_args = true",
        "argv = ['/bin/x']\nenv = { A = '1' }",
        "argv = ['/bin/x']\nenv = { A = '2' }",
        "argv = ['/bin/x']\nenv = { B = '1' }",
        "argv = ['/bin/x']\nenv = { A = '1', B = '2' }",
        "argv = ['/bin/x']\nenv = { A = '1B=2' }",
        "argv = ['/bin/x']\ntimeout_seconds = 1",
        "argv = ['/bin/x']\ntimeout_seconds = 1.5",
        "argv = ['/bin/x', '{a}', '{b}']",
        "argv = ['/bin/x', '{a}', '{b}']\nslots = ['a=int:1..2']",
        "argv = ['/bin/x', '{a}', '{b}']\nslots = ['a=int:1..3']",
        "argv = ['/bin/x', '{a}', '{b}']\nslots = ['a=int:1..2', 'b=int:1..2']",
        "argv = ['/bin/x', '{a}', '{b}']\nslots = ['b=int:1..2', 'a=int:1..2']",
    ];
    let mut seen = BTreeSet::new();
    for rule in rules {
        assert!(seen.insert(hash(rule)), "{rule}");
    }
}

#[test]
fn a_description_a_comment_or_another_alias_leaves_the_hash_alone() {
    let plain = hash("argv = ['/bin/x']\nenv = { A = '1', B = '2' }");
    for same in [
        "argv = ['/bin/x']\nenv = { A = '1', B = '2' }\ndescription = 'Does x'",
        "# Why\nenv.B = '2'\nenv.A = '1'\nallow_args = false\nargv = [\n  \"/bin/x\",\n]",
        "argv = ['/bin/x']\nenv = { A = '1', B = '2' }\n[aliases.other]\nargv = ['/bin/y']",
    ] {
        assert_eq!(hash(same), plain, "{same}");
    }
}

#[test]
fn a_rule_that_changed_since_the_caller_saw_it_is_refused() {
    let (before, after) = ("argv = ['/bin/x']", "argv = ['/bin/x', '--force']");
    let permit = |rule| Desk::new(rule).permit(NO_ARGS).unwrap();
    assert_eq!(permit(before).plan().rule_hash, hash(before));
    assert!(permit(before).as_seen(&hash(before)).is_ok());
    for stale in [hash(before), String::new()] {
        assert_eq!(permit(after).as_seen(&stale).unwrap_err(), Refusal::RuleChanged);
    }
}

#[test]
fn a_gateway_learns_the_rule_but_can_neither_read_nor_guess_its_environment() {
    let rule = "argv = ['/bin/x', '{n}']\nslots = ['n=int:1..9']\ndescription = 'Does x'\n\
                timeout_seconds = 2.5\nenv = { PIN = 'hush' }";
    let offer = Desk::new(rule).policy.aliases().remove(0);
    assert_eq!((offer.name.as_str(), offer.description.as_deref()), ("it", Some("Does x")));
    assert_eq!((&offer.argv, offer.timeout_ms), (&strings(&["/bin/x", "{n}"]), Some(2500)));
    let slot = &offer.slots[0];
    assert_eq!([&slot.name, &slot.kind, &slot.spec], ["n", "int", "1..9"]);
    assert!(!format!("{offer:?}").contains("hush"));

    let guess = NodePolicy::parse(&format!("[aliases.it]\n{rule}"), &capability::names(), [0; 32]);
    assert_ne!(guess.unwrap().aliases()[0].rule_hash, offer.rule_hash);
}
