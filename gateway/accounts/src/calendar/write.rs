//! Changing a calendar. Each change is one request, which the server takes only if nobody else has
//! changed the event since it was read.

use hexis_text::{self as text, spelling};
use hexis_vobject::{Changes, Component, Edit, Moment};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use reqwest::StatusCode;
use uuid::Uuid;

use super::{Agenda, Event, EventId, Object, find, instant, own_address};
use crate::dav::{Collection, Dav};
use crate::{Account, AccountError, Result};

const CHANGED: &str =
    "somebody has changed that event since it was listed, so it was left alone. List it again";

/// A new event, and the calendar that it goes into.
pub struct Target {
    object: Object,
    start: Option<Timestamp>,
    has_guests: bool,
}

pub struct Written {
    /// The time that was written, if the event still has it.
    pub event: Option<Event>,
    /// For an event with guests, whether its server tells them.
    pub tells_guests: Option<bool>,
}

impl Target {
    pub fn name(&self) -> &str {
        &self.object.collection.name
    }

    pub fn is_shared(&self) -> bool {
        self.object.collection.is_shared
    }
}

/// In the calendar with this name, or the only one. Nothing is written yet.
pub async fn target(
    account: &Account,
    name: Option<&str>,
    changes: &Changes,
    home: &TimeZone,
) -> Result<Target> {
    let (uid, mut calendar) = (Uuid::new_v4().to_string(), Component::default());
    hexis_vobject::create(edit(&mut calendar, home, &own_address(account)), &uid, changes)?;
    let mut all = Dav::of(account)?.collections().await?;
    all.retain(|it| it.is_writable);
    let known = text::join(all.iter().map(|it| text::quote(&it.name)));
    let hint = spelling::hint(name.unwrap_or_default(), all.iter().map(|it| it.name.as_str()));
    all.retain(|it| name.is_none_or(|name| it.name.to_lowercase() == name.trim().to_lowercase()));
    let collection = match all.pop() {
        Some(only) if all.is_empty() => only,
        _ if known.is_empty() => return Err("it has no calendar that can be written to".into()),
        _ => return Err(format!("name one of its calendars.{hint} They are: {known}").into()),
    };
    let url = collection.url.join(&format!("{uid}.ics")).map_err(|error| error.to_string())?;
    let object = Object { collection, url, etag: String::new(), calendar };
    Ok(Target { object, start: start(changes, home), has_guests: !changes.invite.is_empty() })
}

pub async fn create(account: &Account, target: Target, home: &TimeZone) -> Result<Written> {
    put(account, target.object, ("if-none-match", "*"), target.start, target.has_guests, home).await
}

/// Changes that one time of an event, or with `series` each time of it.
pub async fn change(
    account: &Account,
    seen: &Event,
    changes: &Changes,
    series: bool,
    home: &TimeZone,
) -> Result<Written> {
    let event = seen.again(account, home).await?;
    let has_guests = !(event.others().is_empty() && changes.invite.is_empty());
    let object =
        Object { calendar: event.changed(changes, series, home)?, ..Object::clone(&event.object) };
    let start = start(changes, home).or(Some(event.id.start));
    put(account, object, ("if-match", &event.object.etag), start, has_guests, home).await
}

pub async fn delete(
    account: &Account,
    seen: &Event,
    series: bool,
    home: &TimeZone,
) -> Result<Written> {
    let event = seen.again(account, home).await?;
    let (mut object, has_guests) = (Object::clone(&event.object), !event.others().is_empty());
    let condition = ("if-match", event.object.etag.as_str());
    if !series
        && edit(&mut object.calendar, home, &event.own_address).remove_one(&event.occurrence)?
    {
        return put(account, object, condition, None, has_guests, home).await;
    }
    let dav = Dav::of(account)?;
    judge(dav.send("DELETE", &object.url, &[condition], "").await.map(|it| it.status))?;
    Ok(Written {
        event: None,
        tells_guests: tells_guests(&dav, &object.collection, has_guests).await,
    })
}

impl Event {
    /// The event that `id` names, if it is as it was listed and may be written to.
    pub async fn to_change(account: &Account, id: &EventId, home: &TimeZone) -> Result<Self> {
        let event = find(account, id, home).await?;
        if !event.object.collection.is_writable {
            Err(format!("the calendar {} can only be read", text::quote(event.calendar())).into())
        } else if event.id != *id {
            Err(AccountError::Changed(CHANGED.to_owned()))
        } else {
            Ok(event)
        }
    }

    /// What its object would be after the changes.
    pub fn changed(&self, changes: &Changes, series: bool, home: &TimeZone) -> Result<Component> {
        let mut calendar = self.object.calendar.clone();
        let mut edit = edit(&mut calendar, home, &self.own_address);
        match series && self.occurrence.repeats.is_some() {
            true => edit.change_all(&self.occurrence, changes)?,
            false => edit.change_one(&self.occurrence, changes)?,
        }
        Ok(calendar)
    }

    /// As it is now, so that what others have changed elsewhere in it stays. It has no new guest.
    async fn again(&self, account: &Account, home: &TimeZone) -> Result<Self> {
        let now = Self::to_change(account, &self.id, home).await?;
        if now.others() == self.others() {
            Ok(now)
        } else {
            Err(AccountError::Changed(CHANGED.to_owned()))
        }
    }
}

fn edit<'a>(calendar: &'a mut Component, home: &'a TimeZone, own: &'a Option<String>) -> Edit<'a> {
    Edit { calendar, home, own_address: own.as_deref(), now: Timestamp::now() }
}

fn start(changes: &Changes, home: &TimeZone) -> Option<Timestamp> {
    match changes.start? {
        Moment::Day(day) => home.to_timestamp(day.into()).ok(),
        Moment::At(at) => Some(at),
    }
}

async fn put(
    account: &Account,
    object: Object,
    condition: (&str, &str),
    start: Option<Timestamp>,
    has_guests: bool,
    home: &TimeZone,
) -> Result<Written> {
    let (dav, headers) =
        (Dav::of(account)?, [condition, ("content-type", "text/calendar; charset=utf-8")]);
    judge(
        dav.send("PUT", &object.url, &headers, &object.calendar.to_string())
            .await
            .map(|it| it.status),
    )?;
    let tells_guests = tells_guests(&dav, &object.collection, has_guests).await;
    let event = start.and_then(|start| {
        let written = Agenda::default().with(account, vec![object], instant(start), home);
        written.events.into_iter().find(|it| it.id.start == start)
    });
    Ok(Written { event, tells_guests })
}

fn judge(status: Result<StatusCode>) -> Result<()> {
    let doubt = |why| {
        AccountError::InDoubt(format!(
            "{why}. It may have been done: list the events before you try again"
        ))
    };
    match status {
        Ok(status) if status.is_success() => Ok(()),
        Ok(StatusCode::PRECONDITION_FAILED | StatusCode::NOT_FOUND) => {
            Err(AccountError::Changed(CHANGED.to_owned()))
        }
        Ok(status) if status.is_server_error() => {
            Err(doubt(format!("the server answered {status}")))
        }
        Ok(status) => Err(AccountError::Failed(format!(
            "the server refused it ({status}), and nothing was changed"
        ))),
        Err(AccountError::InDoubt(why)) => Err(doubt(why)),
        Err(error) => Err(error),
    }
}

/// Invitations are the server's work (RFC 6638), and not every one does it.
async fn tells_guests(dav: &Dav<'_>, collection: &Collection, has_guests: bool) -> Option<bool> {
    if !has_guests {
        return None;
    }
    let answer = dav.send("OPTIONS", &collection.url, &[], "").await.ok()?;
    let mut features = answer.headers.get_all("dav").iter().filter_map(|it| it.to_str().ok());
    Some(features.any(|it| it.contains("calendar-auto-schedule")))
}
