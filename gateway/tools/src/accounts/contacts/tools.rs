//! Getting, searching, making, changing and merging contacts.

use hexis_contract::{Contact, ContactFields};
use hexis_policy::flow::Marks;
use hexis_store::Record;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Contacts, GROUP, book, line};
use crate::accounts::mail::addresses;
use crate::accounts::{PRIVATE, warnings};
use crate::tool::{Group, Tool};
use crate::words::{MAX_TEXT, MAX_TITLE, checked, one_or_more, tags};
use crate::{Output, ToolContext, ToolError};

const MAX_FOUND: usize = 25;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct GetContact {
    /// Its id, or one of its mail addresses.
    #[serde(alias = "email")]
    id: String,
}

impl Tool for GetContact {
    type Needs = Contacts;

    const NAME: &str = "get_contact";
    const DESCRIPTION: &str = "Get one contact in full.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 0;
    const READ_ONLY: bool = true;
    const RESULT: Marks = PRIVATE;

    async fn run(self, contacts: Contacts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let mut problems = Vec::new();
        let all = contacts.current(context, &mut problems).await?;
        let mut found: Vec<_> = all.iter().filter(|it| has_address(it, self.id.trim())).collect();
        if found.is_empty() {
            found.push(&all[Contact::find(&all, &self.id)?]);
        }
        Ok((warnings(&problems) + &context.listing(found.iter().map(|it| line(it, 4 * MAX_TEXT))))
            .into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SearchContacts {
    /// Parts of a name, an address, a number, a company, a tag or the notes.
    query: String,
}

impl Tool for SearchContacts {
    type Needs = Contacts;

    const NAME: &str = "search_contacts";
    const DESCRIPTION: &str =
        "Find a person's email address or phone number among the user's contacts.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const READ_ONLY: bool = true;
    const RESULT: Marks = PRIVATE;

    async fn run(self, contacts: Contacts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let mut problems = Vec::new();
        let found = book::search(contacts.current(context, &mut problems).await?, &self.query);
        let more = (found.len() > MAX_FOUND)
            .then(|| format!("{} match in all. Give more words.", found.len()));
        let lines = found.iter().take(MAX_FOUND).map(|it| line(it, 100)).chain(more);
        Ok((warnings(&problems) + &context.listing(lines)).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CreateContact {
    name: String,
    #[serde(default, alias = "email", deserialize_with = "one_or_more")]
    emails: Vec<String>,
    #[serde(default, alias = "phone", deserialize_with = "one_or_more")]
    phones: Vec<String>,
    company: Option<String>,
    role: Option<String>,
    notes: Option<String>,
    tags: Option<Vec<String>>,
}

impl Tool for CreateContact {
    type Needs = Contacts;

    const NAME: &str = "create_contact";
    const DESCRIPTION: &str = "Add a person to the contacts that Hexis keeps. The user's own address book stays as it is.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const RESULT: Marks = PRIVATE;

    async fn run(self, contacts: Contacts, _: &ToolContext<'_>) -> Result<Output, ToolError> {
        let Self { name, emails, phones, company, role, notes, tags } = self;
        let edit = UpdateContact {
            id: String::new(),
            name: Some(name),
            emails: Some(emails),
            phones: Some(phones),
            company,
            role,
            notes,
            tags,
        };
        let mut contact = book::blank();
        edit.apply(&mut contact)?;
        let said = line(&contact, 100);
        let add = |all: &mut Vec<Contact>| {
            let is_same = |it: &&Contact| {
                contact.fields.emails.iter().any(|address| has_address(it, address))
            };
            if let Some(known) = all.iter().find(is_same) {
                return Err(
                    format!("a contact has that address already:\n{}", line(known, 100)).into()
                );
            }
            all.push(contact);
            Ok(())
        };
        contacts.edit(add).await.map(|_| said.into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct UpdateContact {
    id: String,
    name: Option<String>,
    /// All that it is to have. Likewise for phones and tags.
    emails: Option<Vec<String>>,
    phones: Option<Vec<String>>,
    company: Option<String>,
    role: Option<String>,
    notes: Option<String>,
    tags: Option<Vec<String>>,
}

impl UpdateContact {
    fn apply(&self, contact: &mut Contact) -> Result<(), ToolError> {
        let old = contact.fields.clone();
        let text = |what, new: &Option<String>, old, most| match new.as_deref().map(str::trim) {
            None => Ok(old),
            Some("") => Ok(String::new()),
            Some(new) => checked(what, new, most),
        };
        let emails = self.emails.as_deref().map(addresses).transpose()?;
        let emails = emails.map(|all| all.iter().map(ToString::to_string).collect());
        contact.fields = ContactFields {
            name: self.name.as_ref().map_or(Ok(old.name), |it| checked("a name", it, MAX_TITLE))?,
            emails: emails.map_or(Ok(old.emails), |all| tags("an address", all))?,
            phones: self.phones.clone().map_or(Ok(old.phones), |all| tags("a number", all))?,
            tags: self.tags.clone().map_or(Ok(old.tags), |all| tags("a tag", all))?,
            company: text("a company", &self.company, old.company, MAX_TITLE)?,
            role: text("a role", &self.role, old.role, MAX_TITLE)?,
            notes: text("a note", &self.notes, old.notes, MAX_TEXT)?,
        };
        book::note_edit(contact);
        Ok(())
    }
}

impl Tool for UpdateContact {
    type Needs = Contacts;

    const NAME: &str = "update_contact";
    const DESCRIPTION: &str = "Change a contact that Hexis keeps. What is not given stays, and so does the user's own address book.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const RESULT: Marks = PRIVATE;

    async fn run(self, contacts: Contacts, _: &ToolContext<'_>) -> Result<Output, ToolError> {
        let mut said = String::new();
        let change = |all: &mut Vec<Contact>| {
            let place = Contact::find(all, &self.id)?;
            self.apply(&mut all[place])?;
            said = line(&all[place], 100);
            Ok(())
        };
        contacts.edit(change).await?;
        Ok(said.into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MergeContacts {
    keep_id: String,
    /// It goes, and all that it has goes to the other.
    remove_id: String,
}

impl Tool for MergeContacts {
    type Needs = Contacts;

    const NAME: &str = "merge_contacts";
    const DESCRIPTION: &str = "Make one contact of two that are the same person.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 2;
    const RESULT: Marks = PRIVATE;

    async fn run(self, contacts: Contacts, _: &ToolContext<'_>) -> Result<Output, ToolError> {
        let mut said = String::new();
        let merge = |all: &mut Vec<Contact>| {
            let (kept, other) =
                (Contact::find(all, &self.keep_id)?, Contact::find(all, &self.remove_id)?);
            if kept == other {
                return Err("those are one contact already".into());
            }
            let removed = all[other].clone();
            book::merge(&mut all[kept], removed);
            said = line(&all[kept], 300);
            all.remove(other);
            Ok(())
        };
        contacts.edit(merge).await?;
        Ok(said.into())
    }
}

fn has_address(contact: &Contact, address: &str) -> bool {
    contact.fields.emails.iter().any(|own| own.eq_ignore_ascii_case(address))
}
