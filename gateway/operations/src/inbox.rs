//! Messages and questions that wait for the user.

use hexis_contract::api::{AnswerItem, DismissItem, ListInbox};
use hexis_contract::{InboxItem, Page};

use crate::{Access, Result, page};

pub async fn list(gateway: Access, ListInbox(asked): ListInbox) -> Result<Page<InboxItem>> {
    let limit = page::limit(asked.limit);
    let found = gateway.store.inbox(asked.all, asked.cursor, limit + 1).await?;
    Ok(page::cut(found, limit, |last| last.id))
}

pub async fn answer(gateway: Access, AnswerItem(id, said): AnswerItem) -> Result<InboxItem> {
    Ok(gateway.brain.services.inbox.close(&id, Some(&said.answer)).await?)
}

pub async fn dismiss(gateway: Access, DismissItem(id): DismissItem) -> Result<InboxItem> {
    Ok(gateway.brain.services.inbox.close(&id, None).await?)
}
