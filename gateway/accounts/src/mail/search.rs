//! Listing and searching. The server does the work, and sends only the headers that are shown.

use jiff::civil::Date;

use super::folders::Role;
use super::imap::Command;
use super::mailbox::{Mailbox, set};
use super::summary::Summary;
use crate::Result;

/// That one search looks through, where the server has no folder of all mail.
const MAX_FOLDERS: usize = 40;

/// A mail must match all of it.
#[derive(Debug, Clone, Default)]
pub struct Query {
    /// Anywhere in it.
    pub words: Vec<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub subject: Option<String>,
    pub since: Option<Date>,
    pub before: Option<Date>,
    pub is_unread: bool,
}

#[derive(Debug, Default)]
pub struct Found {
    /// The latest first.
    pub mails: Vec<Summary>,
    /// How many match.
    pub total: usize,
    pub problems: Vec<String>,
}

impl Query {
    /// `None` if every mail matches.
    fn command(&self) -> Option<Command> {
        let fields = [(" FROM", &self.from), (" TO", &self.to), (" SUBJECT", &self.subject)];
        let fields = fields.into_iter().filter_map(|(name, text)| Some((name, text.as_ref()?)));
        let texts: Vec<_> = fields.chain(self.words.iter().map(|word| (" TEXT", word))).collect();
        let days = [("SINCE", self.since), ("BEFORE", self.before)].into_iter();
        let days =
            days.filter_map(|(name, day)| Some(format!(" {name} {}", day?.strftime("%-d-%b-%Y"))));
        let rest: String = days.chain(self.is_unread.then(|| " UNSEEN".to_owned())).collect();
        // Exchange takes no other character set than ASCII.
        let charset = if texts.iter().all(|it| it.1.is_ascii()) { "" } else { " CHARSET UTF-8" };
        let command = Command::new(&format!("UID SEARCH{charset}{rest}"));
        let is_narrow = !(texts.is_empty() && rest.is_empty());
        is_narrow
            .then(|| texts.into_iter().fold(command, |it, (name, text)| it.words(name).text(text)))
    }
}

impl Mailbox<'_> {
    /// The latest `count` of a folder's mails.
    pub async fn list(&mut self, folder: &str, query: &Query, count: usize) -> Result<Found> {
        let folder = match folder.trim().eq_ignore_ascii_case("inbox") {
            true => "INBOX".to_owned(),
            false => self.folders().await?.find(folder)?,
        };
        let size = self.select(&folder, false).await?.count as usize;
        let (total, which) = match query.command() {
            None => (
                size,
                (size > 0).then(|| format!("FETCH {}:{size}", size.saturating_sub(count) + 1)),
            ),
            Some(search) => {
                let answer = self.imap.run(search).await?;
                let mut uids: Vec<u32> =
                    answer.listed("SEARCH").filter_map(|it| it.parse().ok()).collect();
                uids.sort_unstable();
                let wanted = set(uids.iter().rev().take(count).copied());
                (uids.len(), (!wanted.is_empty()).then(|| format!("UID FETCH {wanted}")))
            }
        };
        let mails = match which {
            Some(which) => self.fetch(&which).await?,
            None => Vec::new(),
        };
        let missing = total.min(count).saturating_sub(mails.len());
        let problem = (missing > 0)
            .then(|| format!("{missing} in {} could not be read", hexis_text::quote(&folder)));
        Ok(Found { mails, total, problems: problem.into_iter().collect() })
    }

    /// The latest `count` in every folder but the trash and the spam.
    pub async fn search(&mut self, query: &Query, count: usize) -> Result<Found> {
        let (folders, mut found) = (self.folders().await?, Found::default());
        let kept = folders.0.iter().filter(|it| !matches!(it.role, Some(Role::Trash | Role::Junk)));
        let mut kept: Vec<_> = kept.collect();
        if folders.with_role(Role::All).is_some() {
            kept.retain(|it| it.role == Some(Role::All));
        }
        kept.sort_by_key(|it| it.name != "INBOX" && it.role.is_none());
        if kept.len() > MAX_FOLDERS {
            found
                .problems
                .push(format!("only {MAX_FOLDERS} of {} folders were searched", kept.len()));
        }
        for folder in kept.into_iter().take(MAX_FOLDERS) {
            match self.list(&folder.name, query, count).await {
                Ok(more) => found.add(more, count),
                Err(why) => found
                    .problems
                    .push(format!("{} was not searched: {why}", hexis_text::quote(&folder.name))),
            }
        }
        Ok(found)
    }
}

impl Found {
    /// Keeps the latest `count` of both.
    pub fn add(&mut self, more: Self, count: usize) {
        let is_mixed = !self.mails.is_empty();
        self.mails.extend(more.mails);
        if is_mixed {
            self.mails.sort_by_key(|it| std::cmp::Reverse(it.received));
        }
        self.mails.truncate(count);
        self.total += more.total;
        self.problems.extend(more.problems);
    }
}
