//! WhatsApp's Cloud API. Messages come by a webhook, signed with the app's secret.

use std::sync::Arc;

use async_trait::async_trait;
use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::hmac;
use bytes::Bytes;
use hexis_brain::config::Credentials;
use http::{Method, Request, StatusCode};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::write_to;
use crate::adapter::{Adapter, Failure, Identity, Part, Served, Shown, Upload};
use crate::api::{Api, Loose};
use crate::format::{Kind, Span, Styled, utf16_length};
use crate::message::{File, Inbound};
use crate::runner::Runner;

/// In seconds. Meta delivers again for a week, and the store knows a message for longer than this.
const OLDEST: i64 = 8 * 24 * 60 * 60;
const TOKEN_EXPIRED: u64 = 190;
const RATE_LIMITS: [u64; 4] = [4, 80_007, 130_429, 131_056];

pub(super) struct Whatsapp {
    api: Api,
    /// The id of the agent's phone number.
    phone: String,
    key: hmac::Key,
}

impl Whatsapp {
    pub fn new(credentials: &Credentials) -> Self {
        let key = hmac::Key::new(hmac::HMAC_SHA256, credentials.secret.reveal().as_bytes());
        Self { api: Api::new(credentials, Some("Bearer")), phone: credentials.account.clone(), key }
    }

    async fn call(&self, request: crate::api::Request<'_>) -> Result<Value, Failure> {
        let mut answer = request.answer().await?;
        match answer.body["error"]["code"].as_u64() {
            Some(TOKEN_EXPIRED) => answer.status = StatusCode::UNAUTHORIZED,
            Some(code) if RATE_LIMITS.contains(&code) => return Err(answer.rate_limit()),
            _ => {}
        }
        self.api.check(answer)
    }

    async fn post(&self, mut message: Value) -> Result<(), Failure> {
        message["messaging_product"] = json!("whatsapp");
        self.call(self.api.post(&[&self.phone, "messages"], message)).await.map(drop)
    }

    async fn post_to(&self, chat: &str, kind: &str, content: Value) -> Result<(), Failure> {
        let field = if chat.contains('.') { "recipient" } else { "to" };
        self.post(json!({"recipient_type": "individual", field: chat, "type": kind, kind: content}))
            .await
    }

    /// What Meta shows once, when the webhook is registered. It is made from the app's secret.
    fn verify_token(&self) -> String {
        hex::encode(&hmac::sign(&self.key, b"hexis verify token").as_ref()[..16])
    }

    fn confirm(&self, query: &str) -> Served {
        let named = |name| {
            url::form_urlencoded::parse(query.as_bytes()).find(|it| it.0 == name).map(|it| it.1)
        };
        let shown = named("hub.verify_token").unwrap_or_default();
        verify_slices_are_equal(shown.as_bytes(), self.verify_token().as_bytes())
            .or(Err(StatusCode::FORBIDDEN))?;
        named("hub.challenge").map(String::from).ok_or(StatusCode::BAD_REQUEST)
    }

    async fn take(&self, runner: &Runner, change: &Value) -> Result<(), Failure> {
        let is_recent = |it: &&Value| {
            it["timestamp"]
                .text()
                .parse()
                .is_ok_and(|at: i64| at > Timestamp::now().as_second() - OLDEST)
        };
        let messages = change["messages"].items().iter().filter(is_recent);
        runner.take(messages.filter_map(|it| inbound(it, change)).collect(), None).await?;
        // Such as a message more than a day after the person last wrote.
        for status in change["statuses"]
            .items()
            .iter()
            .filter(is_recent)
            .filter(|it| it["status"] == "failed")
        {
            if runner.is_first_time(&format!("failure of {}", status["id"].text())).await? {
                let error = &status["errors"][0];
                let why = error["error_data"]["details"]
                    .some_text()
                    .unwrap_or_else(|| error["title"].text());
                runner.tell_unsent(&status["recipient_id"].text(), &self.api.says(&why)).await?;
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Adapter for Whatsapp {
    async fn identify(&self) -> Result<Identity, Failure> {
        let me =
            self.call(self.api.get(&[&self.phone]).query("fields", "display_phone_number")).await?;
        Ok(Identity {
            id: self.phone.clone(),
            name: self.api.required(&me["display_phone_number"])?,
        })
    }

    async fn finish_setup(&self, me: &Identity) -> Result<Vec<String>, Failure> {
        let register = format!(
            "In the app's settings, give the webhook https://YOUR-PROXY/whatsapp, subscribe to \
             messages, and enter this verify token: {}",
            self.verify_token()
        );
        let subscribe =
            "Subscribe the app to your business account, with POST /ACCOUNT-ID/subscribed_apps";
        Ok(vec![register, subscribe.to_owned(), write_to(&me.name)])
    }

    async fn serve(&self, runner: &Arc<Runner>, request: Request<Bytes>) -> Served {
        if request.method() == Method::GET {
            return self.confirm(request.uri().query().unwrap_or_default());
        }
        let signature = request.headers().get("x-hub-signature-256");
        let signature =
            signature.and_then(|it| hex::decode(it.as_bytes().strip_prefix(b"sha256=")?).ok());
        hmac::verify(&self.key, request.body(), &signature.unwrap_or_default())
            .or(Err(StatusCode::FORBIDDEN))?;
        let body: Value =
            serde_json::from_slice(request.body()).or(Err(StatusCode::BAD_REQUEST))?;
        for entry in body["entry"].items() {
            for change in entry["changes"].items() {
                if change["value"]["metadata"]["phone_number_id"] == self.phone {
                    self.take(runner, &change["value"])
                        .await
                        .or(Err(StatusCode::SERVICE_UNAVAILABLE))?;
                }
            }
        }
        Ok(String::new())
    }

    fn fits(&self, text: &Styled, has_buttons: bool) -> bool {
        utf16_length(&written(text)) <= if has_buttons { 1024 } else { 4096 }
    }

    fn most_buttons(&self) -> usize {
        3
    }

    async fn send(&self, Part { to, text, buttons, .. }: &Part<'_>) -> Result<(), Failure> {
        let buttons: Vec<_> = buttons
            .iter()
            .map(|it| json!({"type": "reply", "reply": {"id": it.says, "title": it.label}}))
            .collect();
        let (kind, content) = match buttons.is_empty() {
            true => ("text", json!({"body": written(text), "preview_url": false})),
            false => (
                "interactive",
                json!({"type": "button", "body": {"text": written(text)}, "action": {"buttons": buttons}}),
            ),
        };
        self.post_to(&to.chat, kind, content).await
    }

    async fn send_file(&self, file: &Upload<'_>) -> Result<(), Failure> {
        let fields = [("messaging_product", "whatsapp"), ("type", file.media_type)];
        let kept =
            self.call(self.api.post_form(&[&self.phone, "media"], &fields, "file", file)).await?;
        let id = self.api.required(&kept["id"])?;
        let (kind, content) = match file.kind() {
            Shown::Image => ("image", json!({"id": id})),
            Shown::Video => ("video", json!({"id": id})),
            Shown::Document => ("document", json!({"id": id, "filename": file.name})),
        };
        self.post_to(&file.to.chat, kind, content).await
    }

    async fn show_typing(&self, message: &Inbound) -> Result<(), Failure> {
        self.post(json!({"status": "read", "message_id": message.id, "typing_indicator": {"type": "text"}})).await
    }

    async fn download(&self, file: &File, most: usize) -> Result<Vec<u8>, Failure> {
        let url = self.call(self.api.get(&[&file.source])).await?["url"].text();
        self.api.file(&url, &["fbsbx.com"])?.bytes(most).await
    }
}

/// WhatsApp has no escapes, so marks in prose may style it. In code they do not.
fn written(text: &Styled) -> String {
    let written = |span: &Span| match span.style.kind {
        Kind::Block => format!("```\n{}\n```", span.text),
        Kind::Code if !span.text.contains('`') => format!("`{}`", span.text),
        _ => span.emphasize(&span.text, ["*", "_", "~"]),
    };
    text.spans.iter().map(written).collect()
}

fn inbound(message: &Value, change: &Value) -> Option<Inbound> {
    // Somebody with a user name may hide their number, and their id stays when they do.
    let (id, number) = (message["from_user_id"].some_text(), message["from"].some_text());
    let (kind, sender, chat) =
        (message["type"].text(), id.clone().or(number.clone())?, number.or(id)?);
    if matches!(kind.as_str(), "reaction" | "system") || message.get("group_id").is_some() {
        return None;
    }
    let content = &message[&kind];
    let contact = change["contacts"]
        .items()
        .iter()
        .find(|it| it["wa_id"] == sender || it["user_id"] == sender);
    let words = [&content["body"], &content["caption"], &content["button_reply"]["id"]];
    let file = content["id"].some_text().filter(|_| kind != "sticker");
    let name = content["filename"].some_text().unwrap_or_else(|| kind.clone());
    let mut found = Inbound {
        id: message["id"].text(),
        chat,
        name: contact.map(|it| it["profile"]["name"].text()).unwrap_or_default(),
        text: words.into_iter().find_map(Value::some_text).unwrap_or_default(),
        files: Vec::from_iter(file.map(|source| File { name, size: None, source })),
        sender,
        ..Inbound::default()
    };
    if ["forwarded", "frequently_forwarded"].iter().any(|it| message["context"][it] == true) {
        found.mark_forwarded();
    }
    Some(found)
}
