//! Edits bytes, so that whatever is not replaced stays exactly as it was, in any encoding.

use std::io::Read;
use std::path::Path;

use memchr::memmem;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Workspace, write};
use crate::Error;

/// The file is held in memory several times over.
const MAX_EDITED_MIB: usize = 8;
const MAX_EDITED_BYTES: usize = MAX_EDITED_MIB << 20;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditArgs {
    /// The file, relative to the workspace.
    pub path: String,
    /// The exact text to replace. It must occur once, unless replace_all is set.
    pub old_text: String,
    /// The text to put in its place.
    pub new_text: String,
    /// Replace every occurrence.
    pub replace_all: Option<bool>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinesArgs {
    pub path: String,
    /// The first line to replace, counting from 1.
    pub start_line: usize,
    /// The last one.
    pub end_line: usize,
    /// The lines to put in their place. With none, they are deleted.
    pub new_text: String,
}

impl Workspace {
    pub fn edit_file(&self, args: EditArgs) -> Result<String, Error> {
        if args.old_text.is_empty() {
            return Err(Error::argument("old_text", "is empty"));
        }
        let path = Path::new(&args.path);
        let count = self.rewrite(path, |content| apply(content, &args))?;
        let places = if count == 1 { "place" } else { "places" };
        Ok(format!("Edited {path:?} in {count} {places}."))
    }

    pub fn replace_lines(&self, args: LinesArgs) -> Result<String, Error> {
        let LinesArgs { start_line, end_line, .. } = args;
        if !(1..=end_line).contains(&start_line) {
            return Err(Error::argument("start_line", "is not from 1 to end_line"));
        }
        let path = Path::new(&args.path);
        let count = self.rewrite(path, |content| splice(content, &args))?;
        Ok(format!("Replaced lines {start_line} to {end_line} of {path:?} with {count}."))
    }

    fn rewrite(
        &self,
        path: &Path,
        change: impl FnOnce(&[u8]) -> Result<(Vec<u8>, usize), Error>,
    ) -> Result<usize, Error> {
        let _turn = write::take_turn();
        let state = self.state();
        let (folder, name) = self.resolve_file(path, &state)?;
        let (file, stat) = folder.file(&name, &state)?;
        let mut content = Vec::new();
        let read = (&file).take(MAX_EDITED_BYTES as u64 + 1).read_to_end(&mut content);
        if read.map_err(Error::io("read", path))? > MAX_EDITED_BYTES {
            return Err(too_large(path));
        }
        let (content, count) = change(&content)?;
        folder.replace(&name, &content, Some(&(file, stat)), false)?;
        Ok(count)
    }
}

/// The new content, and the number of new lines. A byte order mark stays, and so does the lack of a
/// last line end.
fn splice(content: &[u8], args: &LinesArgs) -> Result<(Vec<u8>, usize), Error> {
    if content.contains(&0) {
        return Err(Error::argument(
            "path",
            "is UTF-16 or no text, so its lines cannot be replaced",
        ));
    }
    let body = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
    let lines = Vec::from_iter(body.split_inclusive(|byte| *byte == b'\n'));
    let past =
        || Error::argument("end_line", format!("is past the file's last line, {}", lines.len()));
    let last = lines.get(args.end_line - 1).ok_or_else(past)?;
    let count = |end: &[u8]| lines.iter().filter(|line| line.ends_with(end)).count();
    let end = if count(b"\r\n") * 2 > count(b"\n") { "\r\n" } else { "\n" };
    let new = Vec::from_iter(args.new_text.lines());
    let closing = if last.ends_with(b"\n") && !new.is_empty() { end } else { "" };
    let edited = [
        &content[..content.len() - body.len()],
        &lines[..args.start_line - 1].concat(),
        (new.join(end) + closing).as_bytes(),
        &lines[args.end_line..].concat(),
    ]
    .concat();
    Ok((edited, new.len()))
}

/// The new content, and the number of replacements. CRLF and LF match each other, and new lines
/// end as most of the file's do.
fn apply(content: &[u8], args: &EditArgs) -> Result<(Vec<u8>, usize), Error> {
    let path = Path::new(&args.path);
    let (plain, returns) = without_returns(content);
    let original = |index: usize| index + returns.partition_point(|at| *at < index);
    let old = args.old_text.replace("\r\n", "\n");
    let mut new = args.new_text.replace("\r\n", "\n");
    if returns.len() * 2 > memchr::memchr_iter(b'\n', &plain).count() {
        new = new.replace('\n', "\r\n");
    }

    let finder = memmem::Finder::new(&old);
    let first = finder.find(&plain).ok_or_else(|| Error::NoMatch(path.to_owned()))?;
    // Searching from the next byte also finds a second match that overlaps the first.
    if args.replace_all != Some(true) && finder.find(&plain[first + 1..]).is_some() {
        return Err(Error::Ambiguous(path.to_owned()));
    }
    let (mut edited, mut copied, mut count) = (Vec::new(), 0, 0);
    for start in finder.find_iter(&plain) {
        edited.extend_from_slice(&content[copied..original(start)]);
        edited.extend_from_slice(new.as_bytes());
        (copied, count) = (original(start + old.len()), count + 1);
        if edited.len() > MAX_EDITED_BYTES {
            return Err(too_large(path));
        }
    }
    edited.extend_from_slice(&content[copied..]);
    Ok((edited, count))
}

/// `content` with LF for each CRLF, and where in it those line ends are.
fn without_returns(content: &[u8]) -> (Vec<u8>, Vec<usize>) {
    let (mut plain, mut returns, mut copied) = (Vec::new(), Vec::new(), 0);
    for at in memmem::find_iter(content, "\r\n") {
        plain.extend_from_slice(&content[copied..at]);
        returns.push(plain.len());
        copied = at + 1;
    }
    plain.extend_from_slice(&content[copied..]);
    (plain, returns)
}

fn too_large(path: &Path) -> Error {
    Error::TooLarge { path: path.to_owned(), mib: MAX_EDITED_MIB }
}
