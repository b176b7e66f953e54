//! Times of day and moments, as people write them.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, ZonedDateTime};

use super::Days;

/// Such as `07:00`, `7:00:30`, `7am`, `7:30 p.m.` or `noon`. A number alone is none.
pub fn time_of_day(typed: &str) -> Option<Time> {
    let text = typed.trim().to_lowercase().replace("a.m.", "am").replace("p.m.", "pm");
    let read = |text: &str| {
        ["%H:%M", "%H:%M:%S"].iter().find_map(|format| Time::strptime(format, text).ok())
    };
    let (digits, offset) = match (text.strip_suffix("am"), text.strip_suffix("pm")) {
        (Some(digits), _) => (digits.trim_end(), 0),
        (_, Some(digits)) => (digits.trim_end(), 12),
        _ if text == "noon" => return read("12:00"),
        _ if text == "midnight" => return read("00:00"),
        _ => return read(&text),
    };
    let time = read(digits).or_else(|| read(&format!("{digits}:00")))?;
    let hour = Some(time.hour()).filter(|hour| (1..=12).contains(hour))?;
    Time::new(hour % 12 + offset, time.minute(), time.second(), 0).ok()
}

/// With an offset or a zone of its own, or else in `zone`. A time alone is the next such time.
pub(super) fn instant(text: &str, zone: &TimeZone, now: Timestamp) -> Option<Timestamp> {
    if let Some(time) = time_of_day(text) {
        return on_the_clock(time, Days::EVERY, zone, now);
    }
    let own = text.parse::<ZonedDateTime>().map(|it| it.timestamp()).or_else(|_| text.parse()).ok();
    let plain = text.parse::<DateTime>().ok().filter(|_| !text.contains('['));
    let exact = own.or_else(|| zone.to_timestamp(plain?).ok()).filter(|_| text.contains(':'));
    exact.or_else(|| day_and_time(&text.to_lowercase(), zone, now))
}

/// Such as `2030-01-31 7am`, `tomorrow at 7:00` or `friday 6pm`.
fn day_and_time(text: &str, zone: &TimeZone, now: Timestamp) -> Option<Timestamp> {
    let (day, time) = text.split_once(' ')?;
    let time = time_of_day(time.trim_start().trim_start_matches("at "))?;
    let today = zone.to_datetime(now).date();
    let date = match (day, day.parse::<Days>()) {
        ("today", _) => today,
        ("tomorrow", _) => today.tomorrow().ok()?,
        (_, Ok(days)) => {
            return on_the_clock(time, days, zone, now).filter(|_| days.only().is_some());
        }
        _ => Date::strptime("%F", day).ok()?,
    };
    zone.to_timestamp(date.to_datetime(time)).ok()
}

/// Each day has one such moment: a time that is skipped comes after the gap, and of a time that
/// is repeated only the first counts.
pub(super) fn on_the_clock(
    time: Time,
    days: Days,
    zone: &TimeZone,
    now: Timestamp,
) -> Option<Timestamp> {
    let dates = zone.to_datetime(now).date().yesterday().ok()?.series(1.day()).take(10);
    dates
        .filter(|date| days.has(*date))
        .filter_map(|date| zone.to_timestamp(date.to_datetime(time)).ok())
        .find(|moment| *moment > now)
}
