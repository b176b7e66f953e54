//! The gateway concludes nothing early, and never takes a conclusion back.

use std::time::Duration;

use hexis_policy::deadline::{GRACE, has_expired, unknown_at};
use jiff::Timestamp;
use proptest::prelude::*;

fn time() -> impl Strategy<Value = Timestamp> {
    (0..200i64).prop_map(|second| Timestamp::from_second(1_900_000_000 + second).unwrap())
}

fn span() -> impl Strategy<Value = Duration> {
    (0..200u64).prop_map(Duration::from_secs)
}

proptest! {
    #[test]
    fn a_job_is_unknown_only_when_both_its_time_and_the_nodes_absence_have_had_their_grace(
        sent in time(), timeout in span(), away_since in time(),
    ) {
        let graces = [sent + timeout + GRACE, away_since + GRACE];
        let unknown = unknown_at(sent, timeout, away_since);
        prop_assert!(graces.contains(&unknown) && graces.iter().all(|end| *end <= unknown));
    }

    #[test]
    fn a_job_that_has_expired_stays_expired(
        expires in time(), waits: bool, away_since in prop::option::of(time()),
        now in time(), later in span(),
    ) {
        let expired = |now| has_expired(expires, waits, away_since, now);
        prop_assert!(expired(expires) && (!expired(now) || expired(now + later)));
    }

    #[test]
    fn a_job_queued_on_purpose_has_all_its_time(
        expires in time(), away_since in prop::option::of(time()), now in time(),
    ) {
        prop_assert_eq!(has_expired(expires, true, away_since, now), now >= expires);
    }
}
