//! What may leave.

use hexis_policy::flow::{Destination, Flow, Marks, Outward};
use hexis_policy::gate::{Admitted, Context, Grant, Terms};
use hexis_policy::links::{self, Link, Links};
use jiff::Timestamp;
use url::Url;

fn url(text: &str) -> Url {
    text.parse().unwrap()
}

fn fetch(address: &str, marks: Marks, free: &Links) -> Flow {
    Flow::of(Some(Outward::Url(url(address))), marks, free)
}

fn admitted() -> Admitted {
    let contexts = [Context::Chat].into();
    let terms =
        Terms { enabled: true, cost: 0, max_heartbeat_cost: 0, contexts, needs_approval: false };
    terms.admit("tool", Context::Chat).unwrap()
}

/// Whether the pass is confined, if the grant gives one.
fn under(destination: Option<Destination>, flow: &Flow) -> Option<bool> {
    let (tool, contexts, expires_at) = ("tool".into(), [Context::Chat].into(), Timestamp::MAX);
    let grant =
        Grant { tool, targets: Vec::new(), definition: None, destination, contexts, expires_at };
    admitted()
        .under(&[&grant], &[], None, flow, Timestamp::UNIX_EPOCH)
        .map(|(it, _)| it.is_confined())
}

#[test]
fn a_url_that_a_marked_model_wrote_is_held() {
    let free = links::written_in("See https://a.example/page?id=1.");
    let is_held = |address, marks| admitted().unasked(&fetch(address, marks, &free)).is_none();
    for marks in [Marks::FOREIGN, Marks::PRIVATE] {
        assert!(!is_held("https://a.example/page?id=1", marks));
        assert!(!is_held("HTTPS://A.example:443/page?id=1#unsent", marks));
        for written in [
            "https://a.example/page?id=1&secret",
            "https://a.example/page?id=",
            "https://a.example/page",
            "https://a.example/page/secret?id=1",
            "https://a.example/PAGE?id=1",
            "https://a.example/p%61ge?id=1",
            "https://secret.a.example/page?id=1",
            "https://secret@a.example/page?id=1",
            "https://a.example:4711/page?id=1",
        ] {
            assert!(is_held(written, marks) && !is_held(written, Marks::NONE), "{written}");
        }
    }
}

#[test]
fn links_are_found_as_pages_feeds_and_people_write_them() {
    for (text, found) in [
        ("[it](https://a.example/Rust_(language)), then", "https://a.example/Rust_(language)"),
        ("[a](https://a.example/1)[b](https://b.example/Inc.)", "https://b.example/Inc."),
        ("[https://a.example/1](https://a.example/2)", "https://a.example/2"),
        (r#"{"next":"https:\/\/a.example\/2"}"#, "https://a.example/2"),
        ("<link>https://a.example/?a=1&amp;b=2</link>", "https://a.example/?a=1&b=2"),
        ("Read **https://a.example/1**!", "https://a.example/1"),
        ("看https://a.example/书。好", "https://a.example/%E4%B9%A6"),
        ("http://[::1]:8080/a", "http://[::1]:8080/a"),
    ] {
        assert!(links::written_in(text).contains(&Link::of(&url(found))), "{text}");
    }
    let (typed, bare) =
        ("What is new at (a.example/news)?", Link::of(&url("https://a.example/news")));
    assert!(links::typed_in(typed).contains(&bare) && links::written_in(typed).is_empty());
    assert!(links::typed_in("Write to me@a.example. Now.").is_empty());
    assert_eq!(links::written_in("https://a.example/?to=https://b.example/").len(), 1);
}

#[test]
fn only_a_grant_for_the_destination_lets_a_held_call_go() {
    let host = |name| Some(Destination::host(name).unwrap());
    let held = fetch("https://a.example/secret", Marks::FOREIGN, &Links::new());
    for name in ["a.example", "A.example:443", "http://a.example/"] {
        assert_eq!(under(host(name), &held), Some(true));
    }
    for other in [None, host("example"), host("www.a.example"), host("a.example:8080")] {
        assert_eq!(under(other, &held), None);
    }
    assert_eq!(under(None, &fetch("https://a.example/", Marks::NONE, &Links::new())), Some(false));

    let to = |place| Flow::of(Some(Outward::Arguments(place)), Marks::FOREIGN, &Links::new());
    assert!(under(None, &to(Destination::Server("wiki".into()))).is_some());
    assert_eq!(under(None, &to(Destination::Anywhere)), None);
    for bad in ["", "*.a.example", "a.example/path", "me@a.example", "ftp://a.example", "a b"] {
        assert!(Destination::host(bad).is_err(), "{bad}");
    }
}

#[test]
fn no_grant_says_private_things_in_a_room_that_is_not_open_to_them() {
    let is_granted = |marks, is_open| {
        let speech = Outward::Speech { node: "hall".parse().unwrap(), is_open };
        under(None, &Flow::of(Some(speech), marks, &Links::new())).is_some()
    };
    assert!(is_granted(Marks::FOREIGN, false) && is_granted(Marks::PRIVATE, true));
    assert!(!is_granted(Marks::PRIVATE, false));
}
