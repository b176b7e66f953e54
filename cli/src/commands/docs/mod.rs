//! `hexis docs`.

pub mod show;

use std::io::IsTerminal;
use std::path::Path;

use hexis_contract::api::{
    DeleteDocument, FetchOriginal, ListDocuments, LoadDocument, OpenDocument, SearchDocuments,
    ShowDocument,
};
use hexis_contract::{
    DocumentDetail, DocumentQuery, DocumentSearch, NewDeskItem, Pages, TextQuery, short_id,
};
use hexis_text as text;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::terminal::Yes;
use crate::values::{Limit, Query};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find documents, or with --chunks their passages
    Search {
        #[command(flatten)]
        query: Query,
        /// Show whole passages, each with its file and its place there
        #[arg(long)]
        chunks: bool,
        #[command(flatten)]
        only: Only,
        #[command(flatten)]
        format: Format,
    },
    /// Print a document's text, a part at a time
    Open {
        #[command(flatten)]
        document: Named,
        /// Only this page or slide, or a range such as 12-14
        #[arg(long, visible_alias = "pages", value_name = "A[-B]")]
        page: Option<Pages>,
        #[command(flatten)]
        part: Part,
        /// Write the original file to stdout
        #[arg(long, conflicts_with_all = ["page", "offset", "chars", "json"])]
        original: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Show where a document came from, what was read of it, and its warnings
    Info {
        #[command(flatten)]
        document: Named,
        #[command(flatten)]
        format: Format,
    },
    /// Put a document, or some pages of it, on the desk
    Load {
        #[command(flatten)]
        document: Named,
        #[arg(long, visible_alias = "page", value_name = "A-B")]
        pages: Option<Pages>,
        /// Why it is there
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        /// Keep it there until it is unpinned
        #[arg(long)]
        pin: bool,
        #[command(flatten)]
        format: Format,
    },
    /// List documents, newest first
    List {
        #[command(flatten)]
        only: Only,
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        format: Format,
    },
    /// Delete a document for good: its original, its earlier versions, its passages and its facts
    Delete {
        #[command(flatten)]
        document: Named,
        #[command(flatten)]
        yes: Yes,
    },
}

#[derive(clap::Args)]
pub struct Named {
    /// Its id, its hash, its path or its name, or a citation such as doc:1a2b3c4d#12
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    document: String,
}

#[derive(clap::Args)]
pub struct Only {
    /// Only documents whose path has this in it
    #[arg(long, value_name = "P")]
    path: Option<String>,
    /// Only those of a type, such as pdf, docx or markdown
    #[arg(long = "type", value_name = "T")]
    kind: Option<String>,
}

#[derive(clap::Args)]
pub struct Part {
    /// Begin this many characters into the document
    #[arg(long, value_name = "N")]
    pub offset: Option<u32>,
    /// The most characters to print [default: 4000]
    #[arg(long, value_name = "N")]
    pub chars: Option<u32>,
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?.patient();
        match self {
            Self::Search { query, chunks, only: Only { path, kind }, format } => {
                let (query, limit) = query.into_parts();
                let path =
                    path.map(|path| if path.starts_with('.') { as_ingested(path) } else { path });
                let only = DocumentQuery {
                    path: path.clone(),
                    kind: kind.clone(),
                    ..DocumentQuery::default()
                };
                if (path.is_some() || kind.is_some())
                    && client.list(ListDocuments(only), 1)?.is_empty()
                {
                    tell!("No document has that path or type.");
                }
                let asked =
                    DocumentSearch { query: query.clone(), chunks, path, kind, desk: false, limit };
                show::found(
                    client.call(SearchDocuments(asked))?,
                    &query,
                    chunks,
                    "hexis docs list",
                    format,
                )
            }
            Self::Open { document, original: true, .. } => {
                if std::io::stdout().is_terminal() {
                    return Err("an original is not for a terminal. Add: > FILE".into());
                }
                let mut bytes = client.call(FetchOriginal(as_ingested(document.document)))?;
                Ok(std::io::copy(&mut bytes, &mut std::io::stdout()).map(drop)?)
            }
            Self::Open { document, page, part: Part { offset, chars }, format, .. } => {
                let query = TextQuery { pages: page, passage: None, offset, chars };
                let read = client.call(OpenDocument(as_ingested(document.document), query))?;
                let pages = page.map(|pages| format!(" --page {pages}")).unwrap_or_default();
                format.print(&read, |read| {
                    show::text(
                        read,
                        &format!("hexis docs open {}{pages}", read.document.short_id()),
                    )
                })
            }
            Self::Info { document, format } => format
                .print(&client.call(ShowDocument(as_ingested(document.document)))?, show::detail),
            Self::Load { document, pages, reason, pin, format } => {
                let new =
                    NewDeskItem { document: as_ingested(document.document), pages, reason, pin };
                format.print(&client.call(LoadDocument(new))?, |item| {
                    say!(
                        "It is on the desk. To read it, run: hexis desk open {}",
                        short_id(item.id)
                    );
                    Ok(())
                })
            }
            Self::List { only: Only { path, kind }, limit, format } => {
                let query = DocumentQuery { path, kind, ..DocumentQuery::default() };
                format
                    .print(&client.list(ListDocuments(query), limit.limit)?, |all| show::list(all))
            }
            Self::Delete { document, yes } => {
                let DocumentDetail { document, facts, earlier, paths, .. } =
                    client.call(ShowDocument(as_ingested(document.document)))?;
                let mut parts =
                    vec![text::counted(document.passages, "passage"), text::counted(facts, "fact")];
                parts.extend(
                    (!earlier.is_empty())
                        .then(|| text::counted(earlier.len() as u64, "earlier version")),
                );
                let copies = paths.iter().filter(|path| **path != document.path);
                parts.extend(
                    copies.map(|path| format!("the same content as {}", text::escape(path))),
                );
                let what = format!("{} ({})", text::escape(&document.path), parts.join(", "));
                yes.confirm(&format!("Delete {what} from Hexis for good? The file itself stays."))?;
                client.call(DeleteDocument(document.id.to_string()))?;
                say!("Deleted {what}.");
                Ok(())
            }
        }
    }
}

/// A file that is here is known by its whole path. A bare name stays, since it may be an id.
pub fn as_ingested(typed: String) -> String {
    let is_path = typed.contains(std::path::is_separator) || typed.contains('.');
    let whole = is_path.then(|| hexis_files::survey::whole_path(Path::new(&typed)).ok()).flatten();
    whole.map_or(typed, |path| path.display().to_string())
}
