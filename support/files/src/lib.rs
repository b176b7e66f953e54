//! How the node and the gateway keep state on disk: private files that are replaced whole, and
//! a lock that says which process owns a folder.

mod clock;
mod entries;
mod error;
mod lock;
mod log;
mod private;
mod program;
mod settings;
#[cfg_attr(unix, path = "socket/unix.rs")]
#[cfg_attr(windows, path = "socket/windows.rs")]
pub mod socket;
mod staging;
pub mod survey;
mod values;

pub use clock::{Jump, RetentionClock};
pub use entries::{remove, remove_all, sync_folder_of, sync_name};
pub use error::FileError;
pub use lock::{Lock, LockPath, LockState};
pub use log::read_log;
pub use private::{create, create_dir, read, read_secret, replace};
pub use program::find_program;
pub use settings::{parse_toml, read_toml, write_toml};
#[cfg(unix)]
pub use staging::{ScratchFolder, StagedFolder};
pub use staging::{stage, sweep_beside};
pub use values::{Folder, Seconds, Within};
