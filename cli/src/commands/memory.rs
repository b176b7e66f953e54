//! `hexis recall` and `hexis memory`.

use std::path::PathBuf;

use hexis_contract::api::{
    self, CorrectMemory, Forget, ListMemories, PullModel, Remember, ShowMemory,
};
use hexis_contract::{
    Correction, Memory, MemoryDetail, MemoryKind, MemoryQuery, MemoryStatus, NewMemory,
    RecallQuery, Recalled,
};
use hexis_instance::task::{ModelState, Task};
use hexis_text as text;

use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::login::Login;
use crate::table::{Table, relative};
use crate::values::{Id, Query, fraction};
use crate::{Result, gateway_program};

#[derive(clap::Args)]
pub struct Recall {
    #[command(flatten)]
    query: Query,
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
        /// active, superseded or archived
        #[arg(long, default_value_t)]
        status: MemoryStatus,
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
        /// How far it is believed, from 0 to 1 [default: 0.9]
        #[arg(long, value_name = "NUMBER", value_parser = fraction)]
        trust: Option<f64>,
        /// Never say it aloud or send it out, unless you approve
        #[arg(long)]
        private: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Print a memory, with where it came from and its earlier versions
    Show {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        format: Format,
    },
    /// Put other words in a memory's place, and print the new id. The old ones stay as its history
    Correct {
        #[command(flatten)]
        id: Id,
        #[arg(required = true)]
        text: Vec<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Delete a memory and its history for good, also where a conversation or a call has its words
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
        let (query, limit) = self.query.into_parts();
        let asked = RecallQuery { query, kind: self.only.kind, limit };
        let Recalled { items, notice } =
            Client::connect(&home.instance)?.patient().call(api::Recall(asked))?;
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
            Self::List { limit, status, only, format } => {
                let query =
                    MemoryQuery { kind: only.kind, status: Some(status), ..MemoryQuery::default() };
                format
                    .print(&client()?.list(ListMemories(query), limit)?, |memories| list(memories))
            }
            Self::Add { text, kind, importance, trust, private, format } => {
                // JSON has no such numbers, and would send none.
                if let Some(odd) = importance.filter(|number| !number.is_finite()) {
                    return Err(format!("an importance is from 0 to 1, and {odd} is not").into());
                }
                let source = Some("cli".to_owned());
                let new =
                    NewMemory { content: text.join(" "), kind, importance, trust, source, private };
                format.print(&client()?.call(Remember(new))?, print_id)
            }
            Self::Show { id, format } => format.print(&client()?.call(ShowMemory(id.id))?, show),
            Self::Correct { id, text, format } => {
                let correction = Correction { content: text.join(" ") };
                format.print(&client()?.call(CorrectMemory(id.id, correction))?, print_id)
            }
            Self::Forget { id } => {
                let memory = client()?.patient().call(Forget(id))?;
                say!("Forgot {}: {}", short_id(&memory), text::escape(&memory.content));
                if let Some(newer) = memory.superseded_by {
                    say!(
                        "That was an earlier version. To forget the newest too, run: hexis memory forget {newer}"
                    );
                }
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
    pull_from(home, None)?;
    // A gateway that runs then embeds what waits for the model.
    if let Ok(client) = Client::connect(&home.instance) {
        let _ = client.patient().call(PullModel());
    }
    Ok(())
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
        let Memory { kind, source, content, .. } = memory;
        let (importance, created) =
            (format!("{:.2}", memory.importance), relative(memory.created_at));
        let marks = marks_of(memory);
        table.row([&short_id(memory), kind, &importance, &created, source, &marks, content]);
    }
    table.print()
}

fn show(MemoryDetail { memory, earlier }: &MemoryDetail) -> Result {
    say!("{}", text::escape_lines(&memory.content));
    let newest = memory.superseded_by.map(|id| format!(", by {id}")).unwrap_or_default();
    let facts = [
        ("Id", memory.id.to_string()),
        ("Type", memory.kind.to_string()),
        ("Status", format!("{}{newest}", memory.status)),
        ("Importance", memory.importance.to_string()),
        ("Trust", memory.trust.to_string()),
        ("Marks", marks_of(memory)),
        ("Source", memory.source.clone()),
        ("Passages", text::join(&memory.citations)),
        ("Contradicts", text::join(&memory.contests)),
        ("Created", relative(memory.created_at)),
    ];
    let version = |it: &Memory| {
        ("Earlier", format!("{} ({}, {})", it.content, it.source, relative(it.created_at)))
    };
    Table::of_facts(facts.into_iter().chain(earlier.iter().map(version))).print()
}

fn print_id(memory: &Memory) -> Result {
    say!("{}", memory.id);
    Ok(())
}

fn marks_of(Memory { marks, permanent, .. }: &Memory) -> String {
    let all = [("foreign", marks.foreign), ("private", marks.private), ("permanent", *permanent)];
    text::join(all.iter().filter(|(_, has)| *has).map(|(name, _)| name))
}

fn short_id(memory: &Memory) -> String {
    hexis_contract::short_id(memory.id.0)
}
