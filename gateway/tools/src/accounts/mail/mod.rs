//! The tools for mail.

mod keep;
mod list;
mod read;
mod send;
mod sort;

use hexis_accounts::Account;
use hexis_accounts::mail::{MailId, Summary};
use hexis_text as text;
use jiff::tz::TimeZone;

pub(crate) use self::keep::{IngestMail, SaveAttachment};
pub(crate) use self::list::{ListMail, SearchMail};
pub(crate) use self::read::ReadMail;
pub(super) use self::send::addresses;
pub(crate) use self::send::{ReplyToMail, SendMail};
pub(crate) use self::sort::{DeleteMail, LabelMail};
use super::{Accounts, Need};
use crate::tool::Group;
use crate::words::glimpse;
use crate::{Setup, ToolError};

const GROUP: Group =
    Group { name: "mail", opened_for: Some("Read, search, sort and send the user's email.") };

impl Accounts {
    /// The mails that a call names, and their one account.
    fn mails(
        &self,
        setup: &Setup,
        ids: &[String],
        most: usize,
    ) -> Result<(Account, Vec<MailId>), ToolError> {
        let mut ids = ids.iter().map(|id| id.parse()).collect::<Result<Vec<MailId>, _>>()?;
        ids.sort();
        ids.dedup();
        match ids
            .first()
            .filter(|first| ids.len() <= most && ids.iter().all(|id| id.account == first.account))
        {
            Some(first) => {
                Ok((self.one(setup, Need::ReadMail, Some(first.account.as_str()))?, ids))
            }
            None => Err(format!("name 1 to {most} mails, all of one account").into()),
        }
    }

    fn mail(&self, setup: &Setup, id: &str) -> Result<(Account, MailId), ToolError> {
        let id: MailId = id.parse()?;
        Ok((self.one(setup, Need::ReadMail, Some(id.account.as_str()))?, id))
    }
}

/// When, from whom and about what.
fn headline(mail: &Summary, zone: &TimeZone) -> String {
    let from = mail.from.first().map_or("nobody".to_owned(), ToString::to_string);
    format!(
        "{} from {from}: {}",
        zone.to_datetime(mail.received).strftime("%a %F %R"),
        glimpse(&mail.subject, 200)
    )
}

pub(super) fn line(mail: &Summary, zone: &TimeZone) -> String {
    let labels = mail.labels.iter().take(10).map(|it| text::escape(it));
    let to = mail.to.first().filter(|_| mail.id.folder != "INBOX").map(|it| format!("to {it}"));
    let notes = labels.chain(mail.is_bulk.then(|| "bulk".to_owned())).chain(to);
    format!("- {} ({})", headline(mail, zone), text::join(notes.chain([format!("id {}", mail.id)])))
}
