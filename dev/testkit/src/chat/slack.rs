//! Slack in Socket Mode. An event that is not acknowledged comes again, unless it is long past.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    Protocol, Reply, Request, Service, Shared, Socket, Written, items, only_fields, require,
    text_of,
};

const BOT: &str = "UBOT";

pub(super) struct Slack;

impl Protocol for Slack {
    fn flags(&self) -> String {
        format!("--token {} --app-token {}", Service::TOKEN, Service::SECRET)
    }

    fn person(&self, number: u64) -> String {
        format!("U{number:04}")
    }

    fn chat(&self, written: &Written) -> String {
        written.group.map_or(format!("D{:04}", written.from), |group| format!("C{group:04}"))
    }

    fn answer(&self, shared: &Shared, request: &Request) -> Result<Reply, String> {
        let (path, body) = (request.path(), &request.body);
        let failure = |status, error| Ok(Reply::json(status, json!({"ok": false, "error": error})));
        let token =
            if path[0] == "apps.connections.open" { Service::SECRET } else { Service::TOKEN };
        if let ["upload", id] = path[..] {
            let mut state = shared.lock();
            let file = id
                .parse()
                .ok()
                .and_then(|it: usize| state.uploads.get_mut(it))
                .ok_or("no upload")?;
            require(file["length"] == request.bytes.len(), "another length was announced")?;
            file["base64"] =
                json!(base64::Engine::encode(&base64::prelude::BASE64_STANDARD, &request.bytes));
            return Ok(Reply::file((*b"OK").into()));
        } else if shared.lock().is_revoked {
            return failure(200, "token_revoked");
        } else if request.header("authorization") != format!("Bearer {token}") {
            return failure(200, "invalid_auth");
        }
        let mut answer = match path[0] {
            "files-pri" => return shared.file(path[1]),
            "auth.test" => json!({"user_id": BOT, "user": "hexis_bot", "team": "Home"}),
            "apps.connections.open" => json!({"url": shared.url("ws", "/link/?ticket=1")}),
            "conversations.history" => {
                let (chat, oldest) =
                    request.query("channel").zip(request.query("oldest")).ok_or("no channel")?;
                let all = shared
                    .written_from(0)
                    .into_iter()
                    .rev()
                    .filter(|(_, _, it)| self.chat(it) == chat && !it.is_press);
                let all = all.map(|(place, at, it)| self.message(shared, place, at, &it));
                json!({"messages": all.filter(|it| it["ts"].as_str() > Some(&oldest)).collect::<Vec<_>>()})
            }
            "files.getUploadURLExternal" => {
                let (name, length) = request
                    .query("filename")
                    .zip(request.query("length"))
                    .ok_or("invalid_arguments")?;
                let id = shared
                    .keep_upload(json!({"filename": name, "length": length.parse::<u64>().ok()}));
                json!({"upload_url": shared.url("http", &format!("/upload/{id}")), "file_id": id})
            }
            "files.completeUploadExternal" => {
                only_fields(body, "files channel_id thread_ts")?;
                shared.take_file(
                    &body["channel_id"],
                    &shared.upload(&body["files"][0]["id"])?,
                    "file",
                )?;
                json!({})
            }
            "chat.postMessage" if send(shared, body)? => json!({}),
            "chat.postMessage" => return failure(429, "ratelimited"),
            _ => return Err("unknown_method".to_owned()),
        };
        answer["ok"] = json!(true);
        Ok(Reply::json(200, answer))
    }

    fn converse(&self, shared: &Shared, _: &Request, socket: &mut Socket) -> Option<()> {
        let mut state = shared.lock();
        // After an outage, its few retries are over.
        if std::mem::take(&mut state.sessions) > 0 {
            state.confirmed = state.written.len();
        }
        let mut next = state.confirmed;
        drop(state);
        socket.send(json!({"type": "hello", "num_connections": 1}))?;
        loop {
            if let Some(place) = socket.poll()?["envelope_id"].as_str() {
                shared.lock().confirmed = place.parse::<usize>().ok()? + 1;
            }
            for (place, at, written) in shared.written_from(next) {
                let (mut event, chat) =
                    (self.message(shared, place, at, &written), self.chat(&written));
                event["channel"] = json!(chat);
                match written.group {
                    None => event["channel_type"] = json!("im"),
                    Some(_) if written.mentions => event["type"] = json!("app_mention"),
                    Some(_) => event["channel_type"] = json!("channel"),
                }
                let action =
                    json!({"type": "button", "action_id": written.text, "action_ts": event["ts"]});
                let press = json!({"type": "block_actions", "user": {"id": event["user"]}, "channel": {"id": chat}, "actions": [action]});
                let (kind, payload) = if written.is_press {
                    ("interactive", press)
                } else {
                    ("events_api", json!({"event": event}))
                };
                socket.send(
                    json!({"type": kind, "envelope_id": place.to_string(), "payload": payload}),
                )?;
                next = place + 1;
            }
        }
    }
}

impl Slack {
    fn message(&self, shared: &Shared, place: usize, at: Timestamp, written: &Written) -> Value {
        let text = written.text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let ts = format!("{}.{:06}", at.as_second(), at.subsec_microsecond());
        let mut message =
            json!({"type": "message", "user": self.person(written.from), "ts": ts, "text": text});
        if written.mentions {
            message["text"] = json!(format!("<@{BOT}> {text}"));
        } else if written.is_forwarded {
            (message["text"], message["attachments"]) =
                (json!(""), json!([{"is_share": true, "text": text}]));
        }
        if written.is_bot {
            message["bot_id"] = json!("B0001");
        }
        if let Some((name, contents)) = &written.file {
            let url = shared.url("http", &format!("/files-pri/{place}"));
            message["subtype"] = json!("file_share");
            message["files"] = json!([{"name": name, "size": contents.len(), "url_private": url}]);
        }
        message
    }
}

fn send(shared: &Shared, body: &Value) -> Result<bool, String> {
    only_fields(body, "channel text blocks thread_ts mrkdwn parse unfurl_links unfurl_media")?;
    let (mut text, mut buttons) = (String::new(), Vec::new());
    for block in items(&body["blocks"]) {
        require(!items(&block["elements"]).is_empty(), "invalid_blocks")?;
        for element in items(&block["elements"]) {
            match (block["type"].as_str(), element["type"].as_str()) {
                (Some("actions"), Some("button")) => {
                    buttons.push(
                        text_of(&element["text"]["text"], 75)
                            .and(text_of(&element["action_id"], 255))?,
                    );
                }
                (Some("rich_text"), Some("rich_text_section" | "rich_text_preformatted")) => {
                    for piece in items(&element["elements"]) {
                        let field = if piece["type"] == "link" { "url" } else { "text" };
                        text += piece[field]
                            .as_str()
                            .filter(|it| !it.is_empty())
                            .ok_or("invalid_blocks")?;
                    }
                }
                _ => return Err("invalid_blocks".to_owned()),
            }
        }
    }
    Ok(shared.take(&body["channel"], text_of(&json!(text), 4000)?, buttons, body))
}
