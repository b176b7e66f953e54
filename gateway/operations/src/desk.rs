//! The desk.

use hexis_contract::api::{ClearDesk, ListDesk, LoadDocument, OpenDeskItem, PinDeskItem};
use hexis_contract::{DeskCleared, DeskItem, DocumentText, Page};

use crate::{Access, Result, page};

pub async fn list(gateway: Access, ListDesk(paging): ListDesk) -> Result<Page<DeskItem>> {
    Ok(page::slice(gateway.documents().desk().await?, paging))
}

pub async fn open(gateway: Access, OpenDeskItem(id, query): OpenDeskItem) -> Result<DocumentText> {
    Ok(gateway.documents().open_item(&id, query.offset, query.chars).await?)
}

pub async fn load(gateway: Access, LoadDocument(asked): LoadDocument) -> Result<DeskItem> {
    Ok(gateway.documents().load(asked).await?)
}

pub async fn pin(gateway: Access, PinDeskItem(id, asked): PinDeskItem) -> Result<DeskItem> {
    Ok(gateway.documents().touch(&id, Some(asked.pinned)).await?)
}

pub async fn clear(gateway: Access, ClearDesk(asked): ClearDesk) -> Result<DeskCleared> {
    Ok(gateway.documents().clear(asked).await?)
}
