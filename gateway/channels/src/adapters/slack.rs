//! Slack, in Socket Mode. After a break, the history of each private chat has what was missed.

use async_trait::async_trait;
use hexis_brain::config::Credentials;
use serde_json::{Value, json};

use super::catch_up::Since;
use super::write_to;
use crate::adapter::{Adapter, Failure, Identity, Part, Place, Upload};
use crate::api::{Api, Loose, Request};
use crate::format::{Kind, Span, Style, Styled};
use crate::message::{File, Group, Inbound};
use crate::runner::Runner;
use crate::socket::{Frame, Socket};

/// A message has at most 50 blocks, and Slack refuses one whose JSON is very long.
const MOST_SPANS: usize = 100;
const NOTIFICATION_CHARACTERS: usize = 200;

pub(super) struct Slack {
    api: Api,
    app_token: String,
}

impl Slack {
    pub fn new(credentials: &Credentials) -> Self {
        Self {
            api: Api::new(credentials, Some("Bearer")),
            app_token: credentials.secret.reveal().to_owned(),
        }
    }

    /// Slack tells of most failures in an answer with the status 200.
    async fn call(&self, request: Request<'_>) -> Result<Value, Failure> {
        let answer = request.json().await?;
        let error = answer["error"].text();
        let why = self.api.says(format!("{error} {}", answer["needed"].text()).trim_end());
        Err(match error.as_str() {
            _ if answer["ok"] == true => return Ok(answer),
            "invalid_auth"
            | "not_authed"
            | "token_revoked"
            | "token_expired"
            | "account_inactive"
            | "not_allowed_token_type" => {
                Failure::Unauthorized(format!("the credentials were refused. {why}"))
            }
            "internal_error"
            | "fatal_error"
            | "service_unavailable"
            | "request_timeout"
            | "ratelimited" => Failure::Unavailable(why),
            _ => Failure::Rejected(why),
        })
    }

    async fn socket_url(&self) -> Result<url::Url, Failure> {
        let open = self.api.post(&["apps.connections.open"], json!({}));
        let opened =
            self.call(open.header("authorization", &format!("Bearer {}", self.app_token))).await?;
        self.api.own_url(&opened["url"].text(), &["slack.com"])
    }

    async fn catch_up(
        &self,
        runner: &Runner,
        me: &Identity,
        since: &mut Since,
    ) -> Result<(), Failure> {
        for sender in runner.senders().await?.into_iter().filter(|it| !it.party.group) {
            let Some(chat) = sender.chat else { continue };
            let from = since.0.max(sender.created_at);
            let oldest = format!("{}.{:06}", from.as_second(), from.subsec_microsecond());
            let (mut missed, mut cursor) = (Vec::new(), Some(String::new()));
            while let Some(next) = cursor {
                let request = self.api.get(&["conversations.history"]).query("channel", &chat);
                let request = request.query("oldest", &oldest);
                let page = match self
                    .call(if next.is_empty() { request } else { request.query("cursor", &next) })
                    .await
                {
                    Err(Failure::Rejected(_)) => break,
                    page => page?,
                };
                missed.extend(
                    page["messages"].items().iter().filter_map(|it| inbound(it, &chat, false, me)),
                );
                cursor = page["response_metadata"]["next_cursor"].some_text();
            }
            missed.reverse();
            runner.take(missed, None).await?;
        }
        Ok(runner.take(Vec::new(), Some(&since.advance())).await?)
    }
}

#[async_trait]
impl Adapter for Slack {
    async fn identify(&self) -> Result<Identity, Failure> {
        let me = self.call(self.api.post(&["auth.test"], json!({}))).await?;
        let name = format!("@{} in {}", me["user"].text(), me["team"].text());
        Ok(Identity { id: self.api.required(&me["user_id"])?, name })
    }

    async fn finish_setup(&self, me: &Identity) -> Result<Vec<String>, Failure> {
        self.socket_url().await.map(|_| vec![write_to(&me.name)])
    }

    async fn listen(&self, runner: &Runner, me: &Identity, place: Place) -> Result<(), Failure> {
        let mut since = Since::of(&place);
        let mut socket = Socket::open(&self.api, &self.socket_url().await?).await?;
        while let Frame::Json(envelope) = socket.next().await? {
            let (payload, event) = (&envelope["payload"], &envelope["payload"]["event"]);
            let message = match envelope["type"].text().as_str() {
                "hello" => {
                    self.catch_up(runner, me, &mut since).await?;
                    runner.connected().await;
                    None
                }
                "disconnect" => return Ok(()),
                "interactive" => press(payload),
                _ if event["type"] == "app_mention" => {
                    inbound(event, &event["channel"].text(), true, me)
                }
                _ if event["channel_type"] == "im" => {
                    inbound(event, &event["channel"].text(), false, me)
                }
                _ => None,
            };
            if let Some(message) = message {
                runner.take(vec![message], Some(&since.advance())).await?;
            }
            if let Some(id) = envelope.get("envelope_id") {
                socket.send(json!({"envelope_id": id})).await?;
            }
        }
        Err(socket.broken("it closed the connection"))
    }

    fn fits(&self, text: &Styled, _: bool) -> bool {
        text.utf16_length() <= 4000 && text.spans.len() <= MOST_SPANS
    }

    fn most_buttons(&self) -> usize {
        25
    }

    async fn send(&self, Part { to, text, buttons, .. }: &Part<'_>) -> Result<(), Failure> {
        let button = |it: &hexis_store::Button| json!({"type": "button", "action_id": it.says, "text": {"type": "plain_text", "text": it.label}});
        let buttons: Vec<_> = buttons.iter().map(button).collect();
        let mut blocks = vec![rich_text(text)];
        blocks
            .extend((!buttons.is_empty()).then(|| json!({"type": "actions", "elements": buttons})));
        let start: String = text.plain().chars().take(NOTIFICATION_CHARACTERS).collect();
        let mut message = json!({
            "channel": to.chat,
            "text": start.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
            "blocks": blocks,
            "mrkdwn": false,
            "parse": "none",
            "unfurl_links": false,
            "unfurl_media": false,
        });
        if let Some(thread) = &to.thread {
            message["thread_ts"] = json!(thread);
        }
        self.call(self.api.post(&["chat.postMessage"], message)).await.map(drop)
    }

    async fn send_file(&self, file: &Upload<'_>) -> Result<(), Failure> {
        let ask = self.api.get(&["files.getUploadURLExternal"]).query("filename", &file.name);
        let place = self.call(ask.query("length", &file.bytes.len().to_string())).await?;
        let url = self.api.own_url(&place["upload_url"].text(), &["slack.com"])?;
        self.api.post_file(url, file).without_token().json().await?;
        let mut share = json!({"files": [{"id": place["file_id"]}], "channel_id": file.to.chat});
        if let Some(thread) = &file.to.thread {
            share["thread_ts"] = json!(thread);
        }
        self.call(self.api.post(&["files.completeUploadExternal"], share)).await.map(drop)
    }

    async fn download(&self, file: &File, most: usize) -> Result<Vec<u8>, Failure> {
        self.api.file(&file.source, &["slack.com"])?.bytes(most).await
    }
}

/// In such a block, nothing in a text is markup or a mention.
fn rich_text(text: &Styled) -> Value {
    let element = |Span { text, style: Style { kind, bold, italic, struck } }: &Span| match kind {
        Kind::Link => json!({"type": "link", "url": text}),
        Kind::Block => json!({"type": "text", "text": text}),
        _ => {
            let style = json!({"bold": bold, "italic": italic, "strike": struck, "code": *kind == Kind::Code});
            json!({"type": "text", "text": text, "style": style})
        }
    };
    let is_block = |span: &Span| span.style.kind == Kind::Block;
    let section = |spans: &[Span]| {
        let kind = if is_block(&spans[0]) { "rich_text_preformatted" } else { "rich_text_section" };
        json!({"type": kind, "elements": spans.iter().map(element).collect::<Vec<_>>()})
    };
    let sections = text.spans.chunk_by(|one, next| is_block(one) == is_block(next)).map(section);
    json!({"type": "rich_text", "elements": sections.collect::<Vec<_>>()})
}

fn inbound(message: &Value, chat: &str, is_mention: bool, me: &Identity) -> Option<Inbound> {
    let is_written =
        matches!(message["subtype"].as_str(), None | Some("file_share" | "thread_broadcast"));
    // A private chat's messages come as such, whether or not they mention the bot.
    let is_twice = is_mention && is_private(chat);
    if !is_written || is_twice || message.get("bot_id").is_some() || message["user"] == me.id {
        return None;
    }
    let is_shared = |it: &&Value| it["is_share"] == true || it["is_msg_unfurl"] == true;
    let file = |it: &Value| File {
        name: it["name"].text(),
        size: it["size"].as_u64(),
        source: it["url_private"].text(),
    };
    Some(Inbound {
        id: format!("{chat} {}", message["ts"].text()),
        chat: chat.to_owned(),
        thread: message["thread_ts"]
            .some_text()
            .or(message["ts"].some_text().filter(|_| is_mention)),
        sender: message["user"].text(),
        name: message["user_profile"]["real_name"].text(),
        group: is_mention.then(|| Group { name: String::new(), is_addressed: true }),
        text: as_typed(&message["text"].text().replace(&format!("<@{}>", me.id), "")),
        forwarded: message["attachments"]
            .items()
            .iter()
            .find(is_shared)
            .map(|it| as_typed(&it["text"].text())),
        files: message["files"].items().iter().map(file).collect(),
        is_encrypted: false,
    })
}

fn press(payload: &Value) -> Option<Inbound> {
    let (action, chat) = (payload["actions"].items().first()?, payload["channel"]["id"].text());
    Some(Inbound {
        id: format!("{chat} press {}", action["action_ts"].text()),
        thread: payload["message"]["thread_ts"].some_text(),
        sender: payload["user"]["id"].text(),
        name: payload["user"]["username"].text(),
        group: (!is_private(&chat))
            .then(|| Group { name: payload["channel"]["name"].text(), is_addressed: true }),
        text: action["action_id"].text(),
        chat,
        ..Inbound::default()
    })
}

fn is_private(chat: &str) -> bool {
    chat.starts_with('D')
}

/// Slack writes a link as `<address|what was typed>`, and escapes three characters.
fn as_typed(text: &str) -> String {
    let is_spelt_out = |address: &str, shown| {
        address == shown
            || address.split_once(':').is_some_and(|it| it.1.trim_start_matches('/') == shown)
    };
    let mut pieces = text.split('<');
    let mut typed = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (inner, rest) = piece.split_once('>').unwrap_or(("", piece));
        match inner.split_once('|') {
            Some((address, shown)) if !is_spelt_out(address, shown) => {
                typed += &format!("{shown} ({address})")
            }
            Some((_, shown)) => typed += shown,
            None => typed += inner,
        }
        typed += rest;
    }
    typed.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_reads_as_it_was_typed() {
        let sent = "is <http://nas.example|nas.example> &lt; <https://a.example/?b&amp;c> &amp;lt; <https://d.example|e>";
        assert_eq!(
            as_typed(sent),
            "is nas.example < https://a.example/?b&c &lt; e (https://d.example)"
        );
    }
}
