//! Days of the week, as people write them.

use std::fmt;
use std::str::FromStr;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const NAMES: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const ALL: u8 = 0b111_1111;
const WORKDAYS: u8 = 0b001_1111;

/// At least one day. As text it is like `mon-fri` or `mon,wed`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct Days(u8);

impl Days {
    pub const EVERY: Self = Self(ALL);

    pub(super) fn has(self, date: Date) -> bool {
        self.0 & 1 << date.weekday().to_monday_zero_offset() != 0
    }

    /// Its name, if it is just one day.
    pub(super) fn only(self) -> Option<&'static str> {
        self.0.is_power_of_two().then(|| NAMES[self.0.trailing_zeros() as usize])
    }
}

/// Monday is 0.
fn number(name: &str) -> Option<usize> {
    let begins =
        |start: &str| NAMES.iter().position(|day| start.len() >= 2 && day.starts_with(start));
    begins(name).or_else(|| begins(name.strip_suffix('s')?))
}

impl FromStr for Days {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let wrong = || {
            format!(
                "{} is not a weekday's name or a list of them. Write it like mon-fri, Mon,Wed, \
                 weekends or daily",
                hexis_text::quote(typed)
            )
        };
        let lower = typed.to_lowercase().replace(" to ", "-").replace(" and ", ",");
        let mut days = 0;
        for part in lower.split(',').map(str::trim) {
            days |= match part {
                "daily" | "day" | "everyday" | "every day" | "all" => ALL,
                "weekdays" | "weekday" | "workdays" | "workday" => WORKDAYS,
                "weekends" | "weekend" => ALL & !WORKDAYS,
                _ => {
                    let (first, last) = part.split_once(['-', '–']).unwrap_or((part, part));
                    let (first, last) =
                        number(first.trim()).zip(number(last.trim())).ok_or_else(wrong)?;
                    // A range may pass the end of the week.
                    (first..=first + (last + 7 - first) % 7)
                        .fold(0, |days, day| days | 1 << (day % 7))
                }
            };
        }
        Ok(Self(days))
    }
}

impl fmt::Display for Days {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let days: Vec<_> = (0..7).filter(|day| self.0 & 1 << day != 0).collect();
        let short = |day: &usize| &NAMES[*day][..3];
        let run = |run: &[usize]| match run {
            [first, _, .., last] => format!("{}-{}", short(first), short(last)),
            _ => run.iter().map(short).collect::<Vec<_>>().join(","),
        };
        let runs: Vec<_> = days.chunk_by(|day, next| day + 1 == *next).map(run).collect();
        formatter.pad(&runs.join(","))
    }
}

impl TryFrom<String> for Days {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        typed.parse()
    }
}

impl From<Days> for String {
    fn from(days: Days) -> Self {
        days.to_string()
    }
}
