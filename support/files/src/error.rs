use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use hexis_system::private;

/// Something on this machine's disk is in the way.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot {action} {}: {source}{}", path.display(), advice(source))]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("other users can read {}, which is a secret. Run: {}", path.display(), private::how_to_close(path))]
    Exposed { path: PathBuf },
    #[error("{} is damaged: {detail}\nMend the file, or restore it from a backup.", path.display())]
    Damaged { path: PathBuf, detail: String },
}

impl FileError {
    /// Makes the argument for `map_err`; `action` completes "cannot …".
    pub fn of(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }

    pub fn is(&self, kind: ErrorKind) -> bool {
        matches!(self, Self::Io { source, .. } if source.kind() == kind)
    }
}

fn advice(error: &io::Error) -> &'static str {
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            ". The disk is full: free some space and try again."
        }
        ErrorKind::PermissionDenied => private::HOW_TO_INSPECT,
        ErrorKind::InvalidData => ". Save it as UTF-8 text.",
        _ => "",
    }
}
