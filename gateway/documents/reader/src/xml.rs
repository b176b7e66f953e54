//! XML as a series of steps, with no prefixes on its names. Entities of a file's own stay unread.

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::ReadError;

pub(crate) enum Step<'a> {
    Open(&'a str, Tag<'a>),
    Close(&'a str),
    Text(&'a str),
}

pub(crate) struct Tag<'a>(&'a BytesStart<'a>);

impl Tag<'_> {
    /// The last attribute of that name. A slide has both `id` and `r:id`, in that order.
    pub fn get(&self, name: &str) -> Option<String> {
        let all = self.0.attributes().flatten();
        let found = all.filter(|it| it.key.local_name().as_ref() == name).last()?;
        Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
    }
}

pub(crate) fn walk(
    text: &str,
    mut visit: impl FnMut(Step<'_>) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    let mut reader = Reader::from_str(text.trim_start());
    let config = reader.config_mut();
    (config.expand_empty_elements, config.allow_dangling_amp) = (true, true);
    loop {
        match reader.read_event().map_err(ReadError::damaged)? {
            Event::Start(tag) => visit(Step::Open(tag.local_name().as_ref(), Tag(&tag)))?,
            Event::End(tag) => visit(Step::Close(tag.local_name().as_ref()))?,
            Event::Text(text) => visit(Step::Text(&text))?,
            Event::CData(text) => visit(Step::Text(&text))?,
            Event::GeneralRef(name) => match name.resolve_char_ref() {
                Ok(Some(letter)) => visit(Step::Text(letter.encode_utf8(&mut [0; 4])))?,
                _ => visit(Step::Text(resolve_xml_entity(&name).unwrap_or(" ")))?,
            },
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// These attributes of each element called `element`.
pub(crate) fn attributes<const N: usize>(
    text: &str,
    element: &str,
    names: [&str; N],
) -> Result<Vec<[String; N]>, ReadError> {
    let mut found = Vec::new();
    walk(text, |step| {
        if let Step::Open(name, tag) = step
            && name == element
        {
            found.push(names.map(|name| tag.get(name).unwrap_or_default()));
        }
        Ok(())
    })?;
    Ok(found)
}

/// The text of the first element called `element`.
pub(crate) fn first_text(text: &str, element: &str) -> String {
    let (mut found, mut seen, mut is_open) = (String::new(), 0, false);
    let _ = walk(text, |step| {
        match step {
            Step::Open(name, _) if name == element => (seen, is_open) = (seen + 1, true),
            Step::Close(name) if name == element => is_open = false,
            Step::Text(text) if is_open && seen == 1 => found += text,
            _ => {}
        }
        Ok(())
    });
    found
}
