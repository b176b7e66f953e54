//! Reading calendars, over CalDAV or from a feed.

mod write;

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use futures_util::future::join_all;
use hexis_protocol::{AccountName, Secret};
use hexis_text as text;
use hexis_vobject::{Budget, Component, Occurrence, occurrences};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use url::Url;

pub use self::write::{Target, Written, change, create, delete, target};
use crate::dav::{Collection, Dav, NAMESPACES};
use crate::{Account, AccountError, Result, http, short_hash};

/// For the rules of all of an account's events, in one listing.
const STEPS: u64 = 50_000_000;
const MAX_EVENTS: usize = 20_000;
/// A server cannot know the zone of an event that has none, so it is asked for a little more.
const MARGIN: SignedDuration = SignedDuration::from_hours(24);
const OBJECT_DIGITS: usize = 10;

/// One time of one event, as it was when it was listed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EventId {
    pub account: AccountName,
    object: String,
    /// Of all that was shown of it, so that a change since then is noticed.
    version: String,
    start: Timestamp,
}

#[derive(Clone)]
pub struct Event {
    pub id: EventId,
    pub occurrence: Occurrence,
    /// The user's, among its people.
    pub own_address: Option<String>,
    object: Arc<Object>,
}

/// What a server stores at one URL, or a whole feed.
#[derive(Clone)]
struct Object {
    collection: Collection,
    url: Url,
    etag: String,
    calendar: Component,
}

#[derive(Default)]
pub struct Agenda {
    pub events: Vec<Event>,
    /// What is missing from it, and why.
    pub problems: Vec<String>,
}

pub async fn list(
    account: &Account,
    window: (Timestamp, Timestamp),
    home: &TimeZone,
) -> Result<Agenda> {
    let (objects, problems) = match account.settings.feed {
        true => (feed(account).await?, Vec::new()),
        false => objects(&Dav::of(account)?, window).await?,
    };
    let (account, home) = (account.clone(), home.clone());
    let expand =
        move || Agenda { problems, events: Vec::new() }.with(&account, objects, window, &home);
    tokio::task::spawn_blocking(expand)
        .await
        .map_err(|error| AccountError::Failed(error.to_string()))
}

/// The event as it is now, which may not be as it was listed.
pub async fn find(account: &Account, id: &EventId, home: &TimeZone) -> Result<Event> {
    let found = list(account, instant(id.start), home).await?;
    let is_it = |it: &Event| (&it.id.object, it.id.start) == (&id.object, id.start);
    found.events.into_iter().find(is_it).ok_or_else(|| {
        let more = found.problems.first().map(|why| format!(" ({why})")).unwrap_or_default();
        AccountError::Changed(format!(
            "that event is no longer at that time{more}. List the events again"
        ))
    })
}

pub(crate) async fn test_feed(account: &Account) -> Result<String> {
    let all = feed(account).await?;
    let events = all.iter().flat_map(|it| &it.calendar.children).filter(|it| it.name == "VEVENT");
    Ok(format!(
        "a feed of {}, which can only be read",
        text::counted(events.count() as u64, "event")
    ))
}

fn own_address(account: &Account) -> Option<String> {
    account.settings.address.as_deref().map(str::to_lowercase)
}

fn instant(at: Timestamp) -> (Timestamp, Timestamp) {
    (at, at.saturating_add(SignedDuration::from_secs(1)).unwrap_or(at))
}

async fn feed(account: &Account) -> Result<Vec<Object>> {
    let read = |link: Secret| async move {
        let url = Url::parse(link.reveal()).map_err(|_| "its link is not a URL")?;
        let answer = http::fetch(&url, account.patience).await?;
        let mut all = match answer.status.is_success() {
            true => hexis_vobject::parse(&answer.body)
                .map_err(|why| format!("its file is damaged: {why}"))?,
            false => Vec::new(),
        };
        all.retain(|it| it.name == "VCALENDAR");
        if all.is_empty() {
            return Err(AccountError::Failed(format!(
                "its link gives no calendar ({})",
                answer.status
            )));
        }
        let object = |calendar: Component| {
            let name = Some(calendar.text("X-WR-CALNAME")).filter(|name| !name.is_empty());
            let name = name.unwrap_or_else(|| account.name.to_string());
            let collection =
                Collection { url: url.clone(), name, is_writable: false, is_shared: false };
            Object { collection, url: url.clone(), etag: String::new(), calendar }
        };
        Ok(all.into_iter().map(object).collect())
    };
    account.signed_in(read).await
}

/// The server only narrows the choice. Servers differ in how they expand rules, so that is done here.
async fn objects(
    dav: &Dav<'_>,
    (from, to): (Timestamp, Timestamp),
) -> Result<(Vec<Object>, Vec<String>)> {
    let [from, to] =
        [from.saturating_sub(MARGIN).unwrap_or(from), to.saturating_add(MARGIN).unwrap_or(to)]
            .map(|it| it.strftime("%Y%m%dT%H%M%SZ").to_string());
    let asked = format!(
        "<c:calendar-query {NAMESPACES}><d:prop><d:getetag/><c:calendar-data/></d:prop><c:filter>\
         <c:comp-filter name=\"VCALENDAR\"><c:comp-filter name=\"VEVENT\">\
         <c:time-range start=\"{from}\" end=\"{to}\"/></c:comp-filter></c:comp-filter></c:filter></c:calendar-query>"
    );
    let collections = dav.collections().await?;
    let answers =
        join_all(collections.iter().map(|it| dav.query("REPORT", &it.url, "1", &asked))).await;
    let (mut objects, mut problems) = (Vec::new(), Vec::new());
    for (collection, answer) in collections.iter().zip(answers) {
        let name = text::quote(&collection.name);
        let answer =
            answer.map_err(|why| problems.push(format!("the calendar {name} was not read: {why}")));
        for found in answer.unwrap_or_default() {
            match hexis_vobject::parse(found.text("calendar-data").as_bytes()) {
                Ok(all) => objects.extend(all.into_iter().next().map(|calendar| Object {
                    collection: collection.clone(),
                    etag: found.text("getetag").trim().to_owned(),
                    url: found.url,
                    calendar,
                })),
                Err(why) => problems.push(format!("an event in {name} is damaged: {why}")),
            }
        }
    }
    Ok((objects, problems))
}

impl Agenda {
    fn with(
        mut self,
        account: &Account,
        objects: Vec<Object>,
        window: (Timestamp, Timestamp),
        home: &TimeZone,
    ) -> Self {
        let budget = Budget::of(STEPS);
        for object in objects.into_iter().map(Arc::new) {
            let listing = occurrences(&object.calendar, window, home, &budget);
            self.problems.extend(listing.problems);
            let (all, room) = (listing.occurrences, MAX_EVENTS - self.events.len());
            let is_over = all.len() > room;
            self.events
                .extend(all.into_iter().take(room).map(|it| Event::new(account, it, &object)));
            if is_over {
                self.problems.push(format!(
                    "there are more than {MAX_EVENTS} events. Ask for a shorter time"
                ));
                break;
            }
        }
        self
    }
}

impl Event {
    fn new(account: &Account, occurrence: Occurrence, object: &Arc<Object>) -> Self {
        let Occurrence { uid, title, start, end, repeats, event, .. } = &occurrence;
        let own = &object.calendar.children[*event];
        let people: Vec<_> = own.people().into_iter().map(|it| it.address).collect();
        let shown = (title, end, repeats, own.text("LOCATION"), own.text("DESCRIPTION"), people);
        let id = EventId {
            account: account.name.clone(),
            object: short_hash(&format!("{} {uid}", object.url), OBJECT_DIGITS),
            version: short_hash(&format!("{shown:?}"), 6),
            start: *start,
        };
        Self { id, occurrence, own_address: own_address(account), object: Arc::clone(object) }
    }

    pub fn calendar(&self) -> &str {
        &self.object.collection.name
    }

    /// Its `VEVENT`.
    pub fn details(&self) -> &Component {
        &self.object.calendar.children[self.occurrence.event]
    }

    pub fn is_in_shared_calendar(&self) -> bool {
        self.object.collection.is_shared
    }

    /// What a new guest gets to read: of this time, or of each time of its `series`.
    pub fn writings(&self, series: bool) -> Vec<String> {
        let all = self.object.calendar.children.iter().enumerate();
        let all = all.filter(|(place, it)| {
            it.name == "VEVENT" && (series || *place == self.occurrence.event)
        });
        let all = all.flat_map(|(_, it)| {
            [format!("SUMMARY: {}", it.text("SUMMARY"))].into_iter().chain(it.writings())
        });
        BTreeSet::from_iter(all).into_iter().collect()
    }

    /// All whom a server may tell of a change to any time of its series.
    pub fn others(&self) -> BTreeSet<String> {
        let people = self.object.calendar.children.iter().flat_map(Component::people);
        people
            .map(|it| it.address)
            .filter(|address| Some(address) != self.own_address.as_ref())
            .collect()
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { account, object, version, start } = self;
        write!(formatter, "{account}:{object}{version}:{}", start.as_second())
    }
}

impl FromStr for EventId {
    type Err = AccountError;

    fn from_str(written: &str) -> Result<Self> {
        let read = || {
            let [account, hashes, start] = written.trim().split(':').collect::<Vec<_>>()[..] else {
                return None;
            };
            let (object, version) = hashes.split_at_checked(OBJECT_DIGITS)?;
            let start = Timestamp::from_second(start.parse().ok()?).ok()?;
            Some(Self {
                account: account.parse().ok()?,
                object: object.into(),
                version: version.into(),
                start,
            })
        };
        read().ok_or_else(|| {
            format!("{} is not an event's id. Copy one from a listing", text::quote(written)).into()
        })
    }
}
