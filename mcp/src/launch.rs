//! How a server is reached.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use url::Url;

#[derive(Clone, PartialEq, Eq)]
pub enum Launch {
    Program(Program),
    Remote(Remote),
}

/// A server on stdio.
#[derive(Clone, PartialEq, Eq)]
pub struct Program {
    pub argv: Vec<OsString>,
    /// All that it gets.
    pub env: BTreeMap<OsString, OsString>,
    pub cwd: PathBuf,
    /// Replace it after any call that it left unanswered, even if it still answers others.
    pub disposable: bool,
}

/// A server on streamable HTTP.
#[derive(Clone, PartialEq, Eq)]
pub struct Remote {
    pub url: Url,
    pub headers: BTreeMap<String, String>,
    /// It is known to work without a session, so that hanging up cancels a call.
    pub stateless: bool,
}
