//! How often a rule may run.

use std::fmt;
use std::str::FromStr;

use jiff::{SignedDuration, Timestamp};

use crate::RuleError;

/// Each run's time is kept, so this bounds what that takes.
const MAX_COUNT: u32 = 10_000;
const PERIODS: [(&str, i64); 3] = [("minute", 60), ("hour", 60 * 60), ("day", 24 * 60 * 60)];

/// At most so many runs in any stretch of that length. Written `2/hour`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rate {
    count: u32,
    period: (&'static str, i64),
}

impl Rate {
    /// No run that is older counts for any rate.
    pub const LONGEST: SignedDuration = SignedDuration::from_hours(24);

    /// How long it is until one more run fits, unless it does now. A run that lies ahead was noted
    /// by a clock that has since been set back, and counts as just made.
    pub fn wait(self, runs: &[Timestamp], now: Timestamp) -> Option<SignedDuration> {
        let period = SignedDuration::from_secs(self.period.1);
        let mut left: Vec<_> =
            runs.iter().map(|run| period - now.duration_since(now.min(*run))).collect();
        left.sort_unstable_by(|one, other| other.cmp(one));
        left.get(self.count as usize - 1).copied().filter(SignedDuration::is_positive)
    }
}

impl FromStr for Rate {
    type Err = RuleError;

    fn from_str(written: &str) -> Result<Self, RuleError> {
        let parse = || {
            let (count, unit) = written.split_once('/')?;
            let unit = unit.trim().to_ascii_lowercase();
            let is_it = |(name, _): &(&str, i64)| !unit.is_empty() && name.starts_with(&unit);
            let count = count.trim().parse().ok().filter(|it| (1..=MAX_COUNT).contains(it))?;
            Some(Self { count, period: PERIODS.into_iter().find(is_it)? })
        };
        parse().ok_or_else(|| RuleError::Rate(hexis_text::quote(written)))
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.count, self.period.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_stretch_of_the_period_holds_more_than_the_count() {
        let at = |minute: i64| Timestamp::from_second(minute * 60).unwrap();
        let rate: Rate = "2/hour".parse().unwrap();
        let wait = |runs: &[i64], now| {
            rate.wait(&Vec::from_iter(runs.iter().copied().map(at)), at(now)).map(|it| it.as_mins())
        };
        assert_eq!(wait(&[0], 1), None);
        assert_eq!(wait(&[0, 50], 55), Some(5));
        assert_eq!(wait(&[0, 50], 60), None);
        assert_eq!(wait(&[0, 50, 60], 61), Some(49));
        assert_eq!(wait(&[900, 901], 0), Some(60));
    }

    #[test]
    fn a_rate_is_read_as_people_write_it() {
        for (typed, meant) in [("2/h", "2/hour"), (" 5 / Min", "5/minute"), ("1/day", "1/day")] {
            assert_eq!(typed.parse::<Rate>().unwrap().to_string(), meant);
        }
        for bad in ["", "2", "2/", "0/hour", "-1/hour", "2/week", "2/month", "10001/day"] {
            assert!(bad.parse::<Rate>().is_err(), "{bad}");
        }
    }
}
