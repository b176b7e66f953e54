//! Skills.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use hexis_skills::{MAX_BYTES, Skill, SkillError};

use super::{Answer, ApiError, Shared, page};
use crate::model::{NewSkill, Page, Paging, SkillDetail};

/// The largest skill in base64, with room for its files' names.
pub(super) const MAX_PARCEL: usize = MAX_BYTES as usize * 3 / 2;

pub(super) async fn list(
    State(api): Shared,
    Query(asked): Query<Paging<u32>>,
) -> Answer<Page<Skill>> {
    Ok(page::slice(api.brain.files().load()?.skills(), asked))
}

pub(super) async fn show(State(api): Shared, Path(name): Path<String>) -> Answer<SkillDetail> {
    Ok(Json(SkillDetail::read(api.brain.files().load()?.skill(&name)?)?))
}

pub(super) async fn install(State(api): Shared, Json(new): Json<NewSkill>) -> Answer<Skill> {
    let unpack = move || api.brain.files().shelf().unpack(&new.folder, &new.files, new.replace);
    Ok(Json(tokio::task::spawn_blocking(unpack).await.map_err(ApiError::unavailable)??))
}

pub(super) async fn uninstall(
    State(api): Shared,
    Path(name): Path<String>,
) -> Result<StatusCode, ApiError> {
    api.brain.files().load()?.uninstall_skill(&name)?;
    Ok(StatusCode::NO_CONTENT)
}

impl From<SkillError> for ApiError {
    fn from(error: SkillError) -> Self {
        match error {
            SkillError::Unknown(_) => Self::not_found(error),
            SkillError::Exists(_) => Self::conflict("name_taken", error),
            _ => Self::invalid(error),
        }
    }
}
