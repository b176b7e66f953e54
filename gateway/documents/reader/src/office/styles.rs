//! What a Word document's text does not say itself: which paragraphs are headings, and the numbers
//! of its lists and clauses.

use std::collections::HashMap;

use crate::ReadError;
use crate::xml::{self, Step};

const LEVELS: usize = 9;

#[derive(Default)]
pub(super) struct Styles {
    by_id: HashMap<String, Style>,
    /// The definition that each list uses.
    lists: HashMap<String, String>,
    definitions: HashMap<String, [Level; LEVELS]>,
    /// For a list that begins anew, the level and its first number.
    restarts: HashMap<String, (usize, u32)>,
}

/// A paragraph's, or that of its style.
#[derive(Clone, Default)]
pub(super) struct Style {
    pub heading: Option<usize>,
    pub list: Option<String>,
    pub level: usize,
}

#[derive(Default)]
struct Level {
    format: String,
    /// Such as `%1.%2`.
    pattern: String,
    start: u32,
    last: Option<u32>,
}

impl Styles {
    pub fn read(styles: &str, numbering: &str) -> Result<Self, ReadError> {
        let (mut all, mut id, mut level) = (Self::default(), String::new(), 0);
        xml::walk(styles, |step| {
            match step {
                Step::Open("style", tag) => id = tag.get("styleId").unwrap_or_default(),
                Step::Open(name, tag) => {
                    all.by_id.entry(id.clone()).or_default().take(name, tag.get("val"));
                }
                _ => {}
            }
            Ok(())
        })?;
        xml::walk(numbering, |step| {
            let Step::Open(name, tag) = step else { return Ok(()) };
            let value = tag.get("val").unwrap_or_default();
            match name {
                "abstractNum" => id = tag.get("abstractNumId").unwrap_or_default(),
                "num" => id = format!("list {}", tag.get("numId").unwrap_or_default()),
                "abstractNumId" => drop(all.lists.insert(id.clone(), value)),
                "lvl" | "lvlOverride" => level = level_of(tag.get("ilvl")),
                "startOverride" => {
                    all.restarts.entry(id.clone()).or_insert((level, value.parse().unwrap_or(1)));
                }
                "numFmt" | "lvlText" | "start" => {
                    let level = &mut all.definitions.entry(id.clone()).or_default()[level];
                    match name {
                        "numFmt" => level.format = value,
                        "lvlText" => level.pattern = value.chars().take(100).collect(),
                        _ => level.start = value.parse().unwrap_or(1),
                    }
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(all)
    }

    pub fn named(&self, id: Option<String>) -> Style {
        id.and_then(|id| self.by_id.get(&id).cloned()).unwrap_or_default()
    }

    /// What stands before the next paragraph of a list, such as "4.2".
    pub fn count(&mut self, style: &Style) -> Option<String> {
        let list = format!("list {}", style.list.as_ref()?);
        let levels = self.definitions.get_mut(self.lists.get(&list)?)?;
        if let Some((level, start)) = self.restarts.remove(&list) {
            levels[level].last = start.checked_sub(1);
        }
        let own = &mut levels[style.level];
        own.last = Some(own.last.map_or(own.start, |last| last.saturating_add(1)));
        if own.format == "bullet" {
            return Some("-".to_owned());
        }
        levels[style.level + 1..].iter_mut().for_each(|below| below.last = None);
        let fill = |label: String, (level, place): (&Level, u32)| {
            label.replace(&format!("%{place}"), &level.shown())
        };
        Some(levels.iter().zip(1..).fold(levels[style.level].pattern.clone(), fill))
    }
}

impl Style {
    /// Takes in one element of its properties. A style's id is in the writer's language, and its
    /// name is always English.
    pub fn take(&mut self, element: &str, value: Option<String>) {
        match element {
            "name" => {
                let name = value.unwrap_or_default().to_ascii_lowercase();
                self.heading = name.strip_prefix("heading ").and_then(|level| level.parse().ok());
            }
            "numId" => self.list = value,
            "ilvl" => self.level = level_of(value),
            _ => {}
        }
    }
}

impl Level {
    fn shown(&self) -> String {
        const ROMAN: [(u32, &str); 9] = [
            (100, "c"),
            (90, "xc"),
            (50, "l"),
            (40, "xl"),
            (10, "x"),
            (9, "ix"),
            (5, "v"),
            (4, "iv"),
            (1, "i"),
        ];
        let mut number = self.last.unwrap_or(self.start);
        let shown = match (self.format.as_str(), number) {
            ("none", _) => String::new(),
            ("lowerLetter" | "upperLetter", 1..400) => {
                let letter = char::from(b'a' + ((number - 1) % 26) as u8);
                letter.to_string().repeat(number.div_ceil(26) as usize)
            }
            ("lowerRoman" | "upperRoman", 1..400) => (ROMAN.iter())
                .map(|(value, sign)| {
                    let times = number / value;
                    number %= value;
                    sign.repeat(times as usize)
                })
                .collect(),
            _ => number.to_string(),
        };
        if self.format.starts_with("upper") { shown.to_uppercase() } else { shown }
    }
}

fn level_of(value: Option<String>) -> usize {
    value.and_then(|level| level.parse().ok()).unwrap_or(0).min(LEVELS - 1)
}
