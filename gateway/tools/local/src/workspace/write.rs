use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::fs::{AtFlags, Mode, OFlags, Stat, fchmod, mkdirat, openat, renameat, unlinkat};
use rustix::io::Errno;
use schemars::JsonSchema;
use serde::Deserialize;

use super::resolve::{Folder, Place};
use super::{Workspace, attributes};
use crate::Error;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WriteArgs {
    /// The file, relative to the workspace. Missing folders are created.
    pub path: String,
    /// The whole content. It replaces what the file held.
    pub content: String,
}

impl Workspace {
    pub fn write_file(&self, args: WriteArgs) -> Result<String, Error> {
        let path = Path::new(&args.path);
        if args.path.ends_with('/') {
            return Err(Error::argument("path", "ends with a slash, so it names no file"));
        }
        let verb =
            if self.put(path, args.content.as_bytes(), false)? { "Replaced" } else { "Created" };
        Ok(format!("{verb} {path:?}: {} bytes.", args.content.len()))
    }

    /// Whether [`Self::put`] would replace a file. It fails for a path that leads to none.
    pub fn has_file(&self, path: &Path) -> Result<bool, Error> {
        match self.resolve(path, &self.state())? {
            Place::Folder(_) => Err(Error::Folder(path.to_owned())),
            Place::File { .. } => Ok(true),
            Place::Missing { .. } => Ok(false),
        }
    }

    /// Writes a file, and says whether there was one. That keeps its mode and its attributes.
    pub fn put(&self, path: &Path, content: &[u8], executable: bool) -> Result<bool, Error> {
        let _turn = take_turn();
        self.put_now(path, content, executable)
    }

    /// Writes `STEM.ENDING` or, if that is taken, `STEM-2.ENDING` and so on. Returns the path.
    pub fn put_new(&self, stem: &str, ending: &str, content: &[u8]) -> Result<String, Error> {
        let _turn = take_turn();
        let (mut path, mut number) = (format!("{stem}.{ending}"), 1);
        while self.has_file(Path::new(&path))? {
            number += 1;
            path = format!("{stem}-{number}.{ending}");
        }
        self.put_now(Path::new(&path), content, false).map(|_| path)
    }

    fn put_now(&self, path: &Path, content: &[u8], executable: bool) -> Result<bool, Error> {
        let state = self.state();
        let (folder, name, old) = match self.resolve(path, &state)? {
            Place::Folder(_) => return Err(Error::Folder(path.to_owned())),
            Place::File { folder, name } => {
                let old = folder.file(&name, &state)?;
                (folder, name, Some(old))
            }
            Place::Missing { mut folder, between, name } => {
                for name in between {
                    match mkdirat(&folder.fd, &name, Mode::from_raw_mode(0o777)) {
                        Ok(()) | Err(Errno::EXIST) => folder = folder.enter(&name, &state)?,
                        Err(errno) => return Err(Error::io("create", path)(errno)),
                    }
                }
                (folder, name, None)
            }
        };
        folder.replace(&name, content, old.as_ref(), executable)?;
        Ok(old.is_some())
    }
}

/// Two edits of one file at the same time would lose one of them.
pub(super) fn take_turn() -> MutexGuard<'static, ()> {
    static WRITING: Mutex<()> = Mutex::new(());
    WRITING.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Folder {
    /// A reader sees the old content or the new, and a failure leaves the old.
    pub(super) fn replace(
        &self,
        name: &OsStr,
        content: &[u8],
        old: Option<&(File, Stat)>,
        executable: bool,
    ) -> Result<(), Error> {
        let path = self.path.join(name);
        // A rename would not ask for the permission that writing in place does.
        if old.is_some_and(|(_, old)| old.st_mode & 0o222 == 0) {
            return Err(Error::ReadOnly(path));
        }
        let draft = format!(".hexis-{:016x}", rand::random::<u64>());
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mode = Mode::from_raw_mode(match (old, executable) {
            (Some(_), _) => 0o600,
            (None, false) => 0o666,
            (None, true) => 0o777,
        });
        let file = openat(&self.fd, &draft, flags, mode).map_err(Error::io("write", &path))?;
        fill(file.into(), content, old)
            .and_then(|()| Ok(renameat(&self.fd, &draft, &self.fd, name)?))
            .inspect_err(|_| _ = unlinkat(&self.fd, &draft, AtFlags::empty()))
            .map_err(Error::io("write", &path))
    }
}

fn fill(mut file: File, content: &[u8], old: Option<&(File, Stat)>) -> io::Result<()> {
    file.write_all(content)?;
    if let Some((replaced, old)) = old {
        // Only root may give a file away; for anyone else it becomes their own.
        let _ = std::os::unix::fs::fchown(&file, Some(old.st_uid), Some(old.st_gid));
        attributes::copy(replaced, &file)?;
        // New content does not inherit setuid or setgid, just as after a write in place.
        fchmod(&file, Mode::from_raw_mode(old.st_mode & 0o777))?;
    }
    file.sync_all()
}
