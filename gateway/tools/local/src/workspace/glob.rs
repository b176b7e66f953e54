use std::ops::ControlFlow;
use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use rustix::io::Errno;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Workspace;
use super::resolve::{MAX_DEPTH, Place};
use super::walk::{Matches, Walk};
use crate::Error;

/// Alternatives nest, and are compiled by recursion.
const MAX_PATTERN_BYTES: usize = 1024;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GlobArgs {
    /// Such as `*` for one folder's entries, or `**/*.md` for matches at any depth.
    pub pattern: String,
    /// The folder to look in. The default is the whole workspace.
    pub path: Option<String>,
}

impl Workspace {
    pub fn glob(&self, args: GlobArgs, limit: usize) -> Result<String, Error> {
        let (leading, pattern) = split(args.pattern.trim_end_matches('/'));
        let matcher = compile("pattern", pattern)?;
        let levels = if pattern.contains("**") { MAX_DEPTH } else { pattern.split('/').count() };
        let path = Path::new(args.path.as_deref().unwrap_or_default()).join(leading);
        let state = self.state();
        let base = match self.resolve(&path, &state)? {
            Place::Folder(folder) => folder,
            Place::File { .. } => return Err(Error::io("list", &path)(Errno::NOTDIR)),
            Place::Missing { .. } => return Err(Error::io("list", &path)(Errno::NOENT)),
        };

        let (mut walk, mut matches) =
            (Walk::new(&state, levels.min(MAX_DEPTH)), Matches::new(limit));
        let end = walk.run(&base, &mut |entry| {
            if !entry.path.strip_prefix(&base.path).is_ok_and(|path| matcher.is_match(path)) {
                return ControlFlow::Continue(());
            }
            let mark = if entry.kind.is_dir() { "/" } else { "" };
            matches.add(&format!("{}{mark}", self.relative(&entry.path).display()))
        });
        Ok(matches.finish(end, walk.skipped))
    }
}

pub(super) fn compile(argument: &'static str, pattern: &str) -> Result<GlobSet, Error> {
    if pattern.is_empty() || pattern.len() > MAX_PATTERN_BYTES {
        return Err(Error::argument(
            argument,
            format!("must be 1 to {MAX_PATTERN_BYTES} bytes long"),
        ));
    }
    // A set reports a pattern that is too complex, where a single matcher panics.
    (GlobBuilder::new(pattern).literal_separator(true).build())
        .and_then(|glob| GlobSet::builder().add(glob).build())
        .map_err(|error| Error::argument(argument, format!("is not a glob: {}", error.kind())))
}

/// The folders before the first wildcard, which are a path like any other, and the rest.
fn split(pattern: &str) -> (&str, &str) {
    let wildcard = pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len());
    pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1))
}
