//! `hexis conversations`.

use std::path::PathBuf;

use hexis_contract::api::{
    DeleteConversation, FetchAttachment, ListConversations, ListTurns, SearchConversations,
    ShowConversation, WatchTurn,
};
use hexis_contract::{
    Conversation, FoundMessage, FoundMessages, Message, MessageSearch, Offset, Transcript,
    TurnState, Usage, describe_call, short_id,
};
use hexis_text as text;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::saving::{keep, save};
use crate::table::{Table, relative};
use crate::values::{Id, Limit, Query};
use crate::watch::{Watcher, describe_file, describe_result, describe_usage, prose};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Conversations {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    list: List,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List conversations, the latest first
    List(List),
    /// Search what was said
    Search {
        #[command(flatten)]
        query: Query,
        /// From this day on, written as 2025-03-01
        #[arg(long, value_name = "DAY")]
        since: Option<Date>,
        /// Up to this day
        #[arg(long, value_name = "DAY")]
        until: Option<Date>,
        #[command(flatten)]
        format: Format,
    },
    /// Print a conversation, with its calls and their results
    Show {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        format: Format,
    },
    /// Follow the turn that is under way in a conversation, or a sub-agent. Ctrl+C ends that turn
    Watch(Id),
    /// Save a file that a tool showed
    Save {
        /// The file's id
        id: uuid::Uuid,
        /// A new file
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Delete a conversation, with the arguments and output of its calls. Its memories stay
    Delete(Id),
}

#[derive(clap::Args)]
struct List {
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    format: Format,
}

impl Conversations {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?;
        match self.command.unwrap_or(Command::List(self.list)) {
            Command::List(List { limit, format }) => format
                .print(&client.list(ListConversations::default(), limit.limit)?, |all| list(all)),
            Command::Search { query, since, until, format } => {
                let start =
                    |day: Date| day.to_zoned_datetime(TimeZone::system()).map(|it| it.timestamp());
                let (since, until) = (
                    since.map(start).transpose()?,
                    until.map(|day| start(day.tomorrow()?)).transpose()?,
                );
                let (query, limit) = query.into_parts();
                let asked = SearchConversations(MessageSearch { query, since, until, limit });
                let FoundMessages { items, notice } = client.patient().call(asked)?;
                notice.inspect(|notice| tell!("{}", text::escape(notice)));
                format.print(&items, |items| found(items))
            }
            Command::Show { id, format } => {
                let transcript = client.call(ShowConversation(id.id))?;
                format.print(&transcript, |transcript: &Transcript| print(&transcript.messages))
            }
            Command::Watch(Id { id }) => {
                let Transcript { conversation, messages, .. } =
                    client.call(ShowConversation(id))?;
                let mut turns = client.all(ListTurns::default())?.into_iter();
                match turns
                    .find(|it| it.conversation == conversation.id && it.state == TurnState::Running)
                {
                    Some(turn) => {
                        let events = client.call(WatchTurn(turn.id, Offset::default()))?;
                        Watcher::new(true)?.join(&client, events)?.report();
                        Ok(())
                    }
                    None => print(messages.chunk_by(is_same_turn).next_back().unwrap_or_default()),
                }
            }
            Command::Save { id, output } => {
                keep(save(client.call(FetchAttachment(id))?, &output)?, &output)
            }
            Command::Delete(Id { id }) => {
                client.call(DeleteConversation(id))?;
                say!("Deleted the conversation.");
                Ok(())
            }
        }
    }
}

fn found(messages: &[FoundMessage]) -> Result {
    for FoundMessage { conversation, role, text, at, .. } in messages {
        let (id, time) =
            (short_id(conversation.id), TimeZone::system().to_datetime(*at).strftime("%F %R"));
        say!(
            "{id}  {time}  {}\n  {role}: {}",
            text::escape(&conversation.title),
            text::escape(text)
        );
    }
    match messages.first() {
        Some(best) => {
            tell!("To read one, run: hexis conversations show {}", short_id(best.conversation.id))
        }
        None => {
            tell!("Nothing that was said fits that. To see them all, run: hexis conversations list")
        }
    }
    Ok(())
}

fn list(conversations: &[Conversation]) -> Result {
    if conversations.is_empty() {
        tell!("There are no conversations. To begin one, run: hexis chat");
        return Ok(());
    }
    let mut table = Table::headed(["ID", "LAST USED", "TITLE"]);
    for Conversation { id, title, updated_at, .. } in conversations {
        table.row([id, &relative(*updated_at), title]);
    }
    table.print()
}

fn is_same_turn(_: &Message, next: &Message) -> bool {
    !matches!(next, Message::User { .. })
}

pub fn print(messages: &[Message]) -> Result {
    for turn in messages.chunk_by(is_same_turn) {
        print_turn(turn)?;
    }
    Ok(())
}

fn print_turn(messages: &[Message]) -> Result {
    let mut counted = Vec::new();
    for message in messages {
        match message {
            Message::User { text, attachments, .. } => {
                say!("> {}", prose(text, ' '));
                for attachment in attachments {
                    say!("  Attached: {}", text::escape(&attachment.name));
                }
            }
            Message::Tool { text, background: true, .. } => say!("{}", describe_result(text)),
            Message::Tool { text, end, .. } => {
                say!("  {}", text::escape_lines(text).replace('\n', "\n  "));
                for file in &end.files {
                    say!("  {}", describe_file(file));
                }
            }
            Message::Assistant { text, calls, usage, .. } => {
                counted.extend(*usage);
                if !text.trim().is_empty() {
                    say!("{}", prose(text.trim_end(), ' '));
                }
                for call in calls {
                    say!("→ {}", describe_call(&call.tool, &call.arguments));
                }
            }
        }
    }
    if let Some(usage) = counted.into_iter().reduce(Usage::plus) {
        say!("  {}", describe_usage(&usage));
    }
    Ok(())
}
