//! Files and folders that are made ready under another name. They may hold keys, so what a killed
//! process leaves behind is removed by a later one. A lock tells those from the ones still in use.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, Instant};

use hexis_system::{file, private};
use tempfile::{Builder, NamedTempFile};

use crate::entries::folder_of;

const PREFIX: &str = ".hexis-unfinished-";
/// In a folder. The folder itself is left for whoever works in it to lock.
const LOCK: &str = ".lock";
/// How long another process may keep a file from being replaced, as one that reads it does on Windows.
const BUSY_PATIENCE: Duration = Duration::from_secs(2);

/// A 0700 folder that vanishes when this is dropped.
#[cfg(unix)]
pub struct StagedFolder {
    folder: tempfile::TempDir,
    _lock: File,
}

/// An empty private folder among the system's temporary ones, for a program to work in. It lies inside
/// a staged one, so that the program can neither see the lock nor remove it.
#[cfg(unix)]
pub struct ScratchFolder {
    path: std::path::PathBuf,
    _around: StagedFolder,
}

/// An empty private file that can be renamed to `path`, and that vanishes if it never is.
pub fn stage(path: &Path) -> io::Result<NamedTempFile> {
    let staged = Builder::new().prefix(PREFIX).make_in(folder_of(path), private::create_file);
    let staged = staged.map_err(|error| match error.kind() {
        ErrorKind::NotFound => io::Error::new(ErrorKind::NotFound, "its folder does not exist"),
        kind => kind.into(),
    })?;
    // Where there are no locks, nothing is swept either.
    let _ = file::lock(staged.as_file());
    Ok(staged)
}

/// Gives a staged file its name, in the place of any that has it.
pub(crate) fn persist(mut staged: NamedTempFile, path: &Path) -> io::Result<File> {
    let began = Instant::now();
    loop {
        match staged.persist(path) {
            Err(failed) if file::is_busy(&failed.error) && began.elapsed() < BUSY_PATIENCE => {
                staged = failed.file;
                std::thread::sleep(Duration::from_millis(5));
            }
            done => return Ok(done?),
        }
    }
}

/// Removes what was staged beside `path` and abandoned.
pub fn sweep_beside(path: &Path) {
    for entry in fs::read_dir(folder_of(path)).into_iter().flatten().flatten() {
        if !entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
            continue;
        }
        // An empty one may be about to be locked, and holds nothing.
        let (has_contents, lock) = match entry.metadata() {
            Ok(found) if found.is_dir() => {
                let inside = fs::read_dir(entry.path()).into_iter().flatten();
                (inside.count() > 1, entry.path().join(LOCK))
            }
            found => (found.is_ok_and(|found| found.is_file() && found.len() > 0), entry.path()),
        };
        if has_contents && open_lock(&lock).is_ok_and(|file| file.try_lock().is_ok()) {
            let _ = crate::remove_all(&entry.path());
        }
    }
}

/// In a shared folder it may be another user's named pipe, whose opening would wait for ever.
fn open_lock(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        rustix::fs::OFlags::NONBLOCK.bits().cast_signed(),
    );
    options.read(true).open(path)
}

#[cfg(unix)]
impl ScratchFolder {
    pub fn new() -> io::Result<Self> {
        let around = StagedFolder::new(&std::env::temp_dir()).map_err(io::Error::other)?;
        let path = around.path().join("work");
        private::create_dir(&path)?;
        Ok(Self { path, _around: around })
    }

    /// Removes those of processes that were killed.
    pub fn sweep() {
        sweep_beside(&std::env::temp_dir().join(PREFIX));
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

#[cfg(unix)]
impl StagedFolder {
    pub fn new(parent: &Path) -> Result<Self, crate::FileError> {
        let make = || {
            let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
            let folder = Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent)?;
            let lock = File::create(folder.path().join(LOCK))?;
            let _ = lock.lock();
            sweep_beside(folder.path());
            Ok(Self { folder, _lock: lock })
        };
        make().map_err(crate::FileError::of("write in", parent))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn only_what_was_abandoned_is_swept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("target");
        let (mut file, inner) = (stage(&path).unwrap(), StagedFolder::new(folder.path()).unwrap());
        file.write_all(b"key").unwrap();
        fs::create_dir(folder.path().join(format!("{PREFIX}left"))).unwrap();
        let left = ["file", "left/key", "left/.lock"].map(|name| format!("{PREFIX}{name}"));
        for name in left.iter().map(String::as_str).chain(["target"]) {
            fs::write(folder.path().join(name), "key").unwrap();
        }
        fs::write(inner.path().join("key"), "key").unwrap();
        sweep_beside(&path);
        assert!(file.path().exists() && inner.path().exists() && path.exists());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }

    #[test]
    fn a_named_pipe_for_a_lock_holds_up_no_sweep() {
        let folder = tempfile::tempdir().unwrap();
        let left = folder.path().join(format!("{PREFIX}left"));
        fs::create_dir_all(left.join("work")).unwrap();
        let made = std::process::Command::new("mkfifo").arg(left.join(LOCK)).status();
        assert!(made.unwrap().success());
        sweep_beside(&left);
        assert!(!left.exists());
    }
}
