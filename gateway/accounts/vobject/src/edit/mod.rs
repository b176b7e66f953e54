//! Making and changing an event. What is not asked for stays as it was written.

mod series;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::event::{address_of, aligned, start_of};
use crate::time::{Form, When, Zones, describe};
use crate::{Component, Occurrence, Property, Result, Rule};

const USUAL_LENGTH: SignedDuration = SignedDuration::from_hours(1);
const RECURRENCE: [&str; 3] = ["RRULE", "RDATE", "EXDATE"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// As an end, the last day.
    Day(Date),
    At(Timestamp),
}

/// An empty text removes its field.
#[derive(Debug, Clone, Default)]
pub struct Changes {
    pub title: Option<String>,
    pub location: Option<String>,
    pub description: Option<String>,
    pub start: Option<Moment>,
    pub end: Option<Moment>,
    /// The zone whose clock it is to follow, if not the one that it has.
    pub zone: Option<TimeZone>,
    pub repeat: Option<String>,
    /// Mail addresses that have been checked.
    pub invite: Vec<String>,
    pub uninvite: Vec<String>,
}

/// One of the calendar objects that a CalDAV server stores, and who changes it when.
pub struct Edit<'a> {
    pub calendar: &'a mut Component,
    pub home: &'a TimeZone,
    /// The user's mail address, as an organizer.
    pub own_address: Option<&'a str>,
    pub now: Timestamp,
}

/// Fills an empty calendar with a new event.
pub fn create(mut edit: Edit<'_>, uid: &str, changes: &Changes) -> Result<()> {
    let start = changes.start.ok_or("an event needs a start")?;
    let properties =
        vec![Property::raw("VERSION", "2.0"), Property::raw("PRODID", "-//Hexis//Hexis//EN")];
    *edit.calendar = Component { properties, ..Component::new("VCALENDAR") };
    let mut event = Component::new("VEVENT");
    event.set(Property::of_text("UID", uid));
    let start = edit.when(start, changes.zone.as_ref(), &Form::Day)?;
    edit.set_times(&mut event, &start, changes.end, None)?;
    edit.set_rule(&mut event, changes)?;
    edit.set_words(&mut event, changes)?;
    event.remove("SEQUENCE");
    edit.calendar.children.push(event);
    Ok(())
}

impl Edit<'_> {
    /// Changes an event that does not repeat, or one time of one that does.
    pub fn change_one(&mut self, at: &Occurrence, changes: &Changes) -> Result<()> {
        if at.repeats.is_some() && changes.repeat.is_some() {
            return Err("how it repeats can be changed only for the whole series".into());
        }
        let mut event = self.calendar.children[at.event].clone();
        let is_own = at.repeats.is_none() || self.replaces(&event, at)?;
        let form = start_of(&event)?.form;
        let start = match changes.start {
            Some(start) => self.when(start, changes.zone.as_ref(), &form)?,
            None => self.zones().when(at.start, &form)?,
        };
        if !is_own {
            RECURRENCE.iter().for_each(|name| event.remove(name));
            event.set(at.original.property("RECURRENCE-ID"));
        }
        if !is_own || changes.start.is_some() || changes.end.is_some() {
            self.set_times(&mut event, &start, changes.end, Some(at))?;
        }
        self.set_rule(&mut event, changes)?;
        self.set_words(&mut event, changes)?;
        // Zones are only added at the end, so the event has kept its place.
        match is_own {
            true => self.calendar.children[at.event] = event,
            false => self.calendar.children.push(event),
        }
        Ok(())
    }

    /// Takes one time out of a series. Says whether anything is left of the object.
    pub fn remove_one(&mut self, at: &Occurrence) -> Result<bool> {
        if at.repeats.is_none() || self.replaces(&self.calendar.children[at.event], at)? {
            self.calendar.children.remove(at.event);
        }
        if let Some(place) = self.master().filter(|_| at.repeats.is_some()) {
            let mut master = self.calendar.children[place].clone();
            master.properties.push(at.original.property("EXDATE"));
            self.set_words(&mut master, &Changes::default())?;
            self.calendar.children[place] = master;
        }
        Ok(self.calendar.children.iter().any(|it| it.name == "VEVENT"))
    }

    fn zones(&self) -> Zones {
        Zones::of(self.calendar, self.home)
    }

    fn master(&self) -> Option<usize> {
        let is_master = |it: &Component| it.name == "VEVENT" && it.get("RECURRENCE-ID").is_none();
        self.calendar.children.iter().position(is_master)
    }

    /// Whether `event` is the exception for that very time.
    fn replaces(&self, event: &Component, at: &Occurrence) -> Result<bool> {
        let Some(named) = event.get("RECURRENCE-ID") else { return Ok(false) };
        Ok(aligned(&When::of(named)?, &at.original.form, &self.zones())? == at.original)
    }

    /// A time in the zone that was asked for, or else in that of `form`, or else in the user's.
    fn when(&mut self, moment: Moment, zone: Option<&TimeZone>, form: &Form) -> Result<When> {
        let instant = match moment {
            Moment::Day(day) => return Ok(When { clock: day.into(), form: Form::Day }),
            Moment::At(instant) => instant,
        };
        let Some(zone) = zone.or((*form == Form::Day).then_some(self.home)) else {
            return self.zones().when(instant, form);
        };
        let Some(name) = zone.iana_name().filter(|name| !["UTC", "Etc/UTC"].contains(name)) else {
            return self.zones().when(instant, &Form::Utc);
        };
        if !self.calendar.children.iter().any(|it| it.text("TZID") == name) {
            self.calendar.children.push(describe(zone, name, instant)?);
        }
        self.zones().when(instant, &Form::In(name.to_owned()))
    }

    /// With no `end`, it stays as long as it `was`.
    fn set_times(
        &self,
        event: &mut Component,
        start: &When,
        end: Option<Moment>,
        was: Option<&Occurrence>,
    ) -> Result<()> {
        let (zones, first) = (self.zones(), start.clock.date());
        let end = match (start.form == Form::Day, end, was.map(|it| (it.days, it))) {
            (true, Some(Moment::Day(last)), _) => start.at(last.tomorrow()?.into()),
            (true, None, Some((Some((from, to)), _))) => {
                start.at(first.checked_add(to.since(from)?)?.tomorrow()?.into())
            }
            (true, None, _) => start.at(first.tomorrow()?.into()),
            (false, Some(Moment::At(end)), _) => zones.when(end, &start.form)?,
            (false, None, was) => {
                let timed = was.filter(|(days, _)| days.is_none());
                let length = timed.map_or(USUAL_LENGTH, |(_, it)| it.end.duration_since(it.start));
                zones.when(zones.instant(start)?.checked_add(length)?, &start.form)?
            }
            _ => return Err("give the start and the end both as days, or both as times".into()),
        };
        if end.clock < start.clock || (end == *start && start.form == Form::Day) {
            return Err("it would end before it starts".into());
        }
        event.remove("DURATION");
        event.set(start.property("DTSTART"));
        event.remove("DTEND");
        event.properties.extend((end != *start).then(|| end.property("DTEND")));
        Ok(())
    }

    fn set_rule(&self, event: &mut Component, changes: &Changes) -> Result<()> {
        let Some(written) = changes.repeat.as_ref().map(|it| it.trim().to_ascii_uppercase()) else {
            return Ok(());
        };
        let mut written = written.trim_start_matches("RRULE:").trim_end_matches(';').to_owned();
        if written.is_empty() {
            RECURRENCE.iter().for_each(|name| event.remove(name));
            return Ok(());
        }
        let rule: Rule = written.parse()?;
        if !written.bytes().all(|it| it.is_ascii_alphanumeric() || b"=;,+-".contains(&it)) {
            return Err("a rule has only letters, digits and = ; , + -".into());
        } else if written.contains("SECONDLY") || written.contains("MINUTELY") {
            return Err("an event repeats at most hourly, since more stalls other programs".into());
        }
        if let Some(until) = rule.until {
            let (start, zones) = (start_of(event)?, self.zones());
            let clock: DateTime = match until.form {
                Form::Day if start.form != Form::Day => until.clock.date().at(23, 59, 59, 0),
                _ => aligned(&until, &start.form, &zones)?.clock,
            };
            written =
                written.replace(&until.written(), &ending(&start.at(clock), &zones)?.written());
        }
        event.set(Property::raw("RRULE", written));
        Ok(())
    }

    /// Also notes that it has changed, for the guests' programs.
    fn set_words(&self, event: &mut Component, changes: &Changes) -> Result<()> {
        let Changes { title, location, description, invite, uninvite, .. } = changes;
        for (name, new) in
            [("SUMMARY", title), ("LOCATION", location), ("DESCRIPTION", description)]
        {
            match new.as_deref().map(str::trim) {
                Some("") => event.remove(name),
                Some(new) => event.set(Property::of_text(name, new)),
                None => {}
            }
        }
        if description.is_some() {
            // Outlook would go on showing this copy of the old one.
            event.remove("X-ALT-DESC");
        }
        event.properties.retain(|it| !(it.is("ATTENDEE") && uninvite.contains(&address_of(it))));
        if !invite.is_empty() && event.get("ORGANIZER").is_none() {
            let own = self.own_address.ok_or("the account has no mail address to invite from")?;
            event.set(Property::raw("ORGANIZER", format!("mailto:{own}")));
        }
        for address in invite {
            if !event.all("ATTENDEE").any(|it| address_of(it) == *address) {
                let head = "ATTENDEE;PARTSTAT=NEEDS-ACTION;RSVP=TRUE";
                event.properties.push(Property::raw(head, format!("mailto:{address}")));
            }
        }
        let sequence = event.text("SEQUENCE").parse::<u32>().unwrap_or(0).saturating_add(1);
        // Only the organizer counts an event's versions.
        if event.get("ORGANIZER").is_none_or(|it| Some(address_of(it).as_str()) == self.own_address)
        {
            event.set(Property::raw("SEQUENCE", sequence.to_string()));
        }
        let now = When { clock: TimeZone::UTC.to_datetime(self.now), form: Form::Utc };
        event.set(now.property("DTSTAMP"));
        event.set(now.property("LAST-MODIFIED"));
        Ok(())
    }
}

/// A rule's end is written in UTC if its start has a zone.
fn ending(last: &When, zones: &Zones) -> Result<When> {
    match last.form {
        Form::In(_) => zones.when(zones.instant(last)?, &Form::Utc),
        _ => Ok(last.clone()),
    }
}
