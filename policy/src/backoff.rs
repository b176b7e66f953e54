//! How long to wait before dialling again.

use std::time::Duration;

const FIRST: Duration = Duration::from_millis(100);
/// With the gaps inside an attempt, this keeps a returning network unnoticed for under 10 s.
const LONGEST: Duration = Duration::from_secs(3);
/// After a refusal. A fleet that asked again sooner would keep its gateway busy with refusing.
const LONGEST_WHEN_CROWDED: Duration = Duration::from_secs(16);
/// A link that ends sooner did not work, so a gateway that accepts and closes is not hammered.
const STABLE: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub struct Backoff {
    failures: u32,
    refusals: u32,
}

impl Backoff {
    /// The wait after a link that `lasted`. `jitter`, from 0 to 1, spreads nodes that lost their
    /// gateway together.
    pub fn after(&mut self, lasted: Duration, jitter: f64) -> Duration {
        if lasted >= STABLE {
            *self = Self::default();
        }
        let ceiling = FIRST.saturating_mul(2u32.saturating_pow(self.failures)).min(LONGEST);
        self.failures = self.failures.saturating_add(1);
        ceiling.mul_f64(0.5 + jitter / 2.0)
    }

    /// The wait after a gateway has refused, since too many others are connecting.
    pub fn after_crowding(&mut self, jitter: f64) -> Duration {
        self.refusals = self.refusals.saturating_add(1);
        LONGEST.saturating_mul(self.refusals).min(LONGEST_WHEN_CROWDED).mul_f64(0.1 + 0.9 * jitter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_a_ceiling_and_start_over_after_a_good_link() {
        let mut backoff = Backoff::default();
        let waits: Vec<_> =
            (0..100).map(|_| backoff.after(Duration::ZERO, 1.0).as_millis()).collect();
        assert_eq!(waits[..7], [100, 200, 400, 800, 1600, 3000, 3000]);
        assert_eq!(backoff.after(Duration::ZERO, 0.0), LONGEST / 2);
        assert_eq!(backoff.after(STABLE, 1.0), FIRST);
    }

    #[test]
    fn each_refusal_spreads_a_fleet_over_more_time() {
        let mut backoff = Backoff::default();
        let waits: Vec<_> = (0..7).map(|_| backoff.after_crowding(1.0).as_secs()).collect();
        assert_eq!(waits, [3, 6, 9, 12, 15, 16, 16]);
    }
}
