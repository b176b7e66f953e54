//! Opening a page in the user's browser.

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::{Command, Stdio};

/// The program that does it. With no display there is none, since one for the terminal would spend a link.
pub fn program() -> Option<OsString> {
    let has_display = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| env::var_os(name).is_some());
    let usual = if cfg!(target_os = "macos") {
        Some("open")
    } else if cfg!(windows) {
        Some("explorer")
    } else {
        has_display.then_some("xdg-open")
    };
    env::var_os("BROWSER").or(usual.map(Into::into))
}

/// Says whether it was started.
pub fn open(program: &OsStr, page: impl AsRef<OsStr>) -> bool {
    let mut browser = Command::new(program);
    browser.arg(page).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    browser.spawn().is_ok()
}
