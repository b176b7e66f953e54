//! Small TOML files that Hexis writes and a person may edit.

use std::path::Path;

use hexis_protocol::spelling;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::FileError;

/// The value in a TOML file, or `None` if there is no such file.
pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, FileError> {
    crate::read(path)?.map(|text| parse_toml(path, &text)).transpose()
}

/// The value in `text`, which is or will be the file at `path`.
pub fn parse_toml<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, FileError> {
    toml::from_str(text).map_err(|error| {
        // The line itself is left out, since it may hold a password.
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let detail =
            format!("line {}: {}", before.split('\n').count(), spelling::improve(error.message()));
        FileError::Damaged { path: path.to_owned(), detail }
    })
}

pub fn write_toml<T: Serialize>(path: &Path, value: &T) -> Result<(), FileError> {
    let text = toml::to_string(value).map_err(std::io::Error::other);
    crate::replace(path, text.map_err(FileError::of("write", path))?.as_bytes())
}
