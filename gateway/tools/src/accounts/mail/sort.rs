//! `email_label` and `email_delete`.

use hexis_accounts::mail::{Mailbox, Sorting};
use hexis_contract::Binding;
use hexis_policy::flow::Marks;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{GROUP, headline};
use crate::accounts::{Accounts, Need, PRIVATE, given, look_up};
use crate::tool::{Group, Pins, Tool};
use crate::words::tags;
use crate::{Output, Setup, ToolContext, ToolError};

const MAX_MAILS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct LabelMail {
    ids: Vec<String>,
    /// read, unread, starred, or a label of the user's.
    #[serde(default)]
    add: Vec<String>,
    #[serde(default)]
    remove: Vec<String>,
    /// A folder that exists, or: inbox, archive, spam.
    move_to: Option<String>,
    /// For the approver.
    #[serde(default)]
    #[schemars(skip)]
    mails: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeleteMail {
    ids: Vec<String>,
    #[serde(default)]
    #[schemars(skip)]
    mails: Vec<String>,
}

impl LabelMail {
    fn sorting(&self) -> Result<Sorting, ToolError> {
        let (add, remove) =
            (tags("a label", self.add.clone())?, tags("a label", self.remove.clone())?);
        match given(self.move_to.clone()) {
            None if add.is_empty() && remove.is_empty() => {
                Err("give a label, or a folder to move to".into())
            }
            move_to => Ok(Sorting { add, remove, move_to }),
        }
    }
}

impl Tool for LabelMail {
    type Needs = Accounts;

    const NAME: &str = "email_label";
    const DESCRIPTION: &str =
        "Mark emails as read, star or label them, or move them, as to the archive or the spam.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 2;
    const NEEDS_APPROVAL: bool = true;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        Need::ReadMail.obstacle(setup)
    }

    async fn bind(
        &mut self,
        accounts: Accounts,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        let is_trash;
        (self.mails, is_trash) = preview(&accounts, &self.ids, &self.sorting()?, context).await?;
        // A grant to label is none to delete.
        if is_trash {
            Err("to move mail to the trash, call email_delete".into())
        } else {
            Ok(Vec::new())
        }
    }

    fn pins(&self) -> Pins {
        vec![("mails", self.mails.clone().into())]
    }

    async fn run(self, accounts: Accounts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        sort(&accounts, &self.ids, &self.sorting()?, context).await
    }
}

impl Tool for DeleteMail {
    type Needs = Accounts;

    const NAME: &str = "email_delete";
    const DESCRIPTION: &str = "Move emails to the trash.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        Need::ReadMail.obstacle(setup)
    }

    async fn bind(
        &mut self,
        accounts: Accounts,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        (self.mails, _) = preview(&accounts, &self.ids, &to_trash(), context).await?;
        Ok(Vec::new())
    }

    fn pins(&self) -> Pins {
        vec![("mails", self.mails.clone().into())]
    }

    async fn run(self, accounts: Accounts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        sort(&accounts, &self.ids, &to_trash(), context).await
    }
}

fn to_trash() -> Sorting {
    Sorting { move_to: Some("trash".to_owned()), ..Sorting::default() }
}

/// Which mails those are, and whether they would go to the trash.
async fn preview(
    accounts: &Accounts,
    ids: &[String],
    sorting: &Sorting,
    context: &ToolContext<'_>,
) -> Result<(Vec<String>, bool), ToolError> {
    let ((account, ids), zone) =
        (accounts.mails(&context.setup, ids, MAX_MAILS)?, context.setup.zone());
    let look = async {
        let mut mailbox = Mailbox::open(&account).await?;
        let is_trash = mailbox.would_trash(&ids, sorting).await?;
        let mails = mailbox.summaries(&ids).await?;
        mailbox.close().await;
        Ok((mails.iter().map(|mail| headline(mail, &zone)).collect(), is_trash))
    };
    look_up(context, &account, look).await
}

async fn sort(
    accounts: &Accounts,
    ids: &[String],
    sorting: &Sorting,
    context: &ToolContext<'_>,
) -> Result<Output, ToolError> {
    let (account, ids) = accounts.mails(&context.setup, ids, MAX_MAILS)?;
    let mut mailbox = look_up(context, &account, Mailbox::open(&account)).await?;
    let folder = mailbox.sort(&ids, sorting).await.map_err(|error| account.blame(error))?;
    mailbox.close().await;
    let count = text::counted(ids.len() as u64, "mail");
    Ok(match folder {
        Some(folder) => {
            format!("Moved {count} to {}. A mail has another id there.", text::quote(&folder))
        }
        None => format!("Labelled {count}."),
    }
    .into())
}
