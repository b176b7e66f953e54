//! Skills.

use hexis_contract::api::{InstallSkill, ListSkills, ShowSkill, UninstallSkill};
use hexis_contract::{ErrorCode, Page, Skill, SkillDetail};
use hexis_skills::{MANIFEST, SkillError};

use crate::{Access, OperationError, Result, Setup, page};

/// The largest skill in base64, with room for its files' names.
pub const MAX_PARCEL: usize = hexis_skills::MAX_BYTES as usize * 3 / 2;

pub async fn list(setup: Access<Setup>, ListSkills(asked): ListSkills) -> Result<Page<Skill>> {
    Ok(page::slice(setup.files.load()?.for_tools().skills(), asked))
}

pub async fn show(setup: Access<Setup>, ShowSkill(name): ShowSkill) -> Result<SkillDetail> {
    let skill = setup.files.load()?.for_tools().skill(&name)?;
    let text = skill.folder.as_ref().map(|folder| hexis_files::read(&folder.join(MANIFEST)));
    Ok(SkillDetail {
        files: hexis_skills::contents(&skill)?,
        text: text.transpose()?.flatten(),
        skill,
    })
}

pub async fn install(setup: Access<Setup>, InstallSkill(new): InstallSkill) -> Result<Skill> {
    let unpack = move || setup.files.shelf().unpack(&new.folder, &new.files, new.replace);
    Ok(tokio::task::spawn_blocking(unpack).await.map_err(OperationError::unavailable)??)
}

pub async fn uninstall(setup: Access<Setup>, UninstallSkill(name): UninstallSkill) -> Result {
    setup.files.load()?.for_tools().uninstall_skill(&name)?;
    Ok(())
}

impl From<SkillError> for OperationError {
    fn from(error: SkillError) -> Self {
        match error {
            SkillError::Unknown(_) => Self::not_found(error),
            SkillError::Exists(_) => Self::new(ErrorCode::NameTaken, error),
            _ => Self::invalid(error),
        }
    }
}
