//! What the node's owner sees and decides. Commands on this machine reach the daemon by a socket in
//! the node's folder, and no message from a gateway leads here.

mod activity;
pub(crate) mod desktop;
#[cfg(unix)]
mod listener;
mod socket;

#[cfg(windows)]
use hexis_files::socket as listener;

pub(crate) use self::activity::Activity;
pub use self::activity::{Happening, Running, Stage};
pub use self::socket::Daemon;
pub(crate) use self::socket::{listen, serve};
