//! What `hexis`, the node daemon and `hexis-voice` agree on: the settings, the command line and
//! the lines that daemon and helper exchange. It links no audio or speech library.

pub mod args;
mod home;
mod lines;
mod settings;

pub use home::VoiceHome;
pub use lines::{FromHelper, ToHelper};
pub use settings::{Settings, Wake, WhisperSize};

/// The helper's executable.
pub const PROGRAM: &str = "hexis-voice";
