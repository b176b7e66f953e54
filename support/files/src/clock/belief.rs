//! Which time to believe: the earliest that any reading of the last day or two leads to, with the
//! time that has been measured since. So a step forward counts only once it has lasted a day.

use std::fmt;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// A smaller step is an ordinary correction.
const CORRECTION: SignedDuration = SignedDuration::from_mins(5);
/// A smaller gap that could not be measured is taken for a machine that was off.
const ABSENCE: SignedDuration = SignedDuration::from_hours(30 * 24);

/// The time between two readings, as measured without the system's clock.
#[derive(Clone, Copy)]
pub(super) enum Elapsed {
    Exactly(Duration),
    /// The machine may have been off or asleep as well.
    AtLeast(Duration),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Jump {
    from: Timestamp,
    to: Timestamp,
    /// The measured time since.
    age: Duration,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Belief {
    reading: Timestamp,
    believed: Timestamp,
    /// Like `believed`, from the readings of this period alone. It is believed when the period ends.
    next: Timestamp,
    period: Duration,
    jump: Option<Jump>,
}

impl Belief {
    pub fn new(reading: Timestamp, newest_record: Option<Timestamp>) -> Self {
        let believed = newest_record.map_or(reading, |newest| newest.min(reading));
        Self { reading, believed, next: reading, period: Duration::ZERO, jump: None }
    }

    pub fn now(&self) -> Timestamp {
        self.believed
    }

    pub fn jump(&self) -> Option<Jump> {
        self.jump
    }

    /// Takes a reading of the system's clock, and says if that has jumped.
    pub fn observe(&mut self, reading: Timestamp, elapsed: Elapsed) -> Option<Jump> {
        let (passed, tolerated) = match elapsed {
            Elapsed::Exactly(passed) => (passed, CORRECTION),
            Elapsed::AtLeast(passed) => (passed, ABSENCE),
        };
        let advance = |time: Timestamp| time.checked_add(passed).unwrap_or(reading);
        let expected = advance(std::mem::replace(&mut self.reading, reading));
        self.believed = advance(self.believed).min(reading);
        self.next = advance(self.next).min(reading);
        self.period = self.period.saturating_add(passed);
        if self.period >= DAY {
            (self.believed, self.next, self.period) = (self.next, reading, Duration::ZERO);
        }

        let is_jump = !(-CORRECTION..=tolerated).contains(&reading.duration_since(expected));
        let new = is_jump.then_some(Jump { from: expected, to: reading, age: Duration::ZERO });
        let aged = self.jump.map(|jump| Jump { age: jump.age.saturating_add(passed), ..jump });
        self.jump = new.or(aged.filter(|jump| jump.age < 2 * DAY));
        new
    }
}

impl fmt::Display for Jump {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let way = if self.to > self.from { "forward" } else { "back" };
        write!(formatter, "clock jumped {way}, from {:.0} to {:.0}", self.from, self.to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);
    const YEAR: i64 = 365 * 24;

    fn at(hour: i64) -> Timestamp {
        Timestamp::from_second(1_900_000_000 + hour * 3600).unwrap()
    }

    #[test]
    fn a_clock_that_is_wrong_for_less_than_a_day_never_ages_a_record() {
        for (first, offset) in (1..50).flat_map(|first| [(first, YEAR), (first, -YEAR)]) {
            let (mut belief, mut jumps) = (Belief::new(at(0), None), 0);
            for hour in 1..150 {
                let error = if (first..first + 23).contains(&hour) { offset } else { 0 };
                jumps += belief.observe(at(hour + error), Elapsed::Exactly(HOUR)).iter().count();
                assert!(belief.now() <= at(hour), "{first} {hour}");
            }
            assert_eq!((belief.now(), jumps, belief.jump()), (at(149), 2, None));
        }
    }

    #[test]
    fn a_clock_that_stays_where_it_jumped_to_is_believed_within_two_days() {
        let mut belief = Belief::new(at(0), None);
        for hour in 1..=48 {
            belief.observe(at(YEAR + hour), Elapsed::Exactly(HOUR));
        }
        assert_eq!(belief.now(), at(YEAR + 48));
    }

    #[test]
    fn a_machine_that_is_off_each_night_has_no_jump_and_does_not_fall_ever_further_behind() {
        let mut belief = Belief::new(at(0), None);
        for hour in (1..YEAR).filter(|hour| hour % 24 < 8) {
            assert_eq!(belief.observe(at(hour), Elapsed::AtLeast(HOUR)), None);
            assert!(belief.now() >= at(hour - 7 * 24));
        }
    }
}
