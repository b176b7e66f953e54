//! `calendar_create`, `calendar_update` and `calendar_delete`. A server tells an event's guests of
//! each change, so any call that touches an event with guests goes outward.

use std::collections::BTreeSet;

use hexis_accounts::Account;
use hexis_accounts::calendar::{self, Event, EventId, Target, Written};
use hexis_accounts::vobject::Changes;
use hexis_contract::{Binding, Zone};
use hexis_policy::flow::{Destination, Marks, Outward};
use hexis_policy::mail::MailAddress;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{GROUP, headline, line, moment};
use crate::accounts::mail::addresses;
use crate::accounts::{Accounts, Need, PRIVATE, given, look_up};
use crate::tool::{Group, Pins, Tool};
use crate::words::{MAX_TITLE, checked, one_or_more};
use crate::{GrantScope, Output, Setup, ToolContext, ToolError};

const MAX_DESCRIPTION: usize = 8000;
const MAX_GUESTS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CreateEvent {
    title: String,
    /// A time such as 2027-01-31T09:30, or a day for an event that lasts all day.
    start: String,
    /// A time, or the last day. It lasts an hour or a day if not given.
    end: Option<String>,
    /// Of those times, if not the user's. Such as America/New_York.
    timezone: Option<String>,
    location: Option<String>,
    description: Option<String>,
    /// An RRULE, such as FREQ=WEEKLY;BYDAY=MO,TH;COUNT=10.
    repeat: Option<String>,
    /// Mail addresses.
    #[serde(default, alias = "attendees", deserialize_with = "one_or_more")]
    invite: Vec<String>,
    /// Its name. Needed if there are several.
    calendar: Option<String>,
    account: Option<String>,
    #[serde(skip)]
    bound: Option<(Account, Target, Changes)>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct UpdateEvent {
    /// From calendar_events.
    #[serde(alias = "event_id")]
    id: String,
    /// For an event that repeats: change every time, and not only this one.
    #[serde(default)]
    series: bool,
    title: Option<String>,
    /// The new start of this time of it. It stays as long unless end is given.
    start: Option<String>,
    end: Option<String>,
    timezone: Option<String>,
    /// An empty text removes it, and likewise the next two.
    location: Option<String>,
    description: Option<String>,
    repeat: Option<String>,
    #[serde(default, deserialize_with = "one_or_more")]
    invite: Vec<String>,
    #[serde(default, deserialize_with = "one_or_more")]
    uninvite: Vec<String>,
    /// For the approver.
    #[schemars(skip)]
    event: Option<String>,
    #[serde(skip)]
    bound: Option<(Chosen, Changes)>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeleteEvent {
    #[serde(alias = "event_id")]
    id: String,
    /// For an event that repeats: delete every time, and not only this one.
    #[serde(default)]
    series: bool,
    #[schemars(skip)]
    event: Option<String>,
    #[serde(skip)]
    bound: Option<Chosen>,
}

/// An event that is as it was listed.
struct Chosen {
    account: Account,
    event: Event,
}

/// What a model wrote of an event, before it is checked.
struct Fields<'a> {
    texts: [&'a Option<String>; 4],
    times: [&'a Option<String>; 3],
    guests: [&'a [String]; 2],
}

impl Tool for CreateEvent {
    type Needs = Accounts;

    const NAME: &str = "calendar_create";
    const DESCRIPTION: &str = "Put an event into the user's calendar, and invite people to it.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Guests;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        Need::WriteCalendar.obstacle(setup)
    }

    async fn bind(
        &mut self,
        accounts: Accounts,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        let account = accounts.one(&context.setup, Need::WriteCalendar, self.account.as_deref())?;
        let fields = Fields {
            texts: [&Some(self.title.clone()), &self.location, &self.description, &self.repeat],
            times: [&Some(self.start.clone()), &self.end, &self.timezone],
            guests: [&self.invite, &[]],
        };
        let (changes, name, zone) =
            (fields.check(context)?, given(self.calendar.clone()), context.setup.zone());
        let target = look_up(
            context,
            &account,
            calendar::target(&account, name.as_deref(), &changes, &zone),
        )
        .await?;
        self.bound = Some((account, target, changes));
        Ok(Vec::new())
    }

    fn is_seen_by_others(&self) -> bool {
        self.bound.as_ref().is_some_and(|(_, target, _)| target.is_shared())
    }

    fn pins(&self) -> Pins {
        let pins = |(account, target, _): &(Account, Target, _)| {
            [("calendar", target.name().into()), ("account", account.name.as_str().into())]
        };
        self.bound.iter().flat_map(pins).collect()
    }

    fn outward(&self, _: &Setup) -> Option<Outward> {
        told(self.bound.as_ref()?.2.invite.iter().cloned().collect())
    }

    async fn run(self, _: Accounts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let (account, target, _) = self.bound.ok_or("it has no event")?;
        let written = calendar::create(&account, target, &context.setup.zone()).await;
        Ok(report("It is in the calendar.", written.map_err(|why| account.blame(why))?, context))
    }
}

impl Tool for UpdateEvent {
    type Needs = Accounts;

    const NAME: &str = "calendar_update";
    const DESCRIPTION: &str =
        "Move or change an event in the user's calendar. What is not given stays.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Guests;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        Need::WriteCalendar.obstacle(setup)
    }

    async fn bind(
        &mut self,
        accounts: Accounts,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        let fields = Fields {
            texts: [&given(self.title.clone()), &self.location, &self.description, &self.repeat],
            times: [&self.start, &self.end, &self.timezone],
            guests: [&self.invite, &self.uninvite],
        };
        let (changes, chosen) =
            (fields.check(context)?, Chosen::find(&accounts, &self.id, context).await?);
        chosen.event.changed(&changes, self.series, &context.setup.zone())?;
        self.event = Some(chosen.describe(self.series, !changes.invite.is_empty(), context));
        self.bound = Some((chosen, changes));
        Ok(Vec::new())
    }

    fn pins(&self) -> Pins {
        vec![("event", self.event.clone().into())]
    }

    fn is_seen_by_others(&self) -> bool {
        self.bound.as_ref().is_some_and(|(chosen, _)| chosen.event.is_in_shared_calendar())
    }

    fn outward(&self, _: &Setup) -> Option<Outward> {
        let (chosen, changes) = self.bound.as_ref()?;
        told(chosen.event.others().into_iter().chain(changes.invite.clone()).collect())
    }

    async fn run(self, _: Accounts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let (Chosen { account, event }, changes) = self.bound.ok_or("it has no event")?;
        let written =
            calendar::change(&account, &event, &changes, self.series, &context.setup.zone()).await;
        Ok(report("It is changed.", written.map_err(|why| account.blame(why))?, context))
    }
}

impl Tool for DeleteEvent {
    type Needs = Accounts;

    const NAME: &str = "calendar_delete";
    const DESCRIPTION: &str = "Cancel an event: delete it from the user's calendar.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Guests;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        Need::WriteCalendar.obstacle(setup)
    }

    async fn bind(
        &mut self,
        accounts: Accounts,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        let chosen = Chosen::find(&accounts, &self.id, context).await?;
        (self.event, self.bound) =
            (Some(chosen.describe(self.series, false, context)), Some(chosen));
        Ok(Vec::new())
    }

    fn pins(&self) -> Pins {
        vec![("event", self.event.clone().into())]
    }

    fn outward(&self, _: &Setup) -> Option<Outward> {
        told(self.bound.as_ref()?.event.others())
    }

    async fn run(self, _: Accounts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let Chosen { account, event } = self.bound.ok_or("it has no event")?;
        let written = calendar::delete(&account, &event, self.series, &context.setup.zone()).await;
        let is_one_of_many = event.occurrence.repeats.is_some() && !self.series;
        let said = if is_one_of_many {
            "That one time is deleted, and the others stay."
        } else {
            "It is deleted."
        };
        Ok(report(said, written.map_err(|why| account.blame(why))?, context))
    }
}

impl Fields<'_> {
    fn check(&self, context: &ToolContext<'_>) -> Result<Changes, ToolError> {
        let Self {
            texts: [title, location, description, repeat],
            times: [start, end, timezone],
            guests,
        } = self;
        let zone = given((*timezone).clone()).map(Zone::try_from).transpose()?.map(|zone| zone.0);
        let clock = zone.clone().unwrap_or_else(|| context.setup.zone());
        let time =
            |it: &Option<String>| given(it.clone()).map(|it| moment(&it, &clock)).transpose();
        let words = |what, it: &Option<String>, most| match it.as_deref().map(str::trim) {
            None | Some("") => Ok(it.as_ref().map(|_| String::new())),
            Some(it) => checked(what, &context.setup.secrets.redact(it), most).map(Some),
        };
        let [invite, uninvite] = guests.map(|all| {
            Ok::<_, ToolError>(Vec::from_iter(addresses(all)?.iter().map(MailAddress::folded)))
        });
        let changes = Changes {
            title: title
                .as_ref()
                .map(|it| checked("a title", &context.setup.secrets.redact(it), MAX_TITLE))
                .transpose()?,
            location: words("a location", location, 500)?,
            description: words("a description", description, MAX_DESCRIPTION)?,
            repeat: words("a rule", repeat, MAX_TITLE)?,
            start: time(start)?,
            end: time(end)?,
            invite: invite?,
            uninvite: uninvite?,
            zone,
        };
        match changes {
            _ if changes.invite.len() > MAX_GUESTS => {
                Err(format!("one call invites at most {MAX_GUESTS}").into())
            }
            Changes { zone: Some(_), start: None, .. } => {
                Err("a time zone goes with a start".into())
            }
            _ => Ok(changes),
        }
    }
}

impl Chosen {
    async fn find(
        accounts: &Accounts,
        id: &str,
        context: &ToolContext<'_>,
    ) -> Result<Self, ToolError> {
        let (id, zone): (EventId, _) = (id.parse()?, context.setup.zone());
        let account = accounts.one(&context.setup, super::list::READ, Some(id.account.as_str()))?;
        let event = look_up(context, &account, Event::to_change(&account, &id, &zone)).await?;
        Ok(Self { account, event })
    }

    /// A new guest gets all of the event, so the approver then sees all of it.
    fn describe(&self, series: bool, is_whole: bool, context: &ToolContext<'_>) -> String {
        let mut said = headline(&self.event.occurrence, &context.setup.zone());
        if self.event.occurrence.repeats.is_some() {
            said += if series { ", and every other time of it" } else { ", this time alone" };
        }
        said.extend(
            self.event.writings(series).iter().filter(|_| is_whole).map(|it| format!("\n{it}")),
        );
        said
    }
}

fn told(guests: BTreeSet<String>) -> Option<Outward> {
    (!guests.is_empty()).then_some(Outward::Arguments(Destination::Addresses(guests)))
}

fn report(
    done: &str,
    Written { event, tells_guests }: Written,
    context: &ToolContext<'_>,
) -> Output {
    let guests = match tells_guests {
        Some(true) => " The server tells its guests.",
        Some(false) => " This server sends no invitations, so its guests have not been told.",
        None => "",
    };
    let event = event.map(|event| format!("\n{}", line(&event, &context.setup.zone())));
    format!("{done}{guests}{}", event.unwrap_or_default()).into()
}
