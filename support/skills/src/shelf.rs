//! The folder of installed skills.

use std::fs;
use std::path::{Path, PathBuf};

use hexis_contract::Skill;
use hexis_files::{self as files, FileError};
use hexis_text as text;

use crate::SkillError;

#[derive(Debug, Clone)]
pub struct Shelf(PathBuf);

impl Shelf {
    pub fn new(instance_folder: &Path) -> Self {
        Self(instance_folder.join("skills"))
    }

    pub fn is_empty(&self) -> bool {
        self.folders().is_empty()
    }

    /// By folder. One that cannot be read costs only itself.
    pub fn list(&self) -> Vec<Result<Skill, SkillError>> {
        self.folders().iter().map(|folder| crate::folder::read(folder)).collect()
    }

    /// Why each one that cannot be read cannot.
    pub fn problems(&self) -> Vec<String> {
        self.list().iter().filter_map(|skill| Some(skill.as_ref().err()?.to_string())).collect()
    }

    /// Copies the skill in the folder `source`, whole or not at all.
    pub fn install(&self, source: &Path, replace: bool) -> Result<Skill, SkillError> {
        let skill = crate::open(source)?;
        let source = skill.folder.as_deref().unwrap_or(source);
        let target = self.0.join(&skill.name);
        let earlier = self.folder_of(&skill.name);
        if earlier.is_some() && !replace {
            return Err(SkillError::Exists(skill.name));
        }
        let contents = crate::contents(&skill)?;
        files::create_dir(&self.0)?;
        let staging = tempfile::tempdir_in(&self.0).map_err(FileError::of("write in", &self.0))?;
        let staged = staging.path().join("new");
        for file in contents {
            let (from, to) = (source.join(&file), staged.join(&file));
            files::create_dir(to.parent().unwrap_or(&staged))?;
            fs::copy(&from, &to).map_err(FileError::of("copy", &from))?;
        }
        if let Some(earlier) = earlier {
            fs::rename(&earlier, staging.path().join("old"))
                .map_err(FileError::of("move", &earlier))?;
        }
        fs::rename(&staged, &target).map_err(FileError::of("write", &target))?;
        Ok(Skill { folder: Some(target), ..skill })
    }

    /// Of a skill that is a link, only the link goes.
    pub fn uninstall(&self, name: &str) -> Result<(), SkillError> {
        let folder = self.folder_of(name).ok_or_else(|| SkillError::Unknown(text::quote(name)))?;
        Ok(fs::remove_dir_all(&folder).map_err(FileError::of("remove", &folder))?)
    }

    /// Also of a skill that cannot be read any more.
    fn folder_of(&self, name: &str) -> Option<PathBuf> {
        self.folders().into_iter().find(|folder| match crate::folder::read(folder) {
            Ok(skill) => skill.name == name,
            Err(_) => folder.file_name() == Some(name.as_ref()),
        })
    }

    fn folders(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let shown = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
        let mut folders: Vec<_> =
            shown.map(|entry| entry.path()).filter(|it| it.is_dir()).collect();
        folders.sort();
        folders
    }
}
