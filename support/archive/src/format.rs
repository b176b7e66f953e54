//! The lines of a backup.

use std::path::PathBuf;

use hexis_audit::Head;
use hexis_instance::Settings;
use hexis_protocol::Fingerprint;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const FORMAT: u32 = 1;
pub const KEY: &str = "gateway.key";
pub const PORT: &str = "port";
/// What a backup holds of the instance's folder.
pub const FILES: [&str; 7] =
    [KEY, PORT, "config.toml", "secrets.toml", "mcp.toml", "skills", "plugins"];
/// What it leaves out within those: what can be made again, or fits only this machine.
pub const LITTER: [&str; 5] = [".git", ".host", ".venv", "__pycache__", "node_modules"];

/// The first line.
#[derive(Serialize, Deserialize)]
pub struct Label {
    #[serde(flatten)]
    pub versions: Versions,
    pub made_at: Timestamp,
    pub fingerprint: Fingerprint,
    pub audit: Head,
    /// Without the database, which belongs to the machine.
    pub settings: Settings,
}

/// The part of the label that no later format changes.
#[derive(Serialize, Deserialize)]
pub struct Versions {
    pub hexis_backup: u32,
    pub schema: i64,
    pub version: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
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
