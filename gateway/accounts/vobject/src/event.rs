//! The times at which a calendar's events take place.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use hexis_text as text;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp, ToSpan};

use crate::time::{Form, STEPS_PER_EVENT, When, Zones};
use crate::{Budget, Component, Invalid, Property, Result, Rule};

/// Of one event, in one listing.
const MAX_OCCURRENCES: usize = 400;
/// A listed time is copied and shown, so it costs a step for so many bytes of its event.
const BYTES_PER_STEP: usize = 8;
/// What it costs to place one time.
const STEPS_PER_TIME: usize = 20;
/// More than any change of a zone's clock.
const SLACK: SignedDuration = SignedDuration::from_hours(3);

#[derive(Debug, Clone)]
pub struct Occurrence {
    pub uid: String,
    pub title: String,
    pub start: Timestamp,
    pub end: Timestamp,
    /// For one that lasts all day, its first day and its last.
    pub days: Option<(Date, Date)>,
    /// The rule of its series. It is empty for a series of listed dates.
    pub repeats: Option<String>,
    /// The place of its `VEVENT` among the calendar's children.
    pub event: usize,
    /// When its series would have it, which is what an exception names.
    pub(crate) original: When,
}

#[derive(Debug, Default)]
pub struct Listing {
    pub occurrences: Vec<Occurrence>,
    /// The events that are missing, or missing in part, and why.
    pub problems: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Person {
    pub name: String,
    /// In lower case. It is a whole URI if it is no mail address.
    pub address: String,
    /// `organizer`, or the answer, such as `accepted`.
    pub standing: String,
}

/// The events of one `UID`: at most one that repeats, and exceptions to that.
struct Series<'a> {
    calendar: &'a Component,
    zones: &'a Zones,
    events: Vec<usize>,
    window: (Timestamp, Timestamp),
}

/// What overlaps the time from `window.0` until `window.1`. Cancelled events are left out.
pub fn occurrences(
    calendar: &Component,
    window: (Timestamp, Timestamp),
    home: &TimeZone,
    budget: &Budget,
) -> Listing {
    let (zones, mut listing) = (Zones::of(calendar, home), Listing::default());
    let mut by_uid = BTreeMap::<_, Vec<_>>::new();
    for (place, event) in calendar.children.iter().enumerate().filter(|it| it.1.name == "VEVENT") {
        let uid = event.get("UID").map(|uid| uid.value.as_str());
        by_uid.entry(uid.ok_or(place)).or_default().push(place);
    }
    for events in by_uid.into_values() {
        let title = calendar.children[events[0]].text("SUMMARY");
        let title = text::quote(&title[..title.floor_char_boundary(100)]);
        let (series, mut found) = (Series { calendar, zones: &zones, events, window }, Vec::new());
        let allowed = budget.0.get().min(STEPS_PER_EVENT);
        zones.budget.0.set(allowed);
        if let Err(why) = series.expand(&mut found, &zones.budget) {
            listing.problems.push(format!("{title} is not listed in full: {why}"));
        }
        budget.0.update(|left| left - (allowed - zones.budget.0.get()));
        listing.occurrences.extend(found);
    }
    listing.occurrences.sort_by_key(|it| (it.start, it.days.is_none(), it.end));
    listing
}

impl Series<'_> {
    fn expand(&self, found: &mut Vec<Occurrence>, budget: &Budget) -> Result<()> {
        let (exceptions, plain): (Vec<usize>, Vec<usize>) =
            self.events.iter().partition(|it| self.event(**it).get("RECURRENCE-ID").is_some());
        let master = plain.iter().copied().find(|it| rule_of(self.event(*it)).is_some());
        let repeats = master.and_then(|it| rule_of(self.event(it)));
        let form = master.map(|it| start_of(self.event(it))).transpose()?.map(|it| it.form);
        let mut replaced = BTreeMap::new();
        for place in exceptions {
            let Some(named) = self.event(place).get("RECURRENCE-ID") else { continue };
            let original = When::of(named)?;
            let original = self.aligned(&original, form.as_ref().unwrap_or(&original.form))?;
            let is_onwards = named.parameter("RANGE") == Some("THISANDFUTURE");
            replaced.insert(original.clock, (place, is_onwards));
            let start = start_of(self.event(place))?;
            found.extend(self.occurrence(place, &start, None, &original, &repeats)?);
        }
        for place in plain.into_iter().filter(|it| Some(*it) != master) {
            let start = start_of(self.event(place))?;
            found.extend(self.occurrence(place, &start, None, &start, &None)?);
        }
        let Some(master) = master else { return Ok(()) };
        let (event, start) = (self.event(master), start_of(self.event(master))?);
        let (mut taken, mut days_off) =
            (BTreeSet::from_iter(replaced.keys().copied()), BTreeSet::new());
        for excluded in event.all("EXDATE").flat_map(When::each) {
            match excluded?.0 {
                When { clock, form: Form::Day } => drop(days_off.insert(clock.date())),
                time => drop(taken.insert(self.aligned(&time, &start.form)?.clock)),
            }
        }
        // An exception "for this and all that follow" takes the series over, and moves it.
        let mut parts = vec![(start.clock, master, SignedDuration::ZERO)];
        for (original, (place, _)) in replaced.iter().filter(|(_, (_, is_onwards))| *is_onwards) {
            let moved = self.aligned(&start_of(self.event(*place))?, &start.form)?;
            parts.push((*original, *place, moved.clock.duration_since(*original)));
        }
        let mut add = |original: When, end: Option<&str>| {
            budget.spend(parts.len())?;
            let part = parts.iter().rfind(|it| it.0 <= original.clock).unwrap_or(&parts[0]);
            if days_off.contains(&original.clock.date()) || taken.contains(&original.clock) {
                return Ok(());
            }
            let moved = original.at(original.clock.checked_add(part.2)?);
            if let Some(occurrence) = self.occurrence(part.1, &moved, end, &original, &repeats)? {
                if found.len() >= MAX_OCCURRENCES {
                    return Err(Invalid(format!("it repeats more than {MAX_OCCURRENCES} times")));
                }
                taken.insert(original.clock);
                found.push(occurrence);
            }
            Ok(())
        };
        add(start.clone(), None)?;
        for listed in event.all("RDATE").flat_map(When::each) {
            let (time, end) = listed?;
            let timed = time.clock.date().to_datetime(start.clock.time());
            let time = if time.form == Form::Day { start.at(timed) } else { time };
            add(self.aligned(&time, &start.form)?, end)?;
        }
        let own_start = self.zones.instant(&start)?;
        let length = end_of(event, &start, None, self.zones)?.duration_since(own_start);
        let shifts = || parts.iter().map(|part| part.2);
        let [from, to] = [self.window.0, self.window.1].map(|it| self.zones.when(it, &start.form));
        let from = from?.clock.saturating_sub(length + SLACK + shifts().max().unwrap_or_default());
        let to = to?.clock.saturating_add(SLACK - shifts().min().unwrap_or_default());
        for rule in event.all("RRULE").filter(|it| !it.value.trim().is_empty()) {
            let (rule, mut outcome) = (rule.value.parse::<Rule>()?, Ok(()));
            let last = match &rule.until {
                Some(When { clock, form: Form::Day }) => clock.end_of_day(),
                // The end of 9999 is beyond what can be converted.
                Some(until) if until.clock.year() < 9999 => self.aligned(until, &start.form)?.clock,
                _ => to,
            };
            rule.expand(start.clock, (from, to.min(last)), budget, |clock| {
                let clock = if start.form == Form::Day { clock.start_of_day() } else { clock };
                outcome = add(start.at(clock), None);
                if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
            outcome?;
        }
        Ok(())
    }

    fn event(&self, place: usize) -> &Component {
        &self.calendar.children[place]
    }

    fn aligned(&self, when: &When, form: &Form) -> Result<When> {
        aligned(when, form, self.zones)
    }

    /// `None` if it is outside the window, or cancelled.
    fn occurrence(
        &self,
        place: usize,
        start: &When,
        period_end: Option<&str>,
        original: &When,
        repeats: &Option<String>,
    ) -> Result<Option<Occurrence>> {
        let (event, budget) = (self.event(place), &self.zones.budget);
        budget.spend(STEPS_PER_TIME + event.properties.len())?;
        let (begins, ends) =
            (self.zones.instant(start)?, end_of(event, start, period_end, self.zones)?);
        let overlaps = begins < self.window.1 && (ends > self.window.0 || begins >= self.window.0);
        if !overlaps || event.text("STATUS").eq_ignore_ascii_case("CANCELLED") {
            return Ok(None);
        }
        budget.spend((event.size() + repeats.as_ref().map_or(0, String::len)) / BYTES_PER_STEP)?;
        let last_day = self.zones.when(ends, &Form::Day)?.clock.date().yesterday()?;
        Ok(Some(Occurrence {
            uid: event.text("UID"),
            title: event.text("SUMMARY"),
            start: begins,
            end: ends,
            days: (start.form == Form::Day).then_some((start.clock.date(), last_day)),
            repeats: repeats.clone(),
            event: place,
            original: original.clone(),
        }))
    }
}

/// The same time in another form. A day is the one that is written, in whatever zone.
pub(crate) fn aligned(when: &When, form: &Form, zones: &Zones) -> Result<When> {
    match (&when.form, form) {
        (_, Form::Day) => Ok(When { clock: when.clock.start_of_day(), form: Form::Day }),
        (Form::Floating | Form::Day, _) => Ok(When { clock: when.clock, form: form.clone() }),
        _ if when.form == *form => Ok(when.clone()),
        _ => zones.when(zones.instant(when)?, form),
    }
}

pub(crate) fn start_of(event: &Component) -> Result<When> {
    When::of(event.get("DTSTART").ok_or("it has no start")?)
}

fn rule_of(event: &Component) -> Option<String> {
    let rule = Some(event.text("RRULE")).filter(|rule| !rule.is_empty());
    rule.or_else(|| event.get("RDATE").map(|_| String::new()))
}

/// When `event` ends if it begins at `start`. Days are counted on the calendar, and hours are not.
pub(crate) fn end_of(
    event: &Component,
    start: &When,
    period_end: Option<&str>,
    zones: &Zones,
) -> Result<Timestamp> {
    let begins = zones.instant(start)?;
    let after = |span: Span| {
        let days = i64::from(span.get_weeks()) * 7 + i64::from(span.get_days());
        let days = if start.form == Form::Day { days.max(1) } else { days };
        let day = start.at(start.clock.checked_add(Span::new().try_days(days)?)?);
        Ok::<_, Invalid>(zones.instant(&day)?.checked_add(span.weeks(0).days(0))?)
    };
    let ends = match (period_end, event.get("DTEND"), event.get("DURATION")) {
        (Some(length), ..) if length.contains('P') => after(length.parse()?)?,
        (Some(end), ..) => zones.instant(&When::read(end, None).map(|end| match end.form {
            Form::Floating => start.at(end.clock),
            _ => end,
        })?)?,
        (None, Some(end), _) => match (start_of(event)?, When::of(end)?) {
            (first, end) if first.form == Form::Day => {
                after(end.clock.date().since(first.clock.date())?)?
            }
            (first, end) => {
                begins.checked_add(zones.instant(&end)?.duration_since(zones.instant(&first)?))?
            }
        },
        (None, None, Some(length)) => after(length.value.trim().parse()?)?,
        (None, None, None) => after(0.days())?,
    };
    Ok(ends.max(begins))
}

impl Component {
    /// All in an event that a person has written, but for its title.
    pub fn writings(&self) -> impl Iterator<Item = String> {
        let names = ["LOCATION", "DESCRIPTION", "COMMENT", "URL", "CONFERENCE", "ATTACH"];
        names.into_iter().flat_map(|name| {
            self.all(name).map(move |it| match it.parameter("ENCODING") {
                Some(_) => format!("{name}: a file"),
                None => format!("{name}: {}", it.text()),
            })
        })
    }

    /// An event's organizer and its guests.
    pub fn people(&self) -> Vec<Person> {
        let (mut people, mut known) = (Vec::new(), BTreeSet::new());
        for property in self.all("ORGANIZER").chain(self.all("ATTENDEE")) {
            let standing = match property.is("ORGANIZER") {
                true => "organizer",
                false => property.parameter("PARTSTAT").unwrap_or("needs-action"),
            };
            let (name, address) =
                (property.parameter("CN").unwrap_or_default(), address_of(property));
            if known.insert(address.clone()) {
                people.push(Person {
                    name: name.to_owned(),
                    address,
                    standing: standing.to_lowercase(),
                });
            }
        }
        people
    }
}

/// iCloud names its own users by a path, with their address beside it.
pub(crate) fn address_of(property: &Property) -> String {
    let uri = property.value.trim().to_lowercase();
    let beside = || property.parameter("EMAIL").map(str::to_lowercase);
    uri.strip_prefix("mailto:").map(str::to_owned).or_else(beside).unwrap_or(uri)
}
