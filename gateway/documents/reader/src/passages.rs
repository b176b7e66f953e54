//! Cutting a text into passages. None spans two pages, slides, sheets or sections.

use hexis_contract::{Locator, Warning, WarningCode};
use serde::{Deserialize, Serialize};

use crate::{ReadError, Reading};

/// In bytes.
pub const MAX_TEXT: usize = 32 << 20;
/// In characters. It is about as much as the embedding model reads.
const MAX_PASSAGE: usize = 1000;
const MAX_PASSAGES: usize = 200_000;
const MAX_LABEL: usize = 200;
const MAX_WARNINGS: usize = 20;
/// Where a passage may end, best first.
const BREAKS: [&[&str]; 5] = [
    &["\n\n"],
    &[".\n", "?\n", "!\n"],
    &["\n"],
    &[". ", "? ", "! ", "。", "？", "！"],
    &[" ", "、", "，"],
];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    pub locator: Locator,
    pub text: String,
}

#[derive(Default)]
pub struct Writer {
    pub(crate) reading: Reading,
    locator: Locator,
    /// All that has been written at `locator`.
    section: String,
    /// The headings above, each with its level.
    headings: Vec<(usize, String)>,
    /// Whether the section has nothing but headings, which then go with what follows.
    is_only_headings: bool,
    written: usize,
}

impl Writer {
    /// What follows stands at `locator`.
    pub fn at(&mut self, locator: Locator) {
        self.end_section();
        self.headings.clear();
        self.locator = locator;
    }

    /// Text of its own lines, with an empty line after it.
    pub fn paragraph(&mut self, text: &str) -> Result<(), ReadError> {
        if text.trim().is_empty() {
            return Ok(());
        }
        self.write(text.trim_matches('\n').trim_end())?;
        self.write("\n\n")
    }

    pub(crate) fn write(&mut self, text: &str) -> Result<(), ReadError> {
        self.written += text.len();
        if self.written > MAX_TEXT || self.reading.pieces.len() > MAX_PASSAGES {
            return Err(ReadError::TooMuchText(MAX_TEXT >> 20));
        }
        self.is_only_headings &= text.trim().is_empty();
        // PostgreSQL's text cannot hold a NUL.
        self.section.extend(text.split('\0'));
        Ok(())
    }

    /// Begins a section with `shown`, which is its heading as the text has it.
    pub(crate) fn heading(
        &mut self,
        level: usize,
        name: &str,
        shown: &str,
    ) -> Result<(), ReadError> {
        if name.trim().is_empty() {
            return self.write(shown);
        }
        if !self.is_only_headings {
            self.end_section();
        }
        self.headings.retain(|(above, _)| *above < level);
        self.headings.push((level, label(name)));
        let names: Vec<_> = self.headings.iter().map(|(_, name)| name.as_str()).collect();
        self.locator.heading = Some(label(&names.join(" > ")));
        self.write(shown)?;
        self.is_only_headings = true;
        Ok(())
    }

    /// A line of the table that [`Self::at`] has begun.
    pub(crate) fn row(&mut self, number: u32, text: &str) -> Result<(), ReadError> {
        let length = self.section.chars().count() + text.chars().count();
        if length >= MAX_PASSAGE && self.locator.rows.is_some() {
            self.end_section();
        }
        let first = self.locator.rows.filter(|_| !self.section.is_empty());
        self.locator.rows = Some([first.map_or(number, |[first, _]| first), number]);
        self.write(text)?;
        self.write("\n")
    }

    pub(crate) fn title(&mut self, title: &str) {
        if self.reading.title.is_none() && !title.trim().is_empty() {
            self.reading.title = Some(label(title));
        }
    }

    pub(crate) fn warn(&mut self, code: WarningCode, message: String) {
        if self.reading.warnings.len() < MAX_WARNINGS {
            self.reading.warnings.push(Warning { code, message: label(&message) });
        }
    }

    pub fn finish(mut self) -> Reading {
        self.end_section();
        self.reading
    }

    fn end_section(&mut self) {
        let section = std::mem::take(&mut self.section);
        let mut rest = section.as_str();
        self.is_only_headings = false;
        while !rest.is_empty() {
            let (text, after) = rest.split_at(cut(rest));
            match self.reading.pieces.last_mut() {
                Some(last) if text.trim().is_empty() && last.text.len() < 8 * MAX_PASSAGE => {
                    last.text += text;
                }
                _ if text.trim().is_empty() => {}
                _ => {
                    let piece = Piece { locator: self.locator.clone(), text: text.to_owned() };
                    self.reading.pieces.push(piece);
                }
            }
            if let Some(line) = &mut self.locator.line {
                *line += text.matches('\n').count() as u32;
            }
            rest = after;
        }
    }
}

/// On one short line.
pub(crate) fn label(text: &str) -> String {
    let words = text.split(|it: char| it.is_whitespace() || it.is_control());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).take(MAX_LABEL).collect();
    words.join(" ").chars().take(MAX_LABEL).collect()
}

/// The length of the next passage, in bytes.
fn cut(text: &str) -> usize {
    let Some((most, _)) = text.char_indices().nth(MAX_PASSAGE) else { return text.len() };
    let end = |mark: &&str| text[..most].rfind(mark).map(|at| at + mark.len());
    let ends = BREAKS.iter().filter_map(|marks| marks.iter().filter_map(end).max());
    ends.into_iter().find(|end| *end > most / 2).unwrap_or(most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passages_are_the_whole_text_and_end_with_a_sentence() {
        let text = "Der Kessel wird jährlich gewartet. ".repeat(200) + &"猫".repeat(2500);
        let mut out = Writer::default();
        out.write(&text).unwrap();
        let pieces = out.finish().pieces;
        assert_eq!(pieces.iter().map(|it| it.text.as_str()).collect::<String>(), text);
        assert!(pieces.iter().all(|it| it.text.chars().count() <= MAX_PASSAGE));
        assert!(pieces[..6].iter().all(|it| it.text.ends_with("gewartet. ")));
    }

    #[test]
    fn a_passage_has_the_headings_above_it_and_its_own_line() {
        let mut out = Writer::default();
        out.at(Locator { line: Some(1), ..Locator::default() });
        for (level, name, text) in [(1, "House", ""), (2, "Roof", "a\nb\n"), (2, "Boiler", "c\n")] {
            out.heading(level, name, &format!("{name}\n")).unwrap();
            out.write(text).unwrap();
        }
        let pieces = out.finish().pieces;
        let places: Vec<_> = pieces.iter().map(|it| it.locator.to_string()).collect();
        assert_eq!(places, ["House > Roof, line 1", "House > Boiler, line 5"]);
    }
}
