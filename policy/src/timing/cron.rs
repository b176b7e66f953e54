//! A crontab's five fields.

use std::fmt;
use std::str::FromStr;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The longest wait, which is for a 29th of February on a given weekday.
const MAX_DAYS: usize = 40 * 366;
const EVERY_HOUR: u64 = (1 << 24) - 1;
const MONTHS: &[&str] =
    &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: &[&str] = &["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const SHORTHANDS: [(&str, &str); 7] = [
    ("@hourly", "0 * * * *"),
    ("@daily", "0 0 * * *"),
    ("@midnight", "0 0 * * *"),
    ("@weekly", "0 0 * * 0"),
    ("@monthly", "0 0 1 * *"),
    ("@yearly", "0 0 1 1 *"),
    ("@annually", "0 0 1 1 *"),
];

/// Minute, hour, day of the month, month and day of the week, such as `0 7 * * 1-5`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct Cron {
    text: String,
    minutes: u64,
    hours: u64,
    days: u64,
    months: u64,
    weekdays: u64,
    /// As in cron: if neither field for the day begins with a star, one of them is enough.
    takes_either_day: bool,
}

impl Cron {
    /// The first time after `now`. A time that daylight saving skips comes after the gap. One that it
    /// repeats comes twice only if every hour is named.
    pub(super) fn next(&self, zone: &TimeZone, now: Timestamp) -> Option<Timestamp> {
        let first_on = |day: Date| {
            let times = members(self.hours)
                .flat_map(|hour| members(self.minutes).map(move |minute| (hour, minute)));
            let moments = times.flat_map(|(hour, minute)| {
                let moment = zone.to_ambiguous_timestamp(day.at(hour, minute, 0, 0));
                [moment.compatible().ok(), moment.later().ok().filter(|_| self.hours == EVERY_HOUR)]
            });
            moments.flatten().filter(|moment| *moment > now).min()
        };
        let days = zone.to_datetime(now).date().yesterday().ok()?.series(1.day()).take(MAX_DAYS);
        days.filter(|day| self.has(*day)).find_map(first_on)
    }

    fn has(&self, date: Date) -> bool {
        let has = |set: u64, number: i8| set & 1 << number != 0;
        let (by_date, by_weekday) = (
            has(self.days, date.day()),
            has(self.weekdays, date.weekday().to_sunday_zero_offset()),
        );
        has(self.months, date.month())
            && if self.takes_either_day { by_date || by_weekday } else { by_date && by_weekday }
    }
}

fn members(set: u64) -> impl Iterator<Item = i8> {
    (0..60).filter(move |number| set & 1 << number != 0)
}

/// `names` stand for the numbers from `least` on.
fn field(
    what: &str,
    typed: &str,
    least: usize,
    most: usize,
    names: &[&str],
) -> Result<u64, String> {
    let number = |word: &str| {
        let named = || names.iter().position(|name| *name == word).map(|place| place + least);
        word.parse().ok().or_else(named).filter(|number| (least..=most).contains(number))
    };
    let part = |part: &str| {
        let (range, step) = match part.split_once('/') {
            Some((range, step)) => {
                (range, Some(step.parse().ok().filter(|step| (1..=most).contains(step))?))
            }
            None => (part, None),
        };
        let (first, last) = match range.split_once('-') {
            _ if range == "*" => (least, most),
            Some((first, "sun")) if names == WEEKDAYS && number(first)? > 0 => {
                (number(first)?, most)
            }
            Some((first, last)) => (number(first)?, number(last)?),
            None => (number(range)?, if step.is_some() { most } else { number(range)? }),
        };
        let numbers = (first..=last).step_by(step.unwrap_or(1));
        (first <= last).then(|| numbers.fold(0, |set, number| set | 1 << number))
    };
    typed.split(',').try_fold(0, |set, typed| Some(set | part(typed)?)).ok_or_else(|| {
        let typed = hexis_text::quote(typed);
        format!("{typed} is no {what}: use *, numbers from {least} to {most}, rising ranges, lists and steps")
    })
}

impl FromStr for Cron {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let text = typed.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        let long =
            SHORTHANDS.iter().find(|(short, _)| *short == text).map_or(&*text, |(_, long)| long);
        let [minutes, hours, days, months, weekdays] = long.split(' ').collect::<Vec<_>>()[..]
        else {
            return Err(
                "it takes five fields: minute, hour, day, month and weekday, such as '0 7 * * 1-5'"
                    .to_owned(),
            );
        };
        let weekday_set = field("weekday", weekdays, 0, 7, WEEKDAYS)?;
        let cron = Self {
            minutes: field("minute", minutes, 0, 59, &[])?,
            hours: field("hour", hours, 0, 23, &[])?,
            days: field("day of the month", days, 1, 31, &[])?,
            months: field("month", months, 1, 12, MONTHS)?,
            // Sunday is both 0 and 7.
            weekdays: weekday_set | weekday_set >> 7,
            takes_either_day: !days.starts_with('*') && !weekdays.starts_with('*'),
            text: text.clone(),
        };
        match cron.next(&TimeZone::UTC, Timestamp::UNIX_EPOCH) {
            Some(_) => Ok(cron),
            None => Err("no month that it names has such a day".to_owned()),
        }
    }
}

impl fmt::Display for Cron {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text)
    }
}

impl TryFrom<String> for Cron {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        typed.parse()
    }
}

impl From<Cron> for String {
    fn from(cron: Cron) -> Self {
        cron.text
    }
}
