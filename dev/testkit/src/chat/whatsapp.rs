//! WhatsApp's Cloud API. It delivers each message by a signed webhook, until that is taken.

use std::net::SocketAddr;

use aws_lc_rs::hmac;
use serde_json::{Value, json};

use super::{
    Protocol, Reply, Request, Service, Shared, Written, items, only_fields, require, text_of,
};
use crate::wait_until;

const PHONE: &str = "1066";

pub(super) struct Whatsapp;

impl Protocol for Whatsapp {
    fn flags(&self) -> String {
        format!(
            "--token {} --app-secret {} --phone-number-id {PHONE}",
            Service::TOKEN,
            Service::SECRET
        )
    }

    fn person(&self, number: u64) -> String {
        (15_555_550_100 + number).to_string()
    }

    fn chat(&self, written: &Written) -> String {
        self.person(written.from)
    }

    fn answer(&self, shared: &Shared, request: &Request) -> Result<Reply, String> {
        let failure =
            |code: u32, why| Ok(Reply::json(400, json!({"error": {"code": code, "message": why}})));
        if request.header("authorization") != format!("Bearer {}", Service::TOKEN)
            || shared.lock().is_revoked
        {
            return failure(190, "Error validating access token: Session has expired");
        }
        let body = &request.body;
        let answer = match request.path()[..] {
            [PHONE] => json!({"id": PHONE, "display_phone_number": "+1 555-555-0100"}),
            [PHONE, "messages" | "media"] if body["messaging_product"] != "whatsapp" => {
                return Err("no product".to_owned());
            }
            [PHONE, "messages"] if body["status"] == "read" => {
                shared.lock().typings += 1;
                json!({"success": true})
            }
            [PHONE, "media"] => {
                only_fields(body, "messaging_product type file")?;
                json!({"id": shared.keep_upload(body["file"].clone())})
            }
            [PHONE, "messages"]
                if matches!(body["type"].as_str(), Some("image" | "video" | "document")) =>
            {
                let kind = text_of(&body["type"], 9)?;
                only_fields(&body[&kind], if kind == "document" { "id filename" } else { "id" })?;
                shared.take_file(&body["to"], &shared.upload(&body[&kind]["id"])?, &kind)?;
                json!({"messages": [{"id": "wamid.sent"}]})
            }
            [PHONE, "messages"] if send(shared, body)? => {
                json!({"messages": [{"id": "wamid.sent"}]})
            }
            [PHONE, "messages"] => return failure(130_429, "Rate limit hit"),
            ["media", id] => return shared.file(id),
            [id] => json!({"url": shared.url("http", &format!("/media/{id}"))}),
            _ => return Err("no such route".to_owned()),
        };
        Ok(Reply::json(200, answer))
    }
}

pub fn sign_webhook(body: &str, secret: &str) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    format!("sha256={}", hex::encode(hmac::sign(&key, body.as_bytes())))
}

/// The answer's status and body, unless nothing listens there.
pub fn post_webhook(
    listener: SocketAddr,
    path: &str,
    headers: &[(&str, &str)],
    body: &str,
) -> Option<(u16, String)> {
    let agent =
        ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let request = agent.post(format!("http://{listener}{path}"));
    let mut answer = headers
        .iter()
        .fold(request, |it, (name, value)| it.header(*name, *value))
        .send(body)
        .ok()?;
    Some((answer.status().as_u16(), answer.body_mut().read_to_string().ok()?))
}

pub(super) fn deliver(shared: &Shared) {
    let (first, listener) =
        Some(shared.lock()).map(|it| (it.confirmed, it.webhooks.unwrap())).unwrap();
    for (place, at, written) in shared.written_from(first) {
        let from = Whatsapp.person(written.from);
        let (kind, content) = match &written.file {
            _ if written.is_press => (
                "interactive",
                json!({"type": "button_reply", "button_reply": {"id": written.text}}),
            ),
            Some((name, _)) => (
                "document",
                json!({"id": place.to_string(), "filename": name, "caption": written.text}),
            ),
            None => ("text", json!({"body": written.text})),
        };
        let (id, timestamp) = (format!("wamid.{place}"), at.as_second().to_string());
        let mut message =
            json!({"from": from, "id": id, "timestamp": timestamp, "type": kind, kind: content});
        if written.is_forwarded {
            message["context"] = json!({"forwarded": true});
        }
        let contact = json!({"wa_id": from, "profile": {"name": written.name}});
        let value = json!({"metadata": {"phone_number_id": PHONE}, "contacts": [contact], "messages": [message]});
        let body =
            json!({"entry": [{"changes": [{"field": "messages", "value": value}]}]}).to_string();
        let signature = sign_webhook(&body, Service::SECRET);
        let post =
            || post_webhook(listener, "/whatsapp", &[("x-hub-signature-256", &signature)], &body);
        wait_until("a webhook to be taken", || post().filter(|(status, _)| *status == 200));
        shared.lock().confirmed = place + 1;
    }
}

fn send(shared: &Shared, body: &Value) -> Result<bool, String> {
    only_fields(body, "messaging_product recipient_type to type text interactive")?;
    let buttons = items(&body["interactive"]["action"]["buttons"]);
    let text = match body["type"].as_str() {
        Some("text") => text_of(&body["text"]["body"], 4096)?,
        _ => {
            require((1..=3).contains(&buttons.len()), "a message takes 1 to 3 buttons")?;
            text_of(&body["interactive"]["body"]["text"], 1024)?
        }
    };
    let says =
        |it: &Value| text_of(&it["reply"]["title"], 20).and(text_of(&it["reply"]["id"], 256));
    Ok(shared.take(&body["to"], text, buttons.iter().map(says).collect::<Result<_, _>>()?, body))
}
