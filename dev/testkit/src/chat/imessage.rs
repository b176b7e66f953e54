//! A BlueBubbles server. Its database also has the agent's own messages, which a test writes as a bot's.

use serde_json::{Value, json};

use super::{
    Protocol, Reply, Request, Service, Shared, Written, items, only_fields, require, text_of,
};

pub(super) struct Imessage;

impl Protocol for Imessage {
    fn flags(&self) -> String {
        format!("--password {}", Service::TOKEN)
    }

    fn person(&self, number: u64) -> String {
        format!("person{number}@example.org")
    }

    fn chat(&self, written: &Written) -> String {
        let private = || format!("iMessage;-;{}", self.person(written.from));
        written.group.map_or_else(private, |group| format!("iMessage;+;chat{group}"))
    }

    fn answer(&self, shared: &Shared, request: &Request) -> Result<Reply, String> {
        let failure = |status, why| {
            Ok(Reply::json(status, json!({"status": status, "error": {"message": why}})))
        };
        if request.query("password").as_deref() != Some(Service::TOKEN) || shared.lock().is_revoked
        {
            return failure(401, "Unauthorized");
        }
        let body = &request.body;
        let data = match request.path().strip_prefix(&["api", "v1"]).ok_or("no such route")? {
            ["server", "info"] => {
                json!({"computer_id": "hexis@mac", "detected_imessage": "hexis_bot@example.org"})
            }
            ["attachment", id, "download"] => return shared.file(id),
            ["chat", _, "typing"] => {
                shared.lock().typings += 1;
                json!({})
            }
            ["message", "query"] => self.query(shared, body)?,
            ["message", "attachment"] => {
                only_fields(body, "chatGuid tempGuid name method attachment")?;
                text_of(&body["tempGuid"], 99).and(text_of(&body["name"], 255))?;
                shared.take_file(&body["chatGuid"], &body["attachment"], "attachment")?;
                json!({})
            }
            ["message", "text"] => {
                only_fields(body, "chatGuid tempGuid message method")?;
                text_of(&body["tempGuid"], 99)?;
                if !shared.take(
                    &body["chatGuid"],
                    text_of(&body["message"], 20_000)?,
                    Vec::new(),
                    body,
                ) {
                    return failure(500, "Failed to send message!");
                }
                json!({})
            }
            _ => return Err("no such route".to_owned()),
        };
        Ok(Reply::json(200, json!({"status": 200, "data": data})))
    }
}

impl Imessage {
    fn query(&self, shared: &Shared, body: &Value) -> Result<Value, String> {
        only_fields(body, "with where sort limit")?;
        let condition = &body["where"][0];
        require(
            condition.is_null() || condition["statement"] == "message.ROWID > :row",
            "an unknown condition",
        )?;
        let mut rows = shared.written_from(condition["args"]["row"].as_u64().unwrap_or(0) as usize);
        if body["sort"] == "DESC" {
            rows.reverse();
        }
        let with = |what: &str| items(&body["with"]).contains(&json!(what));
        let row = |(place, _, written): (usize, _, Written)| {
            let style = if written.group.is_some() { 43 } else { 45 };
            let chat = json!({"guid": self.chat(&written), "style": style, "displayName": ""});
            let file = written.file.as_ref().filter(|_| with("attachments"));
            let file = file.map(|(name, it)| json!({"guid": place.to_string(), "transferName": name, "totalBytes": it.len()}));
            json!({
                "originalROWID": place + 1,
                "guid": format!("MESSAGE-{place}"),
                "text": format!("{}{}", if written.mentions { "Hexis, " } else { "" }, written.text),
                "isFromMe": written.is_bot,
                "itemType": 0,
                "associatedMessageGuid": null,
                "handle": {"address": self.person(written.from), "service": "iMessage"},
                "chats": Vec::from_iter(with("chats").then_some(chat)),
                "attachments": Vec::from_iter(file),
            })
        };
        Ok(rows.into_iter().take(body["limit"].as_u64().unwrap_or(100) as usize).map(row).collect())
    }
}
