//! Labelling and moving mail. Nothing here deletes a mail for good.

use hexis_text as text;

use super::folders::{self, Role};
use super::imap::Command;
use super::mailbox::{Mailbox, set};
use super::summary::MailId;
use crate::{AccountError, Result};

#[derive(Debug, Clone, Default)]
pub struct Sorting {
    pub add: Vec<String>,
    pub remove: Vec<String>,
    /// A folder's name, or what it is for, such as "trash".
    pub move_to: Option<String>,
}

/// Where a mail goes, and whether that folder must be made first.
struct Move(String, bool);

impl Mailbox<'_> {
    /// Whether the mails would go to the trash. It fails for all that [`Self::sort`] could foresee.
    pub async fn would_trash(&mut self, ids: &[MailId], sorting: &Sorting) -> Result<bool> {
        self.stores(sorting)?;
        let Some(Move(folder, _)) = self.destination(ids, sorting).await? else { return Ok(false) };
        Ok(folder == self.folders().await?.with_role(Role::Trash).unwrap_or("Trash"))
    }

    /// Returns the folder that they went to.
    pub async fn sort(&mut self, ids: &[MailId], sorting: &Sorting) -> Result<Option<String>> {
        let mut ids = ids.to_vec();
        ids.sort();
        ids.dedup();
        let (stores, to) = (self.stores(sorting)?, self.destination(&ids, sorting).await?);
        self.summaries(&ids).await?;
        if let Some(Move(folder, true)) = &to {
            self.imap.run(Command::new("CREATE").text(&folders::encode(folder))).await?;
        }
        let mut done = 0;
        for group in ids.chunk_by(|one, next| one.folder == next.folder) {
            let sorted =
                self.sort_within(group, &stores, to.as_ref().map(|it| it.0.as_str())).await;
            sorted.map_err(|why| {
                let rest = format!(
                    "{done} of {} mails are done, and the next may be. List them again",
                    ids.len()
                );
                AccountError::InDoubt(format!("{why}. {rest}"))
            })?;
            done += group.len();
        }
        Ok(to.map(|Move(folder, _)| folder))
    }

    /// Puts a copy of a mail that was sent with the others, unless the server has done so.
    pub async fn keep_sent(&mut self, mail: &[u8], message_id: &str) -> Result<()> {
        let smtp = self.account.settings.smtp.as_deref().unwrap_or_default();
        if super::known_at(smtp).is_some_and(|known| known.files_sent_mail) {
            return Ok(());
        }
        let folder = self.folders().await?.with_role(Role::Sent).map(str::to_owned);
        if folder.is_none() {
            self.imap.run(Command::new("CREATE Sent")).await?;
        }
        let folder = folder.unwrap_or("Sent".to_owned());
        self.select(&folder, false).await?;
        let known =
            self.imap.run(Command::new("UID SEARCH HEADER Message-ID").text(message_id)).await?;
        if known.listed("SEARCH").next().is_none() {
            let command = Command::new("APPEND").text(&folders::encode(&folder)).words(" (\\Seen)");
            self.imap.run(command.bytes(mail)).await?;
        }
        Ok(())
    }

    async fn sort_within(
        &mut self,
        ids: &[MailId],
        stores: &[String],
        to: Option<&str>,
    ) -> Result<()> {
        self.select_for(&ids[0], true).await?;
        let uids = set(ids.iter().map(|id| id.uid));
        for store in stores {
            self.imap.run(Command::new(&format!("UID STORE {uids} {store}"))).await?;
        }
        // Gmail's inbox is a label, which a mail keeps when it is moved out of the folder of all mail.
        let Some(to) = to else { return Ok(()) };
        if to != "INBOX" && self.is_gmails_whole(&ids[0].folder).await? {
            self.imap
                .run(Command::new(&format!("UID STORE {uids} -X-GM-LABELS.SILENT (\\Inbox)")))
                .await?;
        }
        if to == ids[0].folder {
            return Ok(());
        }
        let to = folders::encode(to);
        if self.imap.can("MOVE") {
            return self
                .imap
                .run(Command::new(&format!("UID MOVE {uids}")).text(&to))
                .await
                .map(drop);
        }
        self.imap.run(Command::new(&format!("UID COPY {uids}")).text(&to)).await?;
        self.imap.run(Command::new(&format!("UID STORE {uids} +FLAGS.SILENT (\\Deleted)"))).await?;
        // A plain EXPUNGE would also take what another program has only marked.
        if self.imap.can("UIDPLUS") {
            self.imap.run(Command::new(&format!("UID EXPUNGE {uids}"))).await?;
        }
        Ok(())
    }

    async fn destination(&mut self, ids: &[MailId], sorting: &Sorting) -> Result<Option<Move>> {
        let Some(asked) = sorting.move_to.as_deref().map(str::trim) else { return Ok(None) };
        let to =
            match (self.folders().await?.find(asked), folders::role_named(&asked.to_lowercase())) {
                (Ok(folder), _) => Move(folder, false),
                (Err(_), Some(role)) => Move(format!("{role:?}"), true),
                (Err(unknown), None) => return Err(unknown),
            };
        let is_archiving = self.is_gmails_whole(&to.0).await?;
        match ids.iter().find(|id| id.folder == to.0 && !is_archiving) {
            Some(id) => Err(format!("the mail {id} is in {} already", text::quote(&to.0)).into()),
            None => Ok(Some(to)),
        }
    }

    async fn is_gmails_whole(&mut self, folder: &str) -> Result<bool> {
        Ok(self.imap.can("X-GM-EXT-1")
            && self.folders().await?.with_role(Role::All) == Some(folder))
    }

    /// What follows the numbers in each `STORE`.
    fn stores(&self, sorting: &Sorting) -> Result<Vec<String>> {
        let asked = sorting
            .add
            .iter()
            .map(|it| (true, it))
            .chain(sorting.remove.iter().map(|it| (false, it)));
        let store = |(is_added, label): (bool, &String)| {
            let (label, sign) = (label.trim(), |is_added| if is_added { '+' } else { '-' });
            let flag = match label.to_lowercase().as_str() {
                "unread" => return Ok(format!("{}FLAGS.SILENT (\\Seen)", sign(!is_added))),
                "read" | "seen" => "\\Seen",
                "starred" | "flagged" => "\\Flagged",
                "answered" => "\\Answered",
                // Gmail's own, such as \Trash, would do more than label.
                _ if self.imap.can("X-GM-EXT-1")
                    && !label.is_empty()
                    && !label.contains(['\\', '"']) =>
                {
                    return Ok(format!(
                        "{}X-GM-LABELS.SILENT (\"{}\")",
                        sign(is_added),
                        folders::encode(label)
                    ));
                }
                _ if !label.is_empty()
                    && label
                        .bytes()
                        .all(|it| it.is_ascii_alphanumeric() || b"-_.$".contains(&it)) =>
                {
                    label
                }
                _ => {
                    let rule = "a label has only letters from A to Z, digits, dots, dashes and underscores";
                    return Err(format!(
                        "{} will not do: on this server, {rule}",
                        text::quote(label)
                    )
                    .into());
                }
            };
            Ok(format!("{}FLAGS.SILENT ({flag})", sign(is_added)))
        };
        asked.map(store).collect()
    }
}
