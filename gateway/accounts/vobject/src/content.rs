//! The lines and the nesting that both formats share.

use std::fmt::{self, Write};

use encoding_rs::{Encoding, UTF_8};
use mail_parser::decoders::quoted_printable::quoted_printable_decode;

use crate::{Invalid, Result};

const MAX_DEPTH: usize = 8;
const LINE_BYTES: usize = 75;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Component {
    /// In upper case.
    pub name: String,
    pub properties: Vec<Property>,
    pub children: Vec<Component>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Property {
    /// The name and the parameters, as written.
    head: String,
    /// Still escaped.
    pub(crate) value: String,
    /// The number of its line, if some of its bytes are not of its character set.
    pub(crate) garbled_at: Option<usize>,
}

/// The components at the top of a file. One that is cut short is an error.
pub fn parse(bytes: &[u8]) -> Result<Vec<Component>> {
    let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding.decode(bytes).0);
    let mut open = vec![Component::default()];
    for (number, line) in unfold(marked.as_ref().map_or(bytes, |text| text.as_bytes())) {
        // Some programs break a text over lines without folding it.
        let Some(property) = Property::read(&line, number) else { continue };
        let name = || property.value.trim().to_ascii_uppercase();
        if property.is("BEGIN") {
            if open.len() > MAX_DEPTH {
                return Err(Invalid(format!("line {number} is nested more than {MAX_DEPTH} deep")));
            }
            open.push(Component::new(&name()));
        } else if property.is("END") {
            let ended = open.pop().filter(|it| it.name == name());
            let (ended, parent) = ended.zip(open.last_mut()).ok_or_else(|| {
                Invalid(format!("the END on line {number} does not match the last BEGIN"))
            })?;
            parent.children.push(ended);
        } else if let Some(current) = open.last_mut() {
            current.properties.push(property);
        }
    }
    match open.pop() {
        Some(top) if open.is_empty() => Ok(top.children),
        _ => Err("it is cut short: its last BEGIN has no END".into()),
    }
}

/// Works on bytes, since a fold may fall within a character.
fn unfold(bytes: &[u8]) -> Vec<(usize, Vec<u8>)> {
    let (mut lines, mut is_printable) = (Vec::<(usize, Vec<u8>)>::new(), false);
    let end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
    for (line, number) in bytes.split(|byte| *byte == end).zip(1..) {
        let line = &line[..line.iter().rposition(|byte| *byte != b'\r').map_or(0, |last| last + 1)];
        match (lines.last_mut(), line) {
            (Some((_, last)), _) if is_printable && last.ends_with(b"=") => {
                last.pop();
                last.extend(line);
            }
            (_, []) => {}
            (Some((_, last)), [b' ' | b'\t', rest @ ..]) => last.extend(rest),
            _ => {
                is_printable = is_quoted_printable(line.split(|it| *it == b':').next());
                lines.push((number, line.to_vec()));
            }
        }
    }
    lines
}

fn is_quoted_printable(head: Option<&[u8]>) -> bool {
    const NAME: &[u8] = b"QUOTED-PRINTABLE";
    head.is_some_and(|head| head.windows(NAME.len()).any(|it| it.eq_ignore_ascii_case(NAME)))
}

impl Property {
    /// `value` must be escaped already, and `head` hold no line break.
    pub(crate) fn raw(head: impl Into<String>, value: impl Into<String>) -> Self {
        Self { head: head.into(), value: value.into(), garbled_at: None }
    }

    pub(crate) fn of_text(name: &str, text: &str) -> Self {
        let mut value = String::new();
        for character in text.replace("\r\n", "\n").chars() {
            match character {
                '\n' | '\r' => value += "\\n",
                '\\' | ';' | ',' => value.extend(['\\', character]),
                _ if character.is_control() && character != '\t' => {}
                _ => value.push(character),
            }
        }
        Self::raw(name, value)
    }

    fn read(line: &[u8], number: usize) -> Option<Self> {
        let mut is_quoted = false;
        let colon = line.iter().position(|byte| {
            is_quoted ^= *byte == b'"';
            *byte == b':' && !is_quoted
        });
        let (head, value) = line.split_at(colon.or(line.iter().position(|it| *it == b':'))?);
        let mut property = Self::raw(String::from_utf8_lossy(head), "");
        let printable = is_quoted_printable(Some(head));
        let decoded = printable.then(|| quoted_printable_decode(&value[1..])).flatten();
        let named = property.parameter("CHARSET").and_then(|it| Encoding::for_label(it.as_bytes()));
        let bytes = decoded.as_deref().unwrap_or(&value[1..]);
        // An editor that saves a file anew leaves its CHARSET as it was.
        let is_resaved = !printable && str::from_utf8(bytes).is_ok();
        let encoding = named.filter(|_| !is_resaved).unwrap_or(UTF_8);
        let (text, is_garbled) = encoding.decode_without_bom_handling(bytes);
        property.value = text.replace("\r\n", "\\n").replace(['\r', '\n'], "\\n");
        property.garbled_at = is_garbled.then_some(number);
        Some(property)
    }

    /// A vCard may put a group before the name, as in `item1.EMAIL`.
    pub(crate) fn is(&self, name: &str) -> bool {
        let own = self.head.split(';').next().and_then(|it| it.rsplit('.').next());
        own.is_some_and(|own| own.trim().eq_ignore_ascii_case(name))
    }

    fn parameters(&self) -> impl Iterator<Item = &str> {
        let mut is_quoted = false;
        self.head.split(move |character| {
            is_quoted ^= character == '"';
            character == ';' && !is_quoted
        })
    }

    pub(crate) fn parameter(&self, name: &str) -> Option<&str> {
        let mut named = self.parameters().skip(1).filter_map(|it| it.split_once('='));
        named.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, it)| it.trim_matches('"'))
    }

    pub(crate) fn text(&self) -> String {
        self.parts(None).concat()
    }

    /// The texts between each `separator` that is not escaped.
    pub(crate) fn parts(&self, separator: Option<char>) -> Vec<String> {
        let (mut parts, mut part, mut rest) = (Vec::new(), String::new(), self.value.chars());
        while let Some(character) = rest.next() {
            match character {
                '\\' => match rest.next() {
                    Some('n' | 'N') => part.push('\n'),
                    Some(escaped @ ('\\' | ';' | ',' | ':' | '"')) => part.push(escaped),
                    other => part.extend(['\\'].into_iter().chain(other)),
                },
                _ if Some(character) == separator => parts.push(std::mem::take(&mut part)),
                _ => part.push(character),
            }
        }
        parts.push(part);
        parts
    }
}

impl Component {
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub(crate) fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Property> {
        self.properties.iter().filter(move |property| property.is(name))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.is(name))
    }

    /// Empty if it has no such property.
    pub fn text(&self, name: &str) -> String {
        self.get(name).map(|it| it.text().trim().to_owned()).unwrap_or_default()
    }

    /// Of its own properties, in bytes.
    pub(crate) fn size(&self) -> usize {
        self.properties.iter().map(|it| it.head.len() + it.value.len()).sum()
    }

    pub(crate) fn remove(&mut self, name: &str) {
        self.properties.retain(|property| !property.is(name));
    }

    /// In the place of all that have its name.
    pub(crate) fn set(&mut self, property: Property) {
        self.remove(property.parameters().next().unwrap_or_default());
        self.properties.push(property);
    }
}

impl fmt::Display for Component {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "BEGIN:{}\r\n", self.name)?;
        for Property { head, value, .. } in &self.properties {
            let mut used = 0;
            for character in head.chars().chain([':']).chain(value.chars()) {
                if used + character.len_utf8() > LINE_BYTES {
                    out.write_str("\r\n ")?;
                    used = 1;
                }
                out.write_char(character)?;
                used += character.len_utf8();
            }
            out.write_str("\r\n")?;
        }
        // Some programs need to have met a zone before its use.
        let (zones, others): (Vec<_>, Vec<_>) =
            self.children.iter().partition(|child| child.name == "VTIMEZONE");
        zones.into_iter().chain(others).try_for_each(|child| child.fmt(out))?;
        write!(out, "END:{}\r\n", self.name)
    }
}
