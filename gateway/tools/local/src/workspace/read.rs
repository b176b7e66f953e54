use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Workspace;
use crate::Error;
use crate::text::{self, NOTE_ROOM};

/// Lines have no index, so reaching an offset means reading all that is before it.
const MAX_SKIPPED_MIB: usize = 256;
/// As in Git, a file is not text if these have a NUL.
const SNIFFED_BYTES: u64 = 8000;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadArgs {
    /// The file, relative to the workspace.
    pub path: String,
    /// The first line to read, counting from 1.
    pub offset: Option<usize>,
    /// How many lines to read at most.
    pub limit: Option<usize>,
}

impl Workspace {
    /// A plain file of the workspace, whatever it holds.
    pub fn open_file(&self, path: &Path) -> Result<File, Error> {
        let state = self.state();
        let (folder, name) = self.resolve_file(path, &state)?;
        Ok(folder.file(&name, &state)?.0)
    }

    /// All of a file of at most `most` bytes.
    pub fn read_whole(&self, path: &Path, most: usize) -> Result<Vec<u8>, Error> {
        let (mut file, mut bytes) = (self.open_file(path)?.take(most as u64 + 1), Vec::new());
        match file.read_to_end(&mut bytes).map_err(Error::io("read", path))? > most {
            true => Err(Error::TooLarge { path: path.to_owned(), mib: most >> 20 }),
            false => Ok(bytes),
        }
    }

    pub fn read_file(&self, args: ReadArgs, limit: usize) -> Result<String, Error> {
        let path = Path::new(&args.path);
        let failed = Error::io("read", path);
        // UTF-16 with a byte order mark, as Windows saves it, becomes UTF-8. All else stays as it is.
        let mut decoding = DecodeReaderBytesBuilder::new();
        let file = decoding.utf8_passthru(true).strip_bom(true).build(self.open_file(path)?);
        let mut file = BufReader::new(file);
        let mut start = Vec::new();
        file.by_ref().take(SNIFFED_BYTES).read_to_end(&mut start).map_err(failed)?;
        if start.contains(&0) || infer::archive::is_pdf(&start) {
            let media_type = infer::get(&start).map_or("binary data", |kind| kind.mime_type());
            return Err(Error::Binary { path: path.to_owned(), media_type });
        }
        let mut file = start.as_slice().chain(file);

        let first = args.offset.unwrap_or(1).max(1);
        let mut before = file.by_ref().take((MAX_SKIPPED_MIB << 20) as u64);
        for lines in 1..first {
            let skipped = before.skip_until(b'\n').map_err(failed)?;
            if before.limit() == 0 {
                return Err(Error::TooLarge { path: path.to_owned(), mib: MAX_SKIPPED_MIB });
            }
            if before.fill_buf().map_err(failed)?.is_empty() {
                let lines = if skipped == 0 { lines - 1 } else { lines };
                return Err(Error::PastTheEnd { path: path.to_owned(), lines });
            }
        }

        // Decoding never shortens, so one byte beyond the limit shows whether there is more.
        let mut bytes = Vec::new();
        file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes).map_err(failed)?;
        let most = args.limit.filter(|most| *most > 0).unwrap_or(usize::MAX);
        Ok(page(&String::from_utf8_lossy(&bytes), first, most, limit))
    }
}

/// At most `most` whole lines from the start of `text`, which is line `first` of its file.
fn page(text: &str, first: usize, most: usize, limit: usize) -> String {
    if text.is_empty() {
        return text::noted("", "The file is empty.", limit);
    }
    if text.len() <= limit && text.lines().count() <= most {
        return text.to_owned();
    }
    let room = text::head(text, limit.saturating_sub(NOTE_ROOM));
    match room.match_indices('\n').take(most).enumerate().last() {
        Some((index, (end, _))) => {
            let (last, next) = (first + index, first + index + 1);
            let note = format!("Cut after line {last}. For more, call again with offset {next}.");
            text::noted(&room[..=end], &note, limit)
        }
        None => {
            let note = format!(
                "Cut within line {first}, which is too long. Search it with grep, \
                 or go on with offset {}.",
                first + 1
            );
            text::noted(room, &note, limit)
        }
    }
}
