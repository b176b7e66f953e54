//! The desk: loading, opening, pinning and clearing.

use hexis_contract::{DeskCleared, DeskClearing, DeskItem, DocumentText, NewDeskItem};
use jiff::Timestamp;
use uuid::Uuid;

use crate::{DocumentError, Documents, Result};

const MAX_REASON: usize = 500;

impl Documents {
    /// The latest used first.
    pub async fn desk(&self) -> Result<Vec<DeskItem>> {
        Ok(self.store.desk(Timestamp::now()).await?.into_iter().map(|(item, _)| item).collect())
    }

    pub async fn load(
        &self,
        NewDeskItem { document, pages, reason, pin }: NewDeskItem,
    ) -> Result<DeskItem> {
        if reason.as_ref().is_some_and(|reason| reason.chars().count() > MAX_REASON) {
            return Err(DocumentError::Invalid(format!(
                "a reason takes at most {MAX_REASON} characters"
            )));
        }
        let (document, cited) = self.find(&document).await?;
        let extents = self.part(&document, pages, cited.map(|it| [it, it])).await?;
        let part = match (pages, cited) {
            _ if extents.len() == document.passages as usize => String::new(),
            (_, Some(number)) => format!("passage {number}"),
            (Some(pages), _) if pages.first == pages.last => format!("page {pages}"),
            (pages, _) => pages.map(|pages| format!("pages {pages}")).unwrap_or_default(),
        };
        let item = DeskItem {
            id: Uuid::new_v4(),
            document: document.id,
            path: document.path.clone(),
            part,
            passages: [extents[0].number, extents[extents.len() - 1].number],
            reason,
            pinned: pin,
            used_at: Timestamp::now(),
        };
        let id = self.store.put_on_desk(&item).await?;
        Ok(self.store.find_desk_item(&id.to_string(), item.used_at).await?)
    }

    pub async fn open_item(
        &self,
        asked: &str,
        offset: Option<u32>,
        chars: Option<u32>,
    ) -> Result<DocumentText> {
        let item = self.touch(asked, None).await?;
        let document = self.store.document(item.document).await?;
        let part = self.part(&document, None, Some(item.passages)).await?;
        self.read(document, &part, offset, chars).await
    }

    /// Notes that an item has been used, and perhaps pins or releases it.
    pub async fn touch(&self, asked: &str, pinned: Option<bool>) -> Result<DeskItem> {
        let used_at = Timestamp::now();
        let item = self.store.find_desk_item(asked, used_at).await?;
        let item = DeskItem { pinned: pinned.unwrap_or(item.pinned), used_at, ..item };
        self.store.update_desk_item(&item).await?;
        Ok(item)
    }

    pub async fn clear(
        &self,
        DeskClearing { ids, document, all, include_pinned }: DeskClearing,
    ) -> Result<DeskCleared> {
        if ids.is_empty() && document.is_none() && !all {
            return Err(DocumentError::Invalid("name some items, a document, or all".to_owned()));
        }
        let mut named = Vec::new();
        for id in &ids {
            named.push(self.store.find_desk_item(id, Timestamp::now()).await?.id);
        }
        let document = match document {
            Some(asked) => Some(self.find(&asked).await?.0.id),
            None => None,
        };
        let is_meant =
            |item: &DeskItem| all || named.contains(&item.id) || document == Some(item.document);
        let meant = self.desk().await?.into_iter().filter(is_meant);
        let (cleared, kept): (Vec<_>, Vec<_>) =
            meant.partition(|item| include_pinned || !item.pinned);
        self.store.take_off_desk(&cleared).await?;
        Ok(DeskCleared { cleared, pinned: kept.len() as u32 })
    }
}
