//! LibreOffice's spreadsheets. A cell has its value, its type and the text that was shown for it.

use super::{Cells, MAX_ROWS, number, put_formulas, put_text, write};
use crate::xml::{self, Step, Tag};
use crate::{MAX_TEXT, ReadError, Writer};

/// What a cell may hold beside its value, and the copies of other files' cells.
const UNREAD: [&str; 6] =
    ["annotation", "custom-shape", "dde-links", "frame", "shapes", "tracked-changes"];

#[derive(Default)]
struct Sheet {
    name: String,
    cells: Cells,
    formulas: Vec<((u32, u32), String)>,
    /// Where the open cell begins, and how often its row and it are repeated.
    row: u32,
    column: u32,
    rows: u32,
    columns: u32,
    /// In bytes. A few of them can ask for a billion copies of a cell.
    size: usize,
}

#[derive(Default)]
struct Cell {
    kind: String,
    value: Option<String>,
    currency: Option<String>,
    formula: Option<String>,
    /// `None` if it has no paragraph.
    shown: Option<String>,
}

pub(crate) fn read(out: &mut Writer, content: &str) -> Result<(), ReadError> {
    let (mut sheet, mut cell) = (Sheet::default(), Cell::default());
    let (mut unread, mut is_in_text) = (0, false);
    let count = |tag: &Tag<'_>, name| tag.get(name).and_then(|it| it.parse().ok()).unwrap_or(1);
    xml::walk(content, |step| {
        match step {
            Step::Open(name, _) if UNREAD.contains(&name) => unread += 1,
            Step::Close(name) if UNREAD.contains(&name) => unread -= 1,
            _ if unread > 0 => {}
            Step::Open("table", tag) => {
                sheet = Sheet { name: tag.get("name").unwrap_or_default(), ..Sheet::default() }
            }
            Step::Open("table-row", tag) => {
                (sheet.rows, sheet.column) = (count(&tag, "number-rows-repeated"), 0)
            }
            Step::Open("table-cell" | "covered-table-cell", tag) => {
                (sheet.columns, cell) = (count(&tag, "number-columns-repeated"), Cell::of(&tag))
            }
            Step::Open(name @ ("p" | "s" | "tab" | "line-break"), _) => {
                is_in_text |= name == "p";
                cell.shown.get_or_insert_default().push(' ');
            }
            Step::Text(text) if is_in_text => *cell.shown.get_or_insert_default() += text,
            Step::Close("p") => is_in_text = false,
            Step::Close("table-cell" | "covered-table-cell") => sheet.add(&cell)?,
            Step::Close("table-row") => sheet.row = sheet.row.saturating_add(sheet.rows),
            Step::Close("table") => {
                let Sheet { name, mut cells, formulas, .. } = std::mem::take(&mut sheet);
                put_formulas(out, &name, &mut cells, formulas);
                write(out, &name, &cells)?;
            }
            _ => {}
        }
        Ok(())
    })
}

impl Sheet {
    fn add(&mut self, cell: &Cell) -> Result<(), ReadError> {
        let columns = self.column..self.column.saturating_add(self.columns);
        self.column = columns.end;
        let (text, formula) = (cell.text(), cell.formula_without_result());
        let size = formula.map_or(text.len(), str::len);
        if size == 0 || columns.is_empty() {
            return Ok(());
        }
        for row in (self.row..self.row.saturating_add(self.rows)).take(MAX_ROWS + 1) {
            if self.cells.len() > MAX_ROWS && !self.cells.contains_key(&row) {
                break;
            }
            self.size = self.size.saturating_add(columns.len().saturating_mul(size + " | ".len()));
            if self.size > MAX_TEXT {
                return Err(ReadError::TooMuchText(MAX_TEXT >> 20));
            }
            for column in columns.clone() {
                match formula {
                    Some(formula) => self.formulas.push(((row, column), formula.to_owned())),
                    None => put_text(&mut self.cells, (row, column), &text),
                }
            }
        }
        Ok(())
    }
}

impl Cell {
    fn of(tag: &Tag<'_>) -> Self {
        let kind = tag.get("value-type").unwrap_or_default();
        let value = match kind.as_str() {
            "float" | "percentage" | "currency" => tag.get("value"),
            "" => None,
            kind => tag.get(&format!("{kind}-value")),
        };
        let (currency, formula) = (tag.get("currency"), tag.get("formula"));
        Self { kind, value, currency, formula, shown: None }
    }

    /// Without its dialect, as in `of:=SUM([.A1:.A2])`.
    fn formula_without_result(&self) -> Option<&str> {
        let formula =
            self.formula.as_ref().filter(|_| self.value.is_none() && self.shown.is_none())?;
        Some(formula.split_once('=').map_or(formula, |(_, rest)| rest))
    }

    fn text(&self) -> String {
        let shown = self.shown.as_deref().unwrap_or_default().trim();
        let Some(value) = &self.value else { return shown.to_owned() };
        let is_padded = shown.starts_with('0') && shown.bytes().all(|it| it.is_ascii_digit());
        match (self.kind.as_str(), value.parse(), &self.currency) {
            ("percentage", Ok(value), _) => number(value, "0%"),
            ("currency", Ok(value), Some(code)) => number(value, &format!("[${code}]")),
            ("float", Ok(value), _) if is_padded => number(value, &"0".repeat(shown.len())),
            // The text has the sign that the format has.
            ("float" | "currency", Ok(value), _) => number(value, shown),
            ("date", ..) => value.trim_end_matches("T00:00:00").replace('T', " "),
            // Such as PT14H30M00S.
            ("time", ..) => value.replace(['P', 'T', 'S'], "").replace(['H', 'M'], ":"),
            _ => value.clone(),
        }
    }
}
