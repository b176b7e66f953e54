//! iMessage, by polling a BlueBubbles server for the rows after the last one that was taken.

use std::time::Duration;

use async_trait::async_trait;
use hexis_brain::config::Credentials;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{after_name, write_to};
use crate::adapter::{Adapter, Failure, Identity, Part, Place, Upload};
use crate::api::{Api, Loose, Request};
use crate::format::Styled;
use crate::message::{File, Group, Inbound};
use crate::runner::Runner;

const POLL_EVERY: Duration = Duration::from_secs(1);
/// The most that it gives. It sorts by date, so a page may not hold the lowest rows.
const PAGE: usize = 1000;
/// In milliseconds. A message's row is written before those of its attachments.
const SETTLED_AFTER: i64 = 3000;
/// The endings of file names that are no top-level domain.
const NO_DOMAINS: [&str; 10] =
    ["conf", "csv", "html", "jpg", "json", "log", "pdf", "png", "toml", "txt"];
/// The `style` of a chat between two.
const PRIVATE: u64 = 45;
/// Stands in a message's text for each attachment.
const OBJECT: char = '\u{fffc}';
/// BlueBubbles does not tell of mentions, so a group's message begins with this.
const NAME: &str = "hexis";

pub(super) struct Imessage {
    api: Api,
    password: String,
}

impl Imessage {
    async fn deliver(&self, request: crate::api::Request<'_>) -> Result<(), Failure> {
        // It answers once Messages has sent it, which can take two minutes.
        let answer = request.held_for(120).query("password", &self.password).answer().await?;
        let (kind, why) = (&answer.body["error"]["type"], answer.body["error"]["message"].text());
        // It has no code for this, which means that an earlier try is still under way.
        if why.contains("already queued") {
            return Ok(());
        } else if kind == "iMessage Error" {
            // Each further try could send it again.
            return Err(Failure::Rejected(format!(
                "or else it was, unconfirmed. {}",
                self.api.says(&why)
            )));
        }
        self.api.check(answer).map(drop)
    }

    pub fn new(credentials: &Credentials) -> Self {
        Self { api: Api::new(credentials, None), password: credentials.token.reveal().to_owned() }
    }

    async fn call(&self, request: Request<'_>) -> Result<Value, Failure> {
        Ok(request.query("password", &self.password).json().await?["data"].take())
    }

    async fn query(&self, query: Value) -> Result<Vec<Value>, Failure> {
        let mut rows = self
            .call(self.api.post(&["api", "v1", "message", "query"], query))
            .await?
            .items()
            .to_vec();
        rows.sort_by_key(row_of);
        Ok(rows)
    }
}

#[async_trait]
impl Adapter for Imessage {
    async fn identify(&self) -> Result<Identity, Failure> {
        let server = self.call(self.api.get(&["api", "v1", "server", "info"])).await?;
        // Rows are counted for each user of a Mac. The host name after the user's can change.
        let computer = self.api.required(&server["computer_id"])?;
        let id = format!("{} at {}", computer.split('@').next().unwrap_or_default(), self.api.base);
        let name = server["detected_imessage"]
            .some_text()
            .or_else(|| server["detected_icloud"].some_text());
        Ok(Identity { name: name.unwrap_or_else(|| id.clone()), id })
    }

    async fn finish_setup(&self, me: &Identity) -> Result<Vec<String>, Failure> {
        Ok(vec![write_to(&me.name)])
    }

    async fn listen(&self, runner: &Runner, _: &Identity, place: Place) -> Result<(), Failure> {
        let mut last = match place.and_then(|it| it.parse().ok()) {
            Some(row) => row,
            None => self.query(json!({"limit": 1, "sort": "DESC"})).await?.last().map_or(0, row_of),
        };
        runner.take(Vec::new(), Some(&last.to_string())).await?;
        loop {
            let newer = json!([{"statement": "message.ROWID > :row", "args": {"row": last}}]);
            let query = json!({"with": ["chats", "attachments"], "where": newer, "sort": "ASC", "limit": PAGE});
            let mut rows = self.query(query).await?;
            rows.truncate(rows.iter().position(is_arriving).unwrap_or(rows.len()));
            if let Some(newest) = rows.last().map(row_of) {
                last = newest;
                runner
                    .take(rows.iter().filter_map(inbound).collect(), Some(&last.to_string()))
                    .await?;
            }
            runner.connected().await;
            sleep(POLL_EVERY).await;
        }
    }

    fn fits(&self, text: &Styled, _: bool) -> bool {
        written(text).len() <= 20_000
    }

    async fn send(&self, Part { id, to, text, .. }: &Part<'_>) -> Result<(), Failure> {
        let message = json!({"chatGuid": to.chat, "tempGuid": id, "message": written(text), "method": "apple-script"});
        self.deliver(self.api.post(&["api", "v1", "message", "text"], message)).await
    }

    async fn send_file(&self, file: &Upload<'_>) -> Result<(), Failure> {
        let fields = [
            ("chatGuid", &*file.to.chat),
            ("tempGuid", &file.id),
            ("name", &file.name),
            ("method", "apple-script"),
        ];
        self.deliver(self.api.post_form(
            &["api", "v1", "message", "attachment"],
            &fields,
            "attachment",
            file,
        ))
        .await
    }

    async fn show_typing(&self, message: &Inbound) -> Result<(), Failure> {
        self.call(self.api.post(&["api", "v1", "chat", &message.chat, "typing"], json!({})))
            .await
            .map(drop)
    }

    async fn download(&self, file: &File, most: usize) -> Result<Vec<u8>, Failure> {
        let request = self.api.get(&["api", "v1", "attachment", &file.source, "download"]);
        request.query("password", &self.password).bytes(most).await
    }
}

/// The Mac would fetch a link for its preview, and cannot be told not to.
fn written(text: &Styled) -> String {
    let plain = text.plain().replace("://", "[:]//");
    let mut pieces = plain.split('.');
    let mut written = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let ending = piece.split(|it: char| !it.is_alphabetic()).next().unwrap_or_default();
        let is_domain = ending.chars().count() > 1 && !NO_DOMAINS.contains(&ending);
        written += if is_domain && written.ends_with(char::is_alphanumeric) { "[.]" } else { "." };
        written += piece;
    }
    written
}

fn is_arriving(message: &Value) -> bool {
    let age =
        Timestamp::now().as_millisecond() - message["dateCreated"].as_i64().unwrap_or_default();
    message["text"].text().contains(OBJECT) && age.abs() < SETTLED_AFTER
}

fn row_of(message: &Value) -> u64 {
    message["originalROWID"].as_u64().unwrap_or_default()
}

fn inbound(message: &Value) -> Option<Inbound> {
    let (chat, handle) = (message["chats"].items().first()?, &message["handle"]);
    // Anybody can forge the sender of an SMS. The others are reactions and notices.
    let is_written = message["associatedMessageGuid"].is_null()
        && message["itemType"].as_u64().unwrap_or(0) == 0;
    if message["isFromMe"] != false || handle["service"] != "iMessage" || !is_written {
        return None;
    }
    let text = message["text"].text().replace(OBJECT, "");
    let addressed = after_name(&text, NAME).filter(|_| chat["style"] != PRIVATE);
    let file = |it: &Value| File {
        name: it["transferName"].text(),
        size: it["totalBytes"].as_u64(),
        source: it["guid"].text(),
    };
    // A link's preview comes as a hidden attachment.
    let files = message["attachments"].items().iter().filter(|it| it["hideAttachment"] != true);
    Some(Inbound {
        id: message["guid"].text(),
        chat: chat["guid"].text(),
        sender: handle["address"].text(),
        group: (chat["style"] != PRIVATE)
            .then(|| Group { name: chat["displayName"].text(), is_addressed: addressed.is_some() }),
        text: addressed.unwrap_or(&text).to_owned(),
        files: files.map(file).collect(),
        ..Inbound::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_is_sent_is_a_link() {
        let text = Styled::parse(
            "See WWW.a.example/x or http://10.0.0.1. Version 1.2, e.g. in notes.txt.",
        );
        assert_eq!(
            written(&text),
            "See WWW.a[.]example/x or http[:]//10.0.0.1. Version 1.2, e.g. in notes.txt."
        );
    }
}
