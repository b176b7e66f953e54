//! Files and folders that only this account can open.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsHandle;
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{GENERIC_READ, GENERIC_WRITE};
use windows_sys::Win32::Storage::FileSystem::{
    CREATE_NEW, CreateDirectoryW, CreateFileW, FILE_ATTRIBUTE_NORMAL, FILE_FLAG_BACKUP_SEMANTICS,
    FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE, READ_CONTROL,
};

use super::acl::{self, Private, Rights};
use super::{check, owned, wide};

/// What to do when a file cannot be opened.
pub const HOW_TO_INSPECT: &str =
    ". Check its rights with `icacls`, and that no other program has it open.";

/// Also its missing parents.
pub fn create_dir(path: &Path) -> io::Result<()> {
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    path.parent().map(create_dir).transpose()?;
    let (name, private) = (wide(path)?, Private::folder()?);
    // SAFETY: both arguments outlive the call.
    match check(unsafe { CreateDirectoryW(name.as_ptr(), &private.attributes()) }) {
        Err(_) if path.is_dir() => Ok(()),
        made => made,
    }
}

/// A new file in any folder, open to read and write.
pub fn create_file(path: &Path) -> io::Result<File> {
    let (name, private) = (wide(path)?, Private::file()?);
    let (access, share) =
        (GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE);
    // SAFETY: the arguments outlive the call, and its handle is new.
    let made = unsafe {
        owned(CreateFileW(
            name.as_ptr(),
            access,
            share,
            &private.attributes(),
            CREATE_NEW,
            FILE_ATTRIBUTE_NORMAL,
            null_mut(),
        ))
    };
    made.map(File::from)
}

/// For a file in a folder from [`create_dir`], whose ACL it inherits.
pub fn options() -> OpenOptions {
    File::options()
}

/// Whether other users have any right to it. Administrators do not count.
pub fn is_exposed(path: &Path) -> io::Result<bool> {
    let mut options = File::options();
    let file =
        options.access_mode(READ_CONTROL).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)?;
    Rights::of(file.as_handle())?.admit_others()
}

/// The commands that make a file or a folder private.
pub fn how_to_close(path: &Path) -> String {
    let (shown, user) = (path.display(), acl::user().unwrap_or_default());
    let rights = if path.is_dir() { "(OI)(CI)F" } else { "F" };
    format!(
        "icacls \"{shown}\" /reset, and then: icacls \"{shown}\" /inheritance:r /grant:r \"*{user}:{rights}\""
    )
}
