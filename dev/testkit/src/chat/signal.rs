//! signal-cli-rest-api in the mode `json-rpc`. A message that no socket is open for is lost.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::{
    Protocol, Reply, Request, Shared, Socket, Written, items, only_fields, require, text_of,
};

const NUMBER: &str = "+15555550100";

pub(super) struct Signal;

impl Protocol for Signal {
    fn flags(&self) -> String {
        format!("--number {NUMBER}")
    }

    fn person(&self, number: u64) -> String {
        format!("00000000-0000-4000-8000-{number:012}")
    }

    fn chat(&self, written: &Written) -> String {
        let group = |number| format!("group.{}", BASE64_STANDARD.encode(group_id(number)));
        written.group.map_or_else(|| self.person(written.from), group)
    }

    fn answer(&self, shared: &Shared, request: &Request) -> Result<Reply, String> {
        let body = &request.body;
        let answer = match (request.method.as_str(), &request.path()[..]) {
            ("GET", ["v1", "about"]) => json!({"mode": "json-rpc", "versions": ["v1", "v2"]}),
            ("GET", ["v1", "accounts"]) => {
                json!(Vec::from_iter((!shared.lock().is_revoked).then_some(NUMBER)))
            }
            ("GET", ["v1", "attachments", id]) => return shared.file(id),
            ("PUT", ["v1", "typing-indicator", NUMBER]) => {
                shared.lock().typings += 1;
                json!({})
            }
            ("POST", ["v2", "send"]) if body["base64_attachments"].is_array() => {
                only_fields(body, "number recipients message base64_attachments")?;
                let uri =
                    body["base64_attachments"][0].as_str().and_then(|it| it.strip_prefix("data:"));
                let parts = uri.and_then(|it| it.split_once(";filename="));
                let parts =
                    parts.and_then(|(kind, rest)| Some((kind, rest.split_once(";base64,")?)));
                let (kind, (name, contents)) = parts.ok_or("no data URI")?;
                let file = json!({"filename": name, "type": kind, "base64": contents});
                shared.take_file(&body["recipients"][0], &file, "attachment")?;
                return Ok(Reply::json(201, json!({"timestamp": "1"})));
            }
            ("POST", ["v2", "send"]) => {
                only_fields(body, "number recipients message text_mode")?;
                require(
                    body["number"] == NUMBER && items(&body["recipients"]).len() == 1,
                    "a wrong number",
                )?;
                if !shared.take(
                    &body["recipients"][0],
                    text_of(&body["message"], 8000)?,
                    Vec::new(),
                    body,
                ) {
                    return Ok(Reply::json(429, json!({"error": "Rate limit exceeded"})));
                }
                return Ok(Reply::json(201, json!({"timestamp": "1"})));
            }
            _ => return Err("no such route".to_owned()),
        };
        Ok(Reply::json(200, answer))
    }

    fn converse(&self, shared: &Shared, request: &Request, socket: &mut Socket) -> Option<()> {
        (request.path() == ["v1", "receive", NUMBER]).then_some(())?;
        let mut next = shared.lock().written.len();
        loop {
            socket.poll()?;
            for (place, at, written) in shared.written_from(next) {
                let mut message = json!({"message": written.text});
                if let Some(group) = written.group {
                    message["groupInfo"] = json!({"groupId": group_id(group), "groupName": "Family", "type": "DELIVER"});
                }
                if written.mentions {
                    message["message"] = json!(format!("\u{fffc} {}", written.text));
                    message["mentions"] = json!([{"number": NUMBER, "start": 0, "length": 1}]);
                }
                if let Some((name, contents)) = &written.file {
                    message["attachments"] = json!([{"id": place.to_string(), "filename": name, "size": contents.len()}]);
                }
                let envelope = json!({
                    "sourceUuid": self.person(written.from),
                    "sourceNumber": null,
                    "sourceName": written.name,
                    "timestamp": at.as_millisecond() + place as i64,
                    "dataMessage": message,
                });
                socket.send(json!({"envelope": envelope, "account": NUMBER}))?;
                next = place + 1;
            }
        }
    }
}

fn group_id(number: u64) -> String {
    BASE64_STANDARD.encode([number as u8; 32])
}
