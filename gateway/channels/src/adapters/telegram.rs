//! Telegram's Bot API, by long polling. Telegram keeps an update until the next poll confirms it.

use async_trait::async_trait;
use hexis_brain::config::Credentials;
use http::StatusCode;
use serde_json::{Value, json};

use super::write_to;
use crate::adapter::{Adapter, Failure, Identity, Part, Place, Shown, Upload};
use crate::api::{Api, Loose, Request};
use crate::format::{Kind, Style, Styled, utf16_length};
use crate::message::{File, Group, Inbound};
use crate::runner::Runner;

const POLL_SECONDS: u64 = 50;
/// Telegram drops the styles after these.
const MOST_ENTITIES: usize = 100;

pub(super) struct Telegram {
    api: Api,
    /// The first segment of each path, which holds the token.
    bot: String,
}

impl Telegram {
    pub fn new(credentials: &Credentials) -> Self {
        Self { api: Api::new(credentials, None), bot: format!("bot{}", credentials.token.reveal()) }
    }

    fn request(&self, method: &str, mut arguments: Value) -> Request<'_> {
        arguments.as_object_mut().into_iter().for_each(|all| all.retain(|_, it| !it.is_null()));
        self.api.post(&[&self.bot, method], arguments)
    }

    async fn call(&self, method: &str, arguments: Value) -> Result<Value, Failure> {
        Ok(self.request(method, arguments).json().await?["result"].take())
    }

    /// Stops the button's spinner. In a private chat, the buttons go.
    async fn acknowledge(&self, press: &Value) {
        let _ = self.call("answerCallbackQuery", json!({"callback_query_id": press["id"]})).await;
        let message = &press["message"];
        if message["chat"]["type"] == "private" {
            let edit =
                json!({"chat_id": message["chat"]["id"], "message_id": message["message_id"]});
            let _ = self.call("editMessageReplyMarkup", edit).await;
        }
    }
}

#[async_trait]
impl Adapter for Telegram {
    async fn identify(&self) -> Result<Identity, Failure> {
        let mut answer = self.request("getMe", json!({})).answer().await?;
        // That is its answer to what does not look like a token.
        if answer.status == StatusCode::NOT_FOUND && answer.body["ok"] == false {
            answer.status = StatusCode::UNAUTHORIZED;
        }
        let me = &self.api.check(answer)?["result"];
        Ok(Identity {
            id: self.api.required(&me["id"])?,
            name: format!("@{}", me["username"].text()),
        })
    }

    async fn finish_setup(&self, me: &Identity) -> Result<Vec<String>, Failure> {
        Ok(vec![write_to(&me.name)])
    }

    async fn listen(&self, runner: &Runner, me: &Identity, _: Place) -> Result<(), Failure> {
        // The first poll returns at once, and shows that no other program has the bot.
        let (mut offset, mut seconds) = (None, 0);
        loop {
            let kinds = ["message", "callback_query"];
            let poll = json!({"offset": offset, "timeout": seconds, "allowed_updates": kinds});
            let answer = self.request("getUpdates", poll).held_for(seconds).json().await?;
            let updates = answer["result"].items();
            runner.take(updates.iter().filter_map(|it| inbound(it, me)).collect(), None).await?;
            runner.connected().await;
            for press in updates.iter().filter_map(|it| it.get("callback_query")) {
                self.acknowledge(press).await;
            }
            // After a quiet week the numbers begin anew, so an offset serves only the next poll.
            offset = updates.last().and_then(|it| Some(it["update_id"].as_i64()? + 1));
            seconds = POLL_SECONDS;
        }
    }

    fn fits(&self, text: &Styled, _: bool) -> bool {
        text.utf16_length() <= 4096 && entities(text).len() <= MOST_ENTITIES
    }

    fn most_buttons(&self) -> usize {
        9
    }

    async fn send(&self, Part { to, text, buttons, .. }: &Part<'_>) -> Result<(), Failure> {
        let rows: Vec<_> = buttons
            .iter()
            .map(|it| json!([{"text": it.label, "callback_data": it.says}]))
            .collect();
        let message = json!({
            "chat_id": to.chat,
            "message_thread_id": thread(&to.thread),
            "text": text.plain(),
            "entities": entities(text),
            "link_preview_options": {"is_disabled": true},
            "reply_markup": (!rows.is_empty()).then(|| json!({"inline_keyboard": rows})),
        });
        self.call("sendMessage", message).await.map(drop)
    }

    async fn send_file(&self, file: &Upload<'_>) -> Result<(), Failure> {
        let thread = file.to.thread.as_deref().unwrap_or_default();
        let fields = [("chat_id", file.to.chat.as_str()), ("message_thread_id", thread)];
        let send =
            |method, name| self.api.post_form(&[&self.bot, method], &fields, name, file).json();
        let in_place = match file.kind() {
            Shown::Image => Some(send("sendPhoto", "photo").await),
            Shown::Video => Some(send("sendVideo", "video").await),
            Shown::Document => None,
        };
        match in_place {
            // It takes no photo that is very long or very narrow.
            None | Some(Err(Failure::Rejected(_))) => {
                send("sendDocument", "document").await.map(drop)
            }
            Some(sent) => sent.map(drop),
        }
    }

    async fn show_typing(&self, message: &Inbound) -> Result<(), Failure> {
        let action = json!({"chat_id": message.chat, "message_thread_id": thread(&message.thread), "action": "typing"});
        self.call("sendChatAction", action).await.map(drop)
    }

    async fn download(&self, file: &File, most: usize) -> Result<Vec<u8>, Failure> {
        let path = self.call("getFile", json!({"file_id": file.source})).await?["file_path"].text();
        let path: Vec<_> = ["file", &self.bot].into_iter().chain(path.split('/')).collect();
        self.api.get(&path).bytes(most).await
    }
}

fn thread(thread: &Option<String>) -> Option<i64> {
    thread.as_ref()?.parse().ok()
}

/// Styles go beside the text, so nothing in it can be markup.
fn entities(text: &Styled) -> Vec<Value> {
    let (mut entities, mut offset) = (Vec::new(), 0);
    for span in &text.spans {
        let (Style { kind, bold, italic, struck }, length) = (span.style, utf16_length(&span.text));
        let all = [
            (bold, "bold"),
            (italic, "italic"),
            (struck, "strikethrough"),
            (kind == Kind::Code, "code"),
            (kind == Kind::Block, "pre"),
        ];
        let used = all.into_iter().filter(|(is_used, _)| *is_used && length > 0);
        entities.extend(
            used.map(|(_, kind)| json!({"type": kind, "offset": offset, "length": length})),
        );
        offset += length;
    }
    entities
}

fn inbound(update: &Value, me: &Identity) -> Option<Inbound> {
    let press = update.get("callback_query");
    let message = press.unwrap_or(update).get("message")?;
    let (from, chat) = (&press.unwrap_or(message)["from"], &message["chat"]);
    // With `sender_chat`, a channel or an anonymous admin writes, under an id that many share.
    if from["is_bot"] != false || message.get("sender_chat").is_some() {
        return None;
    }
    let mut found = Inbound {
        chat: chat["id"].text(),
        thread: message["message_thread_id"]
            .some_text()
            .filter(|_| message["is_topic_message"] == true),
        sender: from["id"].text(),
        name: from["username"]
            .some_text()
            .map_or_else(|| from["first_name"].text(), |it| format!("@{it}")),
        ..Inbound::default()
    };
    let is_addressed = match press {
        Some(press) => {
            (found.id, found.text) =
                (format!("press {}", press["id"].text()), press["data"].text());
            true
        }
        None => {
            found.id = format!("{} {} {}", me.id, found.chat, message["message_id"].text());
            read_content(message, me, &mut found)?
        }
    };
    found.group =
        (chat["type"] != "private").then(|| Group { name: chat["title"].text(), is_addressed });
    Some(found)
}

/// Says whether the message is addressed to the bot. `None` for a notice, such as of a pinned one.
fn read_content(message: &Value, me: &Identity, found: &mut Inbound) -> Option<bool> {
    let written = message["text"].some_text().or_else(|| message["caption"].some_text());
    let kinds = ["voice", "audio", "document", "video", "video_note"];
    let file = message["photo"].items().last().map(|it| ("photo", it));
    let file = file.or_else(|| kinds.into_iter().find_map(|kind| Some((kind, message.get(kind)?))));
    let unreadable =
        ["sticker", "location", "contact", "poll"].iter().any(|it| message.get(it).is_some());
    if written.is_none() && file.is_none() && !unreadable {
        return None;
    }
    found.files.extend(file.map(|(kind, it)| File {
        name: it["file_name"].some_text().unwrap_or_else(|| kind.to_owned()),
        size: it["file_size"].as_u64(),
        source: it["file_id"].text(),
    }));
    let (written, name) = (written.unwrap_or_default(), me.name.to_ascii_lowercase());
    let is_whole = |&at: &usize| {
        !written[at + name.len()..].starts_with(|it: char| it.is_alphanumeric() || it == '_')
    };
    let mention =
        written.to_ascii_lowercase().match_indices(&name).map(|(at, _)| at).find(is_whole);
    found.text = mention
        .map_or(written.clone(), |at| [&written[..at], &written[at + name.len()..]].concat());
    let replied = &message["reply_to_message"];
    let is_reply_to_me =
        replied["from"]["id"].text() == me.id && replied.get("forum_topic_created").is_none();
    // An inline bot writes the text of what is sent through it.
    if message.get("forward_origin").is_some() || message.get("via_bot").is_some() {
        found.mark_forwarded();
        return Some(false);
    } else if !is_reply_to_me {
        found.forwarded =
            message["quote"]["text"].some_text().or_else(|| replied["text"].some_text());
    }
    Some(mention.is_some() || is_reply_to_me)
}
