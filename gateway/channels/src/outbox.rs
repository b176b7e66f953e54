//! Sends what is queued. A chat's messages go in order, and a chat that fails holds up no other.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Instant;

use hexis_contract::Attachment;
use hexis_store::{Address, Queued, StoreError};
use jiff::{SignedDuration, Timestamp};
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use crate::adapter::{Failure, Part, Upload};
use crate::format::Styled;
use crate::health::Side;
use crate::runner::{Backoff, Runner, TICK};

const GIVE_UP_AFTER: SignedDuration = SignedDuration::from_hours(3 * 24);

/// When each message that has failed is tried again.
type Retries = HashMap<Uuid, (Instant, Backoff)>;

impl Runner {
    pub async fn send_all(&self) -> Infallible {
        let (mut changes, mut retries) = (self.store().channel_changes(), Retries::new());
        loop {
            self.note("send", self.send_due(&mut retries).await);
            let _ = timeout(TICK, changes.changed()).await;
        }
    }

    async fn send_due(&self, retries: &mut Retries) -> Result<(), StoreError> {
        let next = self.store().next_messages(self.channel).await?;
        let had_failures = !retries.is_empty();
        retries.retain(|id, _| next.iter().any(|it| it.id == *id));
        if had_failures && retries.is_empty() {
            self.report(Side::Sending, None).await;
        }
        for queued in next {
            let now = Timestamp::now();
            if queued.message.until.is_some_and(|until| until < now) {
                self.store().close_message(queued.id, Some("its time was over")).await?;
            } else if queued.created_at + GIVE_UP_AFTER < now {
                self.give_up(&queued, "the service did not take it for three days").await?;
            } else if retries.get(&queued.id).is_none_or(|(due, _)| *due <= Instant::now()) {
                match self.send(&queued).await {
                    Ok(()) => self.store().close_message(queued.id, None).await?,
                    Err(Failure::Rejected(why)) => self.give_up(&queued, &why).await?,
                    Err(failure) => self.put_off(queued.id, failure, retries).await,
                }
            }
        }
        Ok(())
    }

    async fn put_off(&self, id: Uuid, failure: Failure, retries: &mut Retries) {
        let (due, backoff) =
            retries.entry(id).or_insert_with(|| (Instant::now(), Backoff::default()));
        *due = Instant::now() + backoff.after(Some(&failure));
        match failure {
            // It may be the whole account's limit, so every chat waits.
            Failure::RateLimited(wait) => sleep(wait).await,
            _ => self.report(Side::Sending, Some(failure)).await,
        }
    }

    async fn send(&self, Queued { id, message, parts_sent, .. }: &Queued) -> Result<(), Failure> {
        let part_id = |number: usize| format!("{:.20}{number:04x}", id.simple().to_string());
        let mut markdown = message.markdown.clone();
        if let Some(file) = &message.file {
            match self.send_file(part_id(0xffff), &message.to, file).await {
                Err(Failure::Rejected(why)) => {
                    markdown += &format!(
                        " is in the workspace, and could not be sent: {}",
                        crate::format::literal(&why)
                    );
                }
                sent => return sent,
            }
        }
        let config = self.config();
        let text = Styled::parse(&config.secrets.redact(&markdown));
        // Markdown's escapes may have hidden a secret from the first look.
        let text = text.map(|words| config.secrets.redact(words).into_owned());
        let has_room = message.buttons.len() <= self.adapter.most_buttons();
        let buttons = if has_room { &message.buttons[..] } else { &[] };
        let parts = text.split(|part| self.adapter.fits(part, !buttons.is_empty()));
        for (number, text) in parts.iter().enumerate().skip(*parts_sent) {
            let is_last = number + 1 == parts.len();
            let buttons = if is_last { buttons } else { &[] };
            self.adapter
                .send(&Part { id: part_id(number), to: &message.to, text, buttons })
                .await?;
            if !is_last {
                self.store().note_part_sent(*id).await?;
            }
        }
        Ok(())
    }

    async fn send_file(&self, id: String, to: &Address, file: &Attachment) -> Result<(), Failure> {
        let kept = self.store().attachment(file.id).await?;
        let (media_type, bytes) = kept.ok_or_else(|| Failure::Rejected("it was deleted".into()))?;
        let name = hexis_text::plain_name(&file.name);
        self.adapter
            .send_file(&Upload { id, to, name, media_type: &media_type, bytes: bytes.into() })
            .await
    }

    async fn give_up(&self, queued: &Queued, why: &str) -> Result<(), StoreError> {
        self.store().close_message(queued.id, Some(why)).await?;
        self.tell_unsent(&queued.message.to.chat, why).await
    }

    pub async fn tell_unsent(&self, chat: &str, why: &str) -> Result<(), StoreError> {
        let to = if chat.is_empty() { String::new() } else { format!(" to {chat}") };
        let title = self.channel.guide().title;
        self.notice("unsent", &format!("A message{to} on {title} was not delivered: {why}")).await
    }
}
