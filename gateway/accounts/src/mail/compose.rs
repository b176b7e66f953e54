//! Writing a mail.

use hexis_policy::mail::MailAddress;
use mail_builder::MessageBuilder;
use mail_builder::headers::address::Address;
use sha2::{Digest, Sha256};

use super::summary::Summary;
use crate::{Account, Result};

const MAX_RECIPIENTS: usize = 50;
const MAX_SUBJECT: usize = 500;
/// Of the earlier mails of a thread.
const MAX_REFERENCES: usize = 20;

#[derive(Default)]
pub struct Draft {
    pub to: Vec<MailAddress>,
    pub cc: Vec<MailAddress>,
    pub bcc: Vec<MailAddress>,
    pub subject: String,
    pub body: String,
    pub attachments: Vec<Attachment>,
    /// The mail that it answers.
    pub parent: Option<Summary>,
}

pub struct Attachment {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Draft {
    /// To the sender, and with `to_all` also to the others who got it.
    pub fn reply(parent: Summary, account: &Account, to_all: bool) -> Result<Self> {
        let own = account.settings.address.as_deref().unwrap_or_default();
        let is_own = |address: &str| address.eq_ignore_ascii_case(own);
        let first = match &parent.reply_to {
            _ if parent.from.iter().any(|it| is_own(&it.address)) => &parent.to,
            asked if !asked.is_empty() => asked,
            _ => &parent.from,
        };
        let to =
            first.iter().map(|it| it.address.parse()).collect::<Result<Vec<MailAddress>, _>>()?;
        let mut cc = Vec::new();
        for other in parent.to.iter().chain(&parent.cc).filter(|it| to_all && !is_own(&it.address))
        {
            let address: MailAddress = other.address.parse()?;
            if !to.iter().chain(&cc).any(|it: &MailAddress| it.folded() == address.folded()) {
                cc.push(address);
            }
        }
        let subject: String =
            parent.subject.replace(char::is_control, " ").chars().take(MAX_SUBJECT - 4).collect();
        let has_mark = subject.get(..3).is_some_and(|it| it.eq_ignore_ascii_case("re:"));
        let subject = if has_mark { subject } else { format!("Re: {subject}") };
        Ok(Self { to, cc, subject, parent: Some(parent), ..Self::default() })
    }

    pub fn recipients(&self) -> impl Iterator<Item = &MailAddress> {
        self.to.iter().chain(&self.cc).chain(&self.bcc)
    }

    pub fn check(&self) -> Result<()> {
        let names = self.attachments.iter().map(|it| &it.name);
        if !(1..=MAX_RECIPIENTS).contains(&self.recipients().count()) {
            Err(format!("a mail takes 1 to {MAX_RECIPIENTS} recipients").into())
        } else if names
            .chain([&self.subject])
            .any(|it| it.contains(char::is_control) || it.chars().count() > MAX_SUBJECT)
        {
            Err(format!(
                "a subject, like a file's name, is one line of at most {MAX_SUBJECT} characters"
            )
            .into())
        } else {
            Ok(())
        }
    }

    /// The same for two mails that a recipient would take for the same.
    pub fn digest(&self, account: &Account) -> String {
        let mut recipients: Vec<_> = self.recipients().map(MailAddress::folded).collect();
        recipients.sort();
        recipients.dedup();
        let files: Vec<_> = self.attachments.iter().map(Attachment::digest).collect();
        let words = [&self.subject, &self.body].map(|it| Vec::from_iter(it.split_whitespace()));
        let parent = self.parent.as_ref().map(|it| &it.message_id);
        hex::encode(Sha256::digest(
            serde_json::json!([account.settings.address, recipients, words, files, parent])
                .to_string(),
        ))
    }

    /// Its `Message-ID` and its bytes, which name no blind copy.
    pub fn write(&self, account: &Account) -> Result<(String, Vec<u8>)> {
        self.check()?;
        let from = sender(account)?;
        let id = format!("{}@{}", uuid::Uuid::new_v4(), from.domain());
        let name =
            account.settings.sender_name.as_ref().map(|it| it.replace(char::is_control, " "));
        let list = |all: &[MailAddress]| {
            Address::new_list(all.iter().map(|it| it.to_string().into()).collect())
        };
        let mut mail = MessageBuilder::new()
            .from(Address::new_address(name, from.as_str()))
            .message_id(id.clone())
            .subject(self.subject.as_str())
            .text_body(self.body.replace("\r\n", "\n").replace('\r', "\n").replace('\0', ""));
        if !self.to.is_empty() {
            mail = mail.to(list(&self.to));
        }
        if !self.cc.is_empty() {
            mail = mail.cc(list(&self.cc));
        }
        if let Some(Summary { message_id: Some(parent), references, .. }) = &self.parent {
            let earlier = references[references.len().saturating_sub(MAX_REFERENCES)..].iter();
            mail = mail
                .in_reply_to(parent.as_str())
                .references(Vec::from_iter(earlier.chain([parent]).cloned()));
        }
        for Attachment { name, bytes } in &self.attachments {
            // As text it would get other line ends, and as a mail it could not be encoded.
            let guess =
                mime_guess::from_path(name).first_raw().filter(|it| !it.starts_with("message/"));
            mail = mail.attachment(
                guess.unwrap_or("application/octet-stream"),
                name.as_str(),
                &bytes[..],
            );
        }
        Ok((id, mail.write_to_vec().map_err(|error| error.to_string())?))
    }
}

impl Attachment {
    pub fn digest(&self) -> String {
        hex::encode(Sha256::digest(&self.bytes))
    }
}

pub(super) fn sender(account: &Account) -> Result<MailAddress> {
    Ok(account.settings.address.as_deref().ok_or("it has no address to send from")?.parse()?)
}
