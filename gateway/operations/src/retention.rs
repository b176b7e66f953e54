//! The rest cycle.

use hexis_contract::api::{DecideRetention, RestNow, RestoreMemories, ShowRetention};
use hexis_contract::{ErrorCode, NewRest, RestReport, Restored, RetentionStatus};

use crate::{Access, OperationError, Result};

pub async fn show(gateway: Access, ShowRetention(asked): ShowRetention) -> Result<RetentionStatus> {
    let config = gateway.config()?;
    let rest = gateway.brain.resting(&config).await?;
    Ok(gateway.mind().retention(config.settings.retention.enabled, asked.brief, &rest).await?)
}

pub async fn rest(gateway: Access, RestNow(NewRest { dry_run }): RestNow) -> Result<RestReport> {
    let config = gateway.config()?;
    if !dry_run && !config.settings.retention.enabled {
        return Err(OperationError::new(ErrorCode::NotSetUp, "retention is off"));
    }
    let report = gateway.mind().rest(&gateway.brain.resting(&config).await?, dry_run).await?;
    if !dry_run && !report.deleted.is_empty() {
        gateway.brain.finish_deleting().await?;
    }
    Ok(report)
}

pub async fn decide(
    gateway: Access,
    DecideRetention(id, decision): DecideRetention,
) -> Result<RestReport> {
    let config = gateway.config()?;
    Ok(gateway
        .mind()
        .decide_retention(&id, decision, &gateway.brain.resting(&config).await?)
        .await?)
}

pub async fn restore(gateway: Access, RestoreMemories(asked): RestoreMemories) -> Result<Restored> {
    Ok(Restored {
        restored: gateway.mind().restore(asked.id.as_deref(), gateway.brain.now()).await?,
    })
}
