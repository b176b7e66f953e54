//! Mail, over IMAP and SMTP.

mod compose;
mod connection;
mod folders;
mod imap;
mod mailbox;
mod parts;
mod search;
mod smtp;
mod sorting;
mod summary;

pub use self::compose::{Attachment, Draft};
pub(crate) use self::connection::{Protocol, Server};
pub use self::mailbox::Mailbox;
pub use self::parts::{Message, Part};
pub use self::search::{Found, Query};
pub use self::smtp::Submission;
pub use self::sorting::Sorting;
pub use self::summary::{Correspondent, MailId, Summary};
use crate::known::{KNOWN, Known};
use crate::{Account, Result};

pub(crate) async fn test(account: &Account) -> Result<String> {
    let read = async {
        if account.settings.url.is_none() {
            return Ok("it only sends".to_owned());
        }
        let mut mailbox = Mailbox::open(account).await?;
        let count = mailbox.select("INBOX", false).await?.count;
        mailbox.close().await;
        Ok(format!("{} in the inbox", hexis_text::counted(count, "mail")))
    };
    let sent = async {
        if account.settings.smtp.is_none() {
            return Ok(", and it has no server to send through");
        }
        Submission::open(account).await?.close().await;
        Ok("")
    };
    let (read, sent): (Result<_>, Result<_>) = tokio::join!(read, sent);
    Ok(read? + sent?)
}

/// The provider that has this IMAP or SMTP server.
pub(crate) fn known_at(server: &str) -> Option<&'static Known> {
    let host = |url: &str| Some(url.rsplit("://").next()?.split(':').next()?.trim().to_lowercase());
    KNOWN.iter().find(|known| [known.imap, known.smtp].iter().any(|it| host(it) == host(server)))
}
