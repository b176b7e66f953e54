//! Mail: one message, a mailbox, or a message that Outlook has saved.

use std::io::{Cursor, Read};

use cfb::CompoundFile;
use hexis_contract::{Locator, WarningCode};
use mail_parser::mailbox::mbox::MessageIterator;
use mail_parser::{Address, Message, MessageParser, MimeHeaders, PartType};

use crate::passages::label;
use crate::{Format, Hints, MAX_TEXT, ReadError, Writer, plain};

/// How deep messages may be attached to messages.
const MAX_DEPTH: usize = 4;

pub(crate) fn read(out: &mut Writer, bytes: &[u8]) -> Result<(), ReadError> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let parser = MessageParser::default();
    if !bytes.starts_with(b"From ") {
        let message = parser.parse(bytes).ok_or_else(|| ReadError::damaged("it has no headers"))?;
        out.title(message.subject().unwrap_or_default());
        return write(out, &message, None, 0);
    }
    for (raw, number) in MessageIterator::new(bytes).zip(1..) {
        let raw = raw.map_err(ReadError::damaged)?;
        match parser.parse(raw.contents()) {
            Some(message) => write(out, &message, Some(number), 0)?,
            None => out.warn(WarningCode::Damaged, format!("message {number} has no headers")),
        }
    }
    Ok(())
}

fn write(
    out: &mut Writer,
    message: &Message<'_>,
    number: Option<u32>,
    depth: usize,
) -> Result<(), ReadError> {
    let subject = message.subject().unwrap_or_default();
    let date = message.date().map(|date| date.to_rfc3339()).unwrap_or_default();
    let [from, to, copy] = [message.from(), message.to(), message.cc()].map(addresses);
    begin(out, number, subject, [("From", from), ("To", to), ("Cc", copy), ("Date", date)])?;
    for part in message.text_bodies() {
        match &part.body {
            PartType::Html(page) => out.paragraph(&hexis_html::to_text(page, None, MAX_TEXT))?,
            _ => out.paragraph(&part.text_contents().unwrap_or_default().replace("\r\n", "\n"))?,
        }
    }
    for part in message.attachments().filter(|_| depth < MAX_DEPTH) {
        let name = part.attachment_name().unwrap_or("attachment");
        match part.message() {
            Some(inner) => write(out, inner, number, depth + 1)?,
            None => attach(out, number, name, part.contents())?,
        }
    }
    Ok(())
}

fn begin<const N: usize>(
    out: &mut Writer,
    message: Option<u32>,
    subject: &str,
    headers: [(&str, String); N],
) -> Result<(), ReadError> {
    let heading = Some(label(subject)).filter(|it| !it.is_empty());
    out.at(Locator { message, heading, ..Locator::default() });
    for (name, value) in headers.iter().filter(|(_, value)| !value.is_empty()) {
        out.write(&format!("{name}: {value}\n"))?;
    }
    out.paragraph(&format!("Subject: {subject}"))
}

/// An attachment that cannot be read costs a warning. Pictures are mostly logos, and are passed over.
fn attach(
    out: &mut Writer,
    message: Option<u32>,
    name: &str,
    bytes: &[u8],
) -> Result<(), ReadError> {
    let hints = Hints { name: name.to_owned(), ..Hints::default() };
    if Format::of(bytes, &hints) == Ok(Format::Image) {
        return Ok(());
    }
    match crate::read(bytes.to_vec(), &hints) {
        Ok(reading) => {
            if !reading.scans.is_empty() {
                let message =
                    format!("the attachment {name} has scanned pages. Ingest it by itself");
                out.warn(WarningCode::ImageOnlyPage, message);
            }
            for piece in reading.pieces {
                let heading = Some(label(&format!("attachment {name} {}", piece.locator)));
                out.at(Locator { message, heading, ..Locator::default() });
                out.write(&piece.text)?;
            }
            out.write("\n\n")?;
        }
        Err(why) => {
            let message = format!("the attachment {name} was not read: {why}");
            out.warn(WarningCode::UnsupportedFeature, message);
        }
    }
    Ok(())
}

fn addresses(header: Option<&Address<'_>>) -> String {
    let shown = |it: &mail_parser::Addr<'_>| match (it.name(), it.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    };
    header.into_iter().flat_map(Address::iter).map(shown).collect::<Vec<_>>().join(", ")
}

/// Each property is a stream, named for its number and its type.
pub(crate) fn read_outlook(
    out: &mut Writer,
    file: &mut CompoundFile<Cursor<&[u8]>>,
) -> Result<(), ReadError> {
    let folders = file.read_root_storage().map(|entry| entry.name().to_owned());
    let attachments: Vec<_> = folders.filter(|name| name.starts_with("__attach")).collect();
    let mut stream = |folder: &str, property: &str, kind: &str| {
        let (path, mut bytes) = (format!("{folder}/__substg1.0_{property}{kind}"), Vec::new());
        file.open_stream(path).and_then(|mut it| it.read_to_end(&mut bytes)).ok().map(|_| bytes)
    };
    let data: Vec<_> = attachments.iter().map(|folder| stream(folder, "3701", "0102")).collect();
    let page = stream("", "1013", "0102").unwrap_or_default();
    let mut text = |folder: &str, property: &str| match stream(folder, property, "001F") {
        Some(wide) => plain::decode(&wide, Some(encoding_rs::UTF_16LE)),
        None => plain::decode(&stream(folder, property, "001E").unwrap_or_default(), None),
    };
    let (subject, from) = (text("", "0037"), format!("{} {}", text("", "0C1A"), text("", "5D01")));
    out.title(&subject);
    let headers =
        [("From", from.trim().to_owned()), ("To", text("", "0E04")), ("Cc", text("", "0E03"))];
    begin(out, None, &subject, headers)?;
    match text("", "1000") {
        body if body.is_empty() => plain::html(out, &plain::decode(&page, None))?,
        body => out.paragraph(&body)?,
    }
    for (folder, bytes) in attachments.iter().zip(data) {
        attach(out, None, &text(folder, "3707"), &bytes.unwrap_or_default())?;
    }
    Ok(())
}
