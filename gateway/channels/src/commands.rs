//! What a sender can ask for with no model, such as `/status`.

use hexis_brain::{BrainError, ChannelChat, ChatKind};
use hexis_contract::{ItemKind, Priority};
use hexis_policy::flow::Marks;
use jiff::Timestamp;

use crate::format::literal;
use crate::runner::Runner;

pub(crate) const ENCRYPTED: &str =
    "This room is encrypted, and I cannot read it. Please invite me to one that is not.";
pub(crate) const UNREADABLE: &str =
    "I can read text, images, documents and voice notes, and found none of those in that.";
const HELP: &str = "Write to me as you would to a person, or send an image, a document or a \
voice note.

- `/status` what is online, and what waits
- `/recall WORDS` search my memories
- `/goals` what I am working on
- `/energy` what the heartbeat has left
- `/new` begin a new conversation
- `/stop` end what I am doing

Where the app keeps `/` for itself, write `!status`.";
const MOST_MEMORIES: usize = 5;
const MOST_GOALS: u32 = 20;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Command<'a> {
    Status,
    Recall(&'a str),
    Goals,
    Energy,
    New,
    Stop,
    Help,
    Unknown,
}

impl<'a> Command<'a> {
    /// `None` for words that are meant for the model, as a path at their start is.
    pub fn parse(words: &'a str) -> Option<Self> {
        let typed = words.strip_prefix(['/', '!'])?;
        let (name, rest) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
        Some(match (name.to_lowercase().as_str(), rest.trim()) {
            ("recall", query) => Self::Recall(query),
            ("status", "") => Self::Status,
            ("goals", "") => Self::Goals,
            ("energy", "") => Self::Energy,
            ("new", "") => Self::New,
            ("stop", _) => Self::Stop,
            ("help" | "start", _) => Self::Help,
            (name, "")
                if words.starts_with('/') && name.bytes().all(|it| it.is_ascii_alphabetic()) =>
            {
                Self::Unknown
            }
            _ => return None,
        })
    }

    /// Whether it goes behind the chat's earlier messages, since it changes their place or is slow.
    pub fn waits_its_turn(&self) -> bool {
        matches!(self, Self::New | Self::Recall(_))
    }
}

impl Runner {
    pub async fn perform(
        &self,
        command: Command<'_>,
        chat: &ChannelChat,
    ) -> Result<String, BrainError> {
        let may_show = |marks: Marks| marks.may_show(chat.kind == ChatKind::Operator);
        Ok(match command {
            Command::Status => self.status(chat).await?,
            Command::Recall("") => "Say what to look for, as in `/recall dentist`.".to_owned(),
            Command::Recall(query) => {
                // Enough that private ones do not crowd the others out.
                match self.brain.services.memories.recall(query, None, 4 * MOST_MEMORIES).await {
                    Ok(recalled) => {
                        let found = recalled.found.into_iter().map(|it| it.memory.shown);
                        let shown = found.filter(|it| may_show(it.marks)).take(MOST_MEMORIES);
                        list(shown.map(|it| it.content), "I remember nothing about that.")
                    }
                    Err(why) => self.failure(chat, &why.to_string()),
                }
            }
            Command::Goals => {
                let open = [Priority::Active, Priority::Queued, Priority::Backburner];
                let mut goals = self.store().goals(&open, 0, MOST_GOALS).await?;
                goals.iter_mut().for_each(|goal| goal.hide_private_reasons());
                let shown = goals.iter().filter(|it| may_show(it.marks()));
                list(
                    shown.map(|it| format!("{} ({})", it.title, it.priority)),
                    "There are no goals.",
                )
            }
            Command::Energy => match self.brain.heartbeat().await {
                Ok(it) => {
                    let state = if it.enabled { "on" } else { "off" };
                    format!("Energy: {} of {}. The heartbeat is {state}.", it.energy, it.max_energy)
                }
                Err(BrainError::Config(why)) => self.failure(chat, &why.to_string()),
                Err(other) => return Err(other),
            },
            Command::New => {
                self.store().displace_sender(&chat.key).await?;
                "Your next message begins a new conversation.".to_owned()
            }
            Command::Unknown => "There is no such command. See `/help`.".to_owned(),
            Command::Help | Command::Stop => HELP.to_owned(),
        })
    }

    async fn status(&self, chat: &ChannelChat) -> Result<String, BrainError> {
        let store = self.store();
        if chat.kind != ChatKind::Operator {
            return Ok("Hexis is running.".to_owned());
        }
        let (online, nodes) = (self.mesh.count_online(), store.count_nodes().await?);
        let calls = store.waiting_calls(Timestamp::now()).await?.len();
        let questions = store.count_open_items(ItemKind::Question).await?;
        let messages = store.count_open_items(ItemKind::Message).await?;
        Ok(format!(
            "Hexis is running.\n\n- Nodes online: {online} of {nodes}\n- Approvals that wait: {calls}\n\
             - Questions in the inbox: {questions}\n- Messages in the inbox: {messages}"
        ))
    }
}

fn list(items: impl Iterator<Item = String>, otherwise: &str) -> String {
    let lines: String = items.map(|it| format!("- {}\n", literal(&it))).collect();
    if lines.is_empty() { otherwise.to_owned() } else { lines }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_is_taken_for_one() {
        assert_eq!(Command::parse("/Status"), Some(Command::Status));
        assert_eq!(Command::parse("!recall the dentist "), Some(Command::Recall("the dentist")));
        assert_eq!(Command::parse("/stats"), Some(Command::Unknown));
        for words in ["/etc/hosts", "/tmp is full", "!important", "status", "/new folder please"] {
            assert_eq!(Command::parse(words), None, "{words}");
        }
    }
}
