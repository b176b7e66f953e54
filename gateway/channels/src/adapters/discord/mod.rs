//! Discord: its gateway for what comes in, and REST for what goes out.

mod gateway;

use std::sync::Mutex;

use async_trait::async_trait;
use hexis_brain::config::Credentials;
use hexis_protocol::VERSION;
use serde_json::json;

use super::write_to;
use crate::adapter::{Adapter, Failure, Identity, Part, Place, Upload};
use crate::api::{Api, Loose};
use crate::format::{Kind, Span, Styled, utf16_length};
use crate::message::{File, Inbound};
use crate::runner::Runner;

const SUPPRESS_EMBEDS: u32 = 1 << 2;
/// To see channels, send messages and files there and in threads, and read their history.
const PERMISSIONS: u64 = 1 << 10 | 1 << 11 | 1 << 15 | 1 << 16 | 1 << 38;

pub(super) struct Discord {
    api: Api,
    token: String,
    session: Mutex<Option<gateway::Session>>,
}

impl Discord {
    pub fn new(credentials: &Credentials) -> Self {
        let agent = format!("DiscordBot (hexis, {VERSION})");
        let api = Api::new(credentials, Some("Bot")).with_header("user-agent", agent);
        Self { api, token: credentials.token.reveal().to_owned(), session: Mutex::default() }
    }
}

#[async_trait]
impl Adapter for Discord {
    async fn identify(&self) -> Result<Identity, Failure> {
        let me = self.api.get(&["users", "@me"]).json().await?;
        Ok(Identity { id: self.api.required(&me["id"])?, name: me["username"].text() })
    }

    async fn finish_setup(&self, me: &Identity) -> Result<Vec<String>, Failure> {
        let id = self.api.get(&["applications", "@me"]).json().await?["id"].text();
        let url = format!(
            "https://discord.com/oauth2/authorize?client_id={id}&scope=bot&permissions={PERMISSIONS}"
        );
        Ok(vec![format!("Add the bot to a server of yours: {url}"), write_to(&me.name)])
    }

    async fn listen(&self, runner: &Runner, me: &Identity, place: Place) -> Result<(), Failure> {
        self.converse(runner, me, place).await
    }

    fn fits(&self, text: &Styled, _: bool) -> bool {
        utf16_length(&markdown(text)) <= 2000
    }

    fn most_buttons(&self) -> usize {
        25
    }

    async fn send(&self, Part { id, to, text, buttons }: &Part<'_>) -> Result<(), Failure> {
        let row = |buttons: &[hexis_store::Button]| {
            let buttons = buttons
                .iter()
                .map(|it| json!({"type": 2, "style": 2, "label": it.label, "custom_id": it.says}));
            json!({"type": 1, "components": buttons.collect::<Vec<_>>()})
        };
        let message = json!({
            "content": markdown(text),
            "allowed_mentions": {"parse": []},
            "flags": SUPPRESS_EMBEDS,
            "components": buttons.chunks(5).map(row).collect::<Vec<_>>(),
            "nonce": id,
            "enforce_nonce": true,
        });
        self.api.post(&["channels", &to.chat, "messages"], message).json().await.map(drop)
    }

    async fn send_file(&self, file: &Upload<'_>) -> Result<(), Failure> {
        let named = json!([{"id": "0", "filename": file.name}]);
        let message =
            json!({"attachments": named, "nonce": file.id, "enforce_nonce": true}).to_string();
        let path = ["channels", &file.to.chat, "messages"];
        self.api
            .post_form(&path, &[("payload_json", &message)], "files[0]", file)
            .json()
            .await
            .map(drop)
    }

    async fn show_typing(&self, message: &Inbound) -> Result<(), Failure> {
        self.api.post(&["channels", &message.chat, "typing"], json!({})).json().await.map(drop)
    }

    async fn download(&self, file: &File, most: usize) -> Result<Vec<u8>, Failure> {
        self.api
            .file(&file.source, &["discordapp.com", "discordapp.net"])?
            .without_token()
            .bytes(most)
            .await
    }
}

fn markdown(text: &Styled) -> String {
    let escaped = |text: &str| -> String {
        let escape = |it| "\\*_~`|<>#-[]@:".contains(it).then_some('\\');
        text.chars().flat_map(|it| escape(it).into_iter().chain([it])).collect()
    };
    let written = |span: &Span| match (span.style.kind, &span.text) {
        (Kind::Link, address) => format!("<{address}>"),
        (Kind::Code, code) if !code.contains('`') => format!("`{code}`"),
        (Kind::Block, code) if !code.contains("```") => format!("```\n{code}\n```"),
        (_, words) => span.emphasize(&escaped(words), ["**", "*", "~~"]),
    };
    text.spans.iter().map(written).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let text = Styled::parse("**a** `b*` \\|\\|c\\|\\| <@1> https://x.example/a_b ``d`e``");
        assert_eq!(markdown(&text), r"**a** `b*` \|\|c\|\| \<\@1\> <https://x.example/a_b> d\`e");
    }
}
