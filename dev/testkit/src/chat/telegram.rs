//! Telegram's Bot API. An update is kept until a poll's offset passes it, and a new poll ends an older one.

use std::time::Duration;

use serde_json::{Value, json};

use super::{
    Protocol, Reply, Request, Service, Shared, Written, items, only_fields, require, text_of,
};

const BOT: u64 = 4242;
const FIRST_UPDATE: usize = 70_000;

pub(super) struct Telegram;

impl Protocol for Telegram {
    fn flags(&self) -> String {
        format!("--token {}", Service::TOKEN)
    }

    fn person(&self, number: u64) -> String {
        (5_550_000 + number).to_string()
    }

    fn chat(&self, written: &Written) -> String {
        written.group.map_or_else(|| self.person(written.from), |group| format!("-100{group}"))
    }

    fn answer(&self, shared: &Shared, request: &Request) -> Result<Reply, String> {
        let (path, body) = (request.path(), &request.body);
        let (bot, method) = if path[0] == "file" { (path[1], "file") } else { (path[0], path[1]) };
        if bot != format!("bot{}", Service::TOKEN) || shared.lock().is_revoked {
            return Ok(failure(401, "Unauthorized", json!({})));
        }
        let result = match method {
            "file" => return shared.file(path[3]),
            "getMe" => {
                json!({"id": BOT, "is_bot": true, "first_name": "Hexis", "username": "hexis_bot"})
            }
            "getUpdates" => return self.poll(shared, body),
            "getFile" => {
                json!({"file_id": body["file_id"], "file_path": format!("documents/{}", text_of(&body["file_id"], 99)?)})
            }
            "sendChatAction" => {
                only_fields(body, "chat_id message_thread_id action")?;
                shared.lock().typings += 1;
                json!(true)
            }
            "answerCallbackQuery" => json!(text_of(&body["callback_query_id"], 99).map(|_| true)?),
            "editMessageReplyMarkup" => {
                json!(only_fields(body, "chat_id message_id").map(|()| true)?)
            }
            "sendPhoto" | "sendVideo" | "sendDocument" => {
                let kind = method["send".len()..].to_lowercase();
                only_fields(body, &format!("chat_id message_thread_id {kind}"))?;
                shared.take_file(&body["chat_id"], &body[&kind], &kind)?;
                json!({"message_id": 1})
            }
            "sendMessage" => return send(shared, body),
            _ => return Err("no such method".to_owned()),
        };
        Ok(success(result))
    }
}

impl Telegram {
    fn poll(&self, shared: &Shared, body: &Value) -> Result<Reply, String> {
        only_fields(body, "offset limit timeout allowed_updates")?;
        let mut state = shared.lock();
        if let Some(offset) = body["offset"].as_u64() {
            state.confirmed = state.confirmed.max(offset as usize - FIRST_UPDATE);
        }
        state.sessions += 1;
        let own = state.sessions;
        drop(state);
        shared.changed.notify_all();
        let most = Duration::from_secs(body["timeout"].as_u64().unwrap_or(0));
        let state = shared
            .wait(most, |it| it.written.len() > it.confirmed || it.sessions != own || it.is_over);
        let (first, is_ended) = (state.confirmed, state.sessions != own);
        drop(state);
        if is_ended {
            return Ok(failure(409, "Conflict: terminated by other getUpdates request", json!({})));
        }
        let updates = shared
            .written_from(first)
            .into_iter()
            .take(100)
            .map(|(place, _, it)| self.update(place, &it));
        Ok(success(updates.collect()))
    }

    fn update(&self, place: usize, written: &Written) -> Value {
        let number = |id: String| id.parse::<i64>().unwrap();
        let from = json!({"id": number(self.person(written.from)), "is_bot": written.is_bot, "first_name": written.name});
        let kind = if written.group.is_some() { "supergroup" } else { "private" };
        let chat = json!({"id": number(self.chat(written)), "type": kind, "title": written.group.map(|_| "Family")});
        let mut message = json!({"message_id": place + 1, "date": 1, "from": from, "chat": chat});
        if written.is_press {
            message["from"] = json!({"id": BOT, "is_bot": true, "first_name": "Hexis"});
            let press = json!({"id": place.to_string(), "from": from, "message": message, "chat_instance": "1", "data": written.text});
            return json!({"update_id": FIRST_UPDATE + place, "callback_query": press});
        }
        let mention = if written.mentions { "@Hexis_bot " } else { "" };
        message[if written.file.is_some() { "caption" } else { "text" }] =
            json!(format!("{mention}{}", written.text));
        if let Some((name, contents)) = &written.file {
            message["document"] = json!({"file_id": place.to_string(), "file_name": name, "file_size": contents.len()});
        }
        if written.is_forwarded {
            message["forward_origin"] =
                json!({"type": "hidden_user", "date": 1, "sender_user_name": "Somebody"});
        }
        json!({"update_id": FIRST_UPDATE + place, "message": message})
    }
}

fn send(shared: &Shared, body: &Value) -> Result<Reply, String> {
    only_fields(body, "chat_id message_thread_id text entities link_preview_options reply_markup")?;
    let text = text_of(&body["text"], 4096)?;
    for entity in items(&body["entities"]) {
        let end = entity["offset"].as_u64().zip(entity["length"].as_u64().filter(|it| *it > 0));
        require(
            end.is_some_and(|(at, length)| (at + length) as usize <= text.encode_utf16().count()),
            "an entity is outside the text",
        )?;
    }
    let buttons = items(&body["reply_markup"]["inline_keyboard"]).iter().flat_map(items);
    let buttons = buttons.map(|it| text_of(&it["callback_data"], 64)).collect::<Result<_, _>>()?;
    if body["chat_id"].as_str().is_none_or(|it| it.parse::<i64>().is_err()) {
        return Ok(failure(400, "Bad Request: chat not found", json!({})));
    }
    Ok(match shared.take(&body["chat_id"], text, buttons, body) {
        true => success(json!({"message_id": 1})),
        false => failure(429, "Too Many Requests: retry after 1", json!({"retry_after": 1})),
    })
}

fn success(result: Value) -> Reply {
    Reply::json(200, json!({"ok": true, "result": result}))
}

fn failure(code: u16, description: &str, parameters: Value) -> Reply {
    Reply::json(
        code,
        json!({"ok": false, "error_code": code, "description": description, "parameters": parameters}),
    )
}
