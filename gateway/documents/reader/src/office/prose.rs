//! The paragraphs, headings and tables of Office's and LibreOffice's XML.

use hexis_contract::Locator;

use super::styles::{Style, Styles};
use crate::xml::{self, Step};
use crate::{ReadError, Writer};

/// Text that is deleted, that has moved, that repeats what was read, or that describes a layout.
const UNREAD: [&str; 11] = [
    "Fallback",
    "moveFrom",
    "del",
    "pPrChange",
    "tcPrChange",
    "trPrChange",
    "tracked-changes",
    "tabs",
    "tabLst",
    "rPh",
    "automatic-styles",
];
/// The most that one cell counts for.
const MAX_COLUMNS: usize = 100;

pub(super) enum Dialect {
    /// Text is in elements of its own.
    Office(Box<Styles>),
    /// Text is anywhere in a paragraph.
    Open,
}

#[derive(Default)]
struct Prose {
    line: String,
    style: Style,
    /// Whether the run of text at hand is raised or struck out, and whether the one before was raised.
    /// Unmarked, either would join the digits beside it into another number.
    is_raised: bool,
    is_struck: bool,
    was_raised: bool,
    /// How many elements are open that hold text, that are unread, and that are tables' rows.
    in_text: usize,
    unread: usize,
    rows: usize,
    /// How many columns each open cell takes.
    cells: Vec<usize>,
    slides: u32,
}

pub(super) fn read(out: &mut Writer, part: &str, mut dialect: Dialect) -> Result<(), ReadError> {
    let mut prose = Prose::default();
    let holders: &[&str] = match dialect {
        Dialect::Office(_) => &["t", "v"],
        Dialect::Open => &["p", "h"],
    };
    let holds_text = |name: &str| holders.contains(&name);
    xml::walk(part, |step| {
        match &step {
            Step::Open(name, _) if UNREAD.contains(name) => prose.unread += 1,
            Step::Close(name) if UNREAD.contains(name) => prose.unread -= 1,
            _ if prose.unread > 0 => {}
            Step::Open(name, _) if holds_text(name) => prose.in_text += 1,
            Step::Close(name) if holds_text(name) => prose.in_text -= 1,
            _ => {}
        }
        if prose.unread == 0 { prose.take(out, step, &mut dialect) } else { Ok(()) }
    })?;
    out.paragraph(&prose.line)
}

impl Prose {
    fn take(
        &mut self,
        out: &mut Writer,
        step: Step<'_>,
        dialect: &mut Dialect,
    ) -> Result<(), ReadError> {
        match (step, dialect) {
            (Step::Text(text), _) if self.in_text > 0 => {
                let is_first = !std::mem::replace(&mut self.was_raised, self.is_raised);
                let struck = if self.is_struck && !text.trim().is_empty() { "~~" } else { "" };
                self.line.extend([
                    if self.is_raised && is_first { "^" } else { "" },
                    struck,
                    text,
                    struck,
                ]);
            }
            (Step::Open("r", _), _) => (self.is_raised, self.is_struck) = (false, false),
            (Step::Open("vertAlign", tag), _) => {
                self.is_raised = tag.get("val").is_some_and(|it| it == "superscript")
            }
            (Step::Open("strike" | "dstrike", tag), _) => {
                self.is_struck = tag.get("val").is_none_or(|it| !matches!(&*it, "0" | "false"))
            }
            // A slide has the same as attributes.
            (Step::Open("rPr", tag), _) => {
                self.is_raised =
                    tag.get("baseline").and_then(|it| it.parse::<i32>().ok()) > Some(0);
                self.is_struck = tag.get("strike").is_some_and(|it| it != "noStrike");
            }
            // The parts of a formula.
            (Step::Open("num" | "d", _), Dialect::Office(_)) => self.line.push('('),
            (Step::Open("den", _), Dialect::Office(_)) => self.line += "/(",
            (Step::Open("sup", _), Dialect::Office(_)) => self.line += "^(",
            (Step::Open("sub", _), Dialect::Office(_)) => self.line += "_(",
            (Step::Open("rad", _), Dialect::Office(_)) => self.line += "√(",
            (Step::Open("nary", _), Dialect::Office(_)) => self.line += " ∫",
            (Step::Open("chr", tag), Dialect::Office(_)) if self.line.ends_with('∫') => {
                self.line.pop();
                self.line.extend(tag.get("val"));
            }
            (Step::Close("num" | "den" | "d" | "sup" | "sub" | "rad"), Dialect::Office(_)) => {
                self.line.push(')');
                let kept = ["^()", "_()"]
                    .iter()
                    .find_map(|empty| self.line.strip_suffix(empty))
                    .map(str::len);
                self.line.truncate(kept.unwrap_or(self.line.len()));
            }
            (Step::Close("cat" | "tx" | "xVal"), Dialect::Office(_)) if !self.line.is_empty() => {
                self.line += "| "
            }
            (Step::Open("tab", _), _) => self.line.push('\t'),
            (Step::Open("br" | "cr" | "line-break", _), _) if self.rows == 0 => {
                self.line.push('\n')
            }
            (Step::Open("noBreakHyphen", _), _) => self.line.push('-'),
            (Step::Open("s", _), Dialect::Open) => self.line.push(' '),
            // A paragraph may begin within another, as in a note or a text box.
            (Step::Open("p" | "br" | "cr" | "line-break" | "note", _), _)
            | (Step::Close("v" | "fName" | "oMath"), _) => self.space(),
            (Step::Open("pStyle", tag), Dialect::Office(styles)) => {
                self.style = styles.named(tag.get("val"));
            }
            (Step::Open(name @ ("numId" | "ilvl"), tag), _) => {
                self.style.take(name, tag.get("val"))
            }
            (Step::Close("pPr"), Dialect::Office(styles)) => {
                self.line.extend(styles.count(&self.style));
                self.style.list = None;
                self.space();
            }
            // Such as `barChart`.
            (Step::Open(name, _), Dialect::Office(_)) if name.ends_with("Chart") => {
                self.line += &format!("({} chart) ", name.trim_end_matches("Chart"));
            }
            (Step::Close("ser"), _) => self.line.push('\n'),
            (Step::Open("h", tag), Dialect::Open) => {
                self.style.heading =
                    tag.get("outline-level").and_then(|it| it.parse().ok()).or(Some(1));
            }
            (Step::Open("page", _), Dialect::Open) => {
                self.slides += 1;
                out.reading.pages = Some(self.slides);
                out.at(Locator { slide: Some(self.slides), ..Locator::default() });
            }
            (Step::Open("tr" | "table-row", _), _) => self.rows += 1,
            (Step::Open("gridBefore", tag), _) => {
                self.line += &"| ".repeat(columns(tag.get("val")))
            }
            // Word leaves out the cells that a wide one covers. The others keep them.
            (Step::Open("gridSpan", tag), _) => {
                self.cells.pop();
                self.cells.push(columns(tag.get("val")));
            }
            (Step::Open("tc" | "table-cell" | "covered-table-cell", tag), _) => {
                self.cells.push(columns(tag.get("number-columns-repeated")))
            }
            (Step::Close("tc" | "table-cell" | "covered-table-cell"), _) => {
                self.space();
                self.line += &"| ".repeat(self.cells.pop().unwrap_or(1));
            }
            (Step::Close("tr" | "table-row"), _) => {
                self.rows -= 1;
                let row = std::mem::take(&mut self.line);
                out.write(row.trim_end_matches([' ', '|']))?;
                out.write("\n")?;
            }
            (Step::Close("tbl" | "table"), _) => out.write("\n")?,
            (Step::Close("p" | "h"), _) if self.rows > 0 => {
                self.style = Style::default();
                self.space();
            }
            (Step::Close("p" | "h"), _) => {
                let line = std::mem::take(&mut self.line);
                match std::mem::take(&mut self.style).heading.filter(|_| !line.trim().is_empty()) {
                    Some(level) => out.heading(level, &line, &format!("{}\n\n", line.trim()))?,
                    None => out.paragraph(&line)?,
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn space(&mut self) {
        if self.line.ends_with(|last: char| !last.is_whitespace()) {
            self.line.push(' ');
        }
    }
}

fn columns(count: Option<String>) -> usize {
    count.and_then(|count| count.parse().ok()).unwrap_or(1).min(MAX_COLUMNS)
}
