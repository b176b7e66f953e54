//! Real servers and displays for the tests.

// A fixture that cannot be set up should fail its test on the spot.
#![allow(clippy::expect_used, clippy::unwrap_used)]

#[cfg(target_os = "linux")]
pub mod accounts;
#[cfg(target_os = "linux")]
pub mod audio;
#[cfg(target_os = "linux")]
pub mod browser;
pub mod chat;
#[cfg(target_os = "linux")]
pub mod display;
#[cfg(target_os = "linux")]
pub mod distant;
pub mod documents;
pub mod faults;
#[cfg(target_os = "linux")]
pub mod mcp;
#[cfg(target_os = "linux")]
pub mod packages;
#[cfg(target_os = "linux")]
pub mod peer;
pub mod postgres;
pub mod provider;
mod server;
pub mod site;
pub mod socks;
#[cfg(target_os = "linux")]
pub mod speech;
#[cfg(target_os = "linux")]
pub mod sshd;
pub mod studios;
#[cfg(target_os = "linux")]
pub mod synapse;
#[cfg(target_os = "linux")]
pub mod systemd;
pub mod transcription;
#[cfg(target_os = "linux")]
pub mod world;

use std::thread;
use std::time::{Duration, Instant};

/// Long enough for a small machine that is compiling at the same time.
pub const PATIENCE: Duration = Duration::from_secs(90);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Polls `probe` until it yields a value. Panics, naming `what`, if it never does.
#[track_caller]
pub fn wait_until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up after {PATIENCE:?} waiting for {what}");
        thread::sleep(POLL_INTERVAL);
    }
}
