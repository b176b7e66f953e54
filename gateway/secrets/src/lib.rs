//! The one store of secrets. Each has a name, and whatever needs one asks for it by that name.
//!
//! A gateway keeps them in a private file beside its key. Gateways that share a database keep them
//! alike through it, under a [`Seal`]. [`Secrets::redact`] keeps them out of what a model reads.

mod entry;
mod seal;
mod secrets;

pub use crate::entry::{Bound, Holder, Login};
pub use crate::seal::Seal;
pub use crate::secrets::{SecretError, Secrets};
