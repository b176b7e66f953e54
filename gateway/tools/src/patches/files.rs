//! The files of a plugin or a skill, as far as the agent may read them and propose changes.

use std::fs;
use std::path::{Path, PathBuf};

use hexis_contract::ExtensionKind;
use hexis_files::FileError;
use hexis_plugins::Plugins;
use hexis_skills::MANIFEST;
use hexis_text as text;

use crate::{Setup, ToolError};

pub(super) const MAX_BYTES: usize = 256 << 10;

pub(super) struct Extension {
    folder: PathBuf,
    /// Relative to the folder. The first is the main one.
    pub files: Vec<String>,
}

impl Extension {
    pub fn find(
        kind: ExtensionKind,
        name: &str,
        plugins: &Plugins,
        setup: &Setup,
    ) -> Result<Self, ToolError> {
        let (folder, mut files, main) = match kind {
            ExtensionKind::Plugin => {
                let found = plugins.folder().sources(name);
                let (folder, files) = found.map_err(|why| ToolError::NotFound(why.to_string()))?;
                (folder, files, format!("{name}.py"))
            }
            ExtensionKind::Skill => {
                let skill = setup.skill(name)?;
                let files = hexis_skills::contents(&skill)?;
                (
                    skill.folder.ok_or("that skill stands for an MCP server, and has no files")?,
                    files,
                    MANIFEST.into(),
                )
            }
        };
        files.sort_by_key(|file| *file != Path::new(&main));
        Ok(Self {
            folder,
            files: files.iter().filter_map(|it| Some(it.to_str()?.to_owned())).collect(),
        })
    }

    /// The file that is asked for, or else the main one, and its text as it is on the disk.
    pub fn read(&self, asked: Option<&str>) -> Result<(&str, String), ToolError> {
        let asked = asked.filter(|it| !it.is_empty());
        let file = self.files.iter().find(|it| asked.is_none_or(|asked| asked == *it));
        let file = file.ok_or_else(|| {
            ToolError::NotFound(format!(
                "there is no such file. There are: {}",
                text::join(&self.files)
            ))
        })?;
        let path = self.folder.join(file);
        if path.metadata().map_err(FileError::of("read", &path))?.len() > MAX_BYTES as u64 {
            return Err(format!("{file} is over {} KiB", MAX_BYTES >> 10).into());
        }
        Ok((file, fs::read_to_string(&path).map_err(FileError::of("read", &path))?))
    }

    /// A script stays one that can be run.
    pub fn write(&self, file: &str, contents: &str) -> Result<(), ToolError> {
        let path = self.folder.join(file);
        let mode = path.metadata().map_err(FileError::of("read", &path))?.permissions();
        hexis_files::replace(&path, contents.as_bytes())?;
        Ok(fs::set_permissions(&path, mode).map_err(FileError::of("write", &path))?)
    }
}
