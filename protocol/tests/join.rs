//! Join URLs survive being printed and pasted, and keep their secret out of errors.

use std::net::{IpAddr, SocketAddr};

use hexis_protocol::{Address, JoinUrl, Secret};
use proptest::prelude::*;

fn address() -> impl Strategy<Value = Address> {
    let named = ("[a-z][a-z0-9.-]{0,20}", 1u16..);
    prop_oneof![
        (any::<IpAddr>(), 1u16..).prop_map(|address| SocketAddr::from(address).into()),
        named.prop_map(|(host, port)| format!("{host}:{port}").parse().unwrap()),
    ]
}

prop_compose! {
    fn pinned()(address in address(), fingerprint in "[0-9a-f]{64}") -> JoinUrl {
        JoinUrl { address, fingerprint: Some(fingerprint.parse().unwrap()), invite: None }
    }
}

proptest! {
    #[test]
    fn a_printed_url_parses_as_itself(mut url in pinned(), invited: bool) {
        url.invite = invited.then(Secret::random);
        prop_assert_eq!(format!(" {url}\n").parse(), Ok(url));
    }

    #[test]
    fn a_fingerprint_that_lost_its_end_is_refused(url in pinned(), lost in 1..64usize) {
        let text = url.to_string();
        prop_assert!(text[..text.len() - lost].parse::<JoinUrl>().is_err());
    }

    /// Such as a shell or a chat program that turns the `#` into something else, or drops it.
    #[test]
    fn a_mangled_invite_never_shows_its_secret_in_an_error(
        url in pinned(), mark in "|%23|\\\\#|##| #| |/|\\?", junk in "[.>)]?",
    ) {
        let secret = Secret::random();
        let shown = match format!("{url}{mark}{}{junk}", secret.reveal()).parse::<JoinUrl>() {
            Ok(url) => format!("{url:?}"),
            Err(error) => error.to_string(),
        };
        prop_assert!(!shown.contains(&secret.reveal()[..16]), "{shown}");
    }

    #[test]
    fn any_text_is_refused_or_gives_no_invite_without_a_pin(
        text in "(hexis://|https://)?(\\PC{0,6}|nas|\\[::1\\])(:\\PC{0,3})?(/[a-f]{64})?(#\\PC{0,2})?",
    ) {
        if let Ok(url) = text.parse::<JoinUrl>() {
            prop_assert!(url.fingerprint.is_some() || url.invite.is_none());
        }
    }
}
