//! Files that are text: notes, code, data, pages, feeds, notebooks and mail.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use hexis_contract::Locator;
use serde_json::Value;

use crate::xml::{self, Step};
use crate::{Hints, MAX_TEXT, ReadError, Writer, mail, sheets};

const CODE: &str = "bash bib c cc cjs cpp cs css dart ex go h hpp hs ini java js jsx kt lua m mjs php pl \
                    ps1 py r rb rs scala scss sh sql swift tex tf toml ts tsx vue zig zsh code";

pub(crate) fn read(
    out: &mut Writer,
    bytes: &[u8],
    hints: &Hints,
) -> Result<&'static str, ReadError> {
    let media_type = hints.media_type.as_deref().unwrap_or_default().to_ascii_lowercase();
    let charset = media_type.split_once("charset=").map(|(_, name)| name.trim_matches(['"', ';']));
    let declared = charset.and_then(|name| Encoding::for_label(name.as_bytes()));
    let text = decode(bytes, declared);
    let kind = kind(&text, &hints.extension(), &media_type);
    match kind {
        "html" => html(out, &text)?,
        "mail" => mail::read(out, bytes)?,
        "feed" => feed(out, &text)?,
        "notebook" => notebook(out, &text)?,
        "csv" => sheets::read_csv(out, &text)?,
        _ => {
            out.at(Locator { line: Some(1), ..Locator::default() });
            if kind == "markdown" { markdown(out, &text) } else { out.write(&text) }?;
        }
    }
    Ok(kind)
}

/// A byte order mark goes before all else, and lines end in `\n`.
pub(crate) fn decode(bytes: &[u8], declared: Option<&'static Encoding>) -> String {
    let guess = || {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Allow)
    };
    // Guessing is slow, and says UTF-8 of all that is valid as such.
    let known = declared.or(str::from_utf8(bytes).is_ok().then_some(encoding_rs::UTF_8));
    known.unwrap_or_else(guess).decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

fn kind(text: &str, extension: &str, media_type: &str) -> &'static str {
    let start = text.trim_start();
    let start = start[..start.floor_char_boundary(1000)].to_ascii_lowercase();
    let is_markup = start.starts_with('<');
    let is_feed = is_markup && ["<rss", "<feed", "<rdf:rdf"].iter().any(|it| start.contains(it));
    let has_header = |name: &str| start.lines().take(40).any(|line| line.starts_with(name));
    match extension {
        _ if media_type.contains("html") => "html",
        "html" | "htm" | "xhtml" => "html",
        "md" | "markdown" | "mdx" => "markdown",
        "csv" | "tsv" => "csv",
        "json" | "jsonl" | "ndjson" => "json",
        "yaml" | "yml" => "yaml",
        "ipynb" | "notebook" => "notebook",
        "eml" | "mbox" | "mail" | "email" => "mail",
        _ if CODE.split_whitespace().any(|known| known == extension) => "code",
        _ if start.starts_with("<!doctype html") || (is_markup && start.contains("<html")) => {
            "html"
        }
        _ if is_feed => "feed",
        _ if extension == "xml" || start.starts_with("<?xml") => "xml",
        _ if media_type.contains("markdown") => "markdown",
        _ if media_type.contains("json") => "json",
        _ if media_type.contains("csv") => "csv",
        "txt" | "text" => "text",
        // As in a Maildir, whose files have no extension.
        _ if has_header("from:") && (has_header("received:") || has_header("message-id:")) => {
            "mail"
        }
        _ => "text",
    }
}

pub(crate) fn html(out: &mut Writer, page: &str) -> Result<(), ReadError> {
    let start = page[..page.floor_char_boundary(1 << 16)].to_ascii_lowercase();
    if let Some((from, to)) =
        start.find("<title").zip(start.find("</title")).filter(|it| it.0 < it.1)
    {
        out.title(&hexis_html::to_text(&page[from..to], None, MAX_TEXT));
    }
    markdown(out, &hexis_html::to_text(page, None, MAX_TEXT))?;
    out.write("\n\n")
}

/// The text stays as it is. Its headings begin sections.
fn markdown(out: &mut Writer, text: &str) -> Result<(), ReadError> {
    let mut is_code = false;
    for line in text.split_inclusive('\n') {
        is_code ^= ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        let name = line.trim_start_matches('#');
        match line.len() - name.len() {
            level @ 1..=6 if !is_code && name.starts_with([' ', '\t']) => {
                if level == 1 {
                    out.title(name);
                }
                out.heading(level, name, line)?;
            }
            _ => out.write(line)?,
        }
    }
    Ok(())
}

fn feed(out: &mut Writer, text: &str) -> Result<(), ReadError> {
    let (mut field, mut is_in_entry) = (String::new(), false);
    // An entry's title, date, link and text.
    let (mut entry, mut author, mut is_plain): ([String; 4], String, bool) = Default::default();
    xml::walk(text, |step| {
        match step {
            Step::Open("item" | "entry", _) => (is_in_entry, entry) = (true, Default::default()),
            Step::Open("summary" | "content", tag) => {
                // Atom's text is plain unless it says otherwise.
                (field, is_plain) = (String::new(), tag.get("type").is_none_or(|it| it != "html"));
            }
            Step::Open("name" | "creator", _) => field.clear(),
            Step::Close("name" | "creator") if is_in_entry => author = field.trim().to_owned(),
            Step::Open("link", tag) => field = tag.get("href").unwrap_or_default(),
            Step::Open("title" | "pubDate" | "updated" | "date" | "description" | "encoded", _) => {
                (field, is_plain) = (String::new(), false)
            }
            Step::Text(text) => field += text,
            Step::Close("title") if !is_in_entry => out.title(&field),
            Step::Close("title") if entry[0].is_empty() => entry[0] = field.trim().to_owned(),
            Step::Close("pubDate" | "updated" | "date") => entry[1] = field.trim().to_owned(),
            Step::Close("link") if entry[2].is_empty() => entry[2] = field.trim().to_owned(),
            // A summary repeats the start of the content.
            Step::Close("description" | "summary" | "content" | "encoded")
                if field.len() > entry[3].len() =>
            {
                entry[3] = if is_plain {
                    field.clone()
                } else {
                    hexis_html::to_text(&field, None, MAX_TEXT)
                };
            }
            Step::Close("p" | "div" | "li") => field += "\n",
            Step::Close("item" | "entry") => {
                let [title, date, link, body] = &entry;
                out.at(Locator::default());
                out.heading(1, title, &format!("{title}\n"))?;
                out.paragraph(
                    format!("{} {date}\n{link}", std::mem::take(&mut author)).trim_start(),
                )?;
                out.paragraph(body)?;
                is_in_entry = false;
            }
            _ => {}
        }
        Ok(())
    })
}

fn notebook(out: &mut Writer, text: &str) -> Result<(), ReadError> {
    let notebook: Value = serde_json::from_str(text).map_err(ReadError::damaged)?;
    let cells =
        notebook["cells"].as_array().ok_or_else(|| ReadError::damaged("it has no cells"))?;
    let joined = |lines: &Value| match lines {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    };
    for (cell, number) in cells.iter().zip(1..) {
        out.at(Locator { cell: Some(number), ..Locator::default() });
        out.paragraph(&joined(&cell["source"]))?;
        for output in cell["outputs"].as_array().into_iter().flatten() {
            for text in [&output["text"], &output["data"]["text/plain"], &output["evalue"]] {
                out.paragraph(&joined(text))?;
            }
        }
    }
    Ok(())
}
