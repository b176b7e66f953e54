//! Asking the user, and leaving word for them.

mod ask_user;
mod inbox;
mod message;
mod questions;

pub(crate) use self::ask_user::AskUser;
pub(crate) use self::inbox::AGENT;
pub use self::inbox::Inbox;
pub(crate) use self::message::QueueUserMessage;
pub use self::questions::Questions;
use crate::tool::Group;

const GROUP: Group = Group::core("user");
