//! The changes that the agent has proposed to its plugins and skills.

use hexis_contract::api::{ApplyPatch, DeletePatch, ListPatches, RevertPatch, ShowPatch};
use hexis_contract::{Page, Patch};

use crate::{Access, Result, page};

pub async fn list(gateway: Access, ListPatches(asked): ListPatches) -> Result<Page<Patch>> {
    Ok(page::slice(gateway.brain.services.patches.all().await?, asked))
}

pub async fn show(gateway: Access, ShowPatch(id): ShowPatch) -> Result<Patch> {
    Ok(gateway.brain.services.patches.find(&id).await?.shown)
}

pub async fn apply(gateway: Access, ApplyPatch(id): ApplyPatch) -> Result<Patch> {
    set_applied(gateway, &id, true).await
}

pub async fn revert(gateway: Access, RevertPatch(id): RevertPatch) -> Result<Patch> {
    set_applied(gateway, &id, false).await
}

pub async fn delete(gateway: Access, DeletePatch(id): DeletePatch) -> Result {
    Ok(gateway.brain.services.patches.delete(&id).await?)
}

async fn set_applied(gateway: Access, id: &str, applied: bool) -> Result<Patch> {
    let config = gateway.config()?;
    let patch =
        gateway.brain.services.patches.set_applied(id, applied, &config.for_tools()).await?;
    gateway.brain.note_tools().await;
    Ok(patch)
}
