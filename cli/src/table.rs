//! Aligned columns. Every cell is escaped here, so no listing can forget to.

use hexis_text as text;
use jiff::Timestamp;
use unicode_width::UnicodeWidthStr;

use crate::Result;

pub struct Table<const COLUMNS: usize> {
    indent: &'static str,
    rows: Vec<[String; COLUMNS]>,
}

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub fn headed(headings: [&str; COLUMNS]) -> Self {
        Self { indent: "", rows: vec![headings.map(str::to_owned)] }
    }

    pub fn indented() -> Self {
        Self { indent: "  ", rows: Vec::new() }
    }

    pub fn row(&mut self, cells: [&dyn ToString; COLUMNS]) -> &mut Self {
        self.rows.push(cells.map(|cell| text::escape(&cell.to_string())));
        self
    }

    pub fn print(&self) -> Result {
        let widest = |column: usize| self.rows.iter().map(|row| row[column].width()).max();
        let widths: [usize; COLUMNS] = std::array::from_fn(|column| widest(column).unwrap_or(0));
        for row in &self.rows {
            let pad = |(cell, width): (&String, usize)| {
                format!("{cell}{}", " ".repeat(width - cell.width()))
            };
            let cells: Vec<_> = row.iter().zip(widths).map(pad).collect();
            say!("{}{}", self.indent, cells.join("  ").trim_end());
        }
        Ok(())
    }
}

impl Table<2> {
    /// Names and values, without those that are empty.
    pub fn of_facts(facts: impl IntoIterator<Item = (&'static str, String)>) -> Self {
        let mut table = Self::indented();
        for (name, value) in facts.into_iter().filter(|(_, value)| !value.is_empty()) {
            table.row([&name, &value]);
        }
        table
    }
}

/// A time as "3 min ago" or "in 24 h".
pub fn relative(time: Timestamp) -> String {
    let seconds = Timestamp::now().duration_since(time).as_secs();
    let amount = match seconds.abs() {
        span @ 0..90 => format!("{span} s"),
        span @ 90..5400 => format!("{} min", (span + 30) / 60),
        span @ 5400..172_800 => format!("{} h", (span + 1800) / 3600),
        span => format!("{} days", (span + 43_200) / 86_400),
    };
    if seconds < 0 { format!("in {amount}") } else { format!("{amount} ago") }
}

/// The first `width` characters, with a mark if there were more.
pub fn clip(mut text: String, width: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(width) {
        text.replace_range(end.., "…");
    }
    text
}

/// The items with commas between them, or "none".
pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    Some(text::join(items)).filter(|joined| !joined.is_empty()).unwrap_or_else(|| "none".to_owned())
}
