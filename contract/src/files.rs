//! The files in nodes' shares.

pub use hexis_transfer::{Item as FileItem, Report as CopyReport};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileQuery {
    /// `SHARE/PATH`.
    pub path: String,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileUpload {
    /// `SHARE/PATH`, which ends in the file's name.
    pub path: String,
    /// Replace a file of that name.
    #[serde(default)]
    pub overwrite: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCopy {
    /// `NODE:SHARE/PATH`.
    pub from: String,
    /// `NODE:SHARE/PATH`. A folder that exists, or a path with a `/` last, is copied into.
    pub to: String,
    /// Copy a folder, with all that it holds.
    #[serde(default)]
    pub recursive: bool,
    /// Replace files of the same name.
    #[serde(default)]
    pub overwrite: bool,
}
