//! When schedules fire.

use hexis_policy::timing::{Kind, Timing};
use jiff::Timestamp;
use jiff::tz::TimeZone;

const BERLIN: &str = "CET-1CEST,M3.5.0,M10.5.0/3";

/// The first three times after `now`, in UTC and without their year.
fn times(kind: Kind, written: &str, now: &str) -> Result<Vec<String>, String> {
    let (zone, now) =
        (TimeZone::posix(BERLIN).unwrap(), format!("2027-{now}Z").parse::<Timestamp>().unwrap());
    let timing = Timing::parse(kind, &written.parse().unwrap(), &zone, now)?;
    let all = std::iter::successors(Some(now), |last| timing.next(*last, &zone, *last));
    Ok(all.skip(1).take(3).map(|time| time.strftime("%m-%d %R").to_string()).collect())
}

#[test]
fn a_skipped_or_repeated_hour_fires_once() {
    let daily = |now| times(Kind::Daily, r#"{"time": "02:30"}"#, now).unwrap();
    assert_eq!(daily("03-27T00:00"), ["03-27 01:30", "03-28 01:30", "03-29 00:30"]);
    assert_eq!(daily("10-30T00:00"), ["10-30 00:30", "10-31 00:30", "11-01 01:30"]);
    assert_eq!(daily("10-31T01:00")[0], "11-01 01:30");
}

#[test]
fn each_spelling_gives_the_same_times() {
    for (kind, spellings, first) in [
        (
            Kind::Once,
            &[
                r#"{"run_at": "2027-01-02T08:00"}"#,
                r#"{"at": "2027-01-02 08:00:00"}"#,
                r#"{"at": "8:00"}"#,
                r#"{"run_at": "2027-01-02T07:00:00Z"}"#,
                r#"{"at": "2027-01-02T02:00-05:00"}"#,
            ][..],
            "01-02 07:00",
        ),
        (
            Kind::Interval,
            &[
                r#"{"every_seconds": 5400}"#,
                r#"{"seconds": 5400}"#,
                r#"{"every_minutes": 90}"#,
                r#"{"every_hours": 1.5}"#,
            ],
            "01-01 13:30",
        ),
        (
            Kind::Weekly,
            &[r#"{"weekday": "monday", "time": "08:00"}"#, r#"{"day": "Mon", "at": "8:00:00"}"#],
            "01-04 07:00",
        ),
    ] {
        for written in spellings {
            assert_eq!(times(kind, written, "01-01T12:00").unwrap()[0], first, "{written}");
        }
    }
}

#[test]
fn a_missed_interval_keeps_its_grid() {
    let at = |second| Timestamp::from_second(second).unwrap();
    assert_eq!(
        Timing::Interval { every_seconds: 60 }.next(at(5), &TimeZone::UTC, at(1000)),
        Some(at(1025))
    );
}

#[test]
fn a_wrong_schedule_is_named_with_a_right_example() {
    for (kind, written, why) in [
        (Kind::Once, r#"{"run_at": "2026-01-01T08:00"}"#, "in the past"),
        (Kind::Once, r#"{"run_at": "2027-05-05"}"#, "with a time"),
        (Kind::Once, r#"{"run_at": "2027-05-05T08:00[No/Where]"}"#, "with a time"),
        (Kind::Once, r#"{"at": "08:00", "run_at": "09:00"}"#, "duplicate"),
        (Kind::Interval, r#"{"every_seconds": 0}"#, "from 1 second"),
        (Kind::Interval, r#"{"every_hours": 1e99}"#, "366 days"),
        (Kind::Interval, r#"{"every_hours": 1, "every_minutes": 1}"#, "one of"),
        (Kind::Daily, r#"{"tme": "08:00"}"#, "unknown field `tme`"),
        (Kind::Daily, r#"{"time": "25:00"}"#, "23:59"),
        (Kind::Daily, r#"["08:00"]"#, "object"),
        (Kind::Weekly, r#"{"time": "08:00"}"#, "weekday"),
        (Kind::Weekly, r#"{"day": "s", "time": "08:00"}"#, "weekday's name"),
    ] {
        let error = times(kind, written, "01-01T12:00").unwrap_err();
        assert!(error.contains(why), "{error}");
        assert!(times(kind, error.split_once("like this: ").unwrap().1, "01-01T12:00").is_ok());
    }
}

#[test]
fn a_schedule_follows_a_clock_back_but_a_small_step_repeats_no_time_of_day() {
    let at = |time: &str| format!("{time}Z").parse::<Timestamp>().unwrap();
    let daily = Timing::Daily { time: jiff::civil::time(8, 0, 0, 0) };
    let hourly = Timing::Interval { every_seconds: 3600 };
    for (timing, planned, now, rewound) in [
        (&daily, "2028-05-02T08:00", "2027-05-01T07:00", Some("2027-05-01T08:00")),
        (&daily, "2027-05-02T08:00", "2027-05-01T07:00", None),
        (&daily, "2027-05-02T08:00", "2027-05-01T09:00", None),
        (&hourly, "2028-05-02T08:20", "2027-05-01T07:00", Some("2027-05-01T07:20")),
        (&hourly, "2027-05-01T08:00", "2027-05-01T07:00", None),
        (&hourly, "2027-05-01T02:00", "2027-05-01T07:00", None),
    ] {
        assert_eq!(timing.rewound(at(planned), &TimeZone::UTC, at(now)), rewound.map(at), "{now}");
    }
}

/// The first of January 2027 is a Friday.
#[test]
fn days_and_times_are_read_as_people_write_them() {
    for (days, time, shown, first) in [
        ("mon-fri", "7am", "mon-fri at 07:00", "01-04 06:00"),
        ("Weekdays", "7:30 PM", "mon-fri at 19:30", "01-01 18:30"),
        ("Mon,Wed", "7:00", "mon,wed at 07:00", "01-04 06:00"),
        ("weekends", "noon", "sat,sun at 12:00", "01-02 11:00"),
        ("sat-mon", "12am", "mon,sat,sun at 00:00", "01-01 23:00"),
        ("tues, thurs and Fridays", "12 p.m.", "tue,thu,fri at 12:00", "01-05 11:00"),
        ("sunday", "07:00", "each sunday at 07:00", "01-03 06:00"),
        ("tue-mon", "07:00", "daily at 07:00", "01-02 06:00"),
    ] {
        let written = serde_json::json!({"days": days, "time": time});
        let timing =
            Timing::parse(Kind::Days, &written, &TimeZone::UTC, Timestamp::UNIX_EPOCH).unwrap();
        assert_eq!(timing.to_string(), shown);
        assert_eq!(serde_json::from_value::<Timing>(serde_json::json!(timing)).unwrap(), timing);
        assert_eq!(
            times(Kind::Days, &written.to_string(), "01-01T12:00").unwrap()[0],
            first,
            "{days}"
        );
    }
    for said in
        ["7am", "tomorrow 7:00", "Tomorrow at 7 am", "2027-01-02 7am", "2027-01-02 7:00", "sat 7am"]
    {
        let written = format!(r#"{{"run_at": "{said}"}}"#);
        assert_eq!(times(Kind::Once, &written, "01-01T12:00").unwrap(), ["01-02 06:00"], "{said}");
    }
    assert_eq!(
        times(Kind::Once, r#"{"in_seconds": 1200}"#, "01-01T12:00").unwrap(),
        ["01-01 12:20"]
    );
    for (days, time) in [
        ("", "7am"),
        ("s", "7am"),
        ("mon-", "7am"),
        ("mon,,tue", "7am"),
        ("mon", "13pm"),
        ("mon", "0am"),
        ("mon", "7"),
    ] {
        let written = serde_json::json!({"days": days, "time": time}).to_string();
        assert!(times(Kind::Days, &written, "01-01T12:00").is_err(), "{written}");
    }
}

#[test]
fn cron_has_its_usual_meaning_also_when_the_clocks_change() {
    let cron = |line: &str, now| times(Kind::Cron, &format!(r#"{{"cron": "{line}"}}"#), now);
    for (line, now, expected) in [
        ("0 7 * * 1-5", "01-01T12:00", ["01-04 06:00", "01-05 06:00", "01-06 06:00"]),
        ("*/20 13 * * *", "01-01T12:00", ["01-01 12:20", "01-01 12:40", "01-02 12:00"]),
        ("0 1 * * SAT-SUN", "01-01T12:00", ["01-02 00:00", "01-03 00:00", "01-09 00:00"]),
        ("0 1 5 jan 7", "01-01T12:00", ["01-03 00:00", "01-05 00:00", "01-10 00:00"]),
        ("0 1 29 2 *", "01-01T12:00", ["02-29 00:00"; 3]),
        ("@monthly", "01-01T12:00", ["01-31 23:00", "02-28 23:00", "03-31 22:00"]),
        ("30 2 * * *", "03-27T00:00", ["03-27 01:30", "03-28 01:30", "03-29 00:30"]),
        ("30 2 * * *", "10-30T00:00", ["10-30 00:30", "10-31 00:30", "11-01 01:30"]),
        ("30 * * * *", "10-31T00:00", ["10-31 00:30", "10-31 01:30", "10-31 02:30"]),
        ("30 * * * *", "03-28T00:00", ["03-28 00:30", "03-28 01:30", "03-28 02:30"]),
    ] {
        assert_eq!(cron(line, now).unwrap(), expected, "{line}");
    }
    for (line, why) in [
        ("0 7 * *", "five fields"),
        ("60 7 * * *", "no minute"),
        ("*/0 7 * * *", "no minute"),
        ("0 9-5 * * *", "no hour"),
        ("0 7 * * 8", "no weekday"),
        ("0 7 30 feb *", "no month that it names"),
    ] {
        assert!(cron(line, "01-01T12:00").unwrap_err().contains(why), "{line}");
    }
}
