//! Real files, real processes under the real kernel, and servers on loopback.

// A fixture that cannot be set up should fail its test on the spot.
#![allow(clippy::unwrap_used)]

#[cfg(target_os = "linux")]
mod confinement;
mod containment;
mod fetch;
mod files;
mod home;
mod search;
mod server;
#[cfg(target_os = "linux")]
mod shell;

use serde::de::DeserializeOwned;
use serde_json::Value;

const LIMIT: usize = 4000;

/// Arguments as the model sends them.
fn args<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

/// The offset that the note at the end of a cut result asks for, and the text before that note.
fn continuation(result: &str) -> Option<(&str, usize)> {
    let (text, note) = result.rsplit_once("[Cut")?;
    Some((text, note.rsplit_once("offset ")?.1.trim_end_matches(".]").parse().ok()?))
}
