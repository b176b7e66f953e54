//! When a scheduled task fires.

mod clock;
mod cron;
mod days;

use std::fmt;
use std::time::Duration;

use hexis_text as text;
use jiff::civil::Time;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::clock::time_of_day;
use self::clock::{instant, on_the_clock};
pub use self::cron::Cron;
pub use self::days::Days;

const MAX_INTERVAL: Duration = Duration::from_secs(366 * 24 * 60 * 60);
/// A clock that goes back by less repeats no time of day, as with cron.
pub const SMALL_STEP_BACK: SignedDuration = SignedDuration::from_hours(3);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ScheduleKind")]
pub enum Kind {
    Once,
    Interval,
    Daily,
    Weekly,
    Days,
    Cron,
}

/// This is the stored JSON, and the API's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "schedule", rename_all = "snake_case")]
pub enum Timing {
    Once {
        #[schemars(with = "hexis_protocol::Moment")]
        run_at: Timestamp,
    },
    Interval {
        every_seconds: u32,
    },
    Daily {
        #[schemars(with = "String")]
        time: Time,
    },
    Weekly {
        weekday: String,
        #[schemars(with = "String")]
        time: Time,
    },
    /// On several days of each week.
    Days {
        days: Days,
        #[schemars(with = "String")]
        time: Time,
    },
    Cron {
        cron: Cron,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Once {
    #[serde(alias = "at")]
    run_at: Option<String>,
    in_seconds: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Interval {
    #[serde(alias = "seconds")]
    every_seconds: Option<f64>,
    #[serde(alias = "minutes")]
    every_minutes: Option<f64>,
    #[serde(alias = "hours")]
    every_hours: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Daily {
    #[serde(alias = "at")]
    time: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Weekly {
    #[serde(alias = "day")]
    weekday: String,
    #[serde(alias = "at")]
    time: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OnDays {
    days: Days,
    #[serde(alias = "at")]
    time: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ByCron {
    cron: Cron,
}

crate::words!(Kind);

impl Timing {
    /// Reads a schedule as a person writes it. The error ends with a right example.
    pub fn parse(
        kind: Kind,
        written: &Value,
        zone: &TimeZone,
        now: Timestamp,
    ) -> Result<Self, String> {
        Self::read(kind, written, zone, now).map_err(|why| {
            let tomorrow = zone.to_datetime(now + 24.hours()).date();
            let example = match kind {
                Kind::Once => format!(r#"{{"run_at": "{tomorrow}T08:00"}}"#),
                Kind::Interval => r#"{"every_minutes": 30}"#.to_owned(),
                Kind::Daily => r#"{"time": "08:00"}"#.to_owned(),
                Kind::Weekly => r#"{"weekday": "monday", "time": "08:00"}"#.to_owned(),
                Kind::Days => r#"{"days": "mon-fri", "time": "08:00"}"#.to_owned(),
                Kind::Cron => r#"{"cron": "0 8 * * 1-5"}"#.to_owned(),
            };
            format!(
                "that is no schedule of the kind {kind}: {}. Write it like this: {example}",
                text::escape(&why)
            )
        })
    }

    /// The first time after `now`. An interval counts from `anchor`, which is one of its times.
    pub fn next(&self, anchor: Timestamp, zone: &TimeZone, now: Timestamp) -> Option<Timestamp> {
        match self {
            Self::Once { run_at } => Some(*run_at).filter(|at| *at > now),
            Self::Interval { every_seconds } => {
                let every = i64::from(*every_seconds).max(1);
                let passed = now.duration_since(anchor).as_secs().max(0) / every;
                anchor.checked_add(SignedDuration::from_secs((passed + 1) * every)).ok()
            }
            Self::Daily { time } => on_the_clock(*time, Days::EVERY, zone, now),
            Self::Weekly { weekday, time } => on_the_clock(*time, weekday.parse().ok()?, zone, now),
            Self::Days { days, time } => on_the_clock(*time, *days, zone, now),
            Self::Cron { cron } => cron.next(zone, now),
        }
    }

    /// The time to fire in place of `planned`, if a clock that has since been set back planned that.
    pub fn rewound(
        &self,
        planned: Timestamp,
        zone: &TimeZone,
        now: Timestamp,
    ) -> Option<Timestamp> {
        match self {
            Self::Once { .. } => None,
            Self::Interval { every_seconds } => {
                let every = i64::from(*every_seconds).max(1);
                let ahead = planned.duration_since(now).as_secs() - 1;
                let skipped = SignedDuration::from_secs(ahead / every * every);
                planned.checked_sub(skipped).ok().filter(|_| ahead >= every)
            }
            Self::Daily { .. } | Self::Weekly { .. } | Self::Days { .. } | Self::Cron { .. } => {
                let beyond_doubt = self.next(now, zone, now.checked_add(SMALL_STEP_BACK).ok()?)?;
                self.next(now, zone, now).filter(|_| beyond_doubt < planned)
            }
        }
    }

    /// Like [`Self::parse`], for a caller who did not write JSON and so needs no example of it.
    pub fn read(
        kind: Kind,
        written: &Value,
        zone: &TimeZone,
        now: Timestamp,
    ) -> Result<Self, String> {
        let wrong = |error: serde_json::Error| error.to_string();
        let clock = |time: &str| {
            time_of_day(time).ok_or(format!("{time:?} is not a time from 00:00 to 23:59"))
        };
        if !written.is_object() {
            return Err("it is not a JSON object".to_owned());
        }
        Ok(match kind {
            Kind::Once => {
                let said = match Once::deserialize(written).map_err(wrong)? {
                    Once { run_at: Some(said), in_seconds: None } => said,
                    Once { run_at: None, in_seconds: Some(seconds) } => {
                        let wait = Duration::try_from_secs_f64(seconds).unwrap_or_default();
                        return match (Duration::from_secs(1)..=MAX_INTERVAL).contains(&wait) {
                            true => Ok(Self::Once { run_at: now + wait }),
                            false => Err("a wait is from 1 second to 366 days".to_owned()),
                        };
                    }
                    _ => return Err("give one of run_at and in_seconds".to_owned()),
                };
                let run_at = instant(said.trim(), zone, now)
                    .ok_or(format!("{said:?} is not a date with a time"))?;
                if run_at <= now {
                    return Err(format!(
                        "{said} is in the past. It is now {}",
                        zone.to_datetime(now).strftime("%F %R")
                    ));
                }
                Self::Once { run_at }
            }
            Kind::Interval => {
                let Interval { every_seconds, every_minutes, every_hours } =
                    Interval::deserialize(written).map_err(wrong)?;
                let given = [(every_seconds, 1.0), (every_minutes, 60.0), (every_hours, 3600.0)];
                match given
                    .iter()
                    .filter_map(|(count, unit)| Some((*count)? * unit))
                    .collect::<Vec<_>>()[..]
                {
                    [seconds] if (1.0..=MAX_INTERVAL.as_secs_f64()).contains(&seconds) => {
                        Self::Interval { every_seconds: seconds.round() as u32 }
                    }
                    [_] => return Err("an interval is from 1 second to 366 days".to_owned()),
                    _ => {
                        return Err(
                            "give one of every_seconds, every_minutes and every_hours".to_owned()
                        );
                    }
                }
            }
            Kind::Daily => {
                Self::Daily { time: clock(&Daily::deserialize(written).map_err(wrong)?.time)? }
            }
            Kind::Weekly => {
                let Weekly { weekday, time } = Weekly::deserialize(written).map_err(wrong)?;
                let day = weekday.parse().ok().and_then(Days::only);
                let day = day.ok_or(format!("{weekday:?} is not a weekday's name"))?;
                Self::Weekly { weekday: day.to_owned(), time: clock(&time)? }
            }
            Kind::Days => {
                let OnDays { days, time } = OnDays::deserialize(written).map_err(wrong)?;
                match (days.only(), clock(&time)?) {
                    (Some(day), time) => Self::Weekly { weekday: day.to_owned(), time },
                    (None, time) if days == Days::EVERY => Self::Daily { time },
                    (None, time) => Self::Days { days, time },
                }
            }
            Kind::Cron => Self::Cron { cron: ByCron::deserialize(written).map_err(wrong)?.cron },
        })
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Once { .. } => write!(formatter, "once"),
            Self::Interval { every_seconds } => {
                write!(formatter, "every {:#}", SignedDuration::from_secs((*every_seconds).into()))
            }
            Self::Daily { time } => write!(formatter, "daily at {}", time.strftime("%R")),
            Self::Weekly { weekday, time } => {
                write!(formatter, "each {weekday} at {}", time.strftime("%R"))
            }
            Self::Days { days, time } => write!(formatter, "{days} at {}", time.strftime("%R")),
            Self::Cron { cron } => write!(formatter, "cron {cron}"),
        }
    }
}
