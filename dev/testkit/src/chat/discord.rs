//! Discord. A new session hears only what comes after it, and a resumed one all after its number.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    Protocol, Reply, Request, Service, Shared, Socket, Written, items, only_fields, require,
    text_of,
};

const BOT: &str = "4242";
const EPOCH: i64 = 1_420_070_400_000;
const MESSAGE_CONTENT: u64 = 1 << 15;

pub(super) struct Discord;

impl Protocol for Discord {
    fn flags(&self) -> String {
        format!("--token {}", Service::TOKEN)
    }

    fn person(&self, number: u64) -> String {
        (7_000 + number).to_string()
    }

    fn chat(&self, written: &Written) -> String {
        written.group.map_or(8_000 + written.from, |group| 9_000 + group).to_string()
    }

    fn answer(&self, shared: &Shared, request: &Request) -> Result<Reply, String> {
        let (path, body) = (request.path(), &request.body);
        if path[0] == "attachments" {
            require(request.header("authorization").is_empty(), "the token went to the CDN")?;
            return shared.file(path[1]);
        }
        require(
            request.header("user-agent").starts_with("DiscordBot ("),
            "no DiscordBot user agent",
        )?;
        if request.header("authorization") != format!("Bot {}", Service::TOKEN)
            || shared.lock().is_revoked
        {
            return Ok(Reply::json(401, json!({"message": "401: Unauthorized", "code": 0})));
        }
        let answer = match (request.method.as_str(), &path[..]) {
            ("GET", ["users" | "applications", "@me"]) => {
                json!({"id": BOT, "username": "hexis_bot", "bot": true})
            }
            ("GET", ["gateway", "bot"]) => json!({"url": shared.url("ws", ""), "shards": 1}),
            ("GET", ["channels", chat, "messages"]) => {
                let after: u64 =
                    request.query("after").and_then(|it| it.parse().ok()).ok_or("no snowflake")?;
                let all = shared.written_from(0).into_iter();
                let found = all.filter(|(place, at, it)| {
                    self.chat(it) == *chat && !it.is_press && snowflake(*place, *at) > after
                });
                let page: Vec<_> = found
                    .take(100)
                    .map(|(place, at, it)| self.message(shared, place, at, &it))
                    .collect();
                page.into_iter().rev().collect()
            }
            ("POST", ["channels", _, "typing"]) => {
                shared.lock().typings += 1;
                json!({})
            }
            ("POST", ["interactions", _, _, "callback"]) => json!(only_fields(body, "type data")?),
            ("POST", ["channels", _, "messages"])
                if body["files[0]"].is_object() && shared.lock().refuses_files =>
            {
                return Ok(Reply::json(
                    403,
                    json!({"message": "Missing Permissions", "code": 50013}),
                ));
            }
            ("POST", ["channels", chat, "messages"]) if body["files[0]"].is_object() => {
                let message: Value =
                    text_of(&body["payload_json"], 4000)?.parse().or(Err("no JSON"))?;
                only_fields(&message, "attachments nonce enforce_nonce")?;
                text_of(&message["nonce"], 25)?;
                require(message["attachments"][0]["id"] == "0", "an attachment names no file")?;
                shared.take_file(&json!(chat), &body["files[0]"], "attachment")?;
                json!({"id": "1"})
            }
            ("POST", ["channels", chat, "messages"]) => return send(shared, chat, body),
            _ => return Err("no such route".to_owned()),
        };
        Ok(Reply::json(200, answer))
    }

    fn converse(&self, shared: &Shared, request: &Request, socket: &mut Socket) -> Option<()> {
        if request.query("v").as_deref() != Some("10") {
            return socket.close(4012);
        }
        socket.send(json!({"op": 10, "d": {"heartbeat_interval": 41_250}}))?;
        let mut next = None;
        loop {
            let heard = socket.poll()?;
            let (session, count) =
                Some(shared.lock()).map(|it| (it.sessions.to_string(), it.written.len()))?;
            match heard["op"].as_u64() {
                None => {}
                Some(1) => socket.send(json!({"op": 11}))?,
                Some(_) if heard["d"]["token"] != Service::TOKEN => return socket.close(4004),
                Some(2) if heard["d"]["intents"].as_u64()? & MESSAGE_CONTENT != 0 => {
                    return socket.close(4014);
                }
                Some(2) => {
                    let ready =
                        json!({"session_id": session, "resume_gateway_url": shared.url("ws", "")});
                    socket.send(json!({"op": 0, "t": "READY", "s": count + 1, "d": ready}))?;
                    next = Some(count);
                }
                Some(6) if heard["d"]["session_id"] == session => {
                    let seen = heard["d"]["seq"].as_u64()?;
                    socket.send(json!({"op": 0, "t": "RESUMED", "s": seen, "d": {}}))?;
                    next = Some(seen as usize - 1);
                }
                Some(6) => socket.send(json!({"op": 9, "d": false}))?,
                Some(_) => return socket.close(4001),
            }
            for (place, at, written) in next.map(|it| shared.written_from(it)).unwrap_or_default() {
                let mut event = self.message(shared, place, at, &written);
                if written.is_press {
                    let data = json!({"custom_id": written.text, "component_type": 2});
                    event = json!({"id": event["id"], "channel_id": event["channel_id"], "type": 3, "token": "t", "data": data});
                    let user = json!({"id": self.person(written.from), "username": written.name});
                    *(if written.group.is_some() {
                        &mut event["member"]["user"]
                    } else {
                        &mut event["user"]
                    }) = user;
                }
                if written.group.is_some() {
                    event["guild_id"] = json!("1");
                }
                let kind = if written.is_press { "INTERACTION_CREATE" } else { "MESSAGE_CREATE" };
                socket.send(json!({"op": 0, "t": kind, "s": place + 2, "d": event}))?;
                next = Some(place + 1);
            }
        }
    }
}

impl Discord {
    fn message(&self, shared: &Shared, place: usize, at: Timestamp, written: &Written) -> Value {
        let file = |(name, contents): &(String, std::sync::Arc<[u8]>)| json!({"filename": name, "size": contents.len(), "url": shared.url("http", &format!("/attachments/{place}"))});
        let content = match (written.mentions, written.group.is_some() || written.is_forwarded) {
            (true, _) => format!("<@{BOT}> {}", written.text),
            (false, true) => String::new(),
            (false, false) => written.text.clone(),
        };
        json!({
            "id": snowflake(place, at).to_string(),
            "type": 0,
            "channel_id": self.chat(written),
            "author": {"id": self.person(written.from), "username": written.name, "bot": written.is_bot},
            "content": content,
            "mentions": Vec::from_iter(written.mentions.then(|| json!({"id": BOT}))),
            "attachments": Vec::from_iter(written.file.iter().map(file)),
            "message_snapshots": Vec::from_iter(written.is_forwarded.then(|| json!({"message": {"content": written.text}}))),
        })
    }
}

fn snowflake(place: usize, at: Timestamp) -> u64 {
    ((at.as_millisecond() - EPOCH) as u64) << 22 | (place as u64 + 1)
}

fn send(shared: &Shared, chat: &str, body: &Value) -> Result<Reply, String> {
    only_fields(body, "content allowed_mentions flags components nonce enforce_nonce")?;
    let (text, nonce) = (text_of(&body["content"], 2000)?, text_of(&body["nonce"], 25)?);
    let rows = items(&body["components"]);
    require(
        rows.len() <= 5 && rows.iter().all(|it| (1..=5).contains(&items(&it["components"]).len())),
        "too many buttons",
    )?;
    let buttons = rows.iter().flat_map(|it| items(&it["components"]));
    let buttons = buttons
        .map(|it| text_of(&it["label"], 80).and(text_of(&it["custom_id"], 100)))
        .collect::<Result<_, _>>()?;
    let is_repeat = body["enforce_nonce"] == true
        && shared.lock().sent.iter().any(|it| it.body["nonce"] == nonce);
    Ok(match is_repeat || shared.take(&json!(chat), text, buttons, body) {
        true => Reply::json(200, json!({"id": "1"})),
        false => Reply::json(
            429,
            json!({"message": "You are being rate limited.", "retry_after": 0.3, "global": false}),
        ),
    })
}
