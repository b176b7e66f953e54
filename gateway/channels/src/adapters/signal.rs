//! Signal, through signal-cli-rest-api in its mode `json-rpc`.

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_brain::config::Credentials;
use serde_json::{Value, json};

use super::write_to;
use crate::adapter::{Adapter, Failure, Identity, Part, Place, Upload};
use crate::api::{Api, Loose};
use crate::format::{Kind, Span, Styled};
use crate::message::{File, Group, Inbound};
use crate::runner::Runner;
use crate::socket::{Frame, Socket};

/// Stands in a message's text for each mention.
const MENTION: char = '\u{fffc}';
const GROUP: &str = "group.";

pub(super) struct Signal {
    api: Api,
    number: String,
}

impl Signal {
    pub fn new(credentials: &Credentials) -> Self {
        let number = credentials.account.replace([' ', '-', '(', ')'], "");
        Self { api: Api::new(credentials, None), number }
    }

    fn inbound(&self, envelope: &Value) -> Option<Inbound> {
        let (message, sender) = (envelope.get("dataMessage")?, envelope["sourceUuid"].some_text()?);
        let file = |it: &Value| File {
            name: it["filename"].text(),
            size: it["size"].as_u64(),
            source: it["id"].text(),
        };
        let files: Vec<_> = message["attachments"].items().iter().map(file).collect();
        let text = message["message"].text().replace(MENTION, "");
        // Reactions, deletions and changes of a group come as messages too.
        let is_notice = text.is_empty() && files.is_empty() && message.get("sticker").is_none();
        if is_notice || envelope["sourceNumber"] == self.number {
            return None;
        }
        let is_reply_to_me = message["quote"]["authorNumber"] == self.number;
        let is_addressed = is_reply_to_me
            || message["mentions"].items().iter().any(|it| it["number"] == self.number);
        let group = message["groupInfo"]["groupId"].some_text();
        Some(Inbound {
            id: format!("{sender} {}", envelope["timestamp"].text()),
            chat: group
                .as_ref()
                .map_or(sender.clone(), |id| GROUP.to_owned() + &BASE64_STANDARD.encode(id)),
            name: format!("{} {}", envelope["sourceName"].text(), envelope["sourceNumber"].text())
                .trim()
                .to_owned(),
            group: group
                .map(|_| Group { name: message["groupInfo"]["groupName"].text(), is_addressed }),
            forwarded: message["quote"]["text"].some_text().filter(|_| !is_reply_to_me),
            sender,
            text,
            files,
            ..Inbound::default()
        })
    }
}

#[async_trait]
impl Adapter for Signal {
    async fn identify(&self) -> Result<Identity, Failure> {
        let (number, wrong) = (&self.number, |why: String| Err(Failure::Unauthorized(why)));
        let mode = self.api.required(&self.api.get(&["v1", "about"]).json().await?["mode"])?;
        if !mode.starts_with("json-rpc") {
            return wrong("signal-cli-rest-api must run with MODE=json-rpc".to_owned());
        } else if !self.api.get(&["v1", "accounts"]).json().await?.items().contains(&json!(number))
        {
            return wrong(format!(
                "{} is not registered with signal-cli-rest-api",
                hexis_text::escape(number)
            ));
        }
        Ok(Identity { id: number.clone(), name: number.clone() })
    }

    async fn finish_setup(&self, me: &Identity) -> Result<Vec<String>, Failure> {
        Ok(vec![write_to(&me.name)])
    }

    async fn listen(&self, runner: &Runner, _: &Identity, _: Place) -> Result<(), Failure> {
        let mut url = self.api.url(&["v1", "receive", &self.number]);
        let _ = url.set_scheme(if url.scheme() == "https" { "wss" } else { "ws" });
        let mut socket = Socket::open(&self.api, &url).await?;
        runner.connected().await;
        while let Frame::Json(received) = socket.next().await? {
            let from = received["envelope"]["sourceUuid"].text();
            if received.get("exception").is_some()
                && runner.senders().await?.iter().any(|it| it.party.sender == from)
            {
                let words = format!(
                    "A message from {from} on Signal could not be read. If their safety number has changed, \
                     check it and trust it, with PUT /v1/identities/{}/trust/{from}",
                    self.number
                );
                runner.notice("unread", &words).await?;
            }
            runner.take(Vec::from_iter(self.inbound(&received["envelope"])), None).await?;
        }
        Err(socket.broken("it closed the connection"))
    }

    fn fits(&self, text: &Styled, _: bool) -> bool {
        written(text).0.len() <= 8000
    }

    async fn send(&self, Part { to, text, .. }: &Part<'_>) -> Result<(), Failure> {
        let (words, mode) = written(text);
        let message = json!({"number": self.number, "recipients": [to.chat], "message": words, "text_mode": mode});
        match self.api.post(&["v2", "send"], message).json().await {
            // It has one status for a wrong recipient and for an outage. A person who wrote is no wrong one.
            Err(Failure::Rejected(why)) if to.person.is_some() => Err(Failure::Unavailable(why)),
            sent => sent.map(drop),
        }
    }

    async fn send_file(
        &self,
        Upload { to, name, media_type, bytes, .. }: &Upload<'_>,
    ) -> Result<(), Failure> {
        let file =
            format!("data:{media_type};filename={name};base64,{}", BASE64_STANDARD.encode(bytes));
        let message = json!({"number": self.number, "recipients": [to.chat], "message": "", "base64_attachments": [file]});
        self.api.post(&["v2", "send"], message).held_for(90).json().await.map(drop)
    }

    async fn show_typing(&self, message: &Inbound) -> Result<(), Failure> {
        let path = ["v1", "typing-indicator", &self.number];
        self.api.put(&path, json!({"recipient": message.chat})).json().await.map(drop)
    }

    async fn download(&self, file: &File, most: usize) -> Result<Vec<u8>, Failure> {
        self.api.get(&["v1", "attachments", &file.source]).bytes(most).await
    }
}

/// The text and its mode. One with a character that could be taken for a mark goes without styles.
fn written(text: &Styled) -> (String, &'static str) {
    let styled = |span: &Span| match span.style.kind {
        Kind::Code | Kind::Block => format!("`{}`", span.text),
        _ => span.emphasize(&span.text, ["**", if span.style.bold { "" } else { "*" }, "~"]),
    };
    match text.plain() {
        plain if plain.contains(['*', '|', '`', '~', '\\']) => (plain, "normal"),
        _ => (text.spans.iter().map(styled).collect(), "styled"),
    }
}
