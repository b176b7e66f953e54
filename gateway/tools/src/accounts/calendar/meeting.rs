//! `meeting_prep`: what the calendar, the contacts, the mail and the agent's memory know of a meeting.

use std::sync::Arc;

use hexis_accounts::calendar::{self, Event, EventId};
use hexis_accounts::mail::{Found, Mailbox, Query};
use hexis_memory::Memories;
use hexis_policy::flow::Marks;
use jiff::ToSpan;
use schemars::JsonSchema;
use serde::Deserialize;

use super::list::{READ, agenda};
use super::{GROUP, line};
use crate::accounts::{
    Accounts, Contacts, Need, PRIVATE, SearchContacts, SearchMail, contacts, given, look_up, mail,
    warnings,
};
use crate::tool::{Group, Tool};
use crate::words::glimpse;
use crate::{Clock, Entry, Output, Setup, ToolContext, ToolError, memory, registry};

const DAYS_AHEAD: i64 = 14;
const MAIL_DAYS: i64 = 90;
const MAX_PEOPLE: usize = 20;
/// Whose mail is looked for.
const MAX_SEARCHED: usize = 5;
const MAX_MAILS: usize = 8;
const MAX_MEMORIES: usize = 5;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PrepareMeeting {
    /// From calendar_events. The next meeting if not given.
    #[serde(alias = "event_id")]
    id: Option<String>,
}

impl Tool for PrepareMeeting {
    type Needs = ((Accounts, Contacts), (Arc<Memories>, Clock));

    const NAME: &str = "meeting_prep";
    const DESCRIPTION: &str =
        "Get an event in full, with who its people are, their recent mail and your memories of it.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 4;
    const READ_ONLY: bool = true;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        READ.obstacle(setup)
    }

    async fn run(
        self,
        ((accounts, book), (memories, clock)): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let (zone, now, mut problems) = (context.setup.zone(), clock(), Vec::new());
        let event = match given(self.id).map(|id| id.parse::<EventId>()).transpose()? {
            Some(id) => {
                let account = accounts.one(&context.setup, READ, Some(id.account.as_str()))?;
                look_up(context, &account, calendar::find(&account, &id, &zone)).await?
            }
            None => {
                let found =
                    agenda(&accounts, None, (now, now + (DAYS_AHEAD * 24).hours()), context)
                        .await?;
                problems = found.problems;
                let coming = || {
                    found
                        .events
                        .iter()
                        .filter(|it| it.occurrence.days.is_none() && it.occurrence.start >= now)
                };
                let none = || {
                    ToolError::NotFound(format!(
                        "{}no meeting is in the next {DAYS_AHEAD} days",
                        warnings(&problems)
                    ))
                };
                coming()
                    .find(|it| !it.others().is_empty())
                    .or(coming().next())
                    .cloned()
                    .ok_or_else(none)?
            }
        };
        let mut lines = vec![line(&event, &zone)];
        let notes = event.details().text("DESCRIPTION");
        lines.extend(
            (notes.len() > 120)
                .then(|| format!("Its notes: {}", glimpse(&notes, context.limit() / 4))),
        );

        let known = match is_allowed(SearchContacts::NAME, context) {
            true => book.current(context, &mut problems).await?,
            false => Vec::new(),
        };
        let people = event.details().people();
        lines.extend((!people.is_empty()).then(|| "Its people:".to_owned()));
        for person in people.iter().take(MAX_PEOPLE) {
            let [name, address, standing] =
                [&person.name, &person.address, &person.standing].map(|it| glimpse(it, 100));
            lines.push(match person.name.is_empty() {
                true => format!("- {address}: {standing}"),
                false => format!("- {name} {address}: {standing}"),
            });
            let contact = known.iter().find(|it| {
                it.fields.emails.iter().any(|it| it.eq_ignore_ascii_case(&person.address))
            });
            lines.extend(contact.map(|it| format!("  {}", contacts::line(it, 300))));
        }
        if is_allowed(SearchMail::NAME, context) {
            let since = zone.to_datetime(now).date().saturating_sub(MAIL_DAYS.days());
            let found = recent_mail(&accounts, &event, since, context).await?;
            lines.extend((!found.mails.is_empty()).then(|| "Their recent mail:".to_owned()));
            lines.extend(found.mails.iter().map(|it| mail::line(it, &zone)));
            problems.extend(found.problems);
        }
        let subject = [event.occurrence.title.as_str()]
            .into_iter()
            .chain(people.iter().take(MAX_SEARCHED).map(|it| &*it.name));
        let subject: String = Vec::from_iter(subject).join(" ").chars().take(500).collect();
        if is_allowed(memory::Recall::NAME, context) && !subject.trim().is_empty() {
            let recall =
                memory::recall(&memories, context, &subject, Default::default(), MAX_MEMORIES)
                    .await?;
            lines.extend((!recall.found.is_empty()).then(|| "Your memories:".to_owned()));
            lines.extend(recall.found.iter().map(|found| memory::describe(&found.memory, &zone)));
        }
        Ok((warnings(&problems) + &context.listing(lines)).into())
    }
}

/// It looks only where the tool for that could, unasked.
fn is_allowed(tool: &str, context: &ToolContext<'_>) -> bool {
    let terms =
        registry::built_in(tool).map(|it| Entry::built_in(it).terms(context.setup.tools, u32::MAX));
    terms.is_ok_and(|it| !it.needs_approval && it.admit(tool, context.caller.context).is_ok())
}

async fn recent_mail(
    accounts: &Accounts,
    event: &Event,
    since: jiff::civil::Date,
    context: &ToolContext<'_>,
) -> Result<Found, ToolError> {
    let others = &event.others();
    let search = |account| async move {
        let mut found = Found::default();
        if !others.is_empty() {
            let mut mailbox = Mailbox::open(&account).await?;
            for address in others.iter().take(MAX_SEARCHED) {
                let query =
                    Query { from: Some(address.clone()), since: Some(since), ..Query::default() };
                found.add(mailbox.search(&query, MAX_MAILS / 2).await?, MAX_MAILS);
            }
            mailbox.close().await;
        }
        Ok(found)
    };
    let (each, problems) = match accounts.each(context, Need::ReadMail, None, search).await {
        Err(ToolError::Failed(why)) => (Vec::new(), vec![why]),
        other => other?,
    };
    let mut all = Found { problems, ..Found::default() };
    each.into_iter().for_each(|more| all.add(more, MAX_MAILS));
    Ok(all)
}
