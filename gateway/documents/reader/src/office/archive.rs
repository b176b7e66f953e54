//! A zip archive's parts, and how they refer to each other.

use std::io::{Cursor, Read};

use percent_encoding::percent_decode_str;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::{ReadError, plain, xml};

/// Of all the parts that are read.
const MAX_UNPACKED: u64 = 256 << 20;
const TOO_FAR: ReadError = ReadError::UnpacksTooFar(MAX_UNPACKED >> 20);

pub(super) struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    room: u64,
}

pub(super) struct Related {
    pub id: String,
    /// The last word of its type, such as `footnotes`.
    pub kind: String,
    pub path: String,
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, ReadError> {
        let zip = ZipArchive::new(Cursor::new(bytes)).map_err(ReadError::damaged)?;
        // The sizes may lie, so each part is counted again as it is read.
        // A spreadsheet's cells are read as they are unpacked, so all parts together may be larger.
        if zip.decompressed_size().is_some_and(|size| size > u128::from(4 * MAX_UNPACKED)) {
            return Err(TOO_FAR);
        }
        Ok(Self { zip, room: MAX_UNPACKED })
    }

    pub fn part(&mut self, path: &str) -> Result<String, ReadError> {
        let text = Some(self.optional(path)?).filter(|text| !text.is_empty());
        text.ok_or_else(|| ReadError::damaged(format!("{path} is missing")))
    }

    /// Empty if there is no such part.
    pub fn optional(&mut self, path: &str) -> Result<String, ReadError> {
        let file = match self.zip.by_name(path) {
            Err(ZipError::FileNotFound) => return Ok(String::new()),
            Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => {
                return Err(ReadError::Locked);
            }
            file => file.map_err(ReadError::damaged)?,
        };
        if file.size() > self.room {
            return Err(TOO_FAR);
        }
        let mut bytes = Vec::new();
        file.take(self.room + 1).read_to_end(&mut bytes).map_err(ReadError::damaged)?;
        self.room = self.room.checked_sub(bytes.len() as u64).ok_or(TOO_FAR)?;
        Ok(plain::decode(&bytes, None))
    }

    /// The parts that an Office file's part refers to. An empty `path` stands for the whole file.
    pub fn related(&mut self, path: &str) -> Result<Vec<Related>, ReadError> {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let list = self.optional(&format!("{folder}_rels/{name}.rels"))?;
        let related = |[id, kind, target]: [String; 3]| Related {
            id,
            kind: kind.rsplit('/').next().unwrap_or_default().to_owned(),
            path: resolve(path, &target),
        };
        let all = xml::attributes(&list, "Relationship", ["Id", "Type", "Target"])?;
        Ok(all.into_iter().map(related).collect())
    }
}

/// The part that `link` leads to from the part `from`.
pub(super) fn resolve(from: &str, link: &str) -> String {
    let link = percent_decode_str(link).decode_utf8_lossy();
    let mut steps: Vec<_> = if link.starts_with('/') { vec![] } else { from.split('/').collect() };
    steps.pop();
    for step in link.split('/') {
        match step {
            ".." => drop(steps.pop()),
            "" | "." => {}
            step => steps.push(step),
        }
    }
    steps.join("/")
}
