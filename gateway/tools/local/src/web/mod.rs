//! Reads pages and searches the web.

pub mod browser;
mod client;
mod fetch;
mod git;
mod search;
pub mod service;
mod transcribe;

pub use fetch::{Download, FetchArgs, Signature, check_allowed, download, fetch, fetch_signed};
pub use git::clone;
pub use search::{Engine, SearchArgs, search};
pub use transcribe::{Transcriber, Upload};
