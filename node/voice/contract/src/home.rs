//! The voice's files in the node's folder. None of them needs `hexis node init`.

use std::fs::File;
use std::path::{Path, PathBuf};

use hexis_files::{self as files, FileError, LockPath, LockState};

use crate::Settings;

#[derive(Debug, Clone)]
pub struct VoiceHome {
    folder: PathBuf,
}

impl VoiceHome {
    pub fn new(hexis_home: &Path) -> Self {
        Self { folder: hexis_home.join("node") }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn settings_path(&self) -> PathBuf {
        self.folder.join("voice.toml")
    }

    /// Where the wake phrase's references are.
    pub fn wake_folder(&self) -> PathBuf {
        self.folder.join("wake")
    }

    /// The log of the daemon, which has the helper's lines too.
    pub fn log_path(&self) -> PathBuf {
        self.folder.join("node.log")
    }

    /// Whether the daemon holds its lock.
    pub fn daemon_is_running(&self) -> Result<bool, FileError> {
        Ok(LockPath::<()>::new(&self.folder, "daemon").state()? != LockState::Free)
    }

    /// Whether `hexis node pause` is in force, which keeps the helper from running.
    pub fn is_paused(&self) -> bool {
        self.folder.join("paused").exists()
    }

    /// Whether a set-up has ever finished here.
    pub fn is_set_up(&self) -> bool {
        self.settings_path().exists()
    }

    /// The settings. Before any set-up they are the defaults, with everything off.
    pub fn settings(&self) -> Result<Settings, FileError> {
        Ok(files::read_toml(&self.settings_path())?.unwrap_or_default())
    }

    /// Changes the settings and returns them. A running daemon then restarts the helper.
    pub fn edit(&self, change: impl FnOnce(&mut Settings)) -> Result<Settings, FileError> {
        files::create_dir(&self.folder)?;
        // The file is replaced, so its folder carries the lock that keeps two edits apart.
        let folder = File::open(&self.folder).map_err(FileError::of("open", &self.folder))?;
        folder.lock().map_err(FileError::of("lock", &self.folder))?;
        let mut settings = self.settings()?;
        change(&mut settings);
        files::write_toml(&self.settings_path(), &settings)?;
        Ok(settings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everything_is_off_until_an_edit_says_otherwise() {
        let folder = tempfile::tempdir().unwrap();
        let home = VoiceHome::new(folder.path());
        let settings = home.settings().unwrap();
        assert!(!home.is_set_up() && !settings.enabled && !settings.wake.enabled);

        let edited = home.edit(|settings| settings.wake.threshold = Some(0.4)).unwrap();
        assert_eq!(home.settings().unwrap(), edited);
        assert!(home.is_set_up() && !edited.enabled);
    }

    #[test]
    fn a_misspelt_key_or_an_impossible_value_is_an_error_with_its_line() {
        let folder = tempfile::tempdir().unwrap();
        let home = VoiceHome::new(folder.path());
        files::create_dir(home.folder()).unwrap();
        for bad in ["[wake]\nenable = true", "[wake]\nthreshold = 7.0", "\nwhisper = 'huge'"] {
            std::fs::write(home.settings_path(), bad).unwrap();
            let error = home.settings().unwrap_err().to_string();
            assert!(error.contains("voice.toml is damaged: line 2"), "{error}");
        }
    }
}
