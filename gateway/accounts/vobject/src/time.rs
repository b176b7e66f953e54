//! A calendar's times, and their zones.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use hexis_text as text;
use jiff::civil::{Date, DateTime};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, ToSpan};

use crate::{Budget, Component, Invalid, Property, Result, Rule};

/// How far ahead a zone that Hexis describes is spelt out. Other programs know most by name.
const DESCRIBED_YEARS: i64 = 20;
const MAX_OBSERVANCES: usize = 500;
pub(crate) const STEPS_PER_EVENT: u64 = 2_000_000;

/// A time as it is written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct When {
    pub clock: DateTime,
    pub form: Form,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Form {
    Day,
    /// The same on the clock, wherever the user is.
    Floating,
    Utc,
    In(String),
}

/// The zones of one calendar.
pub(crate) struct Zones {
    /// For the event at hand. A described zone has rules too.
    pub budget: Budget,
    home: TimeZone,
    described: BTreeMap<String, Vec<Observance>>,
}

/// One of a described zone's offsets, and when it comes into force.
struct Observance {
    before: Offset,
    after: Offset,
    onsets: Vec<DateTime>,
    rule: Option<Rule>,
}

enum Zone<'a> {
    Named(TimeZone),
    Described(&'a [Observance]),
}

impl When {
    pub fn read(written: &str, zone: Option<&str>) -> Result<Self> {
        let wrong = |_| Invalid(format!("{} is not a time", text::quote(written)));
        let written = written.trim();
        if written.len() == 8 {
            let day = Date::strptime("%Y%m%d", written).map_err(wrong)?;
            return Ok(Self { clock: day.into(), form: Form::Day });
        }
        let (clock, form) = match (written.strip_suffix('Z'), zone) {
            (Some(clock), _) => (clock, Form::Utc),
            (None, Some(zone)) => (written, Form::In(zone.to_owned())),
            (None, None) => (written, Form::Floating),
        };
        Ok(Self { clock: DateTime::strptime("%Y%m%dT%H%M%S", clock).map_err(wrong)?, form })
    }

    pub fn of(property: &Property) -> Result<Self> {
        Self::read(&property.value, property.parameter("TZID"))
    }

    /// Each time of a list, and what follows its slash if it begins a period.
    pub fn each(property: &Property) -> impl Iterator<Item = Result<(Self, Option<&str>)>> {
        property.value.split(',').filter(|it| !it.trim().is_empty()).map(|item| {
            let (start, end) = item.split_once('/').map_or((item, None), |(a, b)| (a, Some(b)));
            Ok((Self::read(start, property.parameter("TZID"))?, end))
        })
    }

    pub fn at(&self, clock: DateTime) -> Self {
        Self { clock, form: self.form.clone() }
    }

    pub fn written(&self) -> String {
        let pattern = match self.form {
            Form::Day => "%Y%m%d",
            Form::Utc => "%Y%m%dT%H%M%SZ",
            _ => "%Y%m%dT%H%M%S",
        };
        self.clock.strftime(pattern).to_string()
    }

    pub fn property(&self, name: &str) -> Property {
        let head = match &self.form {
            Form::Day => format!("{name};VALUE=DATE"),
            Form::In(zone) if zone.contains([':', ';', ',']) => format!("{name};TZID=\"{zone}\""),
            Form::In(zone) => format!("{name};TZID={zone}"),
            _ => name.to_owned(),
        };
        Property::raw(head, self.written())
    }
}

impl Zones {
    /// `home` is the user's own zone.
    pub fn of(calendar: &Component, home: &TimeZone) -> Self {
        let described = calendar.children.iter().filter(|it| it.name == "VTIMEZONE").map(|zone| {
            let all = zone.children.iter().take(MAX_OBSERVANCES).filter_map(Observance::of);
            (zone.text("TZID"), all.collect::<Vec<_>>())
        });
        let described = described.filter(|it| !it.1.is_empty()).collect();
        Self { budget: Budget::of(STEPS_PER_EVENT), home: home.clone(), described }
    }

    pub fn instant(&self, when: &When) -> Result<Timestamp> {
        Ok(match self.zone(&when.form)? {
            Zone::Named(zone) => zone.to_timestamp(when.clock)?,
            Zone::Described(all) => {
                offset_at(all, when.clock, &self.budget)?.to_timestamp(when.clock)?
            }
        })
    }

    /// `instant`, as a time of that form.
    pub fn when(&self, instant: Timestamp, form: &Form) -> Result<When> {
        let clock = match self.zone(form)? {
            Zone::Named(zone) => zone.to_datetime(instant),
            Zone::Described(all) => {
                let clock = |near| {
                    Ok::<_, Invalid>(offset_at(all, near, &self.budget)?.to_datetime(instant))
                };
                clock(clock(Offset::UTC.to_datetime(instant))?)?
            }
        };
        let clock = if *form == Form::Day { clock.date().into() } else { clock };
        Ok(When { clock, form: form.clone() })
    }

    /// A zone's name comes first, since a file's description of it may be years old.
    fn zone(&self, form: &Form) -> Result<Zone<'_>> {
        let name = match form {
            Form::Day | Form::Floating => return Ok(Zone::Named(self.home.clone())),
            Form::Utc => return Ok(Zone::Named(TimeZone::UTC)),
            Form::In(name) => name.trim(),
        };
        // Some programs put a prefix of their own before it, as in /mozilla.org/1/Europe/Paris.
        let starts = [0].into_iter().chain(name.match_indices('/').map(|(at, _)| at + 1)).take(5);
        let named = starts.filter_map(|at| TimeZone::get(&name[at..]).ok()).next();
        let described = || self.described.get(name).map(|all| Zone::Described(all));
        (named.map(Zone::Named).or_else(described))
            .ok_or_else(|| Invalid(format!("its time zone {} is unknown", text::quote(name))))
    }
}

impl Observance {
    fn of(component: &Component) -> Option<Self> {
        let offset = |name| jiff::fmt::strtime::parse("%z", component.text(name)).ok()?.offset();
        let listed = ["DTSTART", "RDATE"].into_iter().flat_map(|name| component.all(name));
        Some(Self {
            before: offset("TZOFFSETFROM")?,
            after: offset("TZOFFSETTO")?,
            onsets: listed.flat_map(When::each).flatten().map(|it| it.0.clock).collect(),
            rule: component.get("RRULE").and_then(|rule| rule.value.parse().ok()),
        })
    }

    /// An hour that the clock skips still counts by the offset before it.
    fn last_onset(&self, clock: DateTime, budget: &Budget) -> Result<Option<DateTime>> {
        let skipped = self.after.duration_since(self.before).max(SignedDuration::ZERO);
        let clock = clock.saturating_sub(skipped);
        budget.spend(self.onsets.len() + 1)?;
        let mut last = self.onsets.iter().copied().filter(|onset| *onset <= clock).max();
        if let Some((rule, start)) = self.rule.as_ref().zip(self.onsets.first()) {
            let end =
                rule.until.as_ref().map_or(clock, |it| it.clock.saturating_add(1.day()).min(clock));
            rule.expand(*start, (end.saturating_sub(13.months()), end), budget, |onset| {
                last = last.max(Some(onset));
                ControlFlow::Continue(())
            })?;
        }
        Ok(last)
    }
}

fn offset_at(observances: &[Observance], clock: DateTime, budget: &Budget) -> Result<Offset> {
    let mut latest = None;
    for observance in observances {
        let onset = observance.last_onset(clock, budget)?;
        latest = latest.max(onset.map(|onset| (onset, observance.after)));
    }
    let earliest = || observances.iter().min_by_key(|it| it.onsets.first()).map(|it| it.before);
    Ok(latest.map(|(_, offset)| offset).or_else(earliest).unwrap_or(Offset::UTC))
}

/// A `VTIMEZONE` for `zone` from a year before `since`. CalDAV wants one for each zone that is used.
pub(crate) fn describe(zone: &TimeZone, name: &str, since: Timestamp) -> Result<Component> {
    let first = since.to_zoned_datetime(TimeZone::UTC).checked_sub(1.year())?;
    let (last, first) =
        (first.saturating_add(DESCRIBED_YEARS.years()).timestamp(), first.timestamp());
    let initial = zone.to_offset_info(first);
    let changes = zone.following(first).take_while(|change| change.timestamp() < last);
    let changes = changes.map(|it| (it.timestamp(), it.offset(), it.dst().is_dst()));
    let (mut before, mut described) = (initial.offset(), Component::new("VTIMEZONE"));
    described.set(Property::of_text("TZID", name));
    for (at, after, is_summer) in
        [(first, before, initial.dst().is_dst())].into_iter().chain(changes)
    {
        let onset = When { clock: before.to_datetime(at), form: Form::Floating };
        let [from, to] = [before, after]
            .map(|offset| at.to_zoned_datetime(offset.to_time_zone()).strftime("%z").to_string());
        let is_same =
            |it: &&mut Component| it.text("TZOFFSETFROM") == from && it.text("TZOFFSETTO") == to;
        match described.children.iter_mut().find(is_same) {
            Some(known) => known.properties.push(onset.property("RDATE")),
            None => described.children.push(Component {
                properties: vec![
                    onset.property("DTSTART"),
                    Property::raw("TZOFFSETFROM", from),
                    Property::raw("TZOFFSETTO", to),
                    onset.property("RDATE"),
                ],
                ..Component::new(if is_summer { "DAYLIGHT" } else { "STANDARD" })
            }),
        }
        before = after;
    }
    Ok(described)
}
