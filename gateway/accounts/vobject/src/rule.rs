//! Recurrence rules, on the wall clock. Zones come in afterwards.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::str::FromStr;

use hexis_text as text;
use jiff::ToSpan;
use jiff::civil::{Date, DateTime, Time, Weekday};

use crate::time::When;
use crate::{Invalid, Result};

const DAYS: [&str; 7] = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];
const DAY: i64 = 86_400;

#[derive(Debug, Clone)]
pub struct Rule {
    frequency: Frequency,
    interval: i64,
    count: Option<i64>,
    pub(crate) until: Option<When>,
    seconds: Vec<i64>,
    minutes: Vec<i64>,
    hours: Vec<i64>,
    /// Each with its number in the month or the year, or 0 for every one.
    weekdays: Vec<(i64, Weekday)>,
    month_days: Vec<i64>,
    year_days: Vec<i64>,
    weeks: Vec<i64>,
    months: Vec<i64>,
    positions: Vec<i64>,
    week_start: Weekday,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Frequency {
    /// Of a second, a minute or an hour, in seconds.
    Within(i64),
    Daily,
    Weekly,
    Monthly,
    Yearly,
}

/// How much more work a stranger's event may cause, in days and times that are looked at.
#[derive(Debug)]
pub struct Budget(pub(crate) Cell<u64>);

impl Budget {
    pub fn of(steps: u64) -> Self {
        Self(steps.into())
    }

    pub(crate) fn spend(&self, steps: usize) -> Result<()> {
        let left = self.0.get().checked_sub(steps as u64);
        self.0.set(left.unwrap_or(0));
        left.map(drop).ok_or_else(|| "it repeats too often to be worked out".into())
    }
}

impl FromStr for Rule {
    type Err = Invalid;

    fn from_str(written: &str) -> Result<Self> {
        let upper = written.trim().to_ascii_uppercase();
        let wrong =
            |name: &str| Invalid(format!("the rule {} has a wrong {name}", text::quote(written)));
        let parts: Vec<_> = upper.split(';').filter(|it| !it.is_empty()).collect();
        let part =
            |name: &str| parts.iter().find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
        let numbers = |name, least: i64, most: i64| {
            let is_fit = |it: &i64| (least..=most).contains(it) && (*it != 0 || least == 0);
            let each = part(name).into_iter().flat_map(|all| all.split(','));
            let all = each.map(|it| it.trim().parse().ok().filter(is_fit));
            let mut all: Vec<_> = all.collect::<Option<_>>().ok_or_else(|| wrong(name))?;
            all.sort_unstable();
            all.dedup();
            Ok::<_, Invalid>(all)
        };
        let numbered = |written: &str| {
            let (number, day) = written.split_at_checked(written.len().checked_sub(2)?)?;
            let number: i8 = if number.is_empty() { 0 } else { number.parse().ok()? };
            Some((i64::from(number), weekday(day)?))
        };
        if part("RSCALE").is_some_and(|scale| scale != "GREGORIAN") {
            return Err("it repeats by another calendar than the Gregorian".into());
        }
        let weekdays = part("BYDAY").into_iter().flat_map(|all| all.split(','));
        let weekdays = weekdays.map(|it| numbered(it.trim())).collect::<Option<Vec<_>>>();
        Ok(Self {
            frequency: match part("FREQ").unwrap_or_default() {
                "SECONDLY" => Frequency::Within(1),
                "MINUTELY" => Frequency::Within(60),
                "HOURLY" => Frequency::Within(3600),
                "DAILY" => Frequency::Daily,
                "WEEKLY" => Frequency::Weekly,
                "MONTHLY" => Frequency::Monthly,
                "YEARLY" => Frequency::Yearly,
                _ => return Err(wrong("FREQ")),
            },
            interval: numbers("INTERVAL", 1, i32::MAX.into())?.pop().unwrap_or(1),
            count: numbers("COUNT", 1, i64::MAX)?.pop(),
            until: part("UNTIL").map(|it| When::read(it, None)).transpose()?,
            seconds: numbers("BYSECOND", 0, 59)?,
            minutes: numbers("BYMINUTE", 0, 59)?,
            hours: numbers("BYHOUR", 0, 23)?,
            weekdays: weekdays.filter(|all| all.len() < 750).ok_or_else(|| wrong("BYDAY"))?,
            month_days: numbers("BYMONTHDAY", -31, 31)?,
            year_days: numbers("BYYEARDAY", -366, 366)?,
            weeks: numbers("BYWEEKNO", -53, 53)?,
            months: numbers("BYMONTH", 1, 12)?,
            positions: numbers("BYSETPOS", -366, 366)?,
            week_start: weekday(part("WKST").unwrap_or("MO")).ok_or_else(|| wrong("WKST"))?,
        })
    }
}

impl Rule {
    /// Shows `each` the times from `from` to `to` that follow `start`, in order. The start itself
    /// is always an event's first time, and is left to the caller. So is `UNTIL`, which has a zone.
    pub fn expand(
        &self,
        start: DateTime,
        (from, to): (DateTime, DateTime),
        budget: &Budget,
        mut each: impl FnMut(DateTime) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut left = self.count.map_or(i64::MAX, |count| count - 1);
        // Only a count makes the periods before `from` matter.
        let first = if self.count.is_some() { start } else { from.max(start) };
        let step = if matches!(self.frequency, Frequency::Within(_)) { 1 } else { self.interval };
        let origin = self.period_of(start.date());
        let skipped = (self.period_of(first.date()) - origin) / step * step;
        let mut times = self.times(start);
        budget.spend(times.len())?;
        for period in (origin + skipped..=self.period_of(to.date())).step_by(step as usize) {
            let mut days = self.days_of(period);
            budget.spend(days.len().max(1))?;
            days.retain(|day| self.has_day(*day, start.date()));
            if let (Frequency::Within(unit), [day]) = (self.frequency, &days[..]) {
                times = self.times_within(unit, *day, start, budget)?;
            }
            let size = days.len() * times.len();
            let places: Box<dyn Iterator<Item = usize>> = match self.frequency {
                Frequency::Within(_) => Box::new(0..size),
                _ if self.positions.is_empty() => Box::new(0..size),
                _ => Box::new(self.chosen(size).into_iter()),
            };
            for place in places {
                budget.spend(1)?;
                let time = Time::midnight() + times[place % times.len()].seconds();
                let at = days[place / times.len()].to_datetime(time);
                if at <= start {
                    continue;
                } else if left == 0 || at > to || (at >= from && each(at).is_break()) {
                    return Ok(());
                }
                left -= 1;
            }
        }
        Ok(())
    }

    /// Periods are numbered, so that any one is reached without those before it.
    fn period_of(&self, day: Date) -> i64 {
        match self.frequency {
            Frequency::Yearly => day.year().into(),
            Frequency::Monthly => i64::from(day.year()) * 12 + i64::from(day.month()) - 1,
            Frequency::Weekly => (day_number(day) - self.first_week_start()).div_euclid(7),
            _ => day_number(day),
        }
    }

    fn first_week_start(&self) -> i64 {
        self.week_start.since(Date::ZERO.weekday()).into()
    }

    fn days_of(&self, period: i64) -> Vec<Date> {
        let numbered = |number: i64| Date::ZERO.checked_add(number.days()).ok();
        let month = |year: i64, month: i64| {
            let first = Date::new(year as i16, month as i8, 1).ok();
            (first, first.map_or(0, Date::days_in_month))
        };
        let runs = match self.frequency {
            Frequency::Yearly if self.months.is_empty() => {
                (1..=12).map(|it| month(period, it)).collect()
            }
            Frequency::Yearly => self.months.iter().map(|it| month(period, *it)).collect(),
            Frequency::Monthly => vec![month(period / 12, period % 12 + 1)],
            Frequency::Weekly => vec![(numbered(period * 7 + self.first_week_start()), 7)],
            _ => vec![(numbered(period), 1)],
        };
        let days = |(first, count): (_, i8)| {
            std::iter::successors(first, |day: &Date| day.tomorrow().ok()).take(count as usize)
        };
        runs.into_iter().flat_map(days).collect()
    }

    fn has_day(&self, day: Date, start: Date) -> bool {
        let in_month = (i64::from(day.day()), i64::from(day.days_in_month()));
        let in_year = (i64::from(day.day_of_year()), i64::from(day.days_in_year()));
        let is_listed = |list: &[i64], (number, of): (i64, i64)| {
            list.is_empty() || list.contains(&number) || list.contains(&(number - of - 1))
        };
        let is_nth = |nth: i64, (number, of): (i64, i64)| {
            nth == (number - 1) / 7 + 1 || nth == -((of - number) / 7 + 1)
        };
        let is_weekday = |&(nth, weekday): &(i64, Weekday)| {
            weekday == day.weekday()
                && match self.frequency {
                    Frequency::Yearly if nth != 0 && self.months.is_empty() => is_nth(nth, in_year),
                    Frequency::Yearly | Frequency::Monthly if nth != 0 => is_nth(nth, in_month),
                    _ => true,
                }
        };
        // A week belongs to the year of its fourth day.
        let is_week = |nth: &i64| {
            let fourth = day.saturating_add((3 - day.weekday().since(self.week_start)).days());
            is_nth(*nth, (fourth.day_of_year().into(), fourth.days_in_year().into()))
        };
        let names_days =
            !(self.weekdays.is_empty() && self.month_days.is_empty() && self.year_days.is_empty());
        let is_like_start = match self.frequency {
            _ if names_days => true,
            Frequency::Yearly if !self.weeks.is_empty() => day.weekday() == start.weekday(),
            Frequency::Yearly if self.months.is_empty() => {
                (day.month(), day.day()) == (start.month(), start.day())
            }
            Frequency::Yearly | Frequency::Monthly => day.day() == start.day(),
            Frequency::Weekly => day.weekday() == start.weekday(),
            _ => true,
        };
        is_like_start
            && (self.months.is_empty() || self.months.contains(&day.month().into()))
            && is_listed(&self.month_days, in_month)
            && is_listed(&self.year_days, in_year)
            && (self.weekdays.is_empty() || self.weekdays.iter().any(is_weekday))
            && (self.weeks.is_empty() || self.weeks.iter().any(is_week))
    }

    /// The seconds into a day, or into the hour or the minute that repeats.
    fn times(&self, start: DateTime) -> Vec<i64> {
        let unit = if let Frequency::Within(unit) = self.frequency { unit } else { DAY };
        let parts = [
            (&self.hours, start.hour(), 3600),
            (&self.minutes, start.minute(), 60),
            (&self.seconds, start.second(), 1),
        ];
        parts.into_iter().filter(|part| part.2 < unit).fold(vec![0], |times, (list, own, size)| {
            let list = if list.is_empty() { vec![own.into()] } else { list.clone() };
            times.iter().flat_map(|time| list.iter().map(move |it| time + it * size)).collect()
        })
    }

    fn times_within(
        &self,
        unit: i64,
        day: Date,
        start: DateTime,
        budget: &Budget,
    ) -> Result<Vec<i64>> {
        let (mut inner, step) = (self.times(start), unit * self.interval);
        if !self.positions.is_empty() {
            inner = self.chosen(inner.len()).into_iter().map(|place| inner[place]).collect();
        }
        let origin = start.duration_since(day.into()).as_secs().div_euclid(unit) * unit;
        let parts = [(&self.hours, 3600, 24), (&self.minutes, 60, 60), (&self.seconds, 1, 60)];
        let is_listed = |time: &i64| {
            let mut limits =
                parts.iter().filter(|(list, size, _)| *size >= unit && !list.is_empty());
            limits.all(|(list, size, of)| list.contains(&(time / size % of)))
        };
        budget.spend((DAY / step) as usize * inner.len().max(1))?;
        let units = (origin.rem_euclid(step)..DAY).step_by(step as usize).filter(is_listed);
        Ok(units.flat_map(|time| inner.iter().map(move |it| time + it)).collect())
    }

    /// The places that `BYSETPOS` picks among `size`.
    fn chosen(&self, size: usize) -> Vec<usize> {
        let place =
            |it: &i64| usize::try_from(if *it > 0 { it - 1 } else { size as i64 + it }).ok();
        let mut places: Vec<_> = self.positions.iter().filter_map(place).collect();
        places.retain(|place| *place < size);
        places.sort_unstable();
        places.dedup();
        places
    }
}

fn weekday(name: &str) -> Option<Weekday> {
    Weekday::from_monday_zero_offset(DAYS.iter().position(|day| *day == name)? as i8).ok()
}

fn day_number(day: Date) -> i64 {
    day.duration_since(Date::ZERO).as_secs() / DAY
}
