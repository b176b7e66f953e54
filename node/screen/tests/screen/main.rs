//! `hexis-screen` against real display servers.

#![cfg(target_os = "linux")]
#![allow(clippy::expect_used, clippy::unwrap_used)]

mod command_line;
mod portal;
mod program;
mod session;
mod wayland;
mod x11;
