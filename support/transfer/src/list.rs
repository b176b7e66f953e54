//! What a folder holds.

use std::ffi::OsStr;
use std::io::{BufWriter, ErrorKind, Write};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::cause;
use crate::path::is_unfinished;
use crate::stat::{Kind, Stat};
use crate::{RelativePath, Root, TransferError};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "FileItem")]
pub struct Item {
    pub name: String,
    pub kind: ItemKind,
    /// Null for all but a file.
    pub bytes: Option<u64>,
    #[schemars(with = "hexis_protocol::Moment")]
    pub modified_at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "FileKind")]
pub enum ItemKind {
    File,
    Folder,
    /// A link, a device or the like, which no copy takes.
    Other,
}

/// Writes a line of JSON for each [`Item`] in the folder at `path`, or for the one file there.
pub fn list(root: &Root, path: &RelativePath, output: impl Write) -> Result<(), TransferError> {
    let fail = |error: std::io::Error| TransferError::at(path, cause(&error));
    let mut output = BufWriter::with_capacity(64 * 1024, output);
    let mut write = |name: &OsStr, stat: &Stat| {
        let line = serde_json::to_string(&Item::new(name, stat)).unwrap_or_default() + "\n";
        output.write_all(line.as_bytes()).map_err(|_| TransferError::BrokenOff)
    };
    let top = root.open().map_err(fail)?;
    match (top.descend(path.names()), path.split()) {
        (Err(error), Some((folders, name))) if error.kind() == ErrorKind::NotADirectory => {
            let stat = top.descend(folders).and_then(|folder| folder.stat(name)).map_err(fail)?;
            write(name, &stat.ok_or_else(|| fail(error))?)?;
        }
        (folder, _) => {
            let folder = folder.map_err(fail)?;
            for name in folder.names().map_err(fail)? {
                let name = name.map_err(fail)?;
                let stat = match folder.stat(&name) {
                    // Windows keeps single files from being looked at, such as its page file.
                    Err(_) if cfg!(windows) => None,
                    stat => stat.map_err(fail)?.filter(|_| !is_unfinished(&name)),
                };
                if let Some(stat) = stat.filter(|stat| folder.admit(stat).is_ok()) {
                    write(&name, &stat)?;
                }
            }
        }
    }
    output.flush().map_err(|_| TransferError::BrokenOff)
}

impl Item {
    fn new(name: &OsStr, stat: &Stat) -> Self {
        let kind = match stat.kind {
            Kind::File => ItemKind::File,
            Kind::Folder => ItemKind::Folder,
            _ => ItemKind::Other,
        };
        Self {
            name: name.to_string_lossy().into_owned(),
            kind,
            bytes: (kind == ItemKind::File).then_some(stat.size),
            modified_at: Timestamp::from_second(stat.modified.0).unwrap_or_default(),
        }
    }

    /// The items in what [`list`] wrote, by name.
    pub fn parse_all(lines: &[u8]) -> serde_json::Result<Vec<Self>> {
        let items = serde_json::Deserializer::from_slice(lines).into_iter();
        let mut items: Vec<Self> = items.collect::<Result<_, _>>()?;
        items.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(items)
    }
}
