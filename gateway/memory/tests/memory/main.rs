//! Memory with the real model, on real databases.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod index;
mod languages;
mod model;
mod search;
mod sharing;
mod site;
