//! Making contacts of the people in the user's mail and calendars.

use hexis_accounts::AccountError;
use hexis_accounts::mail::{Mailbox, Query};
use hexis_contract::AccountKind;
use hexis_policy::flow::Marks;
use hexis_policy::mail::MailAddress;
use jiff::ToSpan;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Contacts, GROUP, book};
use crate::accounts::calendar::agenda;
use crate::accounts::{Need, PRIVATE, warnings};
use crate::tool::{Group, Tool};
use crate::{Clock, Output, Setup, ToolContext, ToolError};

const USUAL_DAYS: u16 = 90;
const MAX_DAYS: u16 = 365;
/// Of the inbox, and of the sent mail.
const MAX_MAILS: usize = 500;
/// With more people, a mail or an event says nothing of whom the user knows.
const MAX_PEOPLE: usize = 20;
const MACHINES: [&str; 6] =
    ["noreply", "donotreply", "mailerdaemon", "postmaster", "notification", "calendargooglecom"];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ContactsFromMail {
    /// How far back. 90 if not given.
    days: Option<u16>,
    account: Option<String>,
}

impl Tool for ContactsFromMail {
    type Needs = (Contacts, Clock);

    const NAME: &str = "ingest_contacts_email";
    const DESCRIPTION: &str =
        "Add the people that the user has exchanged mail with to the contacts.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 3;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        Need::ReadMail.obstacle(setup)
    }

    async fn run(
        self,
        (contacts, clock): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let today = context.setup.zone().to_datetime(clock()).date();
        let query = &Query {
            since: Some(today.saturating_sub(days(self.days).days())),
            ..Query::default()
        };
        let gather = |account| async move {
            let mut mailbox = Mailbox::open(&account).await?;
            let sent = match mailbox.list("sent", query, MAX_MAILS).await {
                Err(AccountError::NotFound(_)) => Vec::new(),
                found => found?.mails,
            };
            let received = mailbox.list("inbox", query, MAX_MAILS).await?.mails;
            mailbox.close().await;
            let groups = sent.into_iter().map(|it| [it.to, it.cc].concat());
            let groups =
                groups.chain(received.into_iter().filter(|it| !it.is_bulk).map(|it| it.from));
            Ok(Vec::from_iter(
                groups
                    .filter(|it| it.len() <= MAX_PEOPLE)
                    .flatten()
                    .map(|it| (it.name, it.address)),
            ))
        };
        let (people, problems) =
            contacts.0.each(context, Need::ReadMail, self.account.as_deref(), gather).await?;
        contacts.add_seen("a mail's header", people.concat(), problems, context).await
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ContactsFromCalendar {
    /// How far back and ahead. 90 if not given.
    days: Option<u16>,
    account: Option<String>,
}

impl Tool for ContactsFromCalendar {
    type Needs = (Contacts, Clock);

    const NAME: &str = "ingest_contacts_calendar";
    const DESCRIPTION: &str = "Add the people of the user's meetings to the contacts.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 3;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        Need::Any(AccountKind::Calendar).obstacle(setup)
    }

    async fn run(
        self,
        (contacts, clock): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let (now, span) = (clock(), (days(self.days) * 24).hours());
        let found =
            agenda(&contacts.0, self.account.as_deref(), (now - span, now + span), context).await?;
        let groups = found
            .events
            .iter()
            .map(|event| event.details().people())
            .filter(|it| it.len() <= MAX_PEOPLE);
        let people = groups.flatten().map(|it| (it.name, it.address)).collect();
        contacts.add_seen("an invitation", people, found.problems, context).await
    }
}

impl Contacts {
    /// `people` are names with their addresses.
    async fn add_seen(
        &self,
        source: &str,
        mut people: Vec<(String, String)>,
        mut problems: Vec<String>,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let own = || context.setup.accounts.values().filter_map(|it| it.address.as_ref());
        people.retain(|(_, address)| {
            let letters = address.to_lowercase().replace(|it: char| !it.is_alphabetic(), "");
            address.parse::<MailAddress>().is_ok_and(|it| it.as_str().eq_ignore_ascii_case(address))
                && !own().any(|own| own.eq_ignore_ascii_case(address))
                && !MACHINES.iter().any(|word| letters.contains(word))
        });
        // Of two mentions, the one with a name is taken.
        people.sort_by_key(|(name, _)| name.is_empty());
        self.current(context, &mut problems).await?;
        let changes = self.edit(|all| {
            book::add_seen(all, source, people);
            Ok(())
        });
        Ok(format!("{}{}", warnings(&problems), changes.await?).into())
    }
}

fn days(asked: Option<u16>) -> i64 {
    asked.unwrap_or(USUAL_DAYS).clamp(1, MAX_DAYS).into()
}
