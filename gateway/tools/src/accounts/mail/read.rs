//! `email_read`.

use hexis_accounts::AccountError;
use hexis_accounts::mail::{Mailbox, Message, Part};
use hexis_policy::flow::Marks;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::GROUP;
use crate::accounts::{Accounts, Need, PRIVATE, look_up};
use crate::tool::{Group, Tool};
use crate::words::glimpse;
use crate::{Image, Output, Setup, ToolContext, ToolError};

/// Of a header's addresses, and of attachments.
const MAX_LISTED: usize = 15;
/// A mail's lines are shown after this, so that none can pass for Hexis's own.
const BAR: &str = "| ";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReadMail {
    #[serde(alias = "message_id")]
    id: String,
    /// The number of a text or an image that is attached, to see that.
    attachment: Option<usize>,
    /// Where to go on in a text that was cut.
    offset: Option<usize>,
}

impl Tool for ReadMail {
    type Needs = Accounts;

    const NAME: &str = "email_read";
    const DESCRIPTION: &str = "Read one email. It stays unread for the user.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 2;
    const READ_ONLY: bool = true;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        Need::ReadMail.obstacle(setup)
    }

    async fn run(self, accounts: Accounts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let ((account, id), offset) =
            (accounts.mail(&context.setup, &self.id)?, self.offset.unwrap_or(0));
        let read = async {
            let mut mailbox = Mailbox::open(&account).await?;
            let message = mailbox.read(&id).await?;
            let output = match self
                .attachment
                .filter(|it| *it > 0)
                .map(|it| numbered(&message, it))
                .transpose()?
            {
                None => page(head(&message, context), &message.text, offset, context).into(),
                Some(part) if part.media_type.starts_with("text/") => {
                    page(String::new(), &mailbox.attachment_text(&id, part).await?, offset, context)
                        .into()
                }
                Some(part) if matches!(&*part.media_type, "image/png" | "image/jpeg") => Output {
                    text: describe(part),
                    image: Some(Image(mailbox.attachment(&id, part).await?)),
                },
                Some(_) => {
                    return Err("that is no text or image. To read it, call ingest_emails".into());
                }
            };
            mailbox.close().await;
            Ok(output)
        };
        look_up(context, &account, read).await
    }
}

pub(super) fn numbered(message: &Message, number: usize) -> Result<&Part, AccountError> {
    let count = text::counted(message.attachments.len() as u64, "attachment");
    message
        .attachments
        .get(number.wrapping_sub(1))
        .ok_or_else(|| format!("that mail has {count}").into())
}

fn head(Message { summary, attachments, .. }: &Message, context: &ToolContext<'_>) -> String {
    let people = [
        ("From", &summary.from),
        ("Reply-To", &summary.reply_to),
        ("To", &summary.to),
        ("Cc", &summary.cc),
    ];
    let more =
        |count: usize| (count > MAX_LISTED).then(|| format!("and {} more", count - MAX_LISTED));
    let mut head = String::new();
    for (name, all) in people.into_iter().filter(|(_, all)| !all.is_empty()) {
        let shown = all.iter().take(MAX_LISTED).map(ToString::to_string);
        head += &format!("{name}: {}\n", text::join(shown.chain(more(all.len()))));
    }
    let received = context.setup.zone().to_datetime(summary.received).strftime("%a %F %R");
    head += &format!("Received: {received}\nSubject: {}\n", glimpse(&summary.subject, 500));
    let listed = attachments
        .iter()
        .zip(1..)
        .take(MAX_LISTED)
        .map(|(part, number)| format!("Attachment {number}: {}", describe(part)));
    head.extend(listed.chain(more(attachments.len())).map(|line| line + "\n"));
    head
}

fn describe(part: &Part) -> String {
    format!(
        "{} ({}, about {} bytes)",
        glimpse(&part.name, 100),
        glimpse(&part.media_type, 80),
        part.size()
    )
}

/// Secrets go before the cut, which could otherwise leave two halves of one.
fn page(head: String, whole: &str, offset: usize, context: &ToolContext<'_>) -> String {
    let whole = context.setup.secrets.redact(whole);
    let (mut page, mut at) =
        (if offset == 0 { head } else { String::new() }, whole.floor_char_boundary(offset));
    let end = context.limit().max(page.len() + 200);
    for line in whole[at..].split_inclusive('\n') {
        let mut taken = &line[..line.floor_char_boundary(end.saturating_sub(page.len()))];
        // Escaping makes a hidden character several times as long.
        while text::escape_lines(taken).len() > end.saturating_sub(page.len()) + 100 {
            taken = &taken[..taken.floor_char_boundary(taken.len() / 2)];
        }
        page.extend([BAR, &text::escape_lines(taken.trim_end()), "\n"]);
        at += taken.len();
        if taken.len() < line.len() {
            return page
                + &format!(
                    "Cut at {at} of {} bytes. For more, call again with offset {at}.",
                    whole.len()
                );
        }
    }
    if whole.is_empty() { page + "It has no text." } else { page }
}
