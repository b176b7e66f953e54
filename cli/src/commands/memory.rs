//! `hexis recall` and `hexis memory`.

use std::path::PathBuf;

use hexis_contract::api::{self, Forget, ListMemories, PullModel, Remember};
use hexis_contract::{
    MAX_FOUND, Memory, MemoryKind, MemoryQuery, NewMemory, RecallQuery, Recalled,
};
use hexis_instance::task::{ModelState, Task};
use hexis_text as text;

use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::login::Login;
use crate::table::{Table, relative};
use crate::{Result, gateway_program};

/// As much of an id as a listing shows. `forget` asks for more if that is ambiguous.
const SHORT_ID: usize = 8;

#[derive(clap::Args)]
pub struct Recall {
    /// A question, or some words
    #[arg(required = true)]
    query: Vec<String>,
    /// The most to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MAX_FOUND as i64))]
    limit: u16,
    #[command(flatten)]
    only: Only,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List memories, newest first
    List {
        /// The most to show
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: usize,
        #[command(flatten)]
        only: Only,
        #[command(flatten)]
        format: Format,
    },
    /// Remember something, and print its id
    Add {
        #[arg(required = true)]
        text: Vec<String>,
        /// episodic, semantic, procedural or strategic [default: semantic]
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<MemoryKind>,
        /// From 0 to 1 [default: 0.5]
        #[arg(long, value_name = "NUMBER")]
        importance: Option<f64>,
        /// Never say it aloud or send it out, unless you approve
        #[arg(long)]
        private: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Delete a memory for good, also where a conversation or a call has its words
    Forget {
        /// Its id, or at least its first 8 characters
        #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
        id: String,
    },
    /// Download the model that lets a search go by meaning. Needs no gateway
    Pull {
        /// Take its files from this folder, and download nothing
        #[arg(long, value_name = "FOLDER")]
        from: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub struct Only {
    /// Only episodic, semantic, procedural or strategic memories
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<MemoryKind>,
}

impl Recall {
    pub fn run(self, home: &Home) -> Result {
        let (query, limit) = (self.query.join(" "), Some(self.limit.into()));
        let asked = RecallQuery { query, kind: self.only.kind, limit };
        let Recalled { items, notice } =
            Client::connect(&home.instance)?.call(api::Recall(asked))?;
        if let Some(notice) = notice {
            tell!("{}", text::escape(&notice));
        }
        self.format.print(&items, |items| {
            if items.is_empty() {
                tell!("No memory fits that. To see them all, run: hexis memory list");
                return Ok(());
            }
            let mut table = Table::headed(["ID", "SCORE", "TYPE", "CREATED", "MEMORY"]);
            for found in items {
                let (memory, score) = (&found.memory, format!("{:.2}", found.score));
                let created = relative(memory.created_at);
                table.row([&short_id(memory), &score, &memory.kind, &created, &memory.content]);
            }
            table.print()
        })
    }
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let client = || Client::connect(&home.instance);
        match self {
            Self::List { limit, only, format } => {
                let query = MemoryQuery { kind: only.kind, ..MemoryQuery::default() };
                format
                    .print(&client()?.list(ListMemories(query), limit)?, |memories| list(memories))
            }
            Self::Add { text, kind, importance, private, format } => {
                // JSON has no such numbers, and would send none.
                if let Some(odd) = importance.filter(|number| !number.is_finite()) {
                    return Err(format!("an importance is from 0 to 1, and {odd} is not").into());
                }
                let source = Some("cli".to_owned());
                let new = NewMemory { content: text.join(" "), kind, importance, source, private };
                format.print(&client()?.call(Remember(new))?, |memory| {
                    say!("{}", memory.id);
                    Ok(())
                })
            }
            Self::Forget { id } => {
                let memory = client()?.call(Forget(id))?;
                say!("Forgot {}: {}", short_id(&memory), text::escape(&memory.content));
                Ok(())
            }
            Self::Pull { from: None } => pull(home),
            Self::Pull { from: Some(folder) } => {
                Login::refuse(&home.instance)?;
                pull_from(home, Some(folder))
            }
        }
    }
}

/// Downloads the embedding model, unless it is here already.
pub fn pull(home: &Home) -> Result {
    if Login::of(&home.instance)?.is_some() {
        Client::connect(&home.instance)?.patient().call(PullModel())?;
        say!("The gateway has the embedding model.");
        return Ok(());
    }
    pull_from(home, None)
}

fn pull_from(home: &Home, folder: Option<PathBuf>) -> Result {
    let model: ModelState = gateway_program::ask(&home.instance, &Task::PullModel(folder))?;
    say!("The embedding model is in {}.", model.folder);
    Ok(())
}

fn list(memories: &[Memory]) -> Result {
    if memories.is_empty() {
        tell!("There are no such memories. To add one, run: hexis memory add TEXT");
        return Ok(());
    }
    let mut table =
        Table::headed(["ID", "TYPE", "IMPORTANCE", "CREATED", "SOURCE", "MARKS", "MEMORY"]);
    for memory in memories {
        let Memory { kind, source, content, marks, .. } = memory;
        let (importance, created) =
            (format!("{:.2}", memory.importance), relative(memory.created_at));
        let marks = [("foreign", marks.foreign), ("private", marks.private)];
        let marks = text::join(marks.iter().filter(|(_, has)| *has).map(|(name, _)| name));
        table.row([&short_id(memory), kind, &importance, &created, source, &marks, content]);
    }
    table.print()
}

fn short_id(memory: &Memory) -> String {
    memory.id.to_string().chars().take(SHORT_ID).collect()
}
