//! What the agent can learn of Hexis itself, and of the machine that it runs on.

mod manual;
mod system;
mod updates;

pub(crate) use self::manual::ReadManual;
pub(crate) use self::system::SystemInfo;
pub(crate) use self::updates::CheckForUpdates;
pub use self::updates::UpdateSettings;
use crate::tool::Group;

pub(crate) const GROUP: Group = Group {
    name: "hexis",
    opened_for: Some("Hexis's manual, system and updates. Patch your plugins and skills"),
};
