//! Documents and their text, for a terminal.

use std::io::{self, IsTerminal, Write};

use hexis_contract::{
    Document, DocumentDetail, DocumentState, DocumentText, FoundPassage, FoundPassages, short_id,
};
use hexis_text as text;
use indicatif::HumanBytes;

use crate::Result;
use crate::json::Format;
use crate::table::{Table, relative};

/// Of a document's best passage, in characters.
const EXCERPT: usize = 160;

pub fn found(
    FoundPassages { items, notice }: FoundPassages,
    query: &str,
    is_whole: bool,
    all: &str,
    format: Format,
) -> Result {
    notice.inspect(|notice| tell!("{}", text::escape(notice)));
    format.print(&items, |items| {
        for FoundPassage { document, passage, place, citation, .. } in items {
            let place = if place.is_empty() { String::new() } else { format!(", {place}") };
            say!("{citation}  {}", text::escape(&format!("{}{place}", document.path)));
            let shown = if is_whole {
                passage.text.trim().to_owned()
            } else {
                text::excerpt(&passage.text, query, EXCERPT)
            };
            if let Some(columns) =
                passage.locator.columns.as_ref().filter(|it| !shown.contains(*it))
            {
                say!("    (Columns: {})", text::escape(columns));
            }
            for line in text::escape_lines(&shown).lines().filter(|line| !line.trim().is_empty()) {
                say!("    {line}");
            }
            say!();
        }
        match items.first() {
            Some(best) => {
                let from = best.passage.offset;
                tell!(
                    "To read on from the first, run: hexis docs open {} --offset {from}",
                    best.document.short_id()
                );
            }
            None => tell!("No passage fits that. To see what was searched, run: {all}"),
        }
        Ok(())
    })
}

/// Stdout gets the text alone. `again` is the command that goes on, once it has an offset.
pub fn text(read: &DocumentText, again: &str) -> Result {
    if read.document.state == DocumentState::Replaced {
        tell!(
            "This is an earlier version. For the newest, run: hexis docs info {}",
            read.document.short_id()
        );
    }
    let (mut stdout, mut last) = (io::stdout(), "");
    for (place, words) in read.pieces() {
        if !stdout.is_terminal() {
            write!(stdout, "{words}")?;
            continue;
        }
        let page = place
            .place
            .split(',')
            .next()
            .filter(|it| it.starts_with("page ") || it.starts_with("slide "));
        if let Some(page) = page.filter(|page| *page != last) {
            say!("--- {page} ---");
            last = page;
        }
        write!(stdout, "{}", text::escape_lines(&words))?;
    }
    stdout.flush()?;
    if !read.text.ends_with('\n') && (stdout.is_terminal() || read.next.is_some()) {
        tell!("");
    }
    read.next.inspect(|next| tell!("To read on, run: {again} --offset {next}"));
    Ok(())
}

pub fn list(documents: &[Document]) -> Result {
    if documents.is_empty() {
        tell!("There are no such documents. To add some, run: hexis ingest --input FOLDER");
        return Ok(());
    }
    let mut table = Table::headed(["ID", "TYPE", "PASSAGES", "SIZE", "ADDED", "PATH"]);
    for document in documents {
        let kind = if document.kind.is_empty() { "unread" } else { &document.kind };
        let (size, added) = (HumanBytes(document.bytes), relative(document.created_at));
        table.row([&document.short_id(), &kind, &document.passages, &size, &added, &document.path]);
    }
    table.print()
}

pub fn detail(
    DocumentDetail { document, paths, facts, replaced_by, earlier }: &DocumentDetail,
) -> Result {
    say!("{}", text::escape(&document.title));
    let read = match (&document.error, document.kind.is_empty()) {
        (Some(why), _) => format!("no: {why}"),
        (None, true) => "not yet".to_owned(),
        (None, false) => format!("{}, {} characters", document.summary(), document.characters),
    };
    let studied = format!(
        "{facts}, from {} of its {}",
        document.studied,
        text::counted(document.passages, "passage")
    );
    let facts = [
        ("Id", document.id.to_string()),
        ("Path", document.path.clone()),
        ("Also at", text::join(paths.iter().filter(|path| **path != document.path))),
        ("Original", format!("{}, SHA-256 {}", HumanBytes(document.bytes), document.sha256)),
        ("Added", format!("{}, by {}", relative(document.created_at), document.added_by)),
        ("Read", read),
        ("Facts", studied),
        ("Replaced by", replaced_by.map(short_id).unwrap_or_default()),
        ("Earlier", text::join(earlier.iter().copied().map(short_id))),
    ];
    let warnings = document.warnings.iter().map(|warning| ("Warning", warning.message.clone()));
    Table::of_facts(facts.into_iter().chain(warnings)).print()?;
    let flag = if document.passages == 0 { " --original > FILE" } else { "" };
    tell!("To read it, run: hexis docs open {}{flag}", document.short_id());
    Ok(())
}
