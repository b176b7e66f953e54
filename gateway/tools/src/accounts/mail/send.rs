//! `email_send` and `email_reply`. The mail is fixed before anyone decides on it, and goes at most once.

use std::io::Read;
use std::path::PathBuf;

use hexis_accounts::mail::{Attachment, Draft, Mailbox, Sorting, Submission};
use hexis_accounts::{Account, AccountError};
use hexis_contract::Binding;
use hexis_policy::flow::{Destination, Marks, Outward};
use hexis_policy::mail::MailAddress;
use hexis_store::{MailClaim, SentMail};
use hexis_text as text;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::GROUP;
use crate::accounts::{Accounts, Need, PRIVATE, look_up};
use crate::files::Workspaces;
use crate::tool::{Group, Pins, Tool};
use crate::words::{checked, one_or_more};
use crate::{GrantScope, Output, Setup, ToolContext, ToolError};

const MAX_BODY: usize = 50_000;
const MAX_ATTACHMENTS: usize = 20;
/// Of all of them together. Encoded, that is the 25 MB that most servers take.
const MAX_ATTACHED: usize = 18 << 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SendMail {
    #[serde(deserialize_with = "one_or_more")]
    to: Vec<String>,
    #[serde(default, deserialize_with = "one_or_more")]
    cc: Vec<String>,
    #[serde(default, deserialize_with = "one_or_more")]
    bcc: Vec<String>,
    subject: String,
    /// Plain text.
    body: String,
    /// Files in the workspace.
    #[serde(default)]
    attachments: Vec<PathBuf>,
    /// Needed if there are several.
    account: Option<String>,
    /// Only if the user wants the same mail sent a second time.
    #[serde(default)]
    send_again: bool,
    #[schemars(skip)]
    from: Option<String>,
    #[schemars(skip)]
    attached: Option<Vec<String>>,
    #[serde(skip)]
    letter: Option<Letter>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReplyToMail {
    /// Of the mail that it answers.
    #[serde(alias = "message_id")]
    id: String,
    /// Plain text.
    body: String,
    /// Also to the others who got that mail.
    #[serde(default)]
    reply_all: bool,
    /// Files in the workspace.
    #[serde(default)]
    attachments: Vec<PathBuf>,
    /// Only if the user wants the same reply sent a second time.
    #[serde(default)]
    send_again: bool,
    #[schemars(skip)]
    from: Option<String>,
    #[schemars(skip)]
    to: Option<Vec<String>>,
    #[schemars(skip)]
    cc: Option<Vec<String>>,
    #[schemars(skip)]
    subject: Option<String>,
    #[schemars(skip)]
    attached: Option<Vec<String>>,
    #[serde(skip)]
    letter: Option<Letter>,
}

/// A mail as it is approved.
struct Letter {
    account: Account,
    draft: Draft,
    is_repeat: bool,
}

impl Tool for SendMail {
    type Needs = (Accounts, Workspaces);

    const NAME: &str = "email_send";
    const DESCRIPTION: &str = "Write a new email, and send it in the user's name.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 4;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Addresses;
    const RESULT: Marks = Marks::NONE;

    fn obstacle(setup: &Setup) -> Option<String> {
        Need::SendMail.obstacle(setup)
    }

    async fn bind(
        &mut self,
        needs: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        let account = needs.0.one(
            &context.setup,
            Need::SendMail,
            self.account.as_deref().or(self.from.as_deref()),
        )?;
        let [to, cc, bcc] = [&self.to, &self.cc, &self.bcc].map(|all| addresses(all));
        let (subject, body) = (self.subject.trim().to_owned(), self.body.clone());
        let draft = Draft { to: to?, cc: cc?, bcc: bcc?, subject, body, ..Draft::default() };
        let letter = Letter { account, draft, is_repeat: self.send_again }
            .complete(&self.attachments, needs, context)
            .await?;
        letter.is_as_approved(&self.from, &self.attached)?;
        self.letter = Some(letter);
        Ok(Vec::new())
    }

    fn is_beyond_grants(&self) -> bool {
        self.send_again
    }

    fn pins(&self) -> Pins {
        self.letter.iter().flat_map(Letter::pins).collect()
    }

    fn outward(&self, _: &Setup) -> Option<Outward> {
        self.letter.as_ref().map(Letter::outward)
    }

    async fn run(
        self,
        (accounts, _): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        self.letter.ok_or("it has no mail")?.send(&accounts, context).await
    }
}

impl Tool for ReplyToMail {
    type Needs = (Accounts, Workspaces);

    const NAME: &str = "email_reply";
    const DESCRIPTION: &str = "Reply to an email, in its thread and in the user's name.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 4;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Addresses;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        Need::ReadMail.obstacle(setup).or_else(|| Need::SendMail.obstacle(setup))
    }

    async fn bind(
        &mut self,
        needs: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        let (account, id) = needs.0.mail(&context.setup, &self.id)?;
        let parent =
            look_up(context, &account, async { Mailbox::open(&account).await?.summary(&id).await })
                .await?;
        let usual = Draft::reply(parent, &account, self.reply_all)?;
        let draft = Draft {
            to: self.to.as_deref().map_or(Ok(usual.to.clone()), addresses)?,
            cc: self.cc.as_deref().map_or(Ok(usual.cc.clone()), addresses)?,
            subject: self.subject.clone().unwrap_or(usual.subject.clone()),
            body: self.body.clone(),
            ..usual
        };
        let letter = Letter { account, draft, is_repeat: self.send_again }
            .complete(&self.attachments, needs, context)
            .await?;
        letter.is_as_approved(&self.from, &self.attached)?;
        self.letter = Some(letter);
        Ok(Vec::new())
    }

    fn is_beyond_grants(&self) -> bool {
        self.send_again
    }

    fn pins(&self) -> Pins {
        self.letter.iter().flat_map(Letter::pins).collect()
    }

    fn outward(&self, _: &Setup) -> Option<Outward> {
        self.letter.as_ref().map(Letter::outward)
    }

    async fn run(
        self,
        (accounts, _): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        self.letter.ok_or("it has no mail")?.send(&accounts, context).await
    }
}

impl Letter {
    /// Reads its attachments, so that what is sent is what they held when the approver was asked.
    async fn complete(
        mut self,
        paths: &[PathBuf],
        (accounts, workspaces): (Accounts, Workspaces),
        context: &ToolContext<'_>,
    ) -> Result<Self, ToolError> {
        let (draft, secrets) = (&mut self.draft, context.setup.secrets);
        checked("a mail's body", &draft.body, MAX_BODY)?;
        for words in [&mut draft.subject, &mut draft.body] {
            *words = secrets.redact(words).into_owned();
        }
        let mut room = MAX_ATTACHED;
        for path in paths {
            let (mut bytes, file) = (Vec::new(), workspaces.open(&context.setup)?.open_file(path)?);
            let read = move || file.take(room as u64 + 1).read_to_end(&mut bytes).map(|_| bytes);
            let bytes = tokio::task::spawn_blocking(read).await??;
            let too_much = || {
                format!(
                    "a mail takes {MAX_ATTACHMENTS} attachments, of {} MiB in all",
                    MAX_ATTACHED >> 20
                )
            };
            room = room
                .checked_sub(bytes.len())
                .filter(|_| paths.len() <= MAX_ATTACHMENTS)
                .ok_or_else(too_much)?;
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            draft.attachments.push(Attachment { name, bytes });
        }
        draft.check()?;
        match accounts.store.sent_mail(&self.claim(context)).await?.filter(|_| !self.is_repeat) {
            Some(sent) => Err(not_again(sent, context)),
            None => Ok(self),
        }
    }

    /// For a call that runs long after its approval, and brings what that showed.
    fn is_as_approved(
        &self,
        from: &Option<String>,
        attached: &Option<Vec<String>>,
    ) -> Result<(), ToolError> {
        let is_sender = |from: &String| {
            self.account.settings.address.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(from))
        };
        match from.as_ref().is_none_or(is_sender)
            && attached.as_ref().is_none_or(|all| *all == self.attached())
        {
            true => Ok(()),
            false => Err("its sender or an attachment is not the one that was named".into()),
        }
    }

    fn attached(&self) -> Vec<String> {
        let describe = |it: &Attachment| {
            format!("{}, {} bytes, SHA-256 {}", it.name, it.bytes.len(), it.digest())
        };
        self.draft.attachments.iter().map(describe).collect()
    }

    fn pins(&self) -> Pins {
        let Draft { to, cc, bcc, subject, .. } = &self.draft;
        let plain = |all: &Vec<MailAddress>| Vec::from_iter(all.iter().map(ToString::to_string));
        let lists = [
            ("to", plain(to)),
            ("cc", plain(cc)),
            ("bcc", plain(bcc)),
            ("attached", self.attached()),
        ];
        let lists = lists
            .into_iter()
            .filter(|(_, all)| !all.is_empty())
            .map(|(name, all)| (name, all.into()));
        let from = ("from", self.account.settings.address.clone().into());
        [from].into_iter().chain(lists).chain([("subject", subject.as_str().into())]).collect()
    }

    fn outward(&self) -> Outward {
        Outward::Arguments(Destination::Addresses(
            self.draft.recipients().map(MailAddress::folded).collect(),
        ))
    }

    fn claim(&self, context: &ToolContext<'_>) -> MailClaim {
        let (digest, conversation) =
            (self.draft.digest(&self.account), context.caller.conversation);
        MailClaim { call: context.call, digest, conversation, now: Timestamp::now() }
    }

    async fn send(
        self,
        accounts: &Accounts,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let (Self { account, draft, is_repeat }, store) = (&self, &accounts.store);
        let (message_id, mail) = draft.write(account)?;
        let prepare = async {
            let mut submission = Submission::open(account).await?;
            submission.prepare(account, draft, &mail).await.map(|()| submission)
        };
        let unsent = |why| ToolError::Failed(format!("it was not sent: {why}"));
        let submission =
            context.cancellable(prepare).await?.map_err(|why| unsent(account.blame(why)))?;
        if let Some(sent) = store.claim_mail(&self.claim(context), *is_repeat).await? {
            return Err(not_again(sent, context));
        }
        let sent = submission.send().await;
        if let Err(AccountError::InDoubt(why)) = &sent {
            return Err(ToolError::Failed(format!(
                "it may or may not have been sent, since {why}. Do not send it again: tell the user, who can ask the recipient"
            )));
        } else if let Err(error) = store.settle_mail(context.call, sent.is_ok()).await {
            tracing::error!(
                "Cannot note what became of the mail of the call {}: {error}",
                context.call
            );
        }
        sent.map_err(unsent)?;
        let mut said = format!("It was sent to {}.", text::join(draft.recipients()));
        if account.settings.url.is_some()
            && !matches!(context.cancellable(self.file(&mail, &message_id)).await, Ok(Ok(())))
        {
            said += " The mailbox may have no copy of it.";
        }
        Ok(said.into())
    }

    async fn file(&self, mail: &[u8], message_id: &str) -> Result<(), AccountError> {
        let mut mailbox = Mailbox::open(&self.account).await?;
        mailbox.keep_sent(mail, message_id).await?;
        if let Some(parent) = &self.draft.parent {
            let answered = Sorting { add: vec!["answered".to_owned()], ..Sorting::default() };
            // It may have been moved meanwhile.
            let _ = mailbox.sort(std::slice::from_ref(&parent.id), &answered).await;
        }
        mailbox.close().await;
        Ok(())
    }
}

/// Each text may hold several, with commas between them.
pub(in crate::accounts) fn addresses(written: &[String]) -> Result<Vec<MailAddress>, ToolError> {
    let read = |text: &String| match text.parse() {
        Err(_) if !text.contains(char::is_control) => {
            text.split([',', ';']).filter(|it| !it.trim().is_empty()).map(str::parse).collect()
        }
        one => vec![one],
    };
    Ok(written.iter().flat_map(read).collect::<Result<_, _>>()?)
}

fn not_again(SentMail { at, is_sure }: SentMail, context: &ToolContext<'_>) -> ToolError {
    let at = context.setup.zone().to_datetime(at).strftime("%F %R");
    let fate = if is_sure { "was sent" } else { "may or may not have been sent" };
    ToolError::Forbidden(format!(
        "the same mail {fate} on {at}, and is not sent twice. If the user wants it to go again, set send_again"
    ))
}
