//! When a beat is due, and what it may spend.

use jiff::{SignedDuration, Timestamp};

/// Gateways that share a database may disagree about the time by this much.
const SKEW: SignedDuration = SignedDuration::from_mins(5);

#[derive(Debug, Clone, Copy)]
pub struct Rhythm {
    pub interval: SignedDuration,
    pub gain: u32,
    pub most_energy: u32,
}

/// Requests to the model, and their tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Effort {
    pub steps: u32,
    pub tokens: u32,
}

impl Rhythm {
    /// `last` is the time that the latest beat counts for. One that lies ahead was noted by a clock
    /// that has since been set back, and must not stop the beats until then.
    pub fn next(&self, last: Option<Timestamp>, now: Timestamp) -> Timestamp {
        last.filter(|last| *last <= now + SKEW).map_or(now, |last| last + self.interval)
    }

    /// The time that a beat which begins now counts for. A late one keeps the rhythm, unless it is
    /// so late that the next would follow soon.
    pub fn slot(&self, last: Option<Timestamp>, now: Timestamp) -> Timestamp {
        let due = self.next(last, now);
        if due <= now && now < due + self.interval / 2 { due } else { now }
    }

    pub fn refill(&self, energy: u32) -> u32 {
        energy.saturating_add(self.gain).min(self.most_energy)
    }
}

impl Effort {
    /// This bound on a day, less the room for `count` beats of `each`. At least half of it is left.
    pub fn leaving(self, each: Self, count: u32) -> Self {
        let rest = |all: u32, each: u32| all - each.saturating_mul(count).min(all / 2);
        Self { steps: rest(self.steps, each.steps), tokens: rest(self.tokens, each.tokens) }
    }

    /// What one more request of `tokens` would take past `bound`: "steps" or "tokens".
    pub fn excess(self, tokens: u32, bound: Self) -> Option<&'static str> {
        if self.steps >= bound.steps {
            return Some("steps");
        }
        (self.tokens.saturating_add(tokens) > bound.tokens).then_some("tokens")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_for_prompts_takes_at_most_half_of_the_day() {
        let (day, beat) = (Effort { steps: 120, tokens: 1 }, Effort { steps: 8, tokens: 5 });
        let left = [0, 2, u32::MAX].map(|count| day.leaving(beat, count));
        assert_eq!(left.map(|it| (it.steps, it.tokens)), [(120, 1), (104, 1), (60, 1)]);
    }

    #[test]
    fn beats_keep_their_rhythm_and_downtime_or_a_wrong_clock_costs_one() {
        let rhythm = Rhythm { interval: SignedDuration::from_mins(60), gain: 10, most_energy: 20 };
        let at = |minute: i64| Timestamp::from_second(minute * 60).unwrap();
        assert_eq!(
            [None, Some(at(0)), Some(at(999))].map(|last| rhythm.next(last, at(1))),
            [1, 60, 1].map(at)
        );
        assert_eq!(
            [10, 61, 110, 999].map(|now| rhythm.slot(Some(at(0)), at(now))),
            [10, 60, 110, 999].map(at)
        );
        assert_eq!([0, 15, 50].map(|energy| rhythm.refill(energy)), [10, 20, 20]);
    }
}
