//! Scheduled tasks.

use hexis_contract::api::{CreateSchedule, DeleteSchedule, ListSchedules};
use hexis_contract::{Page, UpcomingSchedule};
use hexis_policy::flow::Marks;

use crate::{Access, Result, page};

pub async fn list(
    gateway: Access,
    ListSchedules(asked): ListSchedules,
) -> Result<Page<UpcomingSchedule>> {
    let limit = page::limit(asked.limit);
    let found = gateway.store.schedules(asked.status, asked.cursor, limit + 1).await?;
    Ok(page::cut(found.into_iter().map(UpcomingSchedule::from).collect(), limit, |last| {
        last.task.id
    }))
}

pub async fn create(
    gateway: Access,
    CreateSchedule(new): CreateSchedule,
) -> Result<UpcomingSchedule> {
    let zone = gateway.setup.files.load()?.settings.zone();
    Ok(gateway
        .brain
        .services
        .schedules
        .create(new, Some(&gateway.caller.name), Marks::NONE, zone)
        .await?
        .into())
}

pub async fn delete(gateway: Access, DeleteSchedule(id, asked): DeleteSchedule) -> Result {
    let store = &gateway.store;
    store.end_schedule(store.find_schedule(&id).await?.id, asked.force).await?;
    Ok(())
}
