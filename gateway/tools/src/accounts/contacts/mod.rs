//! The contacts. They are Hexis's own list, which follows the user's address books and writes to none:
//! a model that a stranger steers must not change what the user's phone dials.

mod book;
mod gather;
mod tools;

use std::collections::BTreeSet;

use futures_util::future::join_all;
use hexis_accounts::{AccountError, cards, vobject};
use hexis_contract::{AccountKind, Contact, ContactChanges};
use hexis_protocol::AccountName;
use hexis_store::{Record, StoreError};
use hexis_text as text;
use jiff::{SignedDuration, Timestamp};

pub(crate) use self::gather::{ContactsFromCalendar, ContactsFromMail};
pub(crate) use self::tools::{
    CreateContact, GetContact, MergeContacts, SearchContacts, UpdateContact,
};
use super::{Accounts, Need, open};
use crate::tool::Group;
use crate::words::glimpse;
use crate::{Setup, ToolContext, ToolError};

const GROUP: Group = Group {
    name: "contacts",
    opened_for: Some("Look up and keep people's addresses and numbers."),
};
/// How long a reading of an address book serves.
const FRESH: SignedDuration = SignedDuration::from_mins(15);

#[derive(Clone)]
pub struct Contacts(Accounts);

impl Contacts {
    pub(crate) fn new(accounts: Accounts) -> Self {
        Self(accounts)
    }

    /// Those that have every word of `query`, by name.
    pub async fn search(&self, query: &str) -> Result<Vec<Contact>, StoreError> {
        Ok(book::search(self.0.store.records().await?, query))
    }

    /// Takes the cards of a vCard file: all of them, or none.
    pub async fn import(&self, file: Vec<u8>) -> Result<ContactChanges, ToolError> {
        let cards = tokio::task::spawn_blocking(move || vobject::cards(&file)).await?;
        let cards = cards.map_err(|why| format!("the file was not read: {why}"))?;
        self.edit(|all| {
            book::absorb(all, book::FILE, cards, false);
            Ok(())
        })
        .await
    }

    pub async fn delete(&self, id: &str) -> Result<(), ToolError> {
        let remove = |all: &mut Vec<Contact>| {
            all.remove(Contact::find(all, id)?);
            Ok(())
        };
        self.edit(remove).await.map(drop)
    }

    /// Reads the address books, or with `only_due` those that were not read a short while ago. What
    /// came from an account that is gone goes too.
    pub async fn sync(
        &self,
        setup: &Setup<'_>,
        only_due: bool,
    ) -> Result<ContactChanges, ToolError> {
        let (names, store) = (Need::Any(AccountKind::Contacts).names(setup, None)?, &self.0.store);
        let read = |name: &AccountName| {
            let (name, now) = (name.clone(), Timestamp::now());
            async move {
                let lease = format!("contacts/{name}");
                if !store.take_lease(&lease, now, now + FRESH).await? && only_due {
                    return Ok(None);
                }
                let fetched = async {
                    let account = open(setup, &name, &self.0.tokens)?;
                    cards::fetch(&account).await.map_err(|error| account.blame(error))
                };
                let fetched: Result<_, AccountError> = fetched.await;
                if fetched.is_err() {
                    store.end_lease(&lease).await?;
                }
                Ok::<_, StoreError>(Some((name, fetched)))
            }
        };
        let fetched = join_all(names.iter().map(|name| read(name))).await;
        let (fetched, mut problems) =
            (fetched.into_iter().collect::<Result<Vec<_>, _>>()?, Vec::new());
        let kept: BTreeSet<_> =
            names.iter().map(|name| name.as_str()).chain([book::FILE]).collect();
        let changes = self.edit(|all| {
            book::keep_sources(all, &kept);
            for (name, fetched) in fetched.into_iter().flatten() {
                match fetched {
                    Ok(fetched) => {
                        book::absorb(
                            all,
                            name.as_str(),
                            fetched.cards,
                            fetched.problems.is_empty(),
                        );
                        problems.extend(fetched.problems);
                    }
                    Err(why) => problems.push(why.to_string()),
                }
            }
            Ok(())
        });
        let changes = changes.await?;
        Ok(ContactChanges { problems, ..changes })
    }

    /// All of them, for a tool. An address book that cannot be read is as it was last.
    pub(super) async fn current(
        &self,
        context: &ToolContext<'_>,
        problems: &mut Vec<String>,
    ) -> Result<Vec<Contact>, ToolError> {
        problems.extend(context.cancellable(self.sync(&context.setup, true)).await??.problems);
        Ok(self.0.store.records().await?)
    }

    async fn edit(
        &self,
        edit: impl FnOnce(&mut Vec<Contact>) -> Result<(), ToolError>,
    ) -> Result<ContactChanges, ToolError> {
        self.0.store.edit_records(|all| book::counting(all, edit)).await
    }
}

/// With at most `notes` bytes of its notes.
pub(super) fn line(contact: &Contact, notes: usize) -> String {
    let fields = &contact.fields;
    let listed = [("email", &fields.emails), ("phone", &fields.phones), ("tag", &fields.tags)];
    let listed =
        listed.into_iter().flat_map(|(name, all)| all.iter().take(10).map(move |it| (name, it)));
    let all = listed
        .chain([("company", &fields.company), ("role", &fields.role)])
        .map(|(name, it)| (name, it, 200));
    let all = all.chain([("notes", &fields.notes, notes)]).filter(|(_, it, _)| !it.is_empty());
    let all = all.map(|(name, it, most)| format!("{name} {}", glimpse(it, most)));
    let origin = [
        format!("from {}", contact.sources().join(" and ")),
        format!("id {:.8}", contact.id.to_string()),
    ];
    format!("- {} ({})", glimpse(&fields.name, 200), text::join(all.chain(origin)))
}
