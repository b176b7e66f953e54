//! A path slot never leaves its folder.

use std::path::Path;

use hexis_policy::Paths;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::desk::*;
use crate::disk::Disk;

fn notes() -> Desk {
    let disk = Disk::default()
        .link("/srv/notes/latest", "2030/june")
        .link("/srv/notes/here", ".")
        .link("/srv/notes/up", "..")
        .link("/srv/notes/etc", "/etc")
        .link("/srv/notes/relay", "etc")
        .link("/srv/notes/loop", "loop")
        .dangling_link("/srv/notes/nowhere");
    Desk { disk, ..Desk::with_slot("path:/srv/notes") }
}

#[test]
fn a_path_inside_the_folder_arrives_absolute_and_with_its_links_resolved() {
    for (typed, real) in [
        ("a b.txt", "/srv/notes/a b.txt"),
        ("/srv/notes/a", "/srv/notes/a"),
        (".", "/srv/notes"),
        ("x/..//./y", "/srv/notes/y"),
        ("..y", "/srv/notes/..y"),
        ("./-rf", "/srv/notes/-rf"),
        ("~/$HOME", "/srv/notes/~/$HOME"),
        ("latest/a", "/srv/notes/2030/june/a"),
        ("latest/..", "/srv/notes/2030"),
    ] {
        assert_eq!(notes().run(&[typed]), Ok(strings(&[real])));
    }
}

#[test]
fn dots_do_not_lead_out_of_the_folder() {
    let climbing = ["..", "../x", "a/../../x", "/srv/notes/../x", "../notes/a", "../notes-old/a"];
    notes().assert_takes(&[], &climbing);
}

#[test]
fn an_absolute_path_must_be_inside_the_folder_and_not_just_begin_like_it() {
    notes().assert_takes(&[], &["", "/", "/srv", "/etc/hosts", "/srv/notes-old/a", "/srv/notesa"]);
}

#[test]
fn links_do_not_lead_out_of_the_folder() {
    notes().assert_takes(&[], &["etc", "etc/hosts", "relay/hosts", "up/x", "here/..", "etc/../x"]);
}

#[test]
fn a_link_that_cannot_be_followed_is_refused() {
    notes().assert_takes(&[], &["nowhere", "nowhere/x", "loop"]);
}

#[test]
fn a_folder_that_became_a_link_after_the_rule_was_made_takes_nothing() {
    for (link, target) in [("/srv/notes", "/etc"), ("/srv", "/home")] {
        let desk = Desk { disk: Disk::default().link(link, target), ..notes() };
        desk.assert_takes(&[], &["hosts", "/etc/hosts", "/home/notes/a"]);
        assert!(desk.run(&["hosts"]).unwrap_err().to_string().contains("Allow the alias again"));
    }
}

#[test]
fn a_refusal_tells_nothing_of_what_is_outside() {
    let refusal = |value| notes().run(&[value]).unwrap_err().to_string().replace(value, "VALUE");
    for value in ["relay/hosts", "nowhere", "loop", "/etc/hosts"] {
        assert_eq!(refusal(value), refusal("../x"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1024))]

    #[test]
    fn what_is_taken_is_the_very_file_that_was_named_and_is_inside(
        start in "|/|/srv/notes/",
        parts in vec("a|\\.|\\.\\.||srv|notes|latest|here|up|etc|relay|loop|nowhere", 1..6),
    ) {
        let (desk, typed) = (notes(), start + &parts.join("/"));
        if let Ok(args) = desk.run(&[&typed]) {
            prop_assert!(args[0] == "/srv/notes" || args[0].starts_with("/srv/notes/"));
            let named = desk.disk.resolve(&Path::new("/srv/notes").join(typed));
            prop_assert_eq!(named.as_deref(), Some(Path::new(&args[0])));
        }
    }
}
