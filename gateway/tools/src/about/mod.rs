//! What the agent can learn of Hexis itself, and of the machine that it runs on.

mod manual;
mod system;

pub(crate) use self::manual::ReadManual;
pub(crate) use self::system::SystemInfo;
use crate::tool::Group;

const GROUP: Group =
    Group { name: "hexis", opened_for: Some("Hexis's manual, the gateway's system") };
