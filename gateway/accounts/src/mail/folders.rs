//! A mailbox's folders, and what each is for.

use base64::Engine;
use base64::alphabet::IMAP_MUTF7;
use base64::engine::GeneralPurpose;
use base64::engine::general_purpose::NO_PAD;
use hexis_text::{self as text, spelling};
use imap_proto::{MailboxDatum, NameAttribute, Response};

use super::imap::Answer;
use crate::{AccountError, Result};

const BASE64: GeneralPurpose = GeneralPurpose::new(&IMAP_MUTF7, NO_PAD);
/// What servers that mark no folder call them.
const USUAL_NAMES: [(Role, &[&str]); 5] = [
    (Role::Trash, &["trash", "deleted items", "deleted messages", "bin"]),
    (Role::Junk, &["junk", "spam", "junk email", "bulk"]),
    (Role::Sent, &["sent", "sent items", "sent messages", "sent mail"]),
    (Role::Archive, &["archive", "archives"]),
    (Role::Drafts, &["drafts"]),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It shows the mail of all others.
    All,
    Archive,
    Drafts,
    Junk,
    Sent,
    Trash,
}

#[derive(Debug, Clone)]
pub(super) struct Folder {
    pub name: String,
    /// Without the folders that it is in, and in lower case.
    last_name: String,
    pub role: Option<Role>,
}

#[derive(Clone)]
pub(super) struct Folders(pub Vec<Folder>);

impl Folders {
    pub fn of(answer: &Answer) -> Self {
        let read = |response| {
            let Response::MailboxData(MailboxDatum::List(listed)) = response else { return None };
            let role = listed.name_attributes.iter().find_map(|attribute| match attribute {
                NameAttribute::All => Some(Role::All),
                NameAttribute::Archive => Some(Role::Archive),
                NameAttribute::Drafts => Some(Role::Drafts),
                NameAttribute::Junk => Some(Role::Junk),
                NameAttribute::Sent => Some(Role::Sent),
                NameAttribute::Trash => Some(Role::Trash),
                _ => None,
            });
            let name = decode(&listed.name.replace("\\\"", "\"").replace("\\\\", "\\"));
            let last =
                name.rsplit(listed.delimiter.as_deref().unwrap_or("/")).next()?.to_lowercase();
            let can_open = !listed.name_attributes.contains(&NameAttribute::NoSelect);
            can_open.then_some(Folder { name, last_name: last, role })
        };
        let mut all: Vec<_> = answer.responses().filter_map(read).collect();
        for (role, names) in USUAL_NAMES {
            if all.iter().all(|it| it.role != Some(role)) {
                let usual = all
                    .iter_mut()
                    .filter(|it| it.role.is_none() && names.contains(&&*it.last_name));
                usual
                    .min_by_key(|it| it.name.len())
                    .into_iter()
                    .for_each(|it| it.role = Some(role));
            }
        }
        all.sort_by_key(|it| (it.name != "INBOX", it.name.clone()));
        Self(all)
    }

    pub fn with_role(&self, role: Role) -> Option<&str> {
        self.0.iter().find(|it| it.role == Some(role)).map(|it| it.name.as_str())
    }

    /// By its name in any case, or by what it is for, such as "spam".
    pub fn find(&self, asked: &str) -> Result<String> {
        let lower = asked.trim().to_lowercase();
        let only = |is_it: &dyn Fn(&Folder) -> bool| match Vec::from_iter(
            self.0.iter().filter(|it| is_it(it)),
        )[..]
        {
            [only] => Some(only.name.as_str()),
            _ => None,
        };
        let by_role = || match role_named(&lower)? {
            Role::Archive => self.with_role(Role::Archive).or(self.with_role(Role::All)),
            role => self.with_role(role),
        };
        let found = (only(&|it| it.name == asked)
            .or_else(|| only(&|it| it.name.to_lowercase() == lower)))
        .or_else(by_role)
        .or_else(|| only(&|it| it.last_name == lower));
        found.map(str::to_owned).ok_or_else(|| {
            let names = || self.0.iter().map(|it| it.name.as_str());
            let (hint, known) =
                (spelling::hint(asked, names()), text::join(names().take(60).map(text::quote)));
            AccountError::NotFound(format!(
                "there is no folder {}.{hint} There are: {known}",
                text::quote(asked)
            ))
        })
    }
}

pub(super) fn role_named(lower: &str) -> Option<Role> {
    USUAL_NAMES.iter().find(|(_, names)| names.contains(&lower)).map(|(role, _)| *role)
}

/// Into IMAP's own kind of UTF-7 (RFC 3501, 5.1.3).
pub(super) fn encode(name: &str) -> String {
    let (letters, is_plain) = (Vec::from_iter(name.chars()), |it: &char| (' '..='~').contains(it));
    let runs = letters.chunk_by(|one, next| is_plain(one) == is_plain(next)).map(String::from_iter);
    runs.map(|run| match run.chars().all(|it| is_plain(&it)) {
        true => run.replace('&', "&-"),
        false => format!(
            "&{}-",
            BASE64.encode(Vec::from_iter(run.encode_utf16().flat_map(u16::to_be_bytes)))
        ),
    })
    .collect()
}

pub(super) fn decode(written: &str) -> String {
    let mut pieces = written.split('&');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |name, piece| {
        let decoded = piece.split_once('-').and_then(|(coded, rest)| {
            let bytes = BASE64.decode(coded).ok()?;
            let units =
                Vec::from_iter(bytes.as_chunks().0.iter().map(|it| u16::from_be_bytes(*it)));
            Some(
                if coded.is_empty() { "&".to_owned() } else { String::from_utf16(&units).ok()? }
                    + rest,
            )
        });
        name + &decoded.unwrap_or_else(|| format!("&{piece}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_written_as_the_rfc_has_it() {
        for (name, written) in
            [("台北/日本語", "&U,BTFw-/&ZeVnLIqe-"), ("R&D", "R&-D"), ("a\r\nb", "a&AA0ACg-b")]
        {
            assert_eq!((encode(name).as_str(), decode(written).as_str()), (written, name));
        }
    }
}
