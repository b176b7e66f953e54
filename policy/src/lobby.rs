//! Who gives way when too many connections have yet to show that they are paired.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::Duration;

use crate::pairing::origin;

/// Connections between their first packet and the verdict on their key.
pub const MAX_GUESTS: usize = 256;
/// A node is through in less. Guests this young do not displace each other, or none of a fleet
/// that returns from one address would ever finish.
const BRISK: Duration = Duration::from_secs(4);

/// Which of `guests`, oldest first, gives way to `newcomer`: the oldest from the most crowded
/// origin. So strangers displace each other, and nobody from anywhere else.
pub fn gives_way(guests: &[(IpAddr, Duration)], newcomer: IpAddr) -> Option<usize> {
    let mut counts = HashMap::<_, usize>::new();
    guests.iter().for_each(|(address, _)| *counts.entry(origin(*address)).or_default() += 1);
    let most = *counts.values().max()?;
    let index = guests.iter().position(|(address, _)| counts[&origin(*address)] == most)?;
    let own = counts.get(&origin(newcomer)).copied().unwrap_or(0);
    (own + 1 < most || guests[index].1 >= BRISK).then_some(index)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guest(host: u8, seconds: u64) -> (IpAddr, Duration) {
        (IpAddr::from([192, 0, 2, host]), Duration::from_secs(seconds))
    }

    #[test]
    fn a_crowd_gives_way_to_anybody_else_and_displaces_nobody_else() {
        let guests = [guest(1, 9), guest(2, 0), guest(2, 0), guest(2, 0)];
        assert_eq!(gives_way(&guests, guest(3, 0).0), Some(1));
        assert_eq!(gives_way(&guests, guest(1, 0).0), Some(1));
        assert_eq!(gives_way(&guests, guest(2, 0).0), None);
    }

    #[test]
    fn within_a_crowd_only_one_that_dawdles_gives_way() {
        assert_eq!(gives_way(&[guest(2, 3), guest(2, 0)], guest(2, 0).0), None);
        assert_eq!(gives_way(&[guest(2, 4), guest(2, 0)], guest(2, 0).0), Some(0));
    }
}
