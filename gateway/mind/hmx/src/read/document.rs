//! The form that is one JSON object.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufReader, Read};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{Entry, MAX_RECORD, Records, too_large};
use crate::envelope::check_version;
use crate::{Envelope, HmxError, Section, exact};

struct State<'a, F> {
    records: &'a mut Records<F>,
    /// The bytes that were read since the last record.
    unused: &'a Cell<usize>,
    envelope: Map<String, Value>,
    has_sections: bool,
    /// An error of our own, for which serde's have no room.
    failure: Option<HmxError>,
}

/// Reads one level of the document.
struct Level<'s, 'a, F>(&'s mut State<'a, F>, Place);

enum Place {
    Top,
    Sections,
    Groups(Section),
    List(Section, Option<String>),
}

/// Stops a value that goes on for ever.
struct Limited<'a, R>(R, &'a Cell<usize>);

pub(super) fn read(
    source: impl Read,
    records: &mut Records<impl FnMut(Entry) -> Result<(), HmxError>>,
) -> Result<Envelope, HmxError> {
    let unused = Cell::new(0);
    let mut state = State::new(records, &unused);
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(Limited(source, &unused)));
    let read = Level(&mut state, Place::Top).deserialize(&mut json).and_then(|()| json.end());
    state.judge(read)?;
    let envelope = Envelope::of(&state.envelope.into())?;
    state.has_sections.then_some(envelope).ok_or(HmxError::Invalid("it has no sections".to_owned()))
}

/// A section that a line of JSONL holds whole.
pub(super) fn read_section(
    name: &str,
    json: &str,
    records: &mut Records<impl FnMut(Entry) -> Result<(), HmxError>>,
) -> Result<(), HmxError> {
    let Some(section) = records.open(name)? else { return Ok(()) };
    if section.is_one_record() {
        return records.add(section, None, json);
    }
    let unused = Cell::new(0);
    let (mut state, mut json) =
        (State::new(records, &unused), serde_json::Deserializer::from_str(json));
    let read = Level(&mut state, Place::of(section)).deserialize(&mut json);
    state.judge(read)
}

impl Place {
    fn of(section: Section) -> Self {
        if section.groups().is_empty() { Self::List(section, None) } else { Self::Groups(section) }
    }
}

impl<'a, F> State<'a, F> {
    fn new(records: &'a mut Records<F>, unused: &'a Cell<usize>) -> Self {
        Self { records, unused, envelope: Map::new(), has_sections: false, failure: None }
    }

    fn keep<T, E: de::Error>(&mut self, result: Result<T, HmxError>) -> Result<T, E> {
        result.map_err(|failure| {
            self.failure = Some(failure);
            E::custom("")
        })
    }

    fn judge(&mut self, read: serde_json::Result<()>) -> Result<(), HmxError> {
        let Err(error) = read else { return Ok(()) };
        Err(self.failure.take().unwrap_or_else(|| match error {
            _ if self.unused.get() > MAX_RECORD => HmxError::Invalid(too_large()),
            error if error.is_io() => HmxError::Io(error.into()),
            error if error.is_eof() => {
                HmxError::Truncated(format!("it ends in the middle of line {}", error.line()))
            }
            error => HmxError::Invalid(format!("it is not an HMX file: {error}")),
        }))
    }
}

impl<'de, F: FnMut(Entry) -> Result<(), HmxError>> DeserializeSeed<'de> for Level<'_, '_, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        match self.1 {
            Place::List(..) => json.deserialize_seq(self),
            _ => json.deserialize_map(self),
        }
    }
}

impl<'de, F: FnMut(Entry) -> Result<(), HmxError>> Visitor<'de> for Level<'_, '_, F> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.1 {
            Place::Top | Place::Sections => formatter.write_str("an object"),
            Place::Groups(section) => write!(formatter, "{} as an object", section.name()),
            Place::List(section, _) => write!(formatter, "{} as a list", section.name()),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Self(state, Place::List(section, group)) = self else { return Ok(()) };
        while let Some(record) = items.next_element::<Box<RawValue>>()? {
            state.unused.set(0);
            let added = state.records.add(section, group.as_deref(), record.get());
            state.keep(added)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let Self(state, place) = self;
        let mut envelope_bytes = 0;
        while let Some(name) = fields.next_key::<String>()? {
            match place {
                Place::Top if name == "sections" => {
                    state.has_sections = true;
                    fields.next_value_seed(Level(state, Place::Sections))?;
                }
                Place::Top => {
                    let json = fields.next_value::<Box<RawValue>>()?;
                    envelope_bytes += name.len() + json.get().len();
                    let value = match envelope_bytes > MAX_RECORD {
                        true => Err(too_large()),
                        false => exact::parse(json.get()),
                    };
                    let value = state.keep(value.map_err(|why| {
                        HmxError::Invalid(format!("the envelope cannot be read: {why}"))
                    }))?;
                    // Another major version may have sections of any shape.
                    if let Some(version) = value.as_str().filter(|_| name == "hmx_version") {
                        state.keep(check_version(version))?;
                    }
                    state.envelope.insert(name, value);
                }
                Place::Sections => {
                    let opened = state.records.open(&name);
                    match state.keep(opened)? {
                        None => fields.next_value::<IgnoredAny>().map(drop)?,
                        Some(section) if section.is_one_record() => {
                            let record = fields.next_value::<Box<RawValue>>()?;
                            let added = state.records.add(section, None, record.get());
                            state.keep(added)?;
                        }
                        Some(section) => {
                            fields.next_value_seed(Level(state, Place::of(section)))?
                        }
                    }
                }
                Place::Groups(section) | Place::List(section, _) => {
                    fields.next_value_seed(Level(state, Place::List(section, Some(name))))?;
                }
            }
            state.unused.set(0);
        }
        Ok(())
    }
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.get() > MAX_RECORD {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.read(buffer).inspect(|count| self.1.set(self.1.get() + count))
    }
}
