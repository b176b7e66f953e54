//! The tools for calendars.

mod change;
mod list;
mod meeting;

use hexis_accounts::calendar::Event;
use hexis_accounts::vobject::{Moment, Occurrence};
use hexis_text as text;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, TimeZone};

pub(crate) use self::change::{CreateEvent, DeleteEvent, UpdateEvent};
pub(crate) use self::list::ListEvents;
pub(super) use self::list::agenda;
pub(crate) use self::meeting::PrepareMeeting;
use crate::ToolError;
use crate::tool::Group;
use crate::words::glimpse;

const GROUP: Group = Group {
    name: "calendar",
    opened_for: Some("See and change the user's calendar; prepare a meeting."),
};

/// A day, a time on the clock of `zone`, or a time with its offset.
fn moment(written: &str, zone: &TimeZone) -> Result<Moment, ToolError> {
    let written = written.trim();
    let wrong = || {
        format!("{} is no day or time. Write 2027-01-31 or 2027-01-31T09:30", text::quote(written))
    };
    let year = written.get(..4).and_then(|it| it.parse::<u16>().ok());
    year.filter(|year| (1600..9000).contains(year)).ok_or_else(wrong)?;
    if let Ok(instant) = written.parse::<Timestamp>() {
        return Ok(Moment::At(instant));
    }
    let clock: DateTime = written.parse().map_err(|_| wrong())?;
    let time = zone.to_ambiguous_timestamp(clock);
    match time.offset() {
        _ if written.len() <= "2027-01-31".len() => Ok(Moment::Day(clock.date())),
        AmbiguousOffset::Gap { .. } => {
            Err(format!("the clocks skip {written}, for summer time").into())
        }
        _ => Ok(Moment::At(time.compatible().map_err(|_| wrong())?)),
    }
}

/// When it is on the user's clock, and its title.
fn headline(Occurrence { title, start, end, days, .. }: &Occurrence, zone: &TimeZone) -> String {
    let [from, to] = [start, end].map(|it| zone.to_datetime(*it));
    let when = match days {
        Some((first, last)) if first == last => format!("{}, all day", first.strftime("%a %F")),
        Some((first, last)) => {
            format!("{} to {}, all day", first.strftime("%a %F"), last.strftime("%a %F"))
        }
        None if start == end => from.strftime("%a %F %R").to_string(),
        None if from.date() == to.date() => {
            format!("{} to {}", from.strftime("%a %F %R"), to.strftime("%R"))
        }
        None => format!("{} to {}", from.strftime("%a %F %R"), to.strftime("%a %F %R")),
    };
    format!("{when}: {}", glimpse(title, 200))
}

fn line(event: &Event, zone: &TimeZone) -> String {
    let (details, repeats) = (event.details(), event.occurrence.repeats.as_ref());
    let (people, quoted) =
        (details.people(), |name| Some(details.text(name)).filter(|it| !it.is_empty()));
    let own = people.iter().find(|it| Some(&it.address) == event.own_address.as_ref());
    let notes = [
        quoted("LOCATION").map(|it| format!("at {}", glimpse(&it, 150))),
        Some(format!("in {}", glimpse(event.calendar(), 60))),
        repeats.map(|rule| format!("repeats {}", glimpse(rule, 100))),
        (people.len() > 1).then(|| format!("{} people", people.len())),
        own.map(|own| format!("the user: {}", glimpse(&own.standing, 20))),
        quoted("DESCRIPTION").map(|it| format!("notes {}", glimpse(&it, 120))),
        Some(format!("id {}", event.id)),
    ];
    format!("- {} ({})", headline(&event.occurrence, zone), text::join(notes.into_iter().flatten()))
}
