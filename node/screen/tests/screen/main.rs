//! `hexis-screen` against real display servers.

#![cfg(target_os = "linux")]
#![allow(clippy::expect_used, clippy::unwrap_used)]

mod ask;
mod browser;
mod clipboard;
mod command_line;
mod indicator;
mod keyboard;
mod pointer;
mod portal;
mod program;
mod session;
mod wayland;
mod x11;
