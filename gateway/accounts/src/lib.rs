//! The user's mail, calendars, address books and task lists, over their open protocols, and OAuth.
//!
//! A connection lasts for one piece of work and no longer. Nothing here decides what may be done.

mod account;
pub mod asana;
pub mod calendar;
pub mod cards;
mod dav;
mod discover;
mod error;
mod http;
mod known;
pub mod mail;
pub mod oauth;
mod rest;
pub mod setup;
pub mod todoist;

pub use hexis_vobject as vobject;

pub use crate::account::{Account, Tokens};
pub use crate::error::AccountError;

type Result<T, E = AccountError> = std::result::Result<T, E>;

/// The first `length` hexadecimal digits of a hash, for an id that a model can copy.
fn short_hash(text: &str, length: usize) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(text))[..length].to_owned()
}
