//! What each provider documents for other people's programs. Hexis borrows no product's client id.

use hexis_contract::{AuthProvider, Provider};

/// OpenAI's id for a program that signs in for the first time, and is then given one of its own.
pub(super) const REGISTERING: &str = "dynamic_agent_client";

#[derive(Clone, Copy)]
pub struct Guide {
    pub title: &'static str,
    pub about: &'static str,
    /// The provider of models that it signs in to, or whose key it takes.
    pub model: Option<Provider>,
    pub(super) endpoints: Option<Endpoints>,
}

#[derive(Clone, Copy)]
pub(super) struct Endpoints {
    pub start: Start,
    pub token: &'static str,
    pub revoke: Option<&'static str>,
    pub scope: &'static str,
    /// The one of its scopes without which the login is of no use.
    pub needed: &'static str,
    pub resource: Option<&'static str>,
    pub extras: &'static [(&'static str, &'static str)],
    pub hosts: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub(super) enum Start {
    Browser(&'static str),
    Device(&'static str),
}

impl Guide {
    pub fn has_oauth(&self) -> bool {
        self.endpoints.is_some()
    }

    pub fn takes_key(&self) -> bool {
        self.model.is_some_and(|model| model.variable.is_some())
    }
}

pub fn guide(provider: AuthProvider) -> Guide {
    let by_key = |title, model, about| Guide { title, about, model, endpoints: None };
    match provider {
        AuthProvider::OpenaiCodex => Guide {
            title: "ChatGPT",
            about: "Sign in with ChatGPT lets the agent use a Plus or Pro plan.",
            model: Some(Provider::CHATGPT),
            endpoints: Some(Endpoints {
                start: Start::Browser("https://auth.openai.com/api/accounts/authorize"),
                token: "https://auth.openai.com/api/accounts/oauth/token",
                revoke: Some("https://auth.openai.com/api/accounts/oauth/revoke"),
                scope: "openid profile email offline_access resource.invoke chatgpt.tokens.use.direct",
                needed: "chatgpt.tokens.use.direct",
                resource: Some("https://api.openai.com/v1"),
                extras: &[],
                hosts: &[],
            }),
        },
        AuthProvider::Chutes => Guide {
            title: "Chutes",
            about: "Register an app at https://api.chutes.ai/idp/apps with the redirect \
                    http://127.0.0.1:1455/auth/callback, or use an API key.",
            model: Some(Provider::CHUTES),
            endpoints: Some(Endpoints {
                start: Start::Browser("https://api.chutes.ai/idp/authorize"),
                token: "https://api.chutes.ai/idp/token",
                revoke: None,
                scope: "openid profile chutes:invoke",
                needed: "chutes:invoke",
                resource: None,
                extras: &[],
                hosts: &[],
            }),
        },
        AuthProvider::Google => Guide {
            title: "Google mail, calendars and contacts",
            about: "At https://console.cloud.google.com, enable the CalDAV and CardDAV APIs, and make \
                    an OAuth client of the type Desktop app. It has an id and a secret. Publish the \
                    app, since one in testing is signed out after a week.",
            model: None,
            endpoints: Some(Endpoints {
                start: Start::Browser("https://accounts.google.com/o/oauth2/v2/auth"),
                token: "https://oauth2.googleapis.com/token",
                revoke: Some("https://oauth2.googleapis.com/revoke"),
                scope: "https://mail.google.com/ https://www.googleapis.com/auth/calendar \
                        https://www.googleapis.com/auth/carddav",
                // The user may grant any of the three.
                needed: "",
                resource: None,
                extras: &[("access_type", "offline"), ("prompt", "consent")],
                hosts: &[
                    "imap.gmail.com",
                    "smtp.gmail.com",
                    "apidata.googleusercontent.com",
                    "www.googleapis.com",
                ],
            }),
        },
        AuthProvider::Microsoft => Guide {
            title: "Microsoft mail",
            about: "At https://entra.microsoft.com, register an app for any organization and for \
                    personal accounts, and allow public client flows.",
            model: None,
            endpoints: Some(Endpoints {
                start: Start::Device(
                    "https://login.microsoftonline.com/common/oauth2/v2.0/devicecode",
                ),
                token: "https://login.microsoftonline.com/common/oauth2/v2.0/token",
                revoke: None,
                scope: "https://outlook.office.com/IMAP.AccessAsUser.All \
                        https://outlook.office.com/SMTP.Send offline_access",
                needed: "IMAP.AccessAsUser.All",
                resource: None,
                extras: &[],
                hosts: &["outlook.office365.com", "smtp.office365.com", "smtp-mail.outlook.com"],
            }),
        },
        AuthProvider::Anthropic => by_key(
            "Anthropic",
            Some(Provider::ANTHROPIC),
            "Anthropic keeps subscriptions for its own apps, so Hexis takes an API key from \
             https://console.anthropic.com",
        ),
        AuthProvider::GoogleGeminiCli | AuthProvider::GoogleAntigravity => by_key(
            if provider == AuthProvider::GoogleGeminiCli { "Gemini CLI" } else { "Antigravity" },
            Some(Provider::GEMINI),
            "Google keeps that sign-in for its own programs, so Hexis takes a Gemini API key from \
             https://aistudio.google.com/apikey",
        ),
        AuthProvider::QwenPortal => by_key(
            "Qwen",
            Some(Provider::QWEN),
            "Qwen documents its sign-in only for Qwen Code, so Hexis takes an API key from Alibaba \
             Cloud's Model Studio.",
        ),
        AuthProvider::MinimaxPortal => by_key(
            "MiniMax",
            Some(Provider::MINIMAX),
            "MiniMax has no way to register a client for its sign-in, so Hexis takes an API key from \
             https://platform.minimax.io",
        ),
        AuthProvider::GithubCopilot => by_key(
            "GitHub Copilot",
            None,
            "GitHub lets other programs use Copilot only through its SDK, which runs GitHub's own \
             agent in the place of Hexis's, and it has no API keys. Choose another provider: hexis init",
        ),
    }
}
