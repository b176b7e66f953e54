//! The one folder that the file tools and the shell work in.

mod attributes;
mod edit;
mod glob;
mod grep;
mod read;
mod resolve;
mod state;
mod walk;
mod write;

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path, PathBuf};

pub use edit::{EditArgs, LinesArgs};
pub use glob::GlobArgs;
pub use grep::GrepArgs;
pub use read::ReadArgs;
pub use write::WriteArgs;

use crate::Error;
use state::{State, real};

/// The file tools block, so async callers run them in `spawn_blocking`.
#[derive(Debug, Clone)]
pub struct Workspace {
    /// With every link resolved.
    root: PathBuf,
    /// As the operator wrote it, which is how absolute paths may spell it too.
    alias: PathBuf,
    hidden: Vec<PathBuf>,
}

impl Workspace {
    /// Creates `root` if it is missing. `hidden` is Hexis's own state, which need not exist yet. No
    /// tool reaches it, even when `root` contains it.
    pub fn open(root: &Path, hidden: &[PathBuf]) -> Result<Self, Error> {
        let unusable = |source| Error::NoWorkspace { path: root.to_owned(), source };
        let alias = path::absolute(root).map_err(unusable)?;
        let hidden: Vec<_> =
            hidden.iter().map(path::absolute).collect::<Result<_, _>>().map_err(unusable)?;
        let planned = real(&alias);
        if hidden.iter().any(|hidden| planned.starts_with(real(hidden))) {
            return Err(Error::WorkspaceInState(root.to_owned()));
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&planned).map_err(unusable)?;
        Ok(Self { root: planned.canonicalize().map_err(unusable)?, alias, hidden })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// For a copy of all that is at `path`: that path relative to the workspace, and what the copy
    /// must keep out of. `None` if the path is elsewhere, holds Hexis's own state, or lies in that.
    pub fn for_copy<'a>(&self, path: &'a Path) -> Option<(&'a Path, Vec<PathBuf>)> {
        let inside =
            [&self.root, &self.alias].into_iter().find_map(|root| path.strip_prefix(root).ok());
        let path = inside.or(path.is_relative().then_some(path))?;
        let (whole, mut barred) = (real(&self.root.join(path)), self.state().paths);
        barred.push(state::PROCESSES.into());
        let overlaps = |state: &PathBuf| state.starts_with(&whole) || whole.starts_with(state);
        (!barred.iter().any(overlaps)).then_some((path, barred))
    }

    /// Taken anew for each call, since the state's files come and go.
    fn state(&self) -> State {
        State::of(&self.hidden)
    }
}

/// What confining a shell needs to know.
#[cfg(target_os = "linux")]
impl Workspace {
    pub(crate) fn state_paths(&self) -> Vec<PathBuf> {
        self.state().paths
    }

    /// A part of the state that a program with all rights to the workspace could read or replace.
    pub(crate) fn exposed_state(&self) -> Option<PathBuf> {
        // A link on the way to the state is enough, since it could be pointed elsewhere.
        let passes_through =
            |hidden: &&PathBuf| hidden.ancestors().any(|step| real(step).starts_with(&self.root));
        if let Some(hidden) = self.hidden.iter().find(passes_through) {
            return Some(hidden.clone());
        }
        let state = self.state();
        if state.hard_linked().is_empty() {
            return None;
        }
        let mut walk = walk::Walk::new(&state, resolve::MAX_DEPTH);
        let _ = walk.run(&self.top().ok()?, &mut |_| std::ops::ControlFlow::Continue(()));
        walk.hidden
    }
}
