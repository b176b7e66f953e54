//! A backup: JSON lines in gzip, whose checksum finds damage. `docs/running.md` has the format.

mod encryption;
mod read;
mod restore;
pub(crate) mod revoked;
mod write;

use std::path::PathBuf;

use hexis_audit::Head;
use hexis_protocol::Fingerprint;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::encryption::{Decryption, Encryption, Needs};
pub use self::read::Archive;
pub use self::restore::{Trusted, clone, reset, restore};
pub use self::write::stream;
use crate::Settings;

const FORMAT: u32 = 1;
const KEY: &str = "gateway.key";
const PORT: &str = "port";
/// What a backup holds of the instance's folder.
const FILES: [&str; 7] =
    [KEY, PORT, "config.toml", "secrets.toml", "mcp.toml", "skills", "plugins"];
/// What it leaves out within those: what can be made again, or fits only this machine.
const LITTER: [&str; 5] = [".git", ".host", ".venv", "__pycache__", "node_modules"];

/// The first line.
#[derive(Serialize, Deserialize)]
pub struct Label {
    #[serde(flatten)]
    versions: Versions,
    pub made_at: Timestamp,
    pub fingerprint: Fingerprint,
    audit: Head,
    /// Without the database, which belongs to the machine.
    settings: Settings,
}

/// The part of the label that no later format changes.
#[derive(Serialize, Deserialize)]
struct Versions {
    hexis_backup: u32,
    schema: i64,
    version: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    File {
        path: PathBuf,
        executable: bool,
        base64: String,
    },
    Table {
        name: String,
        columns: Vec<String>,
    },
    /// Of the latest table.
    Row(Vec<Value>),
    End,
}
