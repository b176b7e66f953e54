//! What a listing shows of a mail, and its id.

use std::fmt;
use std::str::FromStr;

use hexis_protocol::AccountName;
use hexis_text as text;
use imap_proto::AttributeValue;
use jiff::Timestamp;
use mail_parser::{Address, HeaderValue, MessageParser};

use super::folders;
use crate::{AccountError, Result};

/// `PEEK` leaves a mail unread. A sender chooses how long its headers are. The size is left out,
/// since Dovecot reads the list of a maildir's every file to answer that.
pub(super) const ITEMS: &str = "UID FLAGS INTERNALDATE BODY.PEEK[HEADER.FIELDS \
    (FROM TO CC REPLY-TO SUBJECT MESSAGE-ID REFERENCES LIST-UNSUBSCRIBE)]<0.32768>";

/// It names no other mail after the folder has been made anew.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct MailId {
    pub account: AccountName,
    pub folder: String,
    pub(super) validity: u32,
    pub(super) uid: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Correspondent {
    pub name: String,
    pub address: String,
}

#[derive(Debug, Clone)]
pub struct Summary {
    pub id: MailId,
    /// By the server's clock, which a sender cannot choose.
    pub received: Timestamp,
    pub from: Vec<Correspondent>,
    pub to: Vec<Correspondent>,
    pub cc: Vec<Correspondent>,
    pub reply_to: Vec<Correspondent>,
    pub subject: String,
    /// Such as `unread`, `answered` and `starred`, and the user's own.
    pub labels: Vec<String>,
    /// Whether it went to a list.
    pub is_bulk: bool,
    pub message_id: Option<String>,
    pub references: Vec<String>,
}

impl Summary {
    /// `place` has all of its id but the number. `None` for a response that only tells of flags.
    pub(super) fn of(attributes: &[AttributeValue], place: &MailId) -> Option<Self> {
        let (mut uid, mut headers, mut received) = (None, None, None);
        let mut labels = vec!["unread".to_owned()];
        for attribute in attributes {
            match attribute {
                AttributeValue::Uid(number) => uid = Some(*number),
                AttributeValue::BodySection { data, .. } => {
                    headers = Some(data.as_deref().unwrap_or_default())
                }
                AttributeValue::InternalDate(date) => {
                    received = Timestamp::strptime("%e-%b-%Y %T %z", date.trim()).ok()
                }
                AttributeValue::Flags(all) | AttributeValue::GmailLabels(all) => {
                    for flag in all {
                        match flag.to_lowercase().as_str() {
                            "\\seen" => labels.retain(|it| it != "unread"),
                            "\\flagged" => labels.push("starred".to_owned()),
                            known @ ("\\answered" | "\\draft" | "\\deleted") => {
                                labels.push(known[1..].to_owned())
                            }
                            own if own.starts_with(['\\', '$']) => {}
                            _ => labels.push(folders::decode(flag)),
                        }
                    }
                }
                _ => {}
            }
        }
        let headers = [headers?, b"\r\n\r\n"].concat();
        let parsed =
            MessageParser::default().parse_headers(&headers).filter(|it| !it.parts.is_empty());
        let parsed = parsed.as_ref();
        let ids = |value: &HeaderValue| -> Vec<String> {
            let is_sound = |id: &&str| {
                id.len() < 500 && id.bytes().all(|it| it.is_ascii_graphic() && !b"<>".contains(&it))
            };
            value
                .as_text_list()
                .into_iter()
                .flatten()
                .map(|id| &**id)
                .filter(is_sound)
                .map(str::to_owned)
                .collect()
        };
        Some(Self {
            id: MailId { uid: uid?, ..place.clone() },
            received: received.unwrap_or_default(),
            from: correspondents(parsed.and_then(|it| it.from())),
            to: correspondents(parsed.and_then(|it| it.to())),
            cc: correspondents(parsed.and_then(|it| it.cc())),
            reply_to: correspondents(parsed.and_then(|it| it.reply_to())),
            subject: parsed.and_then(|it| it.subject()).unwrap_or_default().to_owned(),
            labels,
            is_bulk: parsed.is_some_and(|it| it.header("List-Unsubscribe").is_some()),
            message_id: parsed.and_then(|it| ids(it.header("Message-ID")?).pop()),
            references: parsed.map(|it| ids(it.references())).unwrap_or_default(),
        })
    }
}

fn correspondents(header: Option<&Address>) -> Vec<Correspondent> {
    let own = |it: &mail_parser::Addr| Correspondent {
        name: it.name().unwrap_or_default().to_owned(),
        address: it.address().unwrap_or_default().to_owned(),
    };
    header.into_iter().flat_map(Address::iter).map(own).collect()
}

impl fmt::Display for Correspondent {
    /// The name is in quotes, so that it cannot pass for the address.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [name, address] =
            [&self.name, &self.address].map(|it| &it[..it.floor_char_boundary(100)]);
        let address = text::escape(address).replace([' ', '<', '>'], "_");
        match name {
            "" => write!(formatter, "<{address}>"),
            _ => write!(formatter, "{} <{address}>", text::quote(name)),
        }
    }
}

impl fmt::Display for MailId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { account, folder, validity, uid } = self;
        let folder: String = url::form_urlencoded::byte_serialize(folder.as_bytes()).collect();
        write!(formatter, "{account}:{folder}:{validity:x}:{uid}")
    }
}

impl FromStr for MailId {
    type Err = AccountError;

    fn from_str(written: &str) -> Result<Self> {
        let read = || {
            let [account, folder, validity, uid] =
                written.trim().split(':').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            Some(Self {
                account: account.parse().ok()?,
                folder: url::form_urlencoded::parse(folder.as_bytes()).next()?.0.into_owned(),
                validity: u32::from_str_radix(validity, 16).ok()?,
                uid: uid.parse().ok().filter(|uid| *uid > 0)?,
            })
        };
        read().ok_or_else(|| {
            format!("{} is not a mail's id. Copy one from a listing", text::quote(written)).into()
        })
    }
}
