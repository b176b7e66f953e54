//! Reads a file of either form a record at a time, so that its size costs no memory.

mod document;
mod lines;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use hexis_text as text;
use serde_json::Value;

use crate::{Envelope, GROUP, HmxError, Section, exact};

/// In bytes. It also holds for the envelope, and for a section that is not known.
pub const MAX_RECORD: usize = 8 << 20;
const MAX_UNKNOWN_SECTIONS: usize = 100;

pub struct Entry {
    pub section: Section,
    /// Its place in its section, from 1.
    pub number: u64,
    /// In a section that is an object of lists, with the name of its list as [`GROUP`].
    pub record: Value,
}

/// What is known of a file once all of it has been read.
#[derive(Debug)]
pub struct Outline {
    pub envelope: Envelope,
    /// Those that it has, each with the number of its records.
    pub sections: BTreeMap<Section, u64>,
    /// The names of its other sections, which were passed over.
    pub unknown: BTreeSet<String>,
}

/// Gives each record to `take`. Nothing is certain of the file before this has returned.
pub fn read(
    source: impl Read,
    take: impl FnMut(Entry) -> Result<(), HmxError>,
) -> Result<Outline, HmxError> {
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let (mut source, mut first) = (BufReader::with_capacity(1 << 16, decoded), Vec::new());
    while first.trim_ascii().is_empty() {
        first.clear();
        if source.by_ref().take(MAX_RECORD as u64).read_until(b'\n', &mut first)? == 0 {
            return Err(HmxError::Invalid("the file is empty".to_owned()));
        }
    }
    let mut records = Records { take, sections: BTreeMap::new(), unknown: BTreeSet::new() };
    let envelope = match lines::envelope(&first)? {
        Some(envelope) => lines::read(source, &mut records).map(|()| envelope)?,
        None => document::read(first.as_slice().chain(source), &mut records)?,
    };
    Ok(Outline { envelope, sections: records.sections, unknown: records.unknown })
}

struct Records<F> {
    take: F,
    sections: BTreeMap<Section, u64>,
    unknown: BTreeSet<String>,
}

impl<F: FnMut(Entry) -> Result<(), HmxError>> Records<F> {
    /// Notes that a section has come as a whole. `None` for one that is to be passed over.
    fn open(&mut self, name: &str) -> Result<Option<Section>, HmxError> {
        let section = Section::named(name);
        let is_new = match section {
            Some(section) => self.sections.insert(section, 0).is_none(),
            None => self.unknown.insert(name.chars().take(100).collect()),
        };
        if !is_new {
            return Err(HmxError::Invalid(format!(
                "the section {} comes twice",
                text::quote(name)
            )));
        } else if self.unknown.len() > MAX_UNKNOWN_SECTIONS {
            let why =
                format!("it has more than {MAX_UNKNOWN_SECTIONS} sections that are not known");
            return Err(HmxError::Invalid(why));
        }
        Ok(section)
    }

    fn add(&mut self, section: Section, group: Option<&str>, json: &str) -> Result<(), HmxError> {
        let number = self.sections.entry(section).or_default();
        *number += 1;
        let mut record = exact::parse(json).map_err(|why| {
            HmxError::Invalid(format!("{} {number} cannot be read: {why}", section.record_type()))
        })?;
        if let (Some(group), Value::Object(fields)) = (group, &mut record) {
            fields.insert(GROUP.to_owned(), group.into());
        }
        (self.take)(Entry { section, number: *number, record })
    }
}

fn too_large() -> String {
    format!("a record is larger than {} MiB, or is nested without end", MAX_RECORD >> 20)
}
