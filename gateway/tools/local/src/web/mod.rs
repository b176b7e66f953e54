//! Reads pages and searches the web.

mod client;
mod fetch;
mod html;
mod search;

pub use fetch::{FetchArgs, check_allowed, fetch};
pub use search::{Engine, SearchArgs, search};
