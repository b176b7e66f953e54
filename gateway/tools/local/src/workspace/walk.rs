//! Visits what is beneath a folder, in order of name, and collects the lines of a search.

use std::ffi::{OsStr, OsString};
use std::ops::ControlFlow;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::fs::{AtFlags, Dir, FileType, Stat, statat};

use super::State;
use super::resolve::Folder;
use crate::text::{self, NOTE_ROOM};

/// A blocking search cannot be cancelled, so it has to end by itself.
const PATIENCE: Duration = Duration::from_secs(10);
/// A folder's names are held in memory to be sorted.
const MAX_NAMES: usize = 100_000;

pub(super) struct Entry<'a> {
    pub(super) folder: &'a Folder,
    pub(super) name: &'a OsStr,
    pub(super) path: PathBuf,
    pub(super) kind: FileType,
    pub(super) stat: Stat,
}

/// Follows no link, so it sees nothing twice and nothing outside.
pub(super) struct Walk<'a> {
    state: &'a State,
    levels: usize,
    pub(super) deadline: Instant,
    /// Folders that were not read, or not to their end.
    pub(super) skipped: usize,
    /// The last entry that was left out as Hexis's own state.
    pub(super) hidden: Option<PathBuf>,
}

pub(super) enum Stop {
    Full,
    Late,
}

impl<'a> Walk<'a> {
    pub(super) fn new(state: &'a State, levels: usize) -> Self {
        Self { state, levels, deadline: Instant::now() + PATIENCE, skipped: 0, hidden: None }
    }

    pub(super) fn run(
        &mut self,
        folder: &Folder,
        visit: &mut dyn FnMut(Entry) -> ControlFlow<Stop>,
    ) -> ControlFlow<Stop> {
        for name in &self.names(folder) {
            if Instant::now() > self.deadline {
                return ControlFlow::Break(Stop::Late);
            }
            let Ok(stat) = statat(&folder.fd, name, AtFlags::SYMLINK_NOFOLLOW) else { continue };
            let (path, kind) = (folder.path.join(name), FileType::from_raw_mode(stat.st_mode));
            if self.state.covers(&path, Some(&stat)) {
                self.hidden = Some(path);
                continue;
            }
            visit(Entry { folder, name, path, kind, stat })?;
            // Git's objects would fill a search before it got to the files.
            if kind.is_dir() && self.levels > 1 && name != ".git" {
                let Ok(child) = folder.enter(name, self.state) else {
                    self.skipped += 1;
                    continue;
                };
                self.levels -= 1;
                self.run(&child, visit)?;
                self.levels += 1;
            }
        }
        ControlFlow::Continue(())
    }

    fn names(&mut self, folder: &Folder) -> Vec<OsString> {
        let entries = Dir::read_from(&folder.fd).inspect_err(|_| self.skipped += 1);
        let mut names: Vec<_> = (entries.into_iter().flatten().map_while(Result::ok))
            .map(|entry| OsStr::from_bytes(entry.file_name().to_bytes()).to_owned())
            .filter(|name| name != "." && name != "..")
            .take(MAX_NAMES)
            .collect();
        self.skipped += usize::from(names.len() == MAX_NAMES);
        names.sort();
        names
    }
}

pub(super) struct Matches {
    text: String,
    limit: usize,
}

impl Matches {
    pub(super) fn new(limit: usize) -> Self {
        Self { text: String::new(), limit }
    }

    pub(super) fn add(&mut self, line: &str) -> ControlFlow<Stop> {
        if self.text.len() + line.len() + NOTE_ROOM >= self.limit {
            return ControlFlow::Break(Stop::Full);
        }
        self.text.extend([line, "\n"]);
        ControlFlow::Continue(())
    }

    pub(super) fn finish(self, end: ControlFlow<Stop>, skipped: usize) -> String {
        let note = match end.break_value() {
            Some(Stop::Full) => {
                "Cut: there are more matches. Narrow the pattern or the path.".into()
            }
            Some(Stop::Late) => format!("Cut after {PATIENCE:?} of searching. Narrow the path."),
            None if skipped > 0 => format!(
                "No other matches, but skipped {skipped} too large or unreadable. \
                 To search a large file, give it as the path."
            ),
            None if self.text.is_empty() => "No matches.".into(),
            None => return self.text,
        };
        text::noted(&self.text, &note, self.limit)
    }
}
