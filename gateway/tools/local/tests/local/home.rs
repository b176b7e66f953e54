//! A home folder with a workspace, Hexis's state and a private file in it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use hexis_local::{Error, Workspace};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{LIMIT, args};

pub const SECRET: &str = "swordfish";

pub struct Home {
    folder: TempDir,
    pub workspace: Workspace,
}

impl Home {
    pub fn new() -> Self {
        Self::with_workspace("work")
    }

    pub fn with_workspace(root: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let hidden =
            [".hexis", "cache/hexis", "data/hexis.db"].map(|path| folder.path().join(path));
        let workspace = Workspace::open(&folder.path().join(root), &hidden).unwrap();
        let home = Self { folder, workspace };
        for path in [".hexis/key", "data/hexis.db", "data/hexis.db-wal"] {
            home.put(path, SECRET);
        }
        home
    }

    pub fn at(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        fs::write(self.at(path), content).unwrap();
    }

    pub fn get(&self, path: &str) -> String {
        fs::read_to_string(self.at(path)).unwrap()
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        symlink(target, self.at(path)).unwrap();
    }

    pub fn mode(&self, path: &str) -> u32 {
        fs::metadata(self.at(path)).unwrap().permissions().mode() & 0o7777
    }

    pub fn set_mode(&self, path: &str, mode: u32) {
        fs::set_permissions(self.at(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn read(&self, path: &str) -> Result<String, Error> {
        self.workspace.read_file(args(json!({"path": path})), LIMIT)
    }

    pub fn write(&self, path: &str, content: &str) -> Result<String, Error> {
        self.workspace.write_file(args(json!({"path": path, "content": content})))
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) -> Result<String, Error> {
        self.workspace.edit_file(args(json!({"path": path, "old_text": old, "new_text": new})))
    }

    pub fn glob(&self, pattern: &str) -> Result<String, Error> {
        self.workspace.glob(args(json!({"pattern": pattern})), LIMIT)
    }

    pub fn grep(&self, arguments: Value) -> Result<String, Error> {
        self.workspace.grep(args(arguments), LIMIT)
    }

    /// What each file tool makes of `path`.
    pub fn every_tool(&self, path: &str) -> [Result<String, Error>; 5] {
        [
            self.read(path),
            self.grep(json!({"pattern": ".", "path": path})),
            self.glob(&format!("{path}/*")),
            self.edit(path, SECRET, "changed"),
            self.write(path, "changed"),
        ]
    }
}
