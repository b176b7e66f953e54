//! The contacts.

use hexis_contract::api::{DeleteContact, ImportContacts, ListContacts, SyncContacts};
use hexis_contract::{Contact, ContactChanges, ContactQuery, MAX_CARDS, Page, Paging};

use crate::{Access, Result, Upload, page};

pub async fn list(gateway: Access, ListContacts(asked): ListContacts) -> Result<Page<Contact>> {
    let ContactQuery { search, limit, cursor } = asked;
    let found = gateway.brain.services.contacts.search(&search.unwrap_or_default()).await?;
    Ok(page::slice(found, Paging { limit, cursor }))
}

pub async fn import(
    gateway: Access,
    ImportContacts(): ImportContacts,
    upload: Upload,
) -> Result<ContactChanges> {
    Ok(gateway
        .brain
        .services
        .contacts
        .import(upload.whole("a vCard file", MAX_CARDS).await?)
        .await?)
}

pub async fn sync(gateway: Access, SyncContacts(): SyncContacts) -> Result<ContactChanges> {
    Ok(gateway.brain.services.contacts.sync(&gateway.config()?.for_tools(), false).await?)
}

pub async fn delete(gateway: Access, DeleteContact(id): DeleteContact) -> Result {
    Ok(gateway.brain.services.contacts.delete(&id).await?)
}
