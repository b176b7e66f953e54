//! A mailbox that is signed in to. A folder is opened only to be read, unless it is to be changed.

use imap_proto::{MailboxDatum, Response, ResponseCode};

use super::folders::{self, Folders};
use super::imap::{Command, Imap};
use super::summary::{ITEMS, MailId, Summary};
use crate::{Account, AccountError, Result};

pub struct Mailbox<'a> {
    pub(super) account: &'a Account,
    pub(super) imap: Imap,
    folders: Option<Folders>,
    selected: Option<Selected>,
}

#[derive(Clone)]
pub(crate) struct Selected {
    /// The id of its mails, but for their number.
    place: MailId,
    pub count: u32,
    is_writable: bool,
}

impl<'a> Mailbox<'a> {
    pub async fn open(account: &'a Account) -> Result<Self> {
        Ok(Self { account, imap: Imap::open(account).await?, folders: None, selected: None })
    }

    pub async fn close(self) {
        self.imap.close().await;
    }

    /// In the order of `ids`. It fails if any of them is gone.
    pub async fn summaries(&mut self, ids: &[MailId]) -> Result<Vec<Summary>> {
        let mut all = Vec::new();
        for group in
            ids.chunk_by(|one, next| (&one.folder, one.validity) == (&next.folder, next.validity))
        {
            self.select_for(&group[0], false).await?;
            let found =
                self.fetch(&format!("UID FETCH {}", set(group.iter().map(|id| id.uid)))).await?;
            for id in group {
                all.push(found.iter().find(|it| it.id == *id).cloned().ok_or_else(|| gone(id))?);
            }
        }
        Ok(all)
    }

    pub async fn summary(&mut self, id: &MailId) -> Result<Summary> {
        self.summaries(std::slice::from_ref(id)).await?.pop().ok_or_else(|| gone(id))
    }

    pub(super) async fn folders(&mut self) -> Result<Folders> {
        if let Some(known) = &self.folders {
            return Ok(known.clone());
        }
        let listed = Folders::of(&self.imap.run(Command::new(r#"LIST "" "*""#)).await?);
        Ok(self.folders.insert(listed).clone())
    }

    pub(crate) async fn select(&mut self, folder: &str, is_writable: bool) -> Result<Selected> {
        let is_it = |it: &&Selected| it.place.folder == folder && it.is_writable == is_writable;
        if let Some(selected) = self.selected.as_ref().filter(is_it) {
            return Ok(selected.clone());
        }
        self.selected = None;
        let command = Command::new(if is_writable { "SELECT" } else { "EXAMINE" });
        let answer = self.imap.run(command.text(&folders::encode(folder))).await?;
        let place = MailId {
            account: self.account.name.clone(),
            folder: folder.to_owned(),
            validity: 0,
            uid: 0,
        };
        let mut selected = Selected { place, count: 0, is_writable };
        for response in answer.responses() {
            match response {
                Response::MailboxData(MailboxDatum::Exists(count)) => selected.count = count,
                Response::Data { outcome, .. } => {
                    if let Some(ResponseCode::UidValidity(validity)) = outcome.code {
                        selected.place.validity = validity;
                    }
                }
                _ => {}
            }
        }
        Ok(self.selected.insert(selected).clone())
    }

    pub(super) async fn select_for(&mut self, id: &MailId, is_writable: bool) -> Result<()> {
        let is_same = self.select(&id.folder, is_writable).await?.place.validity == id.validity;
        if is_same { Ok(()) } else { Err(gone(id)) }
    }

    /// What a `FETCH` or a `UID FETCH` of some mails in the open folder brings, the latest first.
    pub(super) async fn fetch(&mut self, which: &str) -> Result<Vec<Summary>> {
        let labels = if self.imap.can("X-GM-EXT-1") { " X-GM-LABELS" } else { "" };
        let answer = self.imap.run(Command::new(&format!("{which} ({ITEMS}{labels})"))).await?;
        let read = |response| match response {
            Response::Fetch(_, attributes) => {
                Summary::of(&attributes, &self.selected.as_ref()?.place)
            }
            _ => None,
        };
        let mut all: Vec<_> = answer.responses().filter_map(read).collect();
        all.sort_by_key(|it| std::cmp::Reverse(it.id.uid));
        Ok(all)
    }
}

pub(super) fn set(uids: impl IntoIterator<Item = u32>) -> String {
    Vec::from_iter(uids.into_iter().map(|uid| uid.to_string())).join(",")
}

pub(super) fn gone(id: &MailId) -> AccountError {
    AccountError::NotFound(format!("the mail {id} is no longer there. It may have been moved"))
}
