//! The `plugins` folder of an instance.

use std::fs;
use std::path::{Path, PathBuf};

use hexis_files::{self as files, FileError};
use hexis_text as text;
use tempfile::TempPath;

const TEMPLATE: &str = include_str!("template.py");

macro_rules! host {
    ($($path:literal),+) => { &[$(($path, include_str!(concat!("../host/", $path)))),+] };
}
const HOST: &[(&str, &str)] = host![
    "__main__.py",
    "hexis_host/__init__.py",
    "hexis_host/api.py",
    "hexis_host/loader.py",
    "hexis_host/routes.py",
    "hexis_host/tools.py",
    "hexis_host/wire.py"
];

#[derive(Debug, Clone)]
pub struct Folder(PathBuf);

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{0} is not a plugin's name. Use 1 to 64 letters, digits, dashes and underscores.")]
    BadName(String),
    #[error("{} exists already", .0.display())]
    Exists(PathBuf),
    #[error("there is no {}. A plugin's file has the name of its folder.", .0.display())]
    Missing(PathBuf),
}

impl Folder {
    pub fn new(instance_folder: &Path) -> Self {
        Self(instance_folder.join("plugins"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Writes a plugin with one tool, and returns its file.
    pub fn create(&self, name: &str) -> Result<PathBuf, FolderError> {
        let file = self.planned(name)?;
        if file.exists() {
            return Err(FolderError::Exists(file));
        }
        files::create_dir(&self.0.join(name))?;
        let source = TEMPLATE.replace("\"NAME\"", &format!("\"{name}\""));
        files::create(&file, source.as_bytes())?;
        Ok(file)
    }

    /// A leading dot or underscore switches a plugin off. A loose file is listed, for its error.
    pub fn names(&self) -> Vec<String> {
        let name = |entry: fs::DirEntry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            let name = if entry.path().is_dir() { &name } else { name.strip_suffix(".py")? };
            (!name.starts_with(['.', '_'])).then(|| name.to_owned())
        };
        let mut names: Vec<_> =
            fs::read_dir(&self.0).into_iter().flatten().flatten().filter_map(name).collect();
        names.sort();
        names.dedup();
        names
    }

    /// A plugin's folder, and the names of the Python files in it.
    pub fn sources(&self, name: &str) -> Result<(PathBuf, Vec<PathBuf>), FolderError> {
        let folder = self.file_of(name).map(|_| self.0.join(name))?;
        let entries = fs::read_dir(&folder).map_err(FileError::of("read", &folder))?.flatten();
        let files = entries.map(|entry| PathBuf::from(entry.file_name()));
        let mut files: Vec<_> = files.filter(|it| it.extension() == Some("py".as_ref())).collect();
        files.sort();
        Ok((folder, files))
    }

    pub(crate) fn file_of(&self, name: &str) -> Result<PathBuf, FolderError> {
        let file = self.planned(name)?;
        if file.is_file() { Ok(file) } else { Err(FolderError::Missing(file)) }
    }

    /// That of the plugins' own virtual environment, once there is one.
    pub(crate) fn python(&self) -> PathBuf {
        Some(self.0.join(".venv/bin/python")).filter(|own| own.exists()).unwrap_or("python3".into())
    }

    /// The host's folder, and an empty file for one plugin's source.
    pub(crate) fn prepare_host(&self) -> Result<(PathBuf, TempPath), FileError> {
        let host = self.scratch();
        files::create_dir(&host.join("hexis_host"))?;
        for (name, source) in HOST {
            let path = host.join(name);
            if files::read(&path)?.as_deref() != Some(source) {
                files::replace(&path, source.as_bytes())?;
            }
        }
        let source =
            files::stage(&host.join("source")).map_err(FileError::of("write in", &host))?;
        Ok((host, source.into_temp_path()))
    }

    /// Removes what an earlier gateway left.
    pub(crate) fn clear_scratch(&self) {
        let _ = fs::remove_dir_all(self.scratch());
    }

    fn scratch(&self) -> PathBuf {
        self.0.join(".host")
    }

    fn planned(&self, name: &str) -> Result<PathBuf, FolderError> {
        let is_plain =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        if !is_plain || name.len() > 64 || !name.starts_with(char::is_alphanumeric) {
            return Err(FolderError::BadName(text::quote(name)));
        }
        Ok(self.0.join(name).join(format!("{name}.py")))
    }
}
