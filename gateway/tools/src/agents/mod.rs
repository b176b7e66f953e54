//! Other minds: sub-agents, other conversations, the council and Claude.

mod claude;
mod conversations;
mod council;
mod delegate;

pub(crate) use self::claude::AskClaude;
pub(crate) use self::conversations::{
    Conversations, ListConversations, ReadConversation, WriteToConversation,
};
pub(crate) use self::council::{
    Council, InspectDeliberation, ListDeliberations, ListPersonas, RunCouncil,
};
pub(crate) use self::delegate::Delegate;
pub use self::delegate::{Task, Work};
use crate::tool::Group;

const GROUP: Group = Group {
    name: "agents",
    opened_for: Some("Sub-agents, other conversations, a council of advisers, Claude"),
};
/// Of what another model is asked, in characters.
const MAX_ASKED: usize = 20_000;
