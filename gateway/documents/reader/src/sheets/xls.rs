//! Excel's old workbooks. calamine reads their values, but does not tell their number formats, so
//! those come from the records here. [MS-XLS] section 2.4 describes each.

use std::collections::HashMap;
use std::io::Cursor;

use calamine::{Data, Reader, Xls, XlsError};
use encoding_rs::{UTF_16LE, WINDOWS_1252};

use super::{Cells, put, put_formulas, used, write};
use crate::{ReadError, Writer};

const FORMULA: u16 = 0x0006;
const EOF: u16 = 0x000A;
const BOUND_SHEET: u16 = 0x0085;
const MUL_RK: u16 = 0x00BD;
const XF: u16 = 0x00E0;
const NUMBER: u16 = 0x0203;
const RK: u16 = 0x027E;
const FORMAT: u16 = 0x041E;
const BOF: u16 = 0x0809;
const BIFF8: u16 = 0x0600;
/// The formats that add to a number's meaning, and that a file need not spell out.
const BUILT_IN: [(u16, &str); 2] = [(9, "0%"), (10, "0.00%")];

/// `stream` is the one in `bytes` that holds the workbook.
pub(crate) fn read(out: &mut Writer, bytes: &[u8], stream: &[u8]) -> Result<(), ReadError> {
    let mut book = Xls::new(Cursor::new(bytes)).map_err(|why| match why {
        XlsError::Password => ReadError::Locked,
        why => ReadError::damaged(why),
    })?;
    let (formats, mut sheets) = (Formats::of(stream), Vec::new());
    let mut has_results = false;
    for (name, &start) in book.sheet_names().into_iter().zip(&formats.sheets) {
        let values = book.worksheet_range(&name).map_err(ReadError::damaged)?;
        let formulas = book.worksheet_formula(&name).map_err(ReadError::damaged)?;
        let styles = styles(stream.get(start..).unwrap_or_default());
        let mut cells = Cells::new();
        for (place, value) in used(&values) {
            put(&mut cells, place, value, styles.get(&place).map_or("", |it| formats.code(*it)));
        }
        let is_blank = |value: &Data| value.to_string().is_empty();
        has_results |= used(&formulas).any(|(at, _)| !values.get_value(at).is_none_or(is_blank));
        let formulas: Vec<_> = used(&formulas).map(|(at, text)| (at, text.clone())).collect();
        sheets.push((name, cells, formulas));
    }
    for (name, mut cells, formulas) in sheets {
        // A program that does not calculate stores empty text, which is also a common true result.
        if !has_results {
            put_formulas(out, &name, &mut cells, formulas);
        }
        write(out, &name, &cells)?;
    }
    Ok(())
}

#[derive(Default)]
struct Formats {
    codes: HashMap<u16, String>,
    /// The id of each style's format.
    of_styles: Vec<u16>,
    /// Where each sheet's records begin.
    sheets: Vec<usize>,
}

impl Formats {
    fn of(stream: &[u8]) -> Self {
        let codes = BUILT_IN.map(|(id, code)| (id, code.to_owned())).into();
        let (mut all, is_biff8) = (Self { codes, ..Self::default() }, word(stream, 4) == BIFF8);
        for (kind, data) in records(stream) {
            match (kind, data) {
                (XF, _) => all.of_styles.push(word(data, 2)),
                (BOUND_SHEET, &[a, b, c, d, ..]) => {
                    all.sheets.push(u32::from_le_bytes([a, b, c, d]) as usize)
                }
                (FORMAT, _) => {
                    let (encoding, text) = match data {
                        [_, _, _, _, 1, text @ ..] if is_biff8 => (UTF_16LE, text),
                        _ => (
                            WINDOWS_1252,
                            data.get(if is_biff8 { 5.. } else { 3.. }).unwrap_or(&[]),
                        ),
                    };
                    let code = encoding.decode_without_bom_handling(text).0;
                    all.codes.insert(word(data, 0), code.into_owned());
                }
                _ => {}
            }
        }
        all
    }

    fn code(&self, style: u16) -> &str {
        let id = self.of_styles.get(usize::from(style));
        id.and_then(|id| self.codes.get(id)).map_or("", String::as_str)
    }
}

/// The style of each number in a sheet, by its row and column.
fn styles(sheet: &[u8]) -> HashMap<(u32, u32), u16> {
    let mut all = HashMap::new();
    for (kind, data) in records(sheet) {
        let count = match kind {
            NUMBER | RK | FORMULA => 1,
            MUL_RK => data.len().saturating_sub(6) / 6,
            _ => 0,
        };
        let (row, left) = (u32::from(word(data, 0)), u32::from(word(data, 2)));
        all.extend((0..count).map(|at| ((row, left + at as u32), word(data, 4 + 6 * at))));
    }
    all
}

/// Those of the part that `rest` begins with, and none of a chart within it.
fn records(mut rest: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    let mut depth = 0_usize;
    std::iter::from_fn(move || {
        loop {
            let (kind, length, data);
            (kind, length) = (word(rest, 0), usize::from(word(rest, 2)));
            (data, rest) = rest.get(4..)?.split_at_checked(length)?;
            match kind {
                BOF => depth += 1,
                EOF if depth <= 1 => return None,
                EOF => depth -= 1,
                _ if depth == 1 => return Some((kind, data)),
                _ => {}
            }
        }
    })
}

/// Zero beyond the end.
fn word(data: &[u8], at: usize) -> u16 {
    data.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u16::from_le_bytes(*bytes))
}
