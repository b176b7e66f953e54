//! Reading one skill's folder.

use std::path::{Path, PathBuf};

use hexis_contract::Skill;
use hexis_files::{self as files, FileError};
use walkdir::WalkDir;

use crate::{MANIFEST, SkillError, manifest};

const MAX_MANIFEST: u64 = 1 << 20;
const MAX_FILES: usize = 5000;
pub const MAX_BYTES: u64 = 64 << 20;
/// What a checkout or a run leaves in a skill's folder.
const LITTER: [&str; 5] = [".git", ".venv", ".DS_Store", "__pycache__", "node_modules"];

/// The skill in a folder, which may be named by its `SKILL.md`.
pub fn open(source: &Path) -> Result<Skill, SkillError> {
    let source = source.canonicalize().map_err(FileError::of("read", source))?;
    read(source.parent().filter(|_| source.ends_with(MANIFEST)).unwrap_or(&source))
}

pub(crate) fn read(folder: &Path) -> Result<Skill, SkillError> {
    let path = folder.join(MANIFEST);
    let source = match path.metadata() {
        Ok(file) if file.len() > MAX_MANIFEST => Err("it is over 1 MiB"),
        Ok(file) if file.is_file() => Ok(files::read(&path)?.unwrap_or_default()),
        _ => Err("there is no such file. A skill is a folder that holds one."),
    };
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    match source.map_err(str::to_owned).and_then(|source| manifest::parse(&source, &name)) {
        Ok(skill) => Ok(Skill { folder: Some(folder.to_owned()), ..skill }),
        Err(why) => Err(SkillError::Unusable { path, why }),
    }
}

/// Its files, relative to its folder. A link must lead to another of them, since the model
/// could otherwise be handed any file of the user's.
pub fn contents(skill: &Skill) -> Result<Vec<PathBuf>, SkillError> {
    let Some(folder) = &skill.folder else { return Ok(Vec::new()) };
    let root = folder.canonicalize().map_err(FileError::of("read", folder))?;
    let unusable = |path: &Path, why: String| SkillError::Unusable { path: path.into(), why };
    let walk = WalkDir::new(&root).follow_links(true).sort_by_file_name().min_depth(1);
    let (mut found, mut bytes) = (Vec::new(), 0);
    for entry in
        walk.into_iter().filter_entry(|it| LITTER.iter().all(|name| it.file_name() != *name))
    {
        let entry = entry.map_err(|error| unusable(folder, error.to_string()))?;
        let path = entry.path();
        if entry.path_is_symlink() && !path.canonicalize().is_ok_and(|to| to.starts_with(&root)) {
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
