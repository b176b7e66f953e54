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

impl Workspace {
    pub fn edit_file(&self, args: EditArgs) -> Result<String, Error> {
        if args.old_text.is_empty() {
            return Err(Error::argument("old_text", "is empty"));
        }
        let path = Path::new(&args.path);
        let _turn = write::take_turn();
        let state = self.state();
        let (folder, name) = self.resolve_file(path, &state)?;
        let (file, stat) = folder.file(&name, &state)?;
        let mut content = Vec::new();
        let read = (&file).take(MAX_EDITED_BYTES as u64 + 1).read_to_end(&mut content);
        if read.map_err(Error::io("read", path))? > MAX_EDITED_BYTES {
            return Err(too_large(path));
        }
        let (content, count) = apply(&content, &args)?;
        folder.replace(&name, &content, Some(&(file, stat)), false)?;
        let places = if count == 1 { "place" } else { "places" };
        Ok(format!("Edited {path:?} in {count} {places}."))
    }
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
