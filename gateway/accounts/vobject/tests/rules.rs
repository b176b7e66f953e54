//! Recurrence, against python-dateutil and against calendars as real programs write them.

#![allow(clippy::unwrap_used)]

use std::ops::ControlFlow;

use hexis_vobject::{Budget, Changes, Component, Edit, Moment, Rule, create, occurrences, parse};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use proptest::prelude::*;

/// As Outlook describes its zones: by a name of its own, from 1601.
const OUTLOOK: &str = "BEGIN:VTIMEZONE\nTZID:W. Europe Standard Time\n\
    BEGIN:STANDARD\nDTSTART:16010101T030000\nTZOFFSETFROM:+0200\nTZOFFSETTO:+0100\nRRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10\nEND:STANDARD\n\
    BEGIN:DAYLIGHT\nDTSTART:16010101T020000\nTZOFFSETFROM:+0100\nTZOFFSETTO:+0200\nRRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3\nEND:DAYLIGHT\n\
    END:VTIMEZONE\n";

fn calendar(zones: &str, events: &[&str]) -> Component {
    let events: String =
        events.iter().flat_map(|it| ["BEGIN:VEVENT\nUID:a\n", it, "\nEND:VEVENT\n"]).collect();
    parse(format!("BEGIN:VCALENDAR\n{zones}{events}END:VCALENDAR").as_bytes()).unwrap().remove(0)
}

/// Each start and end in 2027, in UTC, for a user in Auckland.
fn times(calendar: &Component) -> Vec<String> {
    let [from, to] = ["2027", "2028"].map(|year| format!("{year}-01-01T00:00Z").parse().unwrap());
    let listing = occurrences(
        calendar,
        (from, to),
        &TimeZone::get("Pacific/Auckland").unwrap(),
        &Budget::of(1 << 24),
    );
    assert_eq!(listing.problems, Vec::<String>::new());
    listing
        .occurrences
        .iter()
        .map(|it| format!("{} {}", it.start.strftime("%m-%d %R"), it.end.strftime("%m-%d %R")))
        .collect()
}

#[test]
#[cfg(target_os = "linux")]
fn generated_rules_give_the_times_that_dateutil_gives() {
    let python = hexis_testkit::packages::pip(&["python-dateutil==2.9.0.post0"]).join("bin/python");
    let output =
        std::process::Command::new(python).args(["-c", include_str!("rules.py")]).output().unwrap();
    let cases: Vec<(String, DateTime, usize, Vec<DateTime>)> =
        serde_json::from_slice(&output.stdout).unwrap();
    assert!(cases.len() > 1000, "{}", String::from_utf8_lossy(&output.stderr));
    for (written, start, skipped, later) in cases {
        let (rule, mut found) = (written.parse::<Rule>().unwrap(), Vec::new());
        let last = *later.last().unwrap();
        let window =
            (later[skipped], if written.contains("COUNT") { last + 40.days() } else { last });
        let each = |time| {
            found.push(time);
            ControlFlow::Continue(())
        };
        rule.expand(start, window, &Budget::of(u64::MAX), each).unwrap();
        assert_eq!(found, later[skipped..], "{written} from {start}");
    }
}

#[test]
fn a_described_zone_agrees_with_the_named_one_also_in_the_hours_that_are_skipped_and_repeated() {
    let daily = |zone: &str| {
        format!("DTSTART;TZID={zone}:20200101T023000\nDURATION:PT2H\nRRULE:FREQ=DAILY")
    };
    let named = times(&calendar("", &[&daily("Europe/Berlin")]));
    assert!(
        named.len() == 365
            && named.contains(&"03-28 01:30 03-28 03:30".into())
            && named.contains(&"10-31 00:30 10-31 02:30".into())
    );
    assert_eq!(times(&calendar(OUTLOOK, &[&daily("\"W. Europe Standard Time\"")])), named);
    assert_eq!(times(&calendar("", &[&daily("/mozilla.org/20050126_1/Europe/Berlin")])), named);
}

#[test]
fn the_zone_that_hexis_writes_serves_a_program_that_does_not_know_its_name() {
    for name in ["America/New_York", "Australia/Lord_Howe", "Asia/Kolkata", "Africa/Casablanca"] {
        let (mut made, home, now) = (
            Component::default(),
            TimeZone::get(name).unwrap(),
            "2026-06-01T12:00Z".parse().unwrap(),
        );
        let changes = Changes {
            start: Some(Moment::At(now)),
            repeat: Some("freq=weekly".into()),
            ..Changes::default()
        };
        create(Edit { calendar: &mut made, home: &home, own_address: None, now }, "a", &changes)
            .unwrap();
        let unnamed = parse(made.to_string().replace(name, "Somewhere").as_bytes()).unwrap();
        assert_eq!(times(&unnamed[0]), times(&made), "{name}");
    }
}

#[test]
fn exceptions_hold_in_each_form_that_programs_write() {
    let weekly = "DTSTART;TZID=Europe/Berlin:20270301T100000\nDTEND;TZID=Europe/Berlin:20270301T110000\nRRULE:FREQ=WEEKLY;COUNT=3";
    let [first, second, third] =
        ["03-01 09:00 03-01 10:00", "03-08 09:00 03-08 10:00", "03-15 09:00 03-15 10:00"];
    let with = |more: &str, exception: &str| {
        let master = format!("{weekly}\n{more}");
        times(&calendar("", &[&master, exception][..if exception.is_empty() { 1 } else { 2 }]))
    };
    assert_eq!(with("EXDATE:20270301T090000Z,20270315T090000Z", ""), [second]);
    assert_eq!(with("EXDATE;VALUE=DATE:20270308", ""), [first, third]);
    assert_eq!(
        with("RDATE;VALUE=PERIOD:20270401T080000Z/PT15M\nRDATE:20270308T090000Z", ""),
        [first, second, third, "04-01 08:00 04-01 08:15"]
    );
    assert_eq!(
        with("", "RECURRENCE-ID:20270308T090000Z\nDTSTART:20270308T090000Z\nSTATUS:CANCELLED"),
        [first, third]
    );
    assert_eq!(
        with("", "RECURRENCE-ID:20270308T090000Z\nDTSTART:20290308T090000Z"),
        [first, third]
    );
    let onwards = "RECURRENCE-ID;RANGE=THISANDFUTURE:20270308T090000Z\nDTSTART:20270309T120000Z\nDURATION:PT30M";
    assert_eq!(with("", onwards), [first, "03-09 12:00 03-09 12:30", "03-16 12:00 03-16 12:30"]);
}

#[test]
fn a_whole_day_and_a_time_with_no_zone_are_the_users_own() {
    let of = |event: &str| times(&calendar("", &[event]));
    assert_eq!(of("DTSTART;VALUE=DATE:20270404"), ["04-03 11:00 04-04 12:00"]);
    assert_eq!(of("DTSTART:20270701T090000"), ["06-30 21:00 06-30 21:00"]);
    assert_eq!(of("DTSTART;VALUE=DATE:20240229\nRRULE:FREQ=YEARLY"), Vec::<String>::new());
    assert_eq!(of("DTSTART;VALUE=DATE:20270131\nRRULE:FREQ=MONTHLY;UNTIL=20270331").len(), 2);
}

#[test]
fn a_strangers_event_costs_little_work_and_little_memory() {
    let zone = OUTLOOK.replace(
        "END:VTIMEZONE\n",
        &(OUTLOOK.replace("VTIMEZONE", "DAYLIGHT") + "END:VTIMEZONE\n"),
    );
    let cancelled = "DTSTART;TZID=W. Europe Standard Time:20270101T000000\nRRULE:FREQ=SECONDLY\nSTATUS:CANCELLED";
    let large =
        format!("DTSTART:20270101T000000Z\nRRULE:FREQ=MINUTELY\nSUMMARY:{}", "x".repeat(1 << 20));
    for event in [cancelled, &large] {
        let from: Timestamp = "2027-01-01T00:00Z".parse().unwrap();
        let listing = occurrences(
            &calendar(&zone, &[event]),
            (from, from + 8000.hours()),
            &TimeZone::UTC,
            &Budget::of(u64::MAX),
        );
        assert!(listing.problems[0].contains("too often") && listing.occurrences.len() < 20);
    }
}

#[test]
fn a_series_is_changed_from_any_of_its_times() {
    let master = "DTSTART:20270301T100000Z\nDTEND:20270301T110000Z\nRRULE:FREQ=WEEKLY;COUNT=3";
    let moved = "RECURRENCE-ID:20270308T100000Z\nDTSTART:20270309T150000Z\nDTEND:20270309T160000Z";
    let longer = "RECURRENCE-ID:20270315T100000Z\nDTSTART:20270315T100000Z\nDTEND:20270315T120000Z";
    let change = |events: &[&str], from: usize, [start, end]: [&str; 2], repeat: Option<&str>| {
        let (mut calendar, now): (_, Timestamp) =
            (calendar("", events), "2027-01-01T00:00Z".parse().unwrap());
        let at = &occurrences(
            &calendar,
            (now, now + 8000.hours()),
            &TimeZone::UTC,
            &Budget::of(1 << 20),
        )
        .occurrences[from];
        let [start, end] =
            [start, end].map(|it| format!("2027-{it}Z").parse().ok().map(Moment::At));
        let changes =
            Changes { start, end, repeat: repeat.map(str::to_owned), ..Changes::default() };
        let done = Edit { calendar: &mut calendar, home: &TimeZone::UTC, own_address: None, now }
            .change_all(at, &changes);
        done.map_or_else(|why| why.0, |()| times(&calendar).join(", "))
    };
    let all = [master, moved, longer];
    assert_eq!(
        change(&all, 1, ["", "03-09T16:30"], None),
        "03-01 10:00 03-01 11:30, 03-09 15:00 03-09 16:30, 03-15 10:00 03-15 12:00"
    );
    assert_eq!(
        change(&all, 1, ["03-09T15:30", ""], None),
        "03-02 15:30 03-02 16:30, 03-09 15:30 03-09 16:30, 03-16 15:30 03-16 17:30"
    );
    assert_eq!(
        change(&all, 0, ["", ""], Some("FREQ=WEEKLY;UNTIL=20270310")),
        "03-01 10:00 03-01 11:00, 03-09 15:00 03-09 16:00"
    );
    assert_eq!(change(&all, 1, ["", ""], Some("")), "03-09 15:00 03-09 16:00");
    let monthly = "DTSTART:20270115T100000Z\nRRULE:FREQ=MONTHLY";
    assert!(change(&[monthly], 3, ["05-02T10:00", ""], None).contains("would not be at that time"));
    assert!(
        change(&[&master.replace("COUNT=3", "BYDAY=MO")], 1, ["03-09T10:00", ""], None)
            .contains("would not be at that time")
    );
}

proptest! {
    #[test]
    fn a_text_comes_back_as_it_was_given_and_adds_no_line(title in "[^\\p{Cc}\\s]([^\\p{Cc}]|\n){0,200}[^\\p{Cc}\\s]") {
        let (mut made, now) = (Component::default(), Timestamp::UNIX_EPOCH);
        let changes = Changes { title: Some(title.clone()), start: Some(Moment::At(now)), ..Changes::default() };
        create(Edit { calendar: &mut made, home: &TimeZone::UTC, own_address: None, now }, "a", &changes).unwrap();
        let written = made.to_string();
        prop_assert!(written.split("\r\n").all(|line| line.len() <= 75));
        prop_assert_eq!(&parse(written.as_bytes()).unwrap(), &[made.clone()]);
        prop_assert_eq!(made.children[0].text("SUMMARY"), title);
    }

    #[test]
    fn no_event_makes_it_panic(
        start in "(0000|0001|2027|9999)(0101|1231|0229)(T(00|23)5959Z?)?",
        zone in "(;TZID=(Pacific/Apia|W. Europe Standard Time))?",
        length in "(DURATION:-?P(9999999|1)(W|D|Y)(T99999999H)?|DTEND:(0000|9999)1231(T235959Z)?)?",
        rule in "FREQ=(SECOND|HOUR|DAI|WEEK|MONTH|YEAR)LY(;(INTERVAL|COUNT|BYSETPOS|BYWEEKNO|BYMONTHDAY|BYSECOND)=-?(1|53|2147483647)|;BYDAY=-?(5|99)?MO|;UNTIL=(0000|9999)1231){0,3}",
    ) {
        let calendar = calendar(OUTLOOK, &[&format!("DTSTART{zone}:{start}\n{length}\nRRULE:{rule}")]);
        let from: Timestamp = "2027-01-01T00:00Z".parse().unwrap();
        let listing = occurrences(&calendar, (from, from + 2000.hours()), &TimeZone::UTC, &Budget::of(20_000));
        prop_assert!(listing.occurrences.iter().all(|it| it.start <= it.end));
    }
}
