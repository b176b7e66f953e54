//! `hexis ingest status` and `hexis ingest backfill-chunks`.

use std::process::ExitCode;

use hexis_contract::api::{ListDocuments, ShowCabinet};
use hexis_contract::{CabinetStatus, Document, DocumentQuery, DocumentUpload};
use hexis_text as text;
use indicatif::HumanBytes;
use serde::Serialize;

use super::report::Report;
use super::send;
use super::sources::{Content, Item};
use crate::Result;
use crate::client::Client;
use crate::json::Format;
use crate::table::{Table, relative};

const RECENT: usize = 10;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show how much is stored, and what came of the latest files
    Status {
        /// List every file that is stored and not read
        #[arg(long)]
        pending: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Read the stored originals that have no passages, as after a crash or once Tesseract is installed
    BackfillChunks {
        /// The most to read
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        #[command(flatten)]
        format: Format,
    },
}

#[derive(Serialize)]
struct Status {
    #[serde(flatten)]
    cabinet: CabinetStatus,
    recent: Vec<Document>,
}

impl Command {
    pub fn run(self, client: &Client) -> Result<ExitCode> {
        let list = |unread, most| {
            client
                .list(ListDocuments(DocumentQuery { unread: Some(unread), ..<_>::default() }), most)
        };
        match self {
            Self::Status { pending, format } => {
                let recent = list(pending, if pending { usize::MAX } else { RECENT })?;
                format.print(&Status { cabinet: client.call(ShowCabinet())?, recent }, print)?;
                Ok(ExitCode::SUCCESS)
            }
            Self::BackfillChunks { limit, format } => {
                let item = |Document { path, sha256, title, .. }| {
                    let title =
                        Some(title).filter(|title| title != hexis_contract::file_name(&path));
                    let upload = DocumentUpload {
                        path,
                        title,
                        sha256: Some(sha256),
                        bulk: true,
                        ..<_>::default()
                    };
                    Item { upload, content: Content::Known }
                };
                let items: Vec<_> =
                    list(true, limit.unwrap_or(usize::MAX))?.into_iter().map(item).collect();
                let report = Report::new(false)?;
                report.finish(send::all(client, &items, &report).err(), format)
            }
        }
    }
}

fn print(Status { cabinet, recent }: &Status) -> Result {
    let unread = cabinet.pending + cabinet.failed;
    Table::of_facts([
        ("Documents", cabinet.documents.to_string()),
        ("Passages", format!("{}, of which {} are embedded", cabinet.passages, cabinet.embedded)),
        ("Originals", format!("{}, {}", cabinet.originals, HumanBytes(cabinet.original_bytes))),
        ("Not read", if unread > 0 { unread.to_string() } else { String::new() }),
        (
            "Scans",
            if cabinet.has_tesseract { "are read by Tesseract" } else { "need Tesseract" }
                .to_owned(),
        ),
    ])
    .print()?;
    if !recent.is_empty() {
        let mut table = Table::headed(["ID", "ADDED", "PATH", "RESULT"]);
        for document in recent {
            let read =
                if document.kind.is_empty() { "not read".to_owned() } else { document.summary() };
            let remarks =
                document.error.iter().chain(document.warnings.iter().map(|it| &it.message));
            let result = remarks.fold(read, |all, remark| format!("{all}: {remark}"));
            table.row([
                &document.short_id(),
                &relative(document.created_at),
                &document.path,
                &result,
            ]);
        }
        say!();
        table.print()?;
    }
    match (unread, cabinet.documents) {
        (0, 0) => tell!("To add documents, run: hexis ingest --input FOLDER"),
        (0, _) => tell!("To search, run: hexis docs search WORDS"),
        _ => tell!(
            "Once what {} lacked is there, run: hexis ingest backfill-chunks. To drop one, run: hexis docs delete ID",
            text::counted(unread, "file")
        ),
    }
    Ok(())
}
