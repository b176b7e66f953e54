//! Changing every time of a series, so that its exceptions still hold.

use jiff::{SignedDuration, ToSpan};

use super::{Changes, Edit, RECURRENCE, ending};
use crate::event::{aligned, end_of, start_of};
use crate::time::{Form, When, Zones};
use crate::{Budget, Component, Invalid, Occurrence, Property, Result, Rule, occurrences};

impl Edit<'_> {
    /// A new start or end is the one that `at` is to have. With no rule, `at` alone is left.
    pub fn change_all(&mut self, at: &Occurrence, changes: &Changes) -> Result<()> {
        let place = self.master().ok_or("only this one time of its series is in the calendar")?;
        if changes.repeat.as_ref().is_some_and(|rule| rule.trim().is_empty()) {
            return self.keep_only(at, changes);
        }
        let old = self.calendar.children[place].clone();
        let is_moved = changes.start.is_some() || changes.end.is_some();
        let moved = is_moved.then(|| self.move_series(place, at, changes)).transpose()?;
        let mut master = self.calendar.children[place].clone();
        self.set_rule(&mut master, changes)?;
        if let Some(time) = moved.filter(|_| changes.start.is_some())
            && !self.falls_on(&master, &time)?
        {
            let rule = master.text("RRULE");
            return Err(Invalid(format!(
                "by its rule {rule}, it would not be at that time. Give a new rule too"
            )));
        }
        let mut all = self.calendar.children.clone();
        all[place] = master.clone();
        let mut kept = Vec::new();
        for (number, mut event) in all.into_iter().enumerate() {
            let original = event.get("RECURRENCE-ID").map(When::of).transpose()?;
            if let Some(original) = original.filter(|_| changes.repeat.is_some())
                && !self.falls_on(&master, &original)?
            {
                continue;
            }
            // Any other exception keeps the words in which it differs.
            let shared = |name, new: &Option<String>| {
                new.clone().filter(|_| number == at.event || event.text(name) == old.text(name))
            };
            let own = Changes {
                title: shared("SUMMARY", &changes.title),
                location: shared("LOCATION", &changes.location),
                description: shared("DESCRIPTION", &changes.description),
                ..changes.clone()
            };
            if event.name == "VEVENT" {
                self.set_words(&mut event, &own)?;
            }
            kept.push(event);
        }
        self.calendar.children = kept;
        Ok(())
    }

    fn keep_only(&mut self, at: &Occurrence, changes: &Changes) -> Result<()> {
        let mut event = self.calendar.children[at.event].clone();
        RECURRENCE.iter().chain(&["RECURRENCE-ID"]).for_each(|name| event.remove(name));
        let start = self.zones().when(at.start, &start_of(&event)?.form)?;
        self.set_times(&mut event, &start, None, Some(at))?;
        self.calendar.children.retain(|it| it.name != "VEVENT");
        self.calendar.children.insert(0, event);
        self.change_one(&Occurrence { repeats: None, event: 0, ..at.clone() }, changes)
    }

    /// Whether the rule of `master` has that time.
    fn falls_on(&self, master: &Component, time: &When) -> Result<bool> {
        let (mut master, mut alone) = (master.clone(), self.calendar.clone());
        ["EXDATE", "STATUS"].iter().for_each(|name| master.remove(name));
        let start =
            self.zones().instant(&aligned(time, &start_of(&master)?.form, &self.zones())?)?;
        alone.children.retain(|it| it.name != "VEVENT");
        alone.children.push(master);
        let found = occurrences(
            &alone,
            (start, start.checked_add(1.second())?),
            self.home,
            &Budget::of(u64::MAX),
        );
        match found.problems.into_iter().next() {
            Some(why) => Err(Invalid(why)),
            None => Ok(found.occurrences.iter().any(|it| it.start == start)),
        }
    }

    /// All that names a time of the series moves with it. Returns the new name of `at`.
    fn move_series(&mut self, place: usize, at: &Occurrence, changes: &Changes) -> Result<When> {
        let mut master = self.calendar.children[place].clone();
        let old = start_of(&master)?;
        let given = changes
            .start
            .map(|start| self.when(start, changes.zone.as_ref(), &old.form))
            .transpose()?;
        let (zones, new) = (self.zones(), given.clone().unwrap_or(at.original.clone()));
        let shift = new.clock.duration_since(at.original.clock);
        let moved = |when: &When| {
            let mut clock = aligned(when, &old.form, &zones)?.clock;
            if when.form == Form::Day {
                clock = clock.date().to_datetime(old.clock.time());
            }
            Ok::<_, Invalid>(new.at(clock.checked_add(shift)?))
        };
        let (usual, is_same_kind) =
            (length_of(&master, &zones)?, (new.form == Form::Day) == (old.form == Form::Day));
        let length = if changes.end.is_none() && is_same_kind {
            usual
        } else {
            let mut sample = master.clone();
            self.set_times(
                &mut sample,
                &given.clone().map_or_else(|| zones.when(at.start, &old.form), Ok)?,
                changes.end,
                None,
            )?;
            length_of(&sample, &zones)?
        };
        for name in ["EXDATE", "RDATE"] {
            let listed = master.all(name).flat_map(When::each);
            let all: Vec<_> =
                listed.map(|it| Ok(moved(&it?.0)?.property(name))).collect::<Result<_>>()?;
            master.remove(name);
            master.properties.extend(all);
        }
        let rule = master.get("RRULE").map(|rule| rule.value.parse::<Rule>()).transpose()?;
        if let Some(until) = rule.and_then(|rule| rule.until).filter(|it| it.clock.year() < 9999) {
            let last = ending(&moved(&until)?, &zones)?.written();
            master
                .set(Property::raw("RRULE", master.text("RRULE").replace(&until.written(), &last)));
        }
        retime(&mut master, &moved(&old)?, length);
        self.calendar.children[place] = master;
        for event in &mut self.calendar.children {
            let Some(named) = event.get("RECURRENCE-ID") else { continue };
            let (original, start, own) =
                (When::of(named)?, start_of(event)?, length_of(event, &zones)?);
            let is_onwards = named.parameter("RANGE").is_some();
            let is_asked = aligned(&original, &old.form, &zones)? == at.original;
            let is_unmoved = zones.instant(&start)? == zones.instant(&original)?;
            let keeps_length = own != usual && is_same_kind && !(is_asked && changes.end.is_some());
            if is_unmoved || is_asked {
                let start = if is_unmoved || given.is_some() { moved(&original)? } else { start };
                retime(event, &start, if keeps_length { own } else { length });
            }
            event.set(moved(&original)?.property(if is_onwards {
                "RECURRENCE-ID;RANGE=THISANDFUTURE"
            } else {
                "RECURRENCE-ID"
            }));
        }
        Ok(new)
    }
}

/// On the clock.
fn length_of(event: &Component, zones: &Zones) -> Result<SignedDuration> {
    let start = start_of(event)?;
    Ok(zones
        .when(end_of(event, &start, None, zones)?, &start.form)?
        .clock
        .duration_since(start.clock))
}

fn retime(event: &mut Component, start: &When, length: SignedDuration) {
    ["DURATION", "DTEND"].iter().for_each(|name| event.remove(name));
    event.set(start.property("DTSTART"));
    let end = length.is_positive().then(|| start.at(start.clock.saturating_add(length)));
    event.properties.extend(end.map(|end| end.property("DTEND")));
}
