//! What int, choice and regex slots take.

use hexis_text as text;
use proptest::prelude::*;

use crate::desk::*;

#[test]
fn an_int_slot_takes_its_range_in_the_plain_spelling() {
    let other_spellings = ["010", "+5", " 5", "5\n", "5.0", "1e2", "0x10", "1_0", "５", "5;x"];
    let desk = Desk::with_slot("int:1..500");
    desk.assert_takes(&["1", "20", "500"], &["", "0", "501", "18446744073709551617"]);
    desk.assert_takes(&[], &other_spellings);
}

#[test]
fn a_choice_slot_takes_exactly_its_words() {
    let desk = Desk::with_slot("choice:main, dev,a.c");
    desk.assert_takes(&["main", "dev", "a.c"], &["", "Main", "mai", "main,dev", " dev", "abc"]);
}

#[test]
fn a_dash_is_taken_only_where_the_slots_own_list_or_range_names_it() {
    Desk::with_slot("int:-5..5").assert_takes(&["-5", "-1"], &["-6", "-0", "--1", "-"]);
    Desk::with_slot("choice:-l,--all").assert_takes(&["-l", "--all"], &["-a", "--al", "--"]);
    Desk::with_slot("regex:.*").assert_takes(&["a-b", ""], &["-", "--", "-rf", "--exec=x"]);
    Desk::with_slot("regex:-[a-z]").assert_takes(&[], &["-l"]);
    Desk::with_slot("path:/srv").assert_takes(&[], &["-rf"]);
}

#[test]
fn a_regex_must_match_the_whole_value() {
    Desk::with_slot("regex:[a-z]+").assert_takes(&["ok"], &["", "ok;x", "1ok", "ok\n", "ok\nok"]);
    Desk::with_slot("regex:a|ab").assert_takes(&["a", "ab"], &["ax", "xab", "abx"]);
    Desk::with_slot("regex:(?m)^ok$").assert_takes(&["ok"], &["ok\nx", "x\nok"]);
    Desk::with_slot("regex:a+?").assert_takes(&["aaa"], &["aab"]);
    Desk::with_slot("regex:k=v:w").assert_takes(&["k=v:w"], &["w"]);
}

#[test]
fn a_refusal_names_the_slot_what_it_takes_and_the_value() {
    assert_eq!(
        Desk::with_slot("int:1..500").run(&["5\u{200b}"]).unwrap_err().to_string(),
        r#"the slot a takes a whole number from 1 to 500, and was given "5\u{200b}""#
    );
}

proptest! {
    #[test]
    fn an_int_is_taken_exactly_when_it_is_in_range(
        mut ends in prop_oneof![any::<[i64; 2]>(), [-3..3i64, -3..3i64]],
        value in prop_oneof![any::<i64>(), -4..4i64],
    ) {
        ends.sort_unstable();
        let [low, high] = ends;
        let desk = Desk::with_slot(&format!("int:{low}..{high}"));
        prop_assert_eq!(desk.run(&[value.to_string()]).is_ok(), low <= value && value <= high);
    }

    #[test]
    fn a_regex_slot_agrees_with_a_check_of_every_character(value in "[ab1\\n -]{0,5}") {
        let fits = !value.is_empty() && value.chars().all(|letter| "ab-".contains(letter));
        let taken = Desk::with_slot("regex:[ab-]+").run(&[&value]).is_ok();
        prop_assert_eq!(taken, fits && !value.starts_with('-'));
    }

    #[test]
    fn no_pattern_reaches_out_of_its_anchors(pattern in r"(a|\||\(|\)|\(\?[mx]\)|#|\^|\$|\*|\\){0,7}") {
        let rule = format!("[aliases.it]\nargv = ['/bin/x', '{{a}}']\nslots = ['a=regex:{pattern}']");
        if let Ok(policy) = parse(&rule) {
            let desk = Desk { policy, disk: Default::default() };
            desk.assert_takes(&[], &["z", "az", "za", "a\nz", "z\na"]);
        }
    }

    #[test]
    fn a_refused_value_is_shown_with_nothing_hidden(value in any_value()) {
        let refusal = Desk::with_slot("choice:nothing-like-it").run(&[value]).unwrap_err();
        prop_assert!(!refusal.to_string().chars().any(text::is_hidden));
    }
}
