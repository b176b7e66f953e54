//! An OAuth provider, by RFC 6749, 7636 and 8628 and by what each real one adds. Its refresh tokens
//! serve once, and one that comes twice ends the login.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use url::Url;

use super::{Answer, Internet};
use crate::chat::Request;

type Fields = HashMap<String, String>;

/// Each provider's authorization endpoint, the host and the path of its token endpoint, and a scope that it needs.
const PROVIDERS: [(&str, &str, &str, &str, &str); 4] = [
    (
        "openai-codex",
        "https://auth.openai.com/api/accounts/authorize",
        "auth.openai.com",
        "/api/accounts/oauth/token",
        "chatgpt.tokens.use.direct",
    ),
    (
        "chutes",
        "https://api.chutes.ai/idp/authorize",
        "api.chutes.ai",
        "/idp/token",
        "chutes:invoke",
    ),
    (
        "google",
        "https://accounts.google.com/o/oauth2/v2/auth",
        "oauth2.googleapis.com",
        "/token",
        "https://mail.google.com/",
    ),
    ("microsoft", "", "login.microsoftonline.com", "/common/oauth2/v2.0/token", "offline_access"),
];
const RESOURCE: &str = "https://api.openai.com/v1";

#[derive(Clone)]
pub struct Issuer(Arc<Mutex<State>>);

#[derive(Default)]
pub struct State {
    /// How many access tokens there have been. The latest is the one that works.
    pub issued: usize,
    pub lifetime_s: u32,
    pub is_ended: bool,
    /// Whether the user has typed the device's code.
    pub is_confirmed: bool,
    pub polls: usize,
    /// How long a renewal takes.
    pub delay: Duration,
    provider: usize,
    asked: Option<Fields>,
}

impl Issuer {
    pub const CLIENT: &str = "my-own-client";
    pub const CLIENT_SECRET: &str = "my-own-client-secret";

    pub fn start(internet: &Internet, name: &str) -> Self {
        let provider = PROVIDERS.iter().position(|it| it.0 == name).unwrap();
        let issuer =
            Self(Arc::new(Mutex::new(State { provider, lifetime_s: 3600, ..State::default() })));
        let own = issuer.clone();
        internet.serve(PROVIDERS[provider].2, move |request| {
            let delay = own.state().delay;
            std::thread::sleep(delay);
            let answer = own.state().answer(request);
            answer.map_or_else(
                |error| Answer::json(400, json!({"error": error})),
                |it| Answer::json(200, it),
            )
        });
        issuer
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// Does what the user does at `link`, and returns where the browser is sent.
    #[track_caller]
    pub fn authorize(&self, link: &str) -> String {
        let (mut state, url) = (self.state(), Url::parse(link).unwrap());
        let (asked, (name, endpoint, .., scope)): (Fields, _) =
            (url.query_pairs().into_owned().collect(), PROVIDERS[state.provider]);
        assert_eq!(&url[..url::Position::AfterPath], endpoint);
        assert_eq!((&*asked["response_type"], &*asked["code_challenge_method"]), ("code", "S256"));
        assert!(
            asked["scope"].split(' ').any(|it| it == scope)
                && asked["redirect_uri"].starts_with("http://127.0.0.1:")
        );
        let mut back = Url::parse_with_params(
            &asked["redirect_uri"],
            [("code", "the-code"), ("state", &asked["state"])],
        )
        .unwrap();
        match (name, asked["client_id"].as_str()) {
            ("openai-codex", client) => {
                assert!(
                    asked["resource"] == RESOURCE
                        && asked["ext_agent_host_id"].starts_with("urn:uuid:")
                );
                assert_eq!(
                    asked.get("agent_name_hint").map(String::as_str),
                    (client != Self::CLIENT).then_some("Hexis")
                );
                assert!(["dynamic_agent_client", Self::CLIENT].contains(&client));
                back.query_pairs_mut().append_pair("client_id", Self::CLIENT);
            }
            (_, client) => assert_eq!(client, Self::CLIENT),
        }
        assert!(name != "google" || asked["access_type"] == "offline");
        state.asked = Some(asked);
        back.into()
    }
}

impl State {
    pub fn accepts(&self, token: &str) -> bool {
        !self.is_ended && token == format!("access-token-{}", self.issued)
    }

    fn answer(&mut self, request: &Request) -> Result<Value, &'static str> {
        let ((name, _, _, token_path, scope), path) =
            (PROVIDERS[self.provider], request.url.path());
        let form: Fields =
            url::form_urlencoded::parse(request.raw.as_bytes()).into_owned().collect();
        let field = |name: &str| form.get(name).map_or("", String::as_str);
        let require = |holds: bool, error| if holds { Ok(()) } else { Err(error) };
        require(
            request.method == "POST"
                && request.header("content-type") == "application/x-www-form-urlencoded",
            "invalid_request",
        )?;
        require(
            request.header("user-agent").starts_with("Hexis/")
                && field("client_id") == Issuer::CLIENT,
            "invalid_client",
        )?;
        if path.ends_with("/revoke") {
            self.is_ended = field("token") == format!("refresh-token-{}", self.issued);
            return Ok(json!({}));
        } else if path == "/common/oauth2/v2.0/devicecode" {
            require(field("scope").contains(scope), "invalid_scope")?;
            let link = "https://microsoft.com/devicelogin";
            return Ok(
                json!({"device_code": "the-device", "user_code": "WDJB-MJHT", "verification_uri": link, "expires_in": 900, "interval": 1}),
            );
        }
        require(
            path == token_path && (name != "openai-codex" || field("resource") == RESOURCE),
            "invalid_request",
        )?;
        require(
            name != "google" || field("client_secret") == Issuer::CLIENT_SECRET,
            "invalid_client",
        )?;
        match field("grant_type") {
            "authorization_code" => {
                let asked = self.asked.take().ok_or("invalid_grant")?;
                let challenge = BASE64_URL_SAFE_NO_PAD
                    .encode(digest(&SHA256, field("code_verifier").as_bytes()));
                require(
                    challenge == asked["code_challenge"] && field("code_verifier").len() >= 43,
                    "invalid_grant",
                )?;
                require(
                    field("code") == "the-code" && field("redirect_uri") == asked["redirect_uri"],
                    "invalid_grant",
                )?;
                self.is_ended = false;
            }
            "urn:ietf:params:oauth:grant-type:device_code" => {
                self.polls += 1;
                require(field("device_code") == "the-device", "invalid_grant")?;
                require(self.is_confirmed, "authorization_pending")?;
            }
            "refresh_token" => {
                self.is_ended |= field("refresh_token") != format!("refresh-token-{}", self.issued);
                require(!self.is_ended, "invalid_grant")?;
            }
            _ => return Err("unsupported_grant_type"),
        }
        self.issued += 1;
        let [access, refresh] =
            ["access", "refresh"].map(|kind| format!("{kind}-token-{}", self.issued));
        Ok(
            json!({"token_type": "Bearer", "access_token": access, "refresh_token": refresh, "expires_in": self.lifetime_s}),
        )
    }
}
