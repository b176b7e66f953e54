//! Who may wait for a decision, and what still needs one.

use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use hexis_protocol::Capabilities;

/// Waiting keys in all. More than this is nothing that an operator would read.
pub const MAX_PENDING: usize = 64;
/// Waiting keys from one origin, so that one machine cannot fill the list.
pub const MAX_PENDING_PER_ORIGIN: usize = 8;
/// Requests for further capabilities from one paired node.
pub const MAX_PENDING_PER_NODE: usize = 8;
pub const REQUEST_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
pub const DEFAULT_INVITE_LIFETIME: Duration = Duration::from_secs(60 * 60);
pub const MAX_INVITE_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// An unpaired key's request.
#[derive(Debug, Clone, Copy)]
pub struct Waiting {
    pub address: IpAddr,
    pub connected: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Room {
    Free,
    /// The request at this index gives way.
    Evict(usize),
    Full,
}

/// Whether a new request from `address` fits among `waiting`, which is oldest first.
pub fn room(waiting: &[Waiting], address: IpAddr) -> Room {
    let same_origin = |other: &Waiting| origin(other.address) == origin(address);
    let crowded =
        waiting.iter().filter(|other| same_origin(other)).count() >= MAX_PENDING_PER_ORIGIN;
    if !crowded && waiting.len() < MAX_PENDING {
        return Room::Free;
    }
    let gives_way = |other: &Waiting| !other.connected && (!crowded || same_origin(other));
    waiting.iter().position(gives_way).map_or(Room::Full, Room::Evict)
}

/// An IPv4 address, or an IPv6 /64, which one machine can have to itself.
pub fn origin(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(v6) => Ipv6Addr::from_bits(v6.to_bits() & (u128::MAX << 64)).into(),
        v4 => v4,
    }
}

/// The offered capabilities that no approval, waiting request or denial covers.
pub fn undecided<'a>(
    offered: &Capabilities,
    covered: impl IntoIterator<Item = &'a Capabilities>,
) -> Capabilities {
    covered.into_iter().fold(offered.clone(), |left, covered| &left - covered)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from(address: &str, connected: bool) -> Waiting {
        Waiting { address: address.parse().unwrap(), connected }
    }

    #[test]
    fn a_crowded_origin_makes_room_only_among_its_own() {
        let mut waiting = vec![from("192.0.2.1", false)];
        waiting.extend((1..=8).map(|host| from(&format!("2001:db8::{host}"), true)));
        let neighbour = "2001:db8::ffff:9".parse().unwrap();
        assert_eq!(room(&waiting, neighbour), Room::Full);
        assert_eq!(room(&waiting, "2001:db8:0:1::1".parse().unwrap()), Room::Free);
        waiting[3].connected = false;
        waiting[5].connected = false;
        assert_eq!(room(&waiting, neighbour), Room::Evict(3));
    }

    #[test]
    fn a_full_list_loses_its_oldest_disconnected_request() {
        let mut waiting: Vec<_> =
            (0..64).map(|host| from(&format!("192.0.2.{host}"), true)).collect();
        let newcomer = "198.51.100.1".parse().unwrap();
        assert_eq!(room(&waiting[1..], newcomer), Room::Free);
        assert_eq!(room(&waiting, newcomer), Room::Full);
        waiting[40].connected = false;
        assert_eq!(room(&waiting, newcomer), Room::Evict(40));
    }

    #[test]
    fn ipv4_peers_of_a_dual_stack_socket_are_not_one_origin() {
        let waiting = vec![from("::ffff:192.0.2.1", true); 8];
        assert_eq!(room(&waiting, "::ffff:192.0.2.2".parse().unwrap()), Room::Free);
        assert_eq!(room(&waiting, "192.0.2.1".parse().unwrap()), Room::Full);
    }
}
