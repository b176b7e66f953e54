//! `calendar_events`.

use hexis_accounts::calendar::{self, Agenda};
use hexis_accounts::vobject::Moment;
use hexis_contract::AccountKind;
use hexis_policy::flow::Marks;
use jiff::{Timestamp, ToSpan};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{GROUP, line, moment};
use crate::accounts::{Accounts, Need, PRIVATE, given, warnings};
use crate::tool::{Group, Tool};
use crate::{Clock, Output, Setup, ToolContext, ToolError};

const USUAL_DAYS: i64 = 7;
const MAX_DAYS: i64 = 732;
pub(super) const READ: Need = Need::Any(AccountKind::Calendar);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListEvents {
    /// A day such as 2027-01-31, or a time such as 2027-01-31T09:30. Today if not given.
    from: Option<String>,
    /// The last day, or a time. For one day, the same as from. A week is shown if not given.
    to: Option<String>,
    /// Words that an event must all have.
    query: Option<String>,
    /// Every account if not given.
    account: Option<String>,
}

impl Tool for ListEvents {
    type Needs = (Accounts, Clock);

    const NAME: &str = "calendar_events";
    const DESCRIPTION: &str =
        "See what is on today or on other days: the events and meetings in the user's calendars.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 3;
    const READ_ONLY: bool = true;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        READ.obstacle(setup)
    }

    async fn run(
        self,
        (accounts, clock): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let zone = context.setup.zone();
        let read = |written| given(written).map(|it| moment(&it, &zone)).transpose();
        let instant = |moment, days: i64| match moment {
            Moment::Day(day) => {
                zone.to_timestamp(day.saturating_add(days.days()).into()).unwrap_or_default()
            }
            Moment::At(at) => at,
        };
        let from =
            instant(read(self.from)?.unwrap_or(Moment::Day(zone.to_datetime(clock()).date())), 0);
        let usual = instant(Moment::Day(zone.to_datetime(from).date()), USUAL_DAYS);
        let to = read(self.to)?.map_or(usual, |to| instant(to, 1));
        if to < from || to.duration_since(from).as_hours() > MAX_DAYS * 24 {
            return Err(format!("`to` must come after `from`, by at most {MAX_DAYS} days").into());
        }
        let to = if to == from { to + 1.second() } else { to };
        let Agenda { mut events, problems } =
            agenda(&accounts, self.account.as_deref(), (from, to), context).await?;
        let query = self.query.unwrap_or_default().to_lowercase();
        events.retain(|event| {
            let people = event.details().people().into_iter().flat_map(|it| [it.name, it.address]);
            let fields =
                ["SUMMARY", "LOCATION", "DESCRIPTION"].map(|name| event.details().text(name));
            let all = Vec::from_iter(fields.into_iter().chain(people)).join(" ").to_lowercase();
            query.split_whitespace().all(|word| all.contains(word))
        });
        let [from, to] = [from, to].map(|it| zone.to_datetime(it).strftime("%F %R").to_string());
        let (lines, name) = (
            context.listing(events.iter().map(|it| line(it, &zone))),
            zone.iana_name().unwrap_or("local time"),
        );
        Ok(format!("{}From {from} until {to} ({name}):\n{lines}", warnings(&problems)).into())
    }
}

/// The events of every calendar, in order.
pub(in crate::accounts) async fn agenda(
    accounts: &Accounts,
    account: Option<&str>,
    window: (Timestamp, Timestamp),
    context: &ToolContext<'_>,
) -> Result<Agenda, ToolError> {
    let zone = &context.setup.zone();
    let list = |account| async move { calendar::list(&account, window, zone).await };
    let (each, problems) = accounts.each(context, READ, account, list).await?;
    let mut all = Agenda { problems, events: Vec::new() };
    for Agenda { events, problems } in each {
        all.events.extend(events);
        all.problems.extend(problems);
    }
    all.events
        .sort_by_key(|it| (it.occurrence.start, it.occurrence.days.is_none(), it.occurrence.end));
    Ok(all)
}
