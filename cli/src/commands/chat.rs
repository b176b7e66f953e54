//! `hexis chat`.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_contract::api::{
    self, ChatHistory, ListConversations, ListTurns, ShowConversation, WatchTurn,
};
use hexis_contract::{
    Ending, ErrorCode, ErrorDetail, MAX_ATTACHED, MAX_MESSAGE, Message, NewAttachment, NewTurn,
    Offset, Transcript, Turn, TurnState,
};
use hexis_files::FileError;
use hexis_text as text;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use super::conversations;
use crate::Result;
use crate::client::{Client, ClientError};
use crate::home::Home;
use crate::stdin::Stdin;
use crate::watch::{Outcome, Watcher, read_line};

const HELP: &str =
    "Ctrl+C ends a turn, /new begins another conversation, and /exit or Ctrl+D leaves.";
/// How many of a resumed conversation's last messages are shown again.
const RECAP: usize = 6;

#[derive(clap::Args)]
#[command(
    after_help = "With --message, exits 0 when the agent has answered, 130 on Ctrl+C, and otherwise 1."
)]
pub struct Chat {
    /// Run one turn, and print the reply. Text that is piped in is added to it
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// Run one turn with this image, text file or voice note, and with --message if that is given
    #[arg(short, long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    #[command(flatten)]
    pub database: crate::database::DsnFlag,
    /// Go on with a conversation from `hexis conversations`, and join its turn if one is under way [default: the latest]
    #[arg(short, long, value_name = "ID", num_args = 0..=1, default_missing_value = "")]
    resume: Option<String>,
    #[command(flatten)]
    stdin: Stdin,
}

impl Chat {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let setup = home.setup()?;
        setup.require_provider()?;
        let client = Client::connect(&home.instance)?;
        let earlier = self.resume.map(|id| find(&client, id)).transpose()?;
        let message = (self.message.or_else(|| self.attach.first().map(|_| String::new())))
            .map(|typed| input(&typed, &self.stdin).map(|it| (typed, it)))
            .transpose()?;
        let mut watcher = Watcher::new(true)?;
        watcher.conversation = earlier.as_ref().map(|earlier| earlier.conversation.id);
        if let Some((message, input)) = message {
            let attachments =
                self.attach.iter().map(|path| attachment(path)).collect::<Result<_>>()?;
            let asked = NewTurn { message, input, attachments, ..NewTurn::default() };
            return Ok(turn(home, &mut watcher, asked)?.report());
        }
        let is_open = |turn: &Turn| {
            Some(turn.conversation) == watcher.conversation && turn.state != TurnState::Ended
        };
        let open: Vec<_> = client.all(ListTurns::default())?.into_iter().filter(is_open).collect();
        if io::stdin().is_terminal() {
            tell!("{} is listening. {HELP}", super::init::character(&setup)?.name());
            if let Some(Transcript { messages, .. }) = earlier {
                recap(&messages, open.first())?;
            }
        }
        let mut all_completed = true;
        for turn in open {
            match turn.message {
                Some(message) => tell!("> {}", text::escape_lines(&message)),
                None => tell!("Joining the turn that is under way."),
            }
            let outcome =
                watcher.join(&client, client.call(WatchTurn(turn.id, Offset::default()))?)?;
            outcome.report();
            all_completed &= outcome.ending == Ending::Completed;
        }
        converse(home, watcher, all_completed)
    }
}

/// The last messages, up to where the events of the turn `joined` take over.
fn recap(messages: &[Message], joined: Option<&Turn>) -> Result {
    let begins = |message: &Message| matches!(message, Message::User { turn: Some(id), .. } if joined.is_some_and(|it| it.id == *id));
    let end = messages.iter().position(begins).map_or(messages.len(), |place| place + 1);
    conversations::print(&messages[end.saturating_sub(RECAP)..end])
}

/// What is piped in beside `message`.
fn input(message: &str, stdin: &Stdin) -> Result<Option<String>> {
    if !stdin.has_input() {
        return Ok(None);
    }
    let mut piped = Vec::new();
    io::stdin().take(MAX_MESSAGE as u64).read_to_end(&mut piped)?;
    if message.len() + piped.len() >= MAX_MESSAGE {
        let most = MAX_MESSAGE >> 10;
        return Err(format!(
            "a message and its input take at most {most} KiB, so nothing was sent"
        )
        .into());
    }
    if piped.contains(&0) {
        return Err("the input is not text, so nothing was sent. To ignore it, add -n.".into());
    }
    Ok(Some(String::from_utf8_lossy(&piped).trim_end().to_owned()).filter(|it| !it.is_empty()))
}

fn converse(home: &Home, mut watcher: Watcher, mut all_completed: bool) -> Result<ExitCode> {
    let (mut editor, on_terminal) = (DefaultEditor::new()?, io::stdin().is_terminal());
    if on_terminal {
        // The lines come from the conversations, so that they go when those are deleted.
        home.instance.remove_leftovers()?;
        let earlier = Client::connect(&home.instance)?.call(ChatHistory());
        for message in earlier.unwrap_or_default() {
            if let Message::User { text, .. } = message {
                editor.add_history_entry(text::escape_lines(&text))?;
            }
        }
    }
    loop {
        let watched = watcher.conversation.filter(|_| on_terminal);
        let line = match read_line(&mut editor, "> ", home, watched) {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error.into()),
        };
        editor.add_history_entry(line.trim())?;
        match line.trim() {
            "" => {}
            "/exit" | "/quit" => break,
            "/help" => tell!("{HELP}"),
            "/new" => {
                watcher.conversation = None;
                if on_terminal {
                    tell!("This is a new conversation.");
                }
            }
            typo if on_terminal && is_command(typo) => tell!("There is no command {typo}. {HELP}"),
            message => {
                let outcome = turn(
                    home,
                    &mut watcher,
                    NewTurn { message: message.to_owned(), ..NewTurn::default() },
                );
                match &outcome {
                    Ok(outcome) => drop(outcome.report()),
                    Err(error) => tell!("error: {}", text::escape_lines(&error.to_string())),
                }
                all_completed &= outcome.is_ok_and(|outcome| outcome.ending == Ending::Completed);
            }
        }
    }
    if let Some(id) = watcher.conversation.filter(|_| on_terminal) {
        tell!("To go on, run: hexis chat --resume {id}");
    }
    Ok(if all_completed || on_terminal { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn is_command(line: &str) -> bool {
    line.strip_prefix('/').is_some_and(|word| word.chars().all(|it| it.is_ascii_alphabetic()))
}

/// Finds the gateway anew, since it may have been restarted between two turns.
fn turn(home: &Home, watcher: &mut Watcher, mut asked: NewTurn) -> Result<Outcome> {
    let client = Client::connect(&home.instance)?;
    // The gateway answers once a voice note has been transcribed.
    let client = if asked.attachments.is_empty() { client } else { client.patient() };
    asked.conversation = watcher.conversation.map(String::from);
    let events = match client.call(api::Chat(asked.clone())) {
        Err(ClientError::Refused(ErrorDetail { code: ErrorCode::Busy, .. })) => {
            client.call(api::Chat(NewTurn { wait: true, ..asked }))?
        }
        events => events?,
    };
    watcher.watch(&client, events)
}

fn attachment(path: &Path) -> Result<NewAttachment> {
    let mut bytes = Vec::new();
    let read = File::open(path)
        .and_then(|file| file.take(MAX_ATTACHED as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(FileError::of("read", path))? > MAX_ATTACHED {
        return Err(format!(
            "attachments take at most {} MiB, so nothing was sent",
            MAX_ATTACHED >> 20
        )
        .into());
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(NewAttachment { name, base64: BASE64_STANDARD.encode(bytes) })
}

fn find(client: &Client, mut id: String) -> Result<Transcript> {
    if id.is_empty() {
        let latest = client.list(ListConversations::default(), 1)?.pop();
        id = latest.ok_or("there is no conversation to resume yet. Run: hexis chat")?.id.into();
    }
    Ok(client.call(ShowConversation(id))?)
}
