//! The folder of installed skills.

use std::fs;
use std::path::{Path, PathBuf};

use hexis_files::{self as files, FileError};
use hexis_text as text;
use walkdir::WalkDir;

use crate::{MANIFEST, Skill, SkillError, manifest};

const MAX_MANIFEST: u64 = 1 << 20;
const MAX_FILES: usize = 5000;
pub const MAX_BYTES: u64 = 64 << 20;
/// What a checkout or a run leaves in a skill's folder.
const LITTER: [&str; 5] = [".git", ".venv", ".DS_Store", "__pycache__", "node_modules"];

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
        self.folders().iter().map(|folder| Skill::read(folder)).collect()
    }

    /// Copies the skill in the folder `source`, whole or not at all.
    pub fn install(&self, source: &Path, replace: bool) -> Result<Skill, SkillError> {
        let skill = Skill::open(source)?;
        let source = skill.folder.as_deref().unwrap_or(source);
        let target = self.0.join(&skill.name);
        let earlier = self.folder_of(&skill.name);
        if earlier.is_some() && !replace {
            return Err(SkillError::Exists(skill.name));
        }
        let contents = skill.files()?;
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
        self.folders().into_iter().find(|folder| match Skill::read(folder) {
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

impl Skill {
    /// The skill in a folder, which may be named by its `SKILL.md`.
    pub fn open(source: &Path) -> Result<Self, SkillError> {
        let source = source.canonicalize().map_err(FileError::of("read", source))?;
        Self::read(source.parent().filter(|_| source.ends_with(MANIFEST)).unwrap_or(&source))
    }

    fn read(folder: &Path) -> Result<Self, SkillError> {
        let path = folder.join(MANIFEST);
        let source = match path.metadata() {
            Ok(file) if file.len() > MAX_MANIFEST => Err("it is over 1 MiB"),
            Ok(file) if file.is_file() => Ok(files::read(&path)?.unwrap_or_default()),
            _ => Err("there is no such file. A skill is a folder that holds one."),
        };
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        match source.map_err(str::to_owned).and_then(|source| manifest::parse(&source, &name)) {
            Ok(skill) => Ok(Self { folder: Some(folder.to_owned()), ..skill }),
            Err(why) => Err(SkillError::Unusable { path, why }),
        }
    }

    /// Its files, relative to its folder. A link must lead to another of them, since the model
    /// could otherwise be handed any file of the user's.
    pub fn files(&self) -> Result<Vec<PathBuf>, SkillError> {
        let Some(folder) = &self.folder else { return Ok(Vec::new()) };
        let root = folder.canonicalize().map_err(FileError::of("read", folder))?;
        let unusable = |path: &Path, why: String| SkillError::Unusable { path: path.into(), why };
        let walk = WalkDir::new(&root).follow_links(true).sort_by_file_name().min_depth(1);
        let (mut found, mut bytes) = (Vec::new(), 0);
        for entry in
            walk.into_iter().filter_entry(|it| LITTER.iter().all(|name| it.file_name() != *name))
        {
            let entry = entry.map_err(|error| unusable(folder, error.to_string()))?;
            let path = entry.path();
            if entry.path_is_symlink() && !path.canonicalize().is_ok_and(|to| to.starts_with(&root))
            {
                return Err(unusable(path, "it is a link that leads out of the skill".to_owned()));
            }
            if entry.file_type().is_file() {
                bytes += entry.metadata().map_or(0, |file| file.len());
                found.extend(path.strip_prefix(&root).map(Path::to_owned));
            }
            if found.len() > MAX_FILES || bytes > MAX_BYTES {
                let why =
                    format!("a skill takes at most {MAX_FILES} files and {} MiB", MAX_BYTES >> 20);
                return Err(unusable(folder, why));
            }
        }
        Ok(found)
    }
}
