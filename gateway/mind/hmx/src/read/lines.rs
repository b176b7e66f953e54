//! The form with one JSON object a line.

use std::borrow::Cow;
use std::io::{BufRead, Read};

use hexis_text as text;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Entry, MAX_RECORD, Records, document, too_large};
use crate::{Envelope, HmxError, Section, exact};

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    record_type: Cow<'a, str>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
    section: Option<String>,
}

/// `None` if the first line is not of this form.
pub(super) fn envelope(first: &[u8]) -> Result<Option<Envelope>, HmxError> {
    match serde_json::from_slice::<Line<'_>>(first) {
        Ok(Line { record_type, data: Some(data), .. }) if record_type == "envelope" => {
            let fields = exact::parse(data.get())
                .map_err(|why| HmxError::Invalid(format!("the envelope cannot be read: {why}")))?;
            Envelope::of(&fields).map(Some)
        }
        Ok(_) => Err(HmxError::Invalid("its first line is not the envelope".to_owned())),
        Err(_) => Ok(None),
    }
}

/// The lines after the first. The format calls the footer optional, but without one nobody can tell
/// a whole file from the start of one.
pub(super) fn read(
    mut source: impl BufRead,
    records: &mut Records<impl FnMut(Entry) -> Result<(), HmxError>>,
) -> Result<(), HmxError> {
    let (mut bytes, mut has_footer) = (Vec::new(), false);
    for number in 2_u64.. {
        bytes.clear();
        let invalid = |why: String| HmxError::Invalid(format!("line {number}: {why}"));
        match source.by_ref().take(MAX_RECORD as u64 + 1).read_until(b'\n', &mut bytes)? {
            0 => break,
            length if length > MAX_RECORD => return Err(invalid(too_large())),
            _ if bytes.trim_ascii().is_empty() => continue,
            _ if has_footer => return Err(invalid("it comes after the footer".to_owned())),
            _ => {}
        }
        let line: Line<'_> = serde_json::from_slice(&bytes).map_err(|why| match why.is_eof() {
            true if !bytes.ends_with(b"\n") => {
                HmxError::Truncated(format!("it ends in the middle of line {number}"))
            }
            _ => invalid(format!("it is not a record ({why})")),
        })?;
        has_footer = line.record_type == "footer";
        if !has_footer {
            take(&line, records).map_err(|error| match error {
                HmxError::Invalid(why) => invalid(why),
                other => other,
            })?;
        }
    }
    has_footer.then_some(()).ok_or_else(|| HmxError::Truncated("it has no footer".to_owned()))
}

fn take(
    line: &Line<'_>,
    records: &mut Records<impl FnMut(Entry) -> Result<(), HmxError>>,
) -> Result<(), HmxError> {
    let (kind, data) = (&*line.record_type, line.data.map_or("null", RawValue::get));
    let whole = match (kind, Section::all().find(|section| section.record_type() == kind)) {
        ("section", _) => line.section.as_deref().unwrap_or_default(),
        ("config", _) => kind,
        ("narrative" | "audit_record", Some(section)) => section.name(),
        (_, Some(section)) => return records.add(section, None, data),
        (_, None) => {
            let kind = text::quote(&kind[..kind.floor_char_boundary(100)]);
            return Err(HmxError::Invalid(format!("there is no record_type {kind}")));
        }
    };
    document::read_section(whole, data, records)
}
