use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use hexis_policy::address::InvalidException;

const OTHER_WORKSPACE: &str = "hexis config set tools.workspace_path FOLDER";

/// Why a tool did nothing. Both the model and the operator read these.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {path:?} as the workspace: {source}. Choose another: {OTHER_WORKSPACE}")]
    NoWorkspace { path: PathBuf, source: io::Error },
    #[error("the workspace {0:?} is inside Hexis's own state. Choose another: {OTHER_WORKSPACE}")]
    WorkspaceInState(PathBuf),
    #[error("{path:?} leads outside the workspace. Use a path inside {root:?}.")]
    Outside { path: PathBuf, root: PathBuf },
    #[error("{0:?} is Hexis's own state, which no tool may reach. Use another path.")]
    Hidden(PathBuf),
    #[error("{0:?} is a folder. List it with glob, and name a file.")]
    Folder(PathBuf),
    #[error("{0:?} is a pipe, a socket or a device. Name a regular file.")]
    Special(PathBuf),
    #[error(
        "{path:?} is {media_type}, and not text. Convert it with the shell, or ask the user for its text."
    )]
    Binary { path: PathBuf, media_type: &'static str },
    #[error("{0:?} is read-only. Write to another file, or ask the user to make it writable.")]
    ReadOnly(PathBuf),
    #[error("cannot {action} {path:?}: {source}. {}", advice(source))]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{path:?} is too large: this stops at {mib} MiB. Use the shell for it.")]
    TooLarge { path: PathBuf, mib: usize },
    #[error(
        "{path:?} {why}, so the transcription service would refuse it. Convert it, or name a node."
    )]
    Upload { path: PathBuf, why: &'static str },
    #[error("{host} did not transcribe it ({cause}). {advice}")]
    Transcription { host: String, cause: String, advice: &'static str },
    #[error("{path:?} ends at line {lines}. Use a smaller offset.")]
    PastTheEnd { path: PathBuf, lines: usize },
    #[error(
        "old_text is not in {0:?}, so nothing changed. Read the file and copy the text exactly."
    )]
    NoMatch(PathBuf),
    #[error(
        "old_text is in {0:?} more than once, so nothing changed. \
         Include more of the text around it, or set replace_all."
    )]
    Ambiguous(PathBuf),
    #[error("{name} {problem}. Correct it and call again.")]
    Argument { name: &'static str, problem: String },

    #[error(
        "the shell is off, because it cannot be confined here: {0}. To run commands with all the \
         rights of the gateway's account: hexis config set shell.unconfined true"
    )]
    Unconfinable(String),
    #[error(
        "the shell cannot be kept from Hexis's own state, because the workspace holds {0:?}. \
         Give the workspace a folder of its own: {OTHER_WORKSPACE}"
    )]
    StateInWorkspace(PathBuf),
    #[error(
        "cannot run the shell: {0}. Check that the workspace and the temporary folder are usable, \
         and put a very long command in a script."
    )]
    Shell(io::Error),
    #[error("cannot start ssh: {0}. Install OpenSSH's client on the gateway.")]
    Ssh(io::Error),
    #[error("cannot reach {host}: {cause}. Nothing was run, there or here.")]
    Unreached { host: String, cause: String },

    #[error(
        "{host} is at {address}, which is not a public address. To allow it, the operator adds \
         {host}:{port} to the setting web.allow_private."
    )]
    Private { host: String, port: u16, address: IpAddr },
    #[error("{0}. Give web.allow_private entries such as nas.lan, nas.lan:8080 or 10.0.0.0/24.")]
    Exception(#[from] InvalidException),
    #[error("cannot fetch from {host}: {cause}. Check the address, or try again later.")]
    Fetch { host: String, cause: String },
    #[error(
        "the page is {0:?}, and only HTML, text and JSON can be read. Look for another version."
    )]
    NotText(String),
    #[error("{0}")]
    Browser(String),
    #[error("the search on {engine} failed: {cause}. {advice}")]
    Search { engine: &'static str, cause: String, advice: &'static str },
}

impl Error {
    /// Makes the argument for `map_err`; `action` completes "cannot …".
    pub(crate) fn io<E: Into<io::Error>>(
        action: &'static str,
        path: &Path,
    ) -> impl Fn(E) -> Self + Copy {
        move |source| Self::Io { action, path: path.to_owned(), source: source.into() }
    }

    pub(crate) fn argument(name: &'static str, problem: impl Into<String>) -> Self {
        Self::Argument { name, problem: problem.into() }
    }
}

fn advice(error: &io::Error) -> &'static str {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => "See what is there with glob.",
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "Free some space and try again.",
        ErrorKind::PermissionDenied => "Check its owner and mode with `ls -ld`.",
        _ => "Check the path and try again.",
    }
}
