use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::time::Instant;

use regex::bytes::{Regex, RegexBuilder};
use rustix::io::Errno;
use schemars::JsonSchema;
use serde::Deserialize;

use super::resolve::{MAX_DEPTH, Place};
use super::walk::{Matches, Stop, Walk};
use super::{Workspace, glob};
use crate::Error;

/// One disk image in a folder would use up the time of the whole search.
const MAX_FILE_BYTES: i64 = 16 << 20;
/// A longer line is searched in pieces.
const MAX_LINE_BYTES: u64 = 1 << 20;
const EXCERPT_BYTES: usize = 300;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GrepArgs {
    /// A regular expression, matched against each line.
    pub pattern: String,
    /// The file or folder to search. The default is the whole workspace.
    pub path: Option<String>,
    /// Search only the files that match this, such as `*.md`.
    pub glob: Option<String>,
    /// Treat upper and lower case alike.
    pub ignore_case: Option<bool>,
}

struct Search {
    pattern: Regex,
    deadline: Instant,
    matches: Matches,
    skipped: usize,
}

impl Workspace {
    pub fn grep(&self, args: GrepArgs, limit: usize) -> Result<String, Error> {
        let pattern = RegexBuilder::new(&args.pattern)
            .case_insensitive(args.ignore_case == Some(true))
            .build()
            .map_err(invalid_pattern)?;
        let filter = match args.glob.as_deref().unwrap_or_default() {
            "" => glob::compile("glob", "**"),
            path if path.contains('/') => glob::compile("glob", path.trim_start_matches("./")),
            name => glob::compile("glob", &format!("**/{name}")),
        }?;
        let path = Path::new(args.path.as_deref().unwrap_or_default());
        let state = self.state();
        let mut walk = Walk::new(&state, MAX_DEPTH);
        let mut search =
            Search { pattern, deadline: walk.deadline, matches: Matches::new(limit), skipped: 0 };

        let end = match self.resolve(path, &state)? {
            Place::Missing { .. } => return Err(Error::io("search", path)(Errno::NOENT)),
            Place::File { folder, name } => {
                search.file(folder.file(&name, &state)?.0, self.relative(&folder.path.join(name)))
            }
            Place::Folder(base) => walk.run(&base, &mut |entry| {
                let wanted =
                    entry.path.strip_prefix(&base.path).is_ok_and(|path| filter.is_match(path));
                if !wanted || !entry.kind.is_file() {
                    return ControlFlow::Continue(());
                }
                if entry.stat.st_size <= MAX_FILE_BYTES
                    && let Ok((file, _)) = entry.folder.file(entry.name, &state)
                {
                    return search.file(file, self.relative(&entry.path));
                }
                search.skipped += 1;
                ControlFlow::Continue(())
            }),
        };
        Ok(search.matches.finish(end, search.skipped + walk.skipped))
    }
}

impl Search {
    fn file(&mut self, file: File, path: &Path) -> ControlFlow<Stop> {
        let (mut file, mut piece, mut number) = (BufReader::new(file), Vec::new(), 1_u64);
        while Instant::now() <= self.deadline {
            piece.clear();
            let read = file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut piece);
            if !matches!(read, Ok(1..)) {
                self.skipped += usize::from(read.is_err());
                return ControlFlow::Continue(());
            }
            let line = piece.strip_suffix(b"\n").unwrap_or(&piece);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            if let Some(found) = self.pattern.find(line) {
                let excerpt = excerpt(line, found.range());
                self.matches.add(&format!("{}:{number}:{excerpt}", path.display()))?;
            }
            number += u64::from(piece.ends_with(b"\n"));
        }
        ControlFlow::Break(Stop::Late)
    }
}

/// The line, or the part of a long one where the match starts.
fn excerpt(line: &[u8], found: Range<usize>) -> String {
    let start =
        if found.end <= EXCERPT_BYTES { 0 } else { found.start.saturating_sub(EXCERPT_BYTES / 4) };
    let end = line.len().min(start + EXCERPT_BYTES);
    let dots = |cut| if cut { "…" } else { "" };
    format!(
        "{}{}{}",
        dots(start > 0),
        String::from_utf8_lossy(&line[start..end]),
        dots(end < line.len())
    )
}

/// The last line has the reason; those before it only repeat the pattern.
fn invalid_pattern(error: regex::Error) -> Error {
    let error = error.to_string();
    let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
    Error::argument("pattern", format!("is not a regular expression: {reason}"))
}
