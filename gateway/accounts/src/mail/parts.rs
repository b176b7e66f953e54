//! A mail's text and attachments. The server takes the mail apart, so an attachment is fetched only
//! when it is wanted, and no stranger's nesting is parsed here.

use imap_proto::{
    AttributeValue, BodyContentCommon, BodyParams, BodyStructure, ContentEncoding, Response,
};
use mail_parser::{MessageParser, MimeHeaders};

use super::imap::Command;
use super::mailbox::{Mailbox, gone};
use super::summary::{MailId, Summary};
use crate::{AccountError, Result};

/// As they are stored, of all texts of a mail together.
const MAX_TEXT: u32 = 2 << 20;
/// Likewise, of an attachment or a whole mail. Base64 makes that of 25 MiB.
const MAX_STORED: u32 = 36 << 20;
const BYTES: &str = "application/octet-stream";
const MAX_TEXTS: usize = 10;
/// A plain alternative that is shorter often says only to read the other.
const SHORT_TEXT: u32 = 200;

pub struct Message {
    pub summary: Summary,
    pub text: String,
    pub attachments: Vec<Part>,
}

#[derive(Debug, Clone)]
pub struct Part {
    pub name: String,
    /// In lower case.
    pub media_type: String,
    section: String,
    charset: String,
    encoding: &'static str,
    stored: u32,
}

#[derive(Default)]
struct Parts {
    texts: Vec<Part>,
    attachments: Vec<Part>,
}

impl Mailbox<'_> {
    /// It marks nothing as read, and loads nothing that the mail refers to.
    pub async fn read(&mut self, id: &MailId) -> Result<Message> {
        let summary = self.summary(id).await?;
        let answer =
            self.imap.run(Command::new(&format!("UID FETCH {} (BODYSTRUCTURE)", id.uid))).await?;
        let mut parts = Parts::default();
        for attribute in answer.responses().flat_map(attributes) {
            if let AttributeValue::BodyStructure(structure) = attribute {
                parts.add(&structure, "");
            }
        }
        let (mut text, mut room) = (String::new(), MAX_TEXT);
        parts.attachments.extend(parts.texts.drain(parts.texts.len().min(MAX_TEXTS)..));
        for part in &parts.texts {
            text += &part.words(self.section(id, &part.section, room.max(1)).await?).await?;
            text += if part.stored > room {
                "\n[The rest of this text is too long to read.]\n"
            } else {
                "\n"
            };
            room = room.saturating_sub(part.stored);
        }
        if text.trim().is_empty() && parts.attachments.is_empty() {
            // Its parts are broken, so it is shown as it is written.
            text = String::from_utf8_lossy(&self.section(id, "TEXT", MAX_TEXT).await?).into_owned();
        }
        Ok(Message {
            summary,
            text: text.replace("\r\n", "\n").trim().to_owned(),
            attachments: parts.attachments,
        })
    }

    pub async fn attachment(&mut self, id: &MailId, part: &Part) -> Result<Vec<u8>> {
        let stored = self.whole(id, &part.section, part.stored).await?;
        Ok(part.decode(BYTES, &stored))
    }

    /// For one whose media type is `text`.
    pub async fn attachment_text(&mut self, id: &MailId, part: &Part) -> Result<String> {
        part.words(self.section(id, &part.section, MAX_TEXT).await?).await
    }

    /// The mail as it arrived.
    pub async fn original(&mut self, mail: &Summary) -> Result<Vec<u8>> {
        self.imap.renew();
        self.select_for(&mail.id, false).await?;
        let command = format!("UID FETCH {} (RFC822.SIZE)", mail.id.uid);
        let answer = self.imap.run(Command::new(&command)).await?;
        let size = answer.responses().flat_map(attributes).find_map(|attribute| match attribute {
            AttributeValue::Rfc822Size(bytes) => Some(bytes),
            _ => None,
        });
        self.whole(&mail.id, "", size.ok_or_else(|| gone(&mail.id))?).await
    }

    async fn whole(&mut self, id: &MailId, section: &str, size: u32) -> Result<Vec<u8>> {
        if size > MAX_STORED {
            return Err(
                format!("it takes more than {} MiB in the mailbox", MAX_STORED >> 20).into()
            );
        }
        self.section(id, section, MAX_STORED).await
    }

    async fn section(&mut self, id: &MailId, section: &str, most: u32) -> Result<Vec<u8>> {
        let command = format!("UID FETCH {} (BODY.PEEK[{section}]<0.{most}>)", id.uid);
        let answer = self.imap.run(Command::new(&command)).await?;
        let data = answer.responses().flat_map(attributes).find_map(|attribute| match attribute {
            AttributeValue::BodySection { data, .. } => Some(data.unwrap_or_default().into_owned()),
            _ => None,
        });
        data.ok_or_else(|| gone(id))
    }
}

fn attributes(response: Response<'_>) -> Vec<AttributeValue<'_>> {
    if let Response::Fetch(_, attributes) = response { attributes } else { Vec::new() }
}

impl Parts {
    fn add(&mut self, structure: &BodyStructure, section: &str) {
        let (common, single) = match structure {
            BodyStructure::Multipart { common, bodies, .. } => {
                return self.add_all(common, bodies, section);
            }
            BodyStructure::Basic { common, other, .. }
            | BodyStructure::Text { common, other, .. }
            | BodyStructure::Message { common, other, .. } => (common, other),
        };
        let part = Part {
            name: file_name(common),
            media_type: format!("{}/{}", common.ty.ty, common.ty.subtype).to_lowercase(),
            section: if section.is_empty() { "1" } else { section }.to_owned(),
            charset: header_of("text/plain", &common.ty.params),
            encoding: match single.transfer_encoding {
                ContentEncoding::Base64 => "base64",
                ContentEncoding::QuotedPrintable => "quoted-printable",
                _ => "binary",
            },
            stored: single.octets,
        };
        let is_attached =
            common.disposition.as_ref().is_some_and(|it| it.ty.eq_ignore_ascii_case("attachment"));
        match matches!(&*part.media_type, "text/plain" | "text/html")
            && !is_attached
            && part.name.is_empty()
        {
            true => self.texts.push(part),
            false => self.attachments.push(part),
        }
    }

    fn add_all(&mut self, common: &BodyContentCommon, bodies: &[BodyStructure], section: &str) {
        let mut choices = Vec::new();
        for (body, number) in bodies.iter().zip(1..) {
            let mut inner = Self::default();
            inner.add(body, format!("{section}.{number}").trim_start_matches('.'));
            self.attachments.extend(inner.attachments);
            choices.extend(Some(inner.texts).filter(|texts| !texts.is_empty()));
        }
        if common.ty.subtype.eq_ignore_ascii_case("alternative") {
            let is_enough = |texts: &Vec<Part>| {
                texts.iter().map(|it| u64::from(it.stored)).sum::<u64>() >= SHORT_TEXT.into()
            };
            choices = choices
                .iter()
                .find(|it| is_enough(it))
                .or(choices.last())
                .cloned()
                .into_iter()
                .collect();
        }
        self.texts.extend(choices.concat());
    }
}

impl Part {
    /// In bytes, about.
    pub fn size(&self) -> u32 {
        if self.encoding == "base64" {
            self.stored / 78 * 57 + self.stored % 78 * 3 / 4
        } else {
            self.stored
        }
    }

    async fn words(&self, stored: Vec<u8>) -> Result<String> {
        let part = self.clone();
        let convert = move || {
            // A server says US-ASCII of a text that names no character set, and is often UTF-8.
            let is_unnamed = part.charset.to_lowercase().contains("\"us-ascii\"");
            let plain =
                is_unnamed.then(|| String::from_utf8(part.decode(BYTES, &stored)).ok()).flatten();
            let text = plain.unwrap_or_else(|| {
                String::from_utf8_lossy(&part.decode(&part.charset, &stored)).into_owned()
            });
            if part.media_type == "text/html" {
                hexis_html::to_text(&text, None, MAX_TEXT as usize)
            } else {
                text
            }
        };
        tokio::task::spawn_blocking(convert)
            .await
            .map_err(|error| AccountError::Failed(error.to_string()))
    }

    /// The parser decodes only a whole mail, so this makes one of the part.
    fn decode(&self, content_type: &str, stored: &[u8]) -> Vec<u8> {
        let head = format!(
            "Content-Type: {content_type}\r\nContent-Transfer-Encoding: {}\r\n\r\n",
            self.encoding
        );
        let whole = [head.as_bytes(), stored].concat();
        let parsed = MessageParser::default().parse(&whole);
        parsed
            .as_ref()
            .and_then(|it| it.parts.first())
            .map_or(stored, |part| part.contents())
            .to_vec()
    }
}

/// A name may be encoded in two ways and split into pieces, all of which the parser knows.
fn file_name(common: &BodyContentCommon) -> String {
    let disposition =
        header_of("attachment", &common.disposition.as_ref().and_then(|it| it.params.clone()));
    let head = format!(
        "Content-Type: {}\r\nContent-Disposition: {disposition}\r\n\r\n",
        header_of("a/b", &common.ty.params)
    );
    let parsed = MessageParser::default().parse_headers(head.as_bytes());
    parsed
        .as_ref()
        .and_then(|it| it.parts.first()?.attachment_name())
        .unwrap_or_default()
        .to_owned()
}

fn header_of(value: &str, parameters: &BodyParams) -> String {
    let plain =
        |text: &str| text.replace(|it: char| it.is_control() || matches!(it, '"' | '\\'), "");
    let each = parameters
        .iter()
        .flatten()
        .map(|(name, value)| format!("; {}=\"{}\"", plain(name), plain(value)));
    [value.to_owned()].into_iter().chain(each).collect()
}
