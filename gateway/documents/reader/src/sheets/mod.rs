//! Spreadsheets. A row is a line, and each passage knows the row that names its columns.

pub(crate) mod ods;
pub(crate) mod xls;

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{CellType, Data, DataRef, Range, Reader, SheetType, Xlsx};
use hexis_contract::{Locator, WarningCode};

use crate::passages::label;
use crate::{ReadError, Writer, xml};

/// Of one sheet, not counting the empty ones.
const MAX_ROWS: usize = 200_000;
/// How far down the names of the columns may be, below a title and notes.
const HEADER_ROWS: usize = 12;
/// A wider run of empty columns is closed up.
const MAX_GAP: u32 = 30;

/// The cells that have a value, by row and column.
type Cells = BTreeMap<u32, BTreeMap<u32, String>>;

/// It takes one cell at a time, so a value in a sheet's far corner costs no more than any other.
/// `workbook` is the text of its main part.
pub(crate) fn read_xlsx(out: &mut Writer, bytes: &[u8], workbook: &str) -> Result<(), ReadError> {
    // XlsxWriter stores 0 as each formula's result, and asks whoever opens the file to calculate.
    let asks = xml::attributes(workbook, "calcPr", ["fullCalcOnLoad"])?;
    let is_stale = asks.iter().any(|[it]| it == "1" || it == "true");
    let is_blank = |value: &DataRef<'_>| match value {
        DataRef::Float(number) => is_stale && *number == 0.0,
        DataRef::DateTime(time) => is_stale && time.as_f64() == 0.0,
        other => *other == DataRef::Empty,
    };
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(ReadError::damaged)?;
    for sheet in book.sheets_metadata().to_vec() {
        if sheet.typ != SheetType::WorkSheet {
            continue;
        }
        let mut reader = book.worksheet_cells_reader(&sheet.name).map_err(ReadError::damaged)?;
        let (mut cells, mut last_blank) = (Cells::new(), None);
        while cells.len() <= MAX_ROWS
            && let Some((cell, style)) =
                reader.next_cell_with_style_id().map_err(ReadError::damaged)?
        {
            let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
            let format = format.map_or("", |format| &format.format_code);
            put(&mut cells, cell.get_position(), &cell.get_value().clone().into(), format);
            if is_blank(cell.get_value()) {
                last_blank = Some(cell.get_position());
            }
        }
        drop(reader);
        // calamine gives a cell's style or its formula, so the formulas take a second pass.
        let mut reader = book.worksheet_cells_reader(&sheet.name).map_err(ReadError::damaged)?;
        let mut formulas = Vec::new();
        while let Some(last) = last_blank
            && let Some(cell) = reader.next_cell_with_formula().map_err(ReadError::damaged)?
            && cell.pos <= last
        {
            let formula = cell.formula.filter(|_| is_blank(&cell.value));
            formulas.extend(formula.map(|formula| (cell.pos, formula)));
        }
        put_formulas(out, &sheet.name, &mut cells, formulas);
        write(out, &sheet.name, &cells)?;
    }
    Ok(())
}

/// The cells that are not empty, each with its row and column in the sheet.
fn used<T: CellType>(range: &Range<T>) -> impl Iterator<Item = ((u32, u32), &T)> {
    let (top, left) = range.start().unwrap_or_default();
    range.used_cells().map(move |(row, column, it)| ((top + row as u32, left + column as u32), it))
}

/// Its lines stay as they are, so no separator, number or date can be misread.
pub(crate) fn read_csv(out: &mut Writer, text: &str) -> Result<(), ReadError> {
    let width = |line: &str| line.split([',', ';', '\t', '|']).filter(|it| is_filled(it)).count();
    // A cell in quotes may go on over several lines. With an odd number of quotes, they mean something else.
    let are_paired = text.matches('"').count().is_multiple_of(2);
    let lines = text.lines().skip(usize::from(text.starts_with("sep=")));
    let numbered = lines.scan((0, false), |(number, is_open), line| {
        *number += u32::from(!*is_open);
        *is_open ^= are_paired && !line.matches('"').count().is_multiple_of(2);
        Some((line, *number))
    });
    let rows = numbered.filter(|(line, _)| width(line) > 0);
    let first = rows.clone().map(|(line, _)| (width(line), line));
    out.at(Locator { columns: header(first), ..Locator::default() });
    rows.into_iter().try_for_each(|(line, number)| out.row(number, line))
}

fn is_filled(cell: &str) -> bool {
    !cell.trim().trim_matches('"').is_empty()
}

fn put(cells: &mut Cells, place: (u32, u32), value: &Data, format: &str) {
    let shown = match value {
        Data::DateTime(span) if span.is_duration() => {
            let seconds = (span.as_f64() * 86_400.0).round() as i64;
            format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        Data::DateTime(time) => match time.to_ymd_hms_milli() {
            (_, _, _, hour, minute, ..) if time.as_f64() < 1.0 => format!("{hour:02}:{minute:02}"),
            (year, month, day, 0, 0, ..) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, ..) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}")
            }
        },
        Data::Int(value) => number(*value as f64, format),
        Data::Float(value) => number(*value, format),
        other => other.to_string(),
    };
    put_text(cells, place, &shown);
}

fn put_text(cells: &mut Cells, (row, column): (u32, u32), text: &str) {
    if !text.trim().is_empty() {
        cells.entry(row).or_default().insert(column, text.trim().replace(['\n', '\r'], " "));
    }
}

/// For formulas that were never calculated, as in a file that a script wrote.
fn put_formulas(
    out: &mut Writer,
    sheet: &str,
    cells: &mut Cells,
    formulas: Vec<((u32, u32), String)>,
) {
    if !formulas.is_empty() {
        let message = format!(
            "the sheet {sheet} has formulas with no stored result, which are shown as they are written. \
             For their results, save the file in a spreadsheet program"
        );
        out.warn(WarningCode::UnsupportedFeature, message);
    }
    formulas
        .into_iter()
        .for_each(|(place, formula)| put_text(cells, place, &format!("={formula}")));
}

/// With what its format adds to its meaning: a percentage, a currency or leading zeros. It is not rounded.
fn number(value: f64, format: &str) -> String {
    // A spreadsheet shows 15 digits, which hides the error of binary fractions.
    let exact = |value: f64| match value.fract() == 0.0 {
        true => value.to_string(),
        false => format!("{value:.14e}").parse().unwrap_or(value).to_string(),
    };
    let format = format.split(';').next().unwrap_or_default();
    let currency = match format.split_once("[$") {
        Some((_, named)) => named.split(['-', ']']).next().unwrap_or_default().to_owned(),
        None => format.matches(['$', '€', '£', '¥', '₹', '₽', '₩']).take(1).collect(),
    };
    match format {
        _ if format.ends_with('%') => format!("{}%", exact(100.0 * value)),
        _ if value >= 0.0 && format.bytes().all(|it| it == b'0') => {
            format!("{:0>1$}", exact(value), format.len().min(30))
        }
        _ => format!("{} {currency}", exact(value)),
    }
}

fn write(out: &mut Writer, sheet: &str, cells: &Cells) -> Result<(), ReadError> {
    let left = cells.values().filter_map(|row| row.keys().next()).min().copied().unwrap_or(0);
    let line = |row: &BTreeMap<u32, String>| {
        let (mut line, mut at) = (String::new(), left);
        for (&column, value) in row {
            line += &" | ".repeat((column - at).min(MAX_GAP) as usize);
            line += value;
            at = column;
        }
        line
    };
    let columns = header(cells.values().map(|row| (row.len(), line(row))));
    out.at(Locator { sheet: Some(label(sheet)), columns, ..Locator::default() });
    if !cells.is_empty() {
        out.write(&format!("{sheet}\n"))?;
    }
    if cells.len() > MAX_ROWS {
        let message = format!("only the first {MAX_ROWS} rows of the sheet {sheet} were read");
        out.warn(WarningCode::TruncatedRows, message);
    }
    let mut rows = cells.iter().take(MAX_ROWS);
    rows.try_for_each(|(number, row)| out.row(number.saturating_add(1), &line(row)))
}

/// The first row that is about as wide as the table. Each comes with its number of values.
fn header(rows: impl Iterator<Item = (usize, impl AsRef<str>)>) -> Option<String> {
    let rows: Vec<_> = rows.take(HEADER_ROWS).collect();
    let widest = rows.iter().map(|(width, _)| *width).max()?;
    let (_, row) = rows.iter().find(|(width, _)| 2 * width > widest)?;
    Some(label(row.as_ref()))
}
