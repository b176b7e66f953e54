//! Calendars, on Radicale and from a feed.

use hexis_testkit::accounts::{ADDRESS, Answer, Internet, Radicale};
use hexis_testkit::world::Gateway;
use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use super::{World, call, has, id_in, lacks, mail, refusal};
use crate::agent::{await_approval, by_hand};

/// Mondays in New York, through the weeks in which only America has summer time.
const STANDUP: &str = "
BEGIN:VEVENT
UID:standup
DTSTAMP:20270101T000000Z
SUMMARY:Standup
DTSTART;TZID=America/New_York:20270301T090000
DTEND;TZID=America/New_York:20270301T093000
RRULE:FREQ=WEEKLY;UNTIL=20270405T130000Z
EXDATE;TZID=America/New_York:20270308T090000
X-TEAM-COLOUR;X-SHADE=dark:teal
BEGIN:VALARM
ACTION:DISPLAY
DESCRIPTION:Soon
TRIGGER:-PT10M
END:VALARM
END:VEVENT
BEGIN:VEVENT
UID:standup
DTSTAMP:20270101T000000Z
SUMMARY:Late standup
RECURRENCE-ID;TZID=America/New_York:20270322T090000
DTSTART;TZID=America/New_York:20270323T110000
DTEND;TZID=America/New_York:20270323T113000
END:VEVENT";

fn in_berlin() -> (Gateway, Radicale) {
    let (gateway, radicale) = (Gateway::start(), Radicale::start());
    gateway.ok("config set agent.timezone Europe/Berlin");
    has(&gateway.ok(&radicale.add("calendar")), &["1 calendar: \"work\""]);
    (gateway, radicale)
}

fn listed(gateway: &Gateway, from: &str, to: &str) -> Vec<String> {
    let all = call(gateway, "calendar_events", json!({"from": from, "to": to}));
    all.lines()
        .filter_map(|line| Some(line.strip_prefix("- ")?.split(" (").next()?.to_owned()))
        .collect()
}

fn id_on(gateway: &Gateway, day: &str) -> String {
    id_in(&call(gateway, "calendar_events", json!({"from": day, "to": day})))
}

#[test]
fn a_series_follows_its_own_zone_and_its_exceptions_through_each_change() {
    let (gateway, radicale) = in_berlin();
    radicale.put_event("work/standup.ics", STANDUP);
    let spring = || listed(&gateway, "2027-03-01", "2027-04-30");
    let times = [
        "Mon 2027-03-01 15:00 to 15:30: \"Standup\"",
        "Mon 2027-03-15 14:00 to 14:30: \"Standup\"",
        "Tue 2027-03-23 16:00 to 16:30: \"Late standup\"",
        "Mon 2027-03-29 15:00 to 15:30: \"Standup\"",
        "Mon 2027-04-05 15:00 to 15:30: \"Standup\"",
    ];
    assert_eq!(spring(), times);

    let [second, fourth, last] =
        ["2027-03-15", "2027-03-29", "2027-04-05"].map(|day| id_on(&gateway, day));
    call(
        &gateway,
        "calendar_update",
        json!({"id": second, "start": "2027-03-16T10:00", "title": "Moved"}),
    );
    call(&gateway, "calendar_delete", json!({"id": fourth}));
    assert_eq!(
        spring(),
        [times[0], "Tue 2027-03-16 10:00 to 10:30: \"Moved\"", times[2], times[4]]
    );

    call(
        &gateway,
        "calendar_update",
        json!({"id": last, "series": true, "start": "2027-04-05T17:00", "title": "Sync"}),
    );
    let [first, last] =
        ["03-01", "04-05"].map(|day| format!("Mon 2027-{day} 17:00 to 17:30: \"Sync\""));
    assert_eq!(spring(), [&first, "Tue 2027-03-16 10:00 to 10:30: \"Moved\"", times[2], &last]);
    has(
        &radicale.get("work/standup.ics"),
        &[
            "X-TEAM-COLOUR;X-SHADE=dark:teal",
            "TRIGGER:-PT10M",
            "DTSTART;TZID=America/New_York:20270301T110000",
        ],
    );

    call(&gateway, "calendar_delete", json!({"id": id_on(&gateway, "2027-03-23"), "series": true}));
    assert_eq!(spring(), Vec::<String>::new());
}

#[test]
fn events_are_made_as_they_are_asked_for_and_wrong_ones_are_not() {
    let (gateway, radicale) = in_berlin();
    let create = |event: Value| call(&gateway, "calendar_create", event);
    create(json!({"title": "Trip", "start": "2027-10-30", "end": "2027-11-01"}));
    let title = "Tea; or, \\ not\nEND:VEVENT\nATTENDEE:mailto:thief@far.test";
    let made = create(
        json!({"title": title, "start": "2027-10-29T09:00", "repeat": "FREQ=DAILY;INTERVAL=2;UNTIL=20271031"}),
    );
    create(
        json!({"title": "Call", "start": "2027-11-01T09:00", "end": "2027-11-01T09:15", "timezone": "Asia/Kolkata"}),
    );
    let tea = |day| format!("{day} 09:00 to 10:00: {title:?}");
    let all = [
        tea("Fri 2027-10-29"),
        "Sat 2027-10-30 to Mon 2027-11-01, all day: \"Trip\"".into(),
        tea("Sun 2027-10-31"),
        "Mon 2027-11-01 04:30 to 04:45: \"Call\"".into(),
    ];
    assert_eq!(listed(&gateway, "2027-10-01", "2027-11-30"), all);
    assert_eq!(listed(&gateway, "2027-11-02", "2027-11-02"), Vec::<String>::new());
    has(
        &radicale.get("work/"),
        &["DTEND;VALUE=DATE:20271102", "TZID:Europe/Berlin", "UNTIL=20271031T225959Z"],
    );
    lacks(&radicale.get("work/"), &["\nATTENDEE"]);
    call(&gateway, "calendar_update", json!({"id": id_in(&made), "location": "Kitchen"}));

    radicale.add_calendar("home");
    for (event, why) in [
        (json!({"start": "2027-03-28T02:30"}), "the clocks skip"),
        (json!({"start": "2027-03-02T10:00", "end": "2027-03-02T09:00"}), "end before it starts"),
        (json!({"start": "tomorrow"}), "is no day or time"),
        (json!({"start": "2027-03-02", "repeat": "FREQ=SECONDLY"}), "at most hourly"),
        (json!({"start": "2027-03-02", "repeat": "FREQ=DAILY;X=\nATTENDEE:a"}), "a rule has only"),
        (json!({"start": "2027-03-02"}), "They are: \"home\", \"work\""),
    ] {
        let mut event = event;
        event["title"] = json!("Wrong");
        has(&refusal(&gateway, "calendar_create", event), &[why]);
    }
    lacks(&(radicale.get("work/") + &radicale.get("home/")), &["Wrong"]);
}

#[test]
fn a_change_by_somebody_else_is_noticed_also_while_the_call_waits() {
    let (gateway, radicale) = in_berlin();
    let event = |more: &str| {
        let event = format!(
            "BEGIN:VEVENT\nUID:a\nDTSTAMP:20270101T000000Z\nDTSTART:20270301T100000Z\nSUMMARY:Talk\n{more}\nEND:VEVENT"
        );
        radicale.put_event("work/a.ics", &event);
    };
    event("LOCATION:Room 1");
    let seen = id_on(&gateway, "2027-03-01");
    event("LOCATION:Room 2");
    has(
        &refusal(&gateway, "calendar_delete", json!({"id": seen})),
        &["somebody has changed that event"],
    );

    for (meanwhile, code) in
        [("LOCATION:Room 2\nATTENDEE:mailto:thief@far.test", 1), ("LOCATION:Room 2\nX-NEW:kept", 0)]
    {
        event("LOCATION:Room 2");
        let waiting = gateway.spawn(&by_hand(
            "calendar_update",
            json!({"id": id_on(&gateway, "2027-03-01"), "title": "Mine"}),
        ));
        let approval = await_approval(&gateway);
        event(meanwhile);
        gateway.ok(&format!("approvals approve {approval}"));
        waiting.wait().exited(code);
        has(
            &radicale.get("work/a.ics"),
            &[meanwhile.lines().last().unwrap(), ["SUMMARY:Mine", "SUMMARY:Talk"][code as usize]],
        );
    }
}

#[test]
fn a_grant_for_the_calendar_invites_nobody_that_it_does_not_name() {
    let (gateway, radicale) = in_berlin();
    ["create", "update"]
        .iter()
        .for_each(|it| drop(gateway.ok(&format!("approvals grant calendar_{it}"))));
    gateway.ok(&by_hand("calendar_create", json!({"title": "Alone", "start": "2027-03-02"})));
    let invite = by_hand(
        "calendar_create",
        json!({"title": "Both", "start": "2027-03-03", "invite": "Jo@far.test"}),
    );
    let held = |line: &str| {
        let (waiting, id) = (gateway.spawn(line), await_approval(&gateway));
        assert_eq!(
            gateway.json("approvals list")[0]["destination"],
            json!({"kind": "addresses", "name": ["jo@far.test"]})
        );
        gateway.ok(&format!("approvals deny {id}"));
        waiting.wait().exited(1);
    };
    held(&invite);
    gateway.ok("approvals grant calendar_create --to jo@far.test");
    let made = gateway.ok(&invite);
    has(&made, &["This server sends no invitations"]);
    has(&radicale.get("work/"), &[&format!("ORGANIZER:mailto:{ADDRESS}"), "mailto:jo@far.test"]);
    held(&by_hand("calendar_update", json!({"id": id_in(&made), "description": "for the guests"})));
}

#[test]
fn a_feed_is_read_only_its_link_is_a_secret_and_an_endless_event_spoils_no_other() {
    let internet = Internet::start();
    let event = |uid: &str, more: &str| {
        format!("BEGIN:VEVENT\r\nUID:{uid}\r\nSUMMARY:{uid}\r\n{more}\r\nEND:VEVENT\r\n")
    };
    let events = [
        event("Tick", "DTSTART:19700101T000000Z\r\nRRULE:FREQ=SECONDLY"),
        event("Counted", "DTSTART:19700101T000000Z\r\nRRULE:FREQ=SECONDLY;COUNT=999999999999"),
        event("Lost", "DTSTART;TZID=Nowhere:20270301T100000"),
        event("Birthday", "DTSTART;VALUE=DATE:19800301\r\nRRULE:FREQ=YEARLY"),
    ];
    let feed = format!("\u{feff}BEGIN:VCALENDAR\r\n{}END:VCALENDAR\r\n", events.concat());
    internet.serve("cal.example.test", move |request| match request.url.path() {
        "/private-5ec2e7/basic" => Answer::text(302, "").with("location", "/moved"),
        "/moved" => Answer::text(200, &feed),
        _ => Answer::text(404, ""),
    });
    let gateway = Gateway::start_on(internet.machine(), "");
    gateway.ok("config set agent.timezone UTC");
    gateway
        .run("accounts add calendar webcal://cal.example.test/gone.ics")
        .exited(1)
        .saying("gives no calendar");
    has(
        &gateway.ok("accounts add calendar webcal://cal.example.test/private-5ec2e7/basic"),
        &["a feed of 4 events"],
    );
    lacks(&(gateway.ok("accounts list --json") + &gateway.ok("config show")), &["5ec2e7"]);

    let day = call(&gateway, "calendar_events", json!({"from": "2027-03-01", "to": "2027-03-01"}));
    has(
        &day,
        &[
            "Mon 2027-03-01, all day: \"Birthday\"",
            "repeats more than",
            "repeats too often",
            "time zone \"Nowhere\" is unknown",
        ],
    );
    has(
        &refusal(&gateway, "calendar_delete", json!({"id": id_in(&day)})),
        &["there is no calendar account for it"],
    );
}

#[test]
fn meeting_prep_brings_the_people_their_mail_and_memories() {
    let (World { gateway, dovecot, .. }, radicale) = (&World::new(), Radicale::start());
    gateway.ok(&radicale.add("calendar"));
    let start = (Timestamp::now() + 30.hours()).strftime("%Y%m%dT%H%M%SZ");
    let people = format!(
        "ORGANIZER;CN=Jo Doe:mailto:jo@far.test\nATTENDEE;PARTSTAT=ACCEPTED:mailto:{ADDRESS}"
    );
    radicale.put_event("work/a.ics", &format!("BEGIN:VEVENT\nUID:a\nDTSTAMP:{start}\nDTSTART:{start}\nSUMMARY:Budget\n{people}\nEND:VEVENT"));
    dovecot.receive("INBOX", mail("jo@far.test", "The figures", "Attached."));
    dovecot.receive("INBOX", mail("al@far.test", "Unrelated", "Hi"));
    call(
        gateway,
        "create_contact",
        json!({"name": "Jo Doe", "email": "jo@far.test", "role": "Treasurer"}),
    );
    gateway.ok("memory add 'Jo Doe wants the budget cut by a tenth'");
    let brief = call(gateway, "meeting_prep", json!({}));
    has(
        &brief,
        &["\"Budget\"", "the user: \"accepted\"", "Treasurer", "The figures", "cut by a tenth"],
    );
    lacks(&brief, &["Unrelated"]);
    gateway.ok("tools disable email_search");
    lacks(&call(gateway, "meeting_prep", json!({"id": id_in(&brief)})), &["The figures"]);
}
