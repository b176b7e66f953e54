//! The limits on waiting keys hold, whoever comes and goes.

use std::net::IpAddr;

use hexis_policy::pairing::{self, MAX_PENDING, MAX_PENDING_PER_ORIGIN, Room, Waiting};
use hexis_protocol::Capabilities;
use proptest::collection::vec;
use proptest::prelude::*;

/// An origin's number, and one of the addresses that a machine there can come from.
fn arrival() -> impl Strategy<Value = (u8, IpAddr)> {
    (0..12u8, any::<u16>()).prop_map(|(origin, host)| {
        let address = match (origin % 2, host % 2) {
            (0, 0) => format!("192.0.2.{origin}"),
            (0, _) => format!("::ffff:192.0.2.{origin}"),
            _ => format!("2001:db8:0:{origin}:{host:x}::{host:x}"),
        };
        (origin, address.parse().unwrap())
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn a_key_gets_a_place_unless_connected_ones_fill_the_list_or_its_origin(
        arrivals in vec((arrival(), prop::bool::weighted(0.7)), 100..300),
    ) {
        let (mut origins, mut waiting) = (Vec::new(), Vec::<Waiting>::new());
        for ((origin, address), connected) in arrivals {
            let everyone: Vec<usize> = (0..waiting.len()).collect();
            let neighbours: Vec<_> = (0..waiting.len()).filter(|i| origins[*i] == origin).collect();
            prop_assert!(everyone.len() <= MAX_PENDING && neighbours.len() <= MAX_PENDING_PER_ORIGIN);
            let rivals = [(neighbours, MAX_PENDING_PER_ORIGIN), (everyone, MAX_PENDING)]
                .into_iter()
                .find_map(|(rivals, limit)| (rivals.len() == limit).then_some(rivals));
            let oldest_gone = rivals.iter().flatten().find(|i| !waiting[**i].connected).copied();

            match pairing::room(&waiting, address) {
                Room::Free => prop_assert_eq!(rivals, None),
                Room::Evict(index) => {
                    prop_assert_eq!(Some(index), oldest_gone);
                    origins.remove(index);
                    waiting.remove(index);
                }
                Room::Full => {
                    prop_assert!(rivals.is_some() && oldest_gone.is_none());
                    continue;
                }
            }
            origins.push(origin);
            waiting.push(Waiting { address, connected });
        }
    }
}

#[test]
fn only_what_nothing_covers_needs_a_decision() {
    let set = |names: &str| names.split(' ').map(|name| name.parse().unwrap()).collect();
    let (offered, covered): (Capabilities, [Capabilities; 2]) =
        (set("a b c d"), [set("a z"), set("a c")]);
    assert_eq!(pairing::undecided(&offered, &covered), set("b d"));
    assert!(pairing::undecided(&offered, [&offered]).is_empty());
}
