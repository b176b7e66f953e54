//! A skill on its way to a gateway on another machine.

use std::fs;
use std::path::{Component, Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_contract::{Skill, SkillFile};
use hexis_files::{self as files, FileError};
use hexis_system::file::{is_executable, set_executable};

use crate::{Shelf, SkillError, contents};

pub fn pack(skill: &Skill) -> Result<Vec<SkillFile>, SkillError> {
    let pack = |path: PathBuf| {
        let source = skill.folder.clone().unwrap_or_default().join(&path);
        let read = || Ok((fs::read(&source)?, is_executable(&source.metadata()?)));
        let (bytes, executable) = read().map_err(FileError::of("read", &source))?;
        Ok(SkillFile { path, base64: BASE64_STANDARD.encode(bytes), executable })
    };
    contents(skill)?.into_iter().map(pack).collect()
}

impl Shelf {
    /// Installs `parcel` as if from a folder with the name `folder`.
    pub fn unpack(
        &self,
        folder: &Path,
        parcel: &[SkillFile],
        replace: bool,
    ) -> Result<Skill, SkillError> {
        let staging =
            tempfile::tempdir().map_err(FileError::of("write in", &std::env::temp_dir()))?;
        let root = staging.path().join(inner(folder)?);
        files::create_dir(&root)?;
        for SkillFile { path, base64, executable } in parcel {
            let unusable = |why: String| SkillError::Unusable { path: path.clone(), why };
            let bytes =
                BASE64_STANDARD.decode(base64).map_err(|error| unusable(error.to_string()))?;
            let target = root.join(inner(path)?);
            files::create_dir(target.parent().unwrap_or(&root))?;
            let written =
                fs::write(&target, bytes).and_then(|()| set_executable(&target, *executable));
            written.map_err(|error| unusable(error.to_string()))?;
        }
        self.install(&root, replace)
    }
}

fn inner(path: &Path) -> Result<&Path, SkillError> {
    let is_plain = path.file_name().is_some()
        && path.components().all(|part| matches!(part, Component::Normal(_)));
    let why = "it is no path within the skill".to_owned();
    is_plain.then_some(path).ok_or_else(|| SkillError::Unusable { path: path.to_owned(), why })
}
