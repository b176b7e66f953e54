//! Matrix, as an ordinary client without encryption. A room is private while it has two members.

mod sync;

use std::sync::OnceLock;

use async_trait::async_trait;
use hexis_brain::config::Credentials;
use hexis_store::Address;
use serde_json::{Value, json};

use crate::adapter::{Adapter, Failure, Identity, Part, Place, Shown, Upload};
use crate::api::{Api, Loose};
use crate::format::{Kind, Span, Styled};
use crate::message::{File, Inbound};
use crate::runner::Runner;

/// Of an event's 65,536, the server needs some for its own fields.
const MOST_BYTES: usize = 60_000;

pub(super) struct Matrix {
    api: Api,
    me: OnceLock<String>,
}

impl Matrix {
    pub fn new(credentials: &Credentials) -> Self {
        Self { api: Api::new(credentials, Some("Bearer")), me: OnceLock::new() }
    }

    async fn check_room(&self, to: &Address) -> Result<(), Failure> {
        let Some(person) = &to.person else { return Ok(()) };
        let members = self.members(&to.chat).await?;
        if members.len() != 2 || members.iter().all(|(member, _)| member != person) {
            return Err(Failure::Rejected(format!(
                "that room is no longer a private one with {person}"
            )));
        }
        Ok(())
    }

    async fn post(&self, id: &str, to: &Address, mut message: Value) -> Result<(), Failure> {
        if let Some(thread) = &to.thread {
            message["m.relates_to"] = json!({"rel_type": "m.thread", "event_id": thread});
        }
        let path = client(&["rooms", &to.chat, "send", "m.room.message", id]);
        self.api.put(&path, message).json().await.map(drop)
    }

    /// Those who are in a room or invited to it, with their names there.
    async fn members(&self, room: &str) -> Result<Vec<(String, String)>, Failure> {
        let all = self.api.get(&client(&["rooms", room, "members"])).json().await?;
        let all = all["chunk"].items().iter();
        let present = all
            .filter(|it| matches!(it["content"]["membership"].as_str(), Some("join" | "invite")));
        Ok(present
            .map(|it| (it["state_key"].text(), it["content"]["displayname"].text()))
            .collect())
    }
}

#[async_trait]
impl Adapter for Matrix {
    async fn identify(&self) -> Result<Identity, Failure> {
        let id = self
            .api
            .required(&self.api.get(&client(&["account", "whoami"])).json().await?["user_id"])?;
        Ok(Identity { name: self.me.get_or_init(|| id.clone()).clone(), id })
    }

    async fn finish_setup(&self, me: &Identity) -> Result<Vec<String>, Failure> {
        Ok(vec![format!(
            "Make a room without encryption, invite {} and write there. It answers with a code.",
            me.name
        )])
    }

    async fn listen(&self, runner: &Runner, me: &Identity, place: Place) -> Result<(), Failure> {
        self.sync(runner, &me.id, place).await
    }

    fn fits(&self, text: &Styled, _: bool) -> bool {
        json!([text.plain(), html(text)]).to_string().len() <= MOST_BYTES
    }

    async fn send(&self, Part { id, to, text, .. }: &Part<'_>) -> Result<(), Failure> {
        self.check_room(to).await?;
        let message = json!({
            "msgtype": "m.text",
            "body": text.plain(),
            "format": "org.matrix.custom.html",
            "formatted_body": html(text),
            // With this, no word in the text is a mention.
            "m.mentions": {},
            "com.beeper.linkpreviews": [],
        });
        self.post(id, to, message).await
    }

    async fn send_file(&self, file: &Upload<'_>) -> Result<(), Failure> {
        self.check_room(file.to).await?;
        let upload = self.api.post_file(self.api.url(&["_matrix", "media", "v3", "upload"]), file);
        let url = self
            .api
            .required(&upload.query("filename", &file.name).json().await?["content_uri"])?;
        let kind = match file.kind() {
            Shown::Image => "m.image",
            Shown::Video => "m.video",
            Shown::Document => "m.file",
        };
        let info = json!({"mimetype": file.media_type, "size": file.bytes.len()});
        let message =
            json!({"msgtype": kind, "body": file.name, "url": url, "info": info, "m.mentions": {}});
        self.post(&file.id, file.to, message).await
    }

    async fn show_typing(&self, message: &Inbound) -> Result<(), Failure> {
        let Some(me) = self.me.get() else { return Ok(()) };
        let typing = json!({"typing": true, "timeout": 5000});
        self.api
            .put(&client(&["rooms", &message.chat, "typing", me]), typing)
            .json()
            .await
            .map(drop)
    }

    async fn download(&self, file: &File, most: usize) -> Result<Vec<u8>, Failure> {
        let named = file.source.strip_prefix("mxc://").and_then(|it| it.split_once('/'));
        let (server, id) =
            named.ok_or_else(|| Failure::Rejected("it is not stored on Matrix".to_owned()))?;
        self.api
            .get(&["_matrix", "client", "v1", "media", "download", server, id])
            .bytes(most)
            .await
    }
}

fn client<'a>(path: &[&'a str]) -> Vec<&'a str> {
    [&["_matrix", "client", "v3"], path].concat()
}

fn html(text: &Styled) -> String {
    let written = |Span { text, style }: &Span| {
        let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let text = match style.kind {
            Kind::Block => return format!("<pre><code>{text}</code></pre>"),
            // A client has the server fetch a link for its preview, but not one in code.
            Kind::Code | Kind::Link => format!("<code>{text}</code>"),
            Kind::Prose => text.replace('\n', "<br>"),
        };
        let tags = [(style.bold, "strong"), (style.italic, "em"), (style.struck, "del")];
        tags.iter().filter(|it| it.0).fold(text, |text, (_, tag)| format!("<{tag}>{text}</{tag}>"))
    };
    text.spans
        .iter()
        .map(written)
        .collect::<String>()
        .replace("<br><pre>", "<pre>")
        .replace("</pre><br>", "</pre>")
}
