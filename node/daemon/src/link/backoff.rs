//! How long to wait before dialling again.

use std::time::Duration;

const FIRST: Duration = Duration::from_millis(100);
/// With the gaps inside an attempt, this keeps a returning network unnoticed for under 10 s.
const LONGEST: Duration = Duration::from_secs(3);
/// A link that ends sooner did not work, so a gateway that accepts and closes is not hammered.
const STABLE: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub(super) struct Backoff {
    failures: u32,
}

impl Backoff {
    /// The wait after a link that `lasted`. `jitter`, from 0 to 1, spreads nodes that lost their
    /// gateway together.
    pub fn after(&mut self, lasted: Duration, jitter: f64) -> Duration {
        if lasted >= STABLE {
            self.failures = 0;
        }
        let ceiling = FIRST.saturating_mul(2u32.saturating_pow(self.failures)).min(LONGEST);
        self.failures = self.failures.saturating_add(1);
        ceiling.mul_f64(0.5 + jitter / 2.0)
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
}
