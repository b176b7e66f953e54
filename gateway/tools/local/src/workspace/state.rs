//! Recognises Hexis's own state under any of its names.

use std::cell::OnceCell;
use std::fs;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{FileType, Stat};

/// SQLite keeps recent rows beside a database, in files that come and go.
const SUFFIXES: [&str; 4] = ["", "-journal", "-shm", "-wal"];
/// Shows the gateway's environment and memory to a workspace that is the whole disk.
pub(super) const PROCESSES: &str = "/proc";

pub(super) struct State {
    pub(super) paths: Vec<PathBuf>,
    /// A bind mount, or a disk that ignores case, gives the same folder another path.
    tops: Vec<Stat>,
    hard_linked: OnceCell<Vec<Stat>>,
}

impl State {
    pub(super) fn of(hidden: &[PathBuf]) -> Self {
        let spellings = |path: PathBuf| {
            SUFFIXES.map(|suffix| {
                let mut path = path.clone().into_os_string();
                path.push(suffix);
                PathBuf::from(path)
            })
        };
        let paths: Vec<_> = hidden.iter().map(|path| real(path)).flat_map(spellings).collect();
        let tops = paths.iter().filter_map(|path| rustix::fs::stat(path).ok()).collect();
        Self { paths, tops, hard_linked: OnceCell::new() }
    }

    /// `path` is absolute and has no links in it; `stat` is what is there, if anything.
    pub(super) fn covers(&self, path: &Path, stat: Option<&Stat>) -> bool {
        let is_among = |known: &[Stat], stat: &Stat| {
            known.iter().any(|known| (known.st_dev, known.st_ino) == (stat.st_dev, stat.st_ino))
        };
        path.starts_with(PROCESSES)
            || self.paths.iter().any(|hidden| path.starts_with(hidden))
            || stat.is_some_and(|stat| {
                is_among(&self.tops, stat)
                    || has_other_names(stat) && is_among(self.hard_linked(), stat)
            })
    }

    /// The state's files that have a second name somewhere.
    pub(super) fn hard_linked(&self) -> &[Stat] {
        self.hard_linked.get_or_init(|| {
            let (mut found, mut pending) = (Vec::new(), self.paths.clone());
            while let Some(path) = pending.pop() {
                let Ok(stat) = rustix::fs::lstat(&path) else { continue };
                if FileType::from_raw_mode(stat.st_mode).is_dir() {
                    let entries = fs::read_dir(path).into_iter().flatten().flatten();
                    pending.extend(entries.map(|entry| entry.path()));
                } else if has_other_names(&stat) {
                    found.push(stat);
                }
            }
            found
        })
    }
}

fn has_other_names(stat: &Stat) -> bool {
    stat.st_nlink > 1 && FileType::from_raw_mode(stat.st_mode).is_file()
}

/// An absolute path with the links resolved in as much of it as exists.
pub(super) fn real(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut so_far, component| {
        match component {
            Component::ParentDir => drop(so_far.pop()),
            _ => so_far.push(component),
        }
        so_far.canonicalize().unwrap_or(so_far)
    })
}
