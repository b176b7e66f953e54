//! `email_list` and `email_search`.

use hexis_accounts::mail::{Found, Mailbox, Query};
use hexis_accounts::{Account, AccountError};
use hexis_policy::flow::Marks;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{GROUP, line};
use crate::accounts::{Accounts, Need, PRIVATE, day, given, warnings};
use crate::tool::{Group, Tool};
use crate::words::{MAX_TITLE, checked};
use crate::{Output, Setup, ToolContext, ToolError};

const USUAL_COUNT: usize = 20;
const MAX_COUNT: usize = 50;
/// Further back than this, a search is the way.
const MAX_OFFSET: usize = 500;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListMail {
    /// The inbox if not given. Also: sent, archive, drafts, spam, trash.
    folder: Option<String>,
    #[serde(default)]
    unread_only: bool,
    /// 20 if not given.
    #[serde(alias = "max_results")]
    limit: Option<usize>,
    /// How many of the latest to pass over.
    offset: Option<usize>,
    /// Every account if not given.
    account: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SearchMail {
    /// Plain words that a mail must all have. Put a phrase in double quotes.
    query: Option<String>,
    /// A part of the sender's name or address.
    from: Option<String>,
    to: Option<String>,
    subject: Option<String>,
    /// A day, such as 2027-01-31.
    since: Option<String>,
    before: Option<String>,
    #[serde(default)]
    unread_only: bool,
    /// All but the trash and the spam if not given.
    folder: Option<String>,
    #[serde(alias = "max_results")]
    limit: Option<usize>,
    offset: Option<usize>,
    account: Option<String>,
}

impl Tool for ListMail {
    type Needs = Accounts;

    const NAME: &str = "email_list";
    const DESCRIPTION: &str = "List the latest email in the user's inbox or another mail folder.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 2;
    const READ_ONLY: bool = true;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        Need::ReadMail.obstacle(setup)
    }

    async fn run(self, accounts: Accounts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let (query, folder) =
            (Query { is_unread: self.unread_only, ..Query::default() }, given(self.folder));
        let asked = Asked {
            query,
            folder: folder.or(Some("inbox".into())),
            limit: self.limit,
            offset: self.offset,
        };
        asked.answer(&accounts, self.account, context).await
    }
}

impl Tool for SearchMail {
    type Needs = Accounts;

    const NAME: &str = "email_search";
    const DESCRIPTION: &str =
        "Search the user's email by words, sender, recipient, subject or date.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 2;
    const READ_ONLY: bool = true;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        Need::ReadMail.obstacle(setup)
    }

    async fn run(self, accounts: Accounts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let term = |it: Option<String>| {
            given(it).map(|it| checked("a search", &it, MAX_TITLE)).transpose()
        };
        let mut query = Query {
            words: Vec::new(),
            from: term(self.from)?,
            to: term(self.to)?,
            subject: term(self.subject)?,
            since: day(self.since)?,
            before: day(self.before)?,
            is_unread: self.unread_only,
        };
        add_words(&mut query, &term(self.query)?.unwrap_or_default())?;
        let asked =
            Asked { query, folder: given(self.folder), limit: self.limit, offset: self.offset };
        asked.answer(&accounts, self.account, context).await
    }
}

/// Models write Gmail's operators unasked, and as plain words those would match nothing.
fn add_words(query: &mut Query, written: &str) -> Result<(), ToolError> {
    let mut is_quoted = false;
    let words = written.split(|it: char| {
        is_quoted ^= it == '"';
        it.is_whitespace() && !is_quoted
    });
    for word in words.map(|it| it.replace('"', "")).filter(|it| !it.is_empty()) {
        match word.split_once(':').map(|(name, rest)| (name, rest.to_owned())) {
            Some(("from", rest)) => query.from = Some(rest),
            Some(("to", rest)) => query.to = Some(rest),
            Some(("subject", rest)) => query.subject = Some(rest),
            Some(("is", rest)) if rest == "unread" => query.is_unread = true,
            Some((
                "is" | "in" | "has" | "label" | "after" | "before" | "newer_than" | "older_than",
                _,
            )) => {
                return Err(format!(
                    "{} is not known here. Use the other arguments",
                    text::quote(&word)
                )
                .into());
            }
            _ => query.words.push(word),
        }
    }
    Ok(())
}

struct Asked {
    query: Query,
    /// `None` for all.
    folder: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

impl Asked {
    async fn answer(
        self,
        accounts: &Accounts,
        account: Option<String>,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let (offset, limit) =
            (self.offset.unwrap_or(0), self.limit.unwrap_or(USUAL_COUNT).clamp(1, MAX_COUNT));
        if offset > MAX_OFFSET {
            return Err(format!(
                "offset is at most {MAX_OFFSET}. Search with `before` for older mail"
            )
            .into());
        }
        let find = |account| self.find(account, offset + limit);
        let (each, problems) =
            accounts.each(context, Need::ReadMail, account.as_deref(), find).await?;
        let mut found = Found { problems, ..Found::default() };
        each.into_iter().for_each(|more| found.add(more, offset + limit));
        let zone = context.setup.zone();
        let lines = context.fitting(found.mails.iter().skip(offset).map(|mail| line(mail, &zone)));
        let (next, total) = (offset + lines.len(), found.total);
        let count = match lines.len() {
            0 if total == 0 => "There are none.".to_owned(),
            0 => format!("That offset is past the end. In all: {total}."),
            _ if next < total => format!(
                "{} to {next} of {total}, the latest first. For more, use offset {next}.\n",
                offset + 1
            ),
            _ => String::new(),
        };
        Ok((warnings(&found.problems) + &count + &lines.join("\n")).into())
    }

    async fn find(&self, account: Account, count: usize) -> Result<Found, AccountError> {
        let mut mailbox = Mailbox::open(&account).await?;
        let found = match &self.folder {
            Some(folder) => mailbox.list(folder, &self.query, count).await?,
            None => mailbox.search(&self.query, count).await?,
        };
        mailbox.close().await;
        Ok(found)
    }
}
