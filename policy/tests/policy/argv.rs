//! How a rule and a caller's arguments become an argv.

use hexis_policy::Refusal;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::desk::*;

const ANYTHING: [&str; 2] = ["a=regex:(?s).*", "b=regex:(?s).*"];

#[test]
fn a_fixed_rule_runs_as_written_and_takes_no_arguments() {
    let desk = Desk::new(r#"argv = ["/bin/echo", "*", "$HOME", "a;b", "{}", ""]"#);
    let permit = desk.permit(NO_ARGS).unwrap();
    assert_eq!(permit.argv(), ["/bin/echo", "*", "$HOME", "a;b", "{}", ""]);
    assert_eq!(permit.plan().argv, permit.argv());
    let refusal = desk.run(&[""]).unwrap_err().to_string();
    assert_eq!(refusal, "it takes no arguments, and was given 1");
}

#[test]
fn one_argument_with_a_space_is_not_two_arguments() {
    let desk = Desk::new("argv = ['/bin/x']\nallow_args = true");
    assert_eq!(desk.run(&["a b"]).unwrap(), ["a b"]);
    assert_eq!(desk.run(&["a", "b"]).unwrap(), ["a", "b"]);
    let slotted = Desk::with_slots(&["{a}", "{b}"], &ANYTHING);
    assert!(matches!(slotted.run(&["a b"]), Err(Refusal::ArgumentCount { got: 1, .. })));
}

#[test]
fn arguments_fill_slots_in_the_order_declared_and_not_the_order_used() {
    let template = ["--branch={b}", "{n}", "{n}:{b}"];
    let desk = Desk::with_slots(&template, &["n=int:1..9", "b=choice:main,dev"]);
    assert_eq!(desk.run(&["3", "dev"]).unwrap(), ["--branch=dev", "3", "3:dev"]);
    assert!(desk.run(&["dev", "3"]).is_err());
    let refusal = desk.run(&["3", "dev", "more"]).unwrap_err().to_string();
    assert!(refusal.contains("2 arguments (n=int:1..9, b=choice:main,dev)"), "{refusal}");
}

#[test]
fn only_a_declared_slots_name_is_a_placeholder() {
    let desk = Desk::with_slots(&["{}", "{print $1}", "{N}", "{n", "n}", "{{n}}"], &["n=int:1..9"]);
    assert_eq!(desk.run(&["4"]).unwrap(), ["{}", "{print $1}", "{N}", "{n", "n}", "{4}"]);
}

#[test]
fn a_value_is_never_expanded_again() {
    let desk = Desk::with_slots(&["{a}", "{b}", "{{a}}"], &ANYTHING);
    assert_eq!(desk.run(&["{b}", "{a}"]).unwrap(), ["{b}", "{a}", "{{b}}"]);
    assert_eq!(desk.run(&["b", "secret"]).unwrap(), ["b", "secret", "{b}"]);
}

#[test]
fn an_empty_value_cannot_bring_a_dash_to_the_front() {
    let desk = Desk::with_slots(&["{a}-rf"], &ANYTHING[..1]);
    assert_eq!(desk.run(&["x"]).unwrap(), ["x-rf"]);
    assert!(matches!(desk.run(&[""]), Err(Refusal::Argument { .. })));
    let desk = Desk::with_slots(&["{a}{n}"], &[ANYTHING[0], "n=int:-9..9"]);
    assert!(matches!(desk.run(&["", "-9"]), Err(Refusal::Argument { .. })));
}

#[test]
fn the_folder_and_the_environment_come_from_the_rule_alone() {
    let rule = "argv = ['/bin/x', '{a}']\ncwd = '/srv/{a}'\nenv = { MODE = '{a}' }";
    let desk = Desk::new(&format!("{rule}\nslots = ['a=regex:.*']"));
    let permit = desk.permit(&["LD_PRELOAD=/tmp/x.so"]).unwrap();
    assert_eq!(permit.cwd(), Some("/srv/{a}"));
    assert_eq!(*permit.env(), [("MODE".to_owned(), "{a}".to_owned())].into());
}

#[test]
fn a_linked_program_keeps_the_name_that_it_was_allowed_under() {
    let mut desk = Desk::new("argv = ['/bin/ls']");
    desk.disk = desk.disk.link("/bin/ls", "/bin/busybox");
    assert_eq!(desk.permit(NO_ARGS).unwrap().argv(), ["/bin/ls"]);
}

#[test]
fn only_an_alias_runs_and_the_refusal_lists_those_that_there_are() {
    let desk = Desk::new("argv = ['/bin/x']");
    for asked in ["", "IT", "it ", "/bin/x", "it;x", "it\x1b[2J", &"it".repeat(1000)] {
        let refused = desk.policy.permit_alias(&call(asked, NO_ARGS), &desk.disk);
        let refusal = refused.unwrap_err().to_string();
        assert!(refusal.contains("The node has: it.") && !refusal.contains('\x1b'), "{refusal}");
    }
}

proptest! {
    #[test]
    fn free_arguments_arrive_as_typed_after_the_fixed_ones(args in vec(any_value(), 0..6)) {
        let desk = Desk::new("argv = ['/bin/x', '{a}']\nallow_args = true");
        prop_assert_eq!(desk.run(&args), Ok([strings(&["{a}"]), args].concat()));
    }

    #[test]
    fn values_land_in_their_places_whole_and_never_make_an_option(
        words in vec(vec(prop::sample::select(&["{a}", "{b}", "{c}", "{", "}", "-", " "]), 0..4), 0..4),
        a in any_value(), b in any_value(),
    ) {
        let words = [words, vec![vec!["={a}"], vec!["={b}"]]].concat();
        let template: Vec<String> = words.iter().map(|pieces| pieces.concat()).collect();
        let fill = |piece: &&str| match piece.trim_start_matches('=') {
            "{a}" => piece.replace("{a}", &a),
            "{b}" => piece.replace("{b}", &b),
            text => text.to_owned(),
        };
        let expected: Vec<String> = words.iter().map(|word| word.iter().map(fill).collect()).collect();
        let dash = |word: &String| word.starts_with('-');
        let new_option = expected.iter().zip(&template).any(|(is, was)| dash(is) && !dash(was));

        let ran = Desk::with_slots(&template, &ANYTHING).run(&[&a, &b]);
        prop_assert_eq!(ran.ok(), (!dash(&a) && !dash(&b) && !new_option).then_some(expected));
    }
}
