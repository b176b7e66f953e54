//! When the gateway stops waiting for a node. All times are the gateway's own.

use std::time::Duration;

use jiff::Timestamp;

/// How long a node may stay away before anything is concluded from it. It covers noticing a dead
/// link and dialling again.
pub const GRACE: Duration = Duration::from_secs(30);
/// How long a job may wait to be sent, unless its caller says.
pub const DEFAULT_EXPIRY: Duration = Duration::from_secs(60 * 60);
pub const MAX_EXPIRY: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// When a job that was sent becomes `unknown`, if its node stays away. `away_since` is never
/// before the gateway's own start, since a node cannot report to a gateway that is down.
pub fn unknown_at(sent: Timestamp, timeout: Duration, away_since: Timestamp) -> Timestamp {
    (sent + timeout).max(away_since) + GRACE
}

/// Whether a job that was never sent has waited long enough. One that was not queued on purpose
/// waits for a free slot, but not for an absent node.
pub fn has_expired(
    expires: Timestamp,
    waits_for_node: bool,
    away_since: Option<Timestamp>,
    now: Timestamp,
) -> bool {
    now >= expires || (!waits_for_node && away_since.is_some_and(|since| now >= since + GRACE))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: u64) -> Timestamp {
        Timestamp::UNIX_EPOCH + Duration::from_secs(seconds)
    }

    #[test]
    fn a_node_has_until_the_deadline_and_a_grace_period() {
        assert_eq!(unknown_at(at(100), Duration::from_secs(60), at(110)), at(190));
    }

    #[test]
    fn a_gateway_that_was_down_for_long_still_gives_the_grace_period() {
        assert_eq!(unknown_at(at(100), Duration::from_secs(60), at(9000)), at(9030));
    }

    #[test]
    fn only_a_job_queued_on_purpose_outwaits_an_absent_node() {
        assert!(!has_expired(at(1000), false, None, at(999)));
        assert!(!has_expired(at(1000), false, Some(at(0)), at(29)));
        assert!(has_expired(at(1000), false, Some(at(0)), at(30)));
        assert!(!has_expired(at(1000), true, Some(at(0)), at(999)));
        assert!(has_expired(at(1000), true, None, at(1000)));
    }
}
