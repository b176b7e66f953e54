//! The council's deliberations.

use hexis_contract::api::{DeleteDeliberation, ListDeliberations, ShowDeliberation};
use hexis_contract::{Deliberation, Page};

use crate::{Access, Result, page};

pub async fn list(
    gateway: Access,
    ListDeliberations(asked): ListDeliberations,
) -> Result<Page<Deliberation>> {
    let (limit, skip) = (page::limit(asked.limit), asked.cursor.unwrap_or(0));
    let found = gateway.store.deliberations(skip, limit + 1).await?;
    Ok(page::cut(found, limit, |_| skip.saturating_add(limit)))
}

pub async fn show(gateway: Access, ShowDeliberation(id): ShowDeliberation) -> Result<Deliberation> {
    Ok(gateway.store.find_deliberation(&id).await?)
}

pub async fn delete(gateway: Access, DeleteDeliberation(id): DeleteDeliberation) -> Result {
    Ok(gateway.brain.delete_deliberation(&id).await?)
}
