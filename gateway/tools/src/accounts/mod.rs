//! The tools for the user's mail, calendars, contacts and task lists.

mod asana;
mod calendar;
mod contacts;
mod mail;
mod todoist;

use std::sync::Arc;

use futures_util::future::join_all;
use hexis_accounts::{Account, AccountError, Tokens};
use hexis_contract::{AccountKind, AccountSettings};
use hexis_policy::flow::Marks;
use hexis_protocol::AccountName;
use hexis_secrets::Holder;
use hexis_store::Store;
use hexis_text as text;

pub(crate) use self::asana::{CreateAsanaTask, ListAsanaProjects};
pub(crate) use self::calendar::{
    CreateEvent, DeleteEvent, ListEvents, PrepareMeeting, UpdateEvent,
};
pub use self::contacts::Contacts;
pub(crate) use self::contacts::{
    ContactsFromCalendar, ContactsFromMail, CreateContact, GetContact, MergeContacts,
    SearchContacts, UpdateContact,
};
pub(crate) use self::mail::{
    DeleteMail, IngestMail, LabelMail, ListMail, ReadMail, ReplyToMail, SaveAttachment, SearchMail,
    SendMail,
};
pub(crate) use self::todoist::{CompleteTodoistTask, CreateTodoistTask, ListTodoistTasks};
use crate::tool::Group;
use crate::{Setup, ToolContext, ToolError};

/// What an account's contents bear: they are the user's, and others have written them.
pub(crate) const PRIVATE: Marks = Marks::BOTH;
pub(crate) const TASKS: Group = Group { name: "tasks", opened_for: Some("To-do lists and tasks.") };

#[derive(Clone)]
pub struct Accounts {
    tokens: Arc<dyn Tokens>,
    store: Store,
}

/// What a tool needs an account for.
#[derive(Clone, Copy)]
enum Need {
    Any(AccountKind),
    ReadMail,
    SendMail,
    WriteCalendar,
}

/// The account with this name, ready for use.
pub fn open(
    setup: &Setup,
    name: &AccountName,
    tokens: &Arc<dyn Tokens>,
) -> Result<Account, AccountError> {
    let settings = setup.accounts.get(name).cloned();
    let missing = || {
        AccountError::NotFound(format!(
            "there is no account {name}. To see them, run: hexis accounts list"
        ))
    };
    let password = setup.secrets.bound(Holder::Account, name.as_str());
    Account::new(
        name.clone(),
        settings.ok_or_else(missing)?,
        password,
        tokens,
        setup.tools.timeout_s.duration(),
    )
}

impl Need {
    fn kind(self) -> AccountKind {
        match self {
            Self::Any(kind) => kind,
            Self::ReadMail | Self::SendMail => AccountKind::Mail,
            Self::WriteCalendar => AccountKind::Calendar,
        }
    }

    fn is_met_by(self, account: &AccountSettings) -> bool {
        account.kind == self.kind()
            && match self {
                Self::Any(_) => true,
                Self::ReadMail => account.url.is_some(),
                Self::SendMail => account.smtp.is_some(),
                Self::WriteCalendar => !account.feed,
            }
    }

    fn obstacle(self, setup: &Setup) -> Option<String> {
        let (kind, is_met) = (self.kind(), setup.accounts.values().any(|it| self.is_met_by(it)));
        (!is_met)
            .then(|| format!("there is no {kind} account for it. Run: hexis accounts add {kind}"))
    }

    /// Those that meet it, or the one of them with this name or address.
    fn names<'a>(
        self,
        setup: &'a Setup,
        asked: Option<&str>,
    ) -> Result<Vec<&'a AccountName>, ToolError> {
        let all: Vec<_> = setup.accounts.iter().filter(|(_, it)| self.is_met_by(it)).collect();
        let Some(asked) = asked.map(str::trim).filter(|it| !it.is_empty()) else {
            return Ok(all.into_iter().map(|(name, _)| name).collect());
        };
        let is_it = |(name, it): &&(&AccountName, &AccountSettings)| {
            [Some(name.as_str()), it.address.as_deref()]
                .into_iter()
                .flatten()
                .any(|it| it.eq_ignore_ascii_case(asked))
        };
        let known = || text::join(all.iter().map(|(name, _)| name));
        let found = all.iter().find(is_it).map(|(name, _)| vec![*name]);
        found.ok_or_else(|| {
            format!("{} is no account for this. There are: {}", text::quote(asked), known()).into()
        })
    }
}

impl Accounts {
    pub(crate) fn new(tokens: Arc<dyn Tokens>, store: Store) -> Self {
        Self { tokens, store }
    }

    /// The one that is asked for, or the only one.
    fn one(&self, setup: &Setup, need: Need, asked: Option<&str>) -> Result<Account, ToolError> {
        match need.names(setup, asked)?[..] {
            [only] => Ok(open(setup, only, &self.tokens)?),
            ref all => Err(format!("say which account: {}", text::join(all)).into()),
        }
    }

    /// Does `work` on each account at once. One that fails costs a note, unless all do.
    async fn each<T, F>(
        &self,
        context: &ToolContext<'_>,
        need: Need,
        asked: Option<&str>,
        work: impl Fn(Account) -> F,
    ) -> Result<(Vec<T>, Vec<String>), ToolError>
    where
        F: Future<Output = Result<T, AccountError>>,
    {
        let one = |name| {
            let begun = open(&context.setup, name, &self.tokens).map(|it| (work(it.clone()), it));
            async move {
                let (work, account) = begun?;
                work.await.map_err(|error| account.blame(error))
            }
        };
        let all = join_all(need.names(&context.setup, asked)?.into_iter().map(one));
        let (mut done, mut problems) = (Vec::new(), Vec::new());
        for result in context.cancellable(all).await? {
            done.extend(result.map_err(|why| problems.push(why.to_string())));
        }
        match done.is_empty() && !problems.is_empty() {
            true => Err(ToolError::Failed(problems.join("\n"))),
            false => Ok((done, problems)),
        }
    }
}

/// Does `work` on one account, until the caller cancels. Only for what changes nothing.
async fn look_up<T>(
    context: &ToolContext<'_>,
    account: &Account,
    work: impl Future<Output = Result<T, AccountError>>,
) -> Result<T, ToolError> {
    Ok(context.cancellable(work).await?.map_err(|error| account.blame(error))?)
}

/// They come first, so that no cut takes them.
fn warnings(problems: &[String]) -> String {
    let more = (problems.len() > 5).then(|| format!("{} more problems", problems.len() - 5));
    let shown = problems.iter().take(5).map(|it| it[..it.floor_char_boundary(500)].to_owned());
    shown.chain(more).map(|it| format!("Incomplete: {it}\n")).collect()
}

/// Small models send an empty text for an argument that they leave out.
fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

fn day(written: Option<String>) -> Result<Option<jiff::civil::Date>, ToolError> {
    let wrong =
        |it: &str| format!("{} is not a day. Write one such as 2027-01-31", text::quote(it)).into();
    given(written).map(|it| it.trim().parse().map_err(|_| wrong(&it))).transpose()
}
