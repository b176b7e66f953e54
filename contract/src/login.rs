//! Signing in to a model's provider, or to the provider of a mailbox.

use hexis_protocol::Secret;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AuthProvider {
    OpenaiCodex,
    Anthropic,
    Chutes,
    GithubCopilot,
    QwenPortal,
    MinimaxPortal,
    GoogleGeminiCli,
    GoogleAntigravity,
    /// Mail, calendars and contacts.
    Google,
    /// Mail.
    Microsoft,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LoginMethod {
    Oauth,
    ApiKey,
}

hexis_policy::words!(AuthProvider, LoginMethod);

impl AuthProvider {
    pub const ALL: [Self; 10] = [
        Self::OpenaiCodex,
        Self::Anthropic,
        Self::Chutes,
        Self::GithubCopilot,
        Self::QwenPortal,
        Self::MinimaxPortal,
        Self::GoogleGeminiCli,
        Self::GoogleAntigravity,
        Self::Google,
        Self::Microsoft,
    ];

    /// Whether it has a login for each address, in the place of one for a model.
    pub fn is_for_mail(self) -> bool {
        matches!(self, Self::Google | Self::Microsoft)
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct LoginStatus {
    pub provider: AuthProvider,
    pub title: String,
    /// How to sign in, or why that is not possible.
    pub about: String,
    /// The ways that it can be used. There may be none.
    pub methods: Vec<LoginMethod>,
    pub needs_client_id: bool,
    pub logged_in: bool,
    pub method: Option<LoginMethod>,
    /// For mail, the addresses that are signed in.
    pub addresses: Vec<String>,
    /// Whether the agent's model or an account uses it.
    pub in_use: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewLogin {
    /// For mail.
    pub address: Option<String>,
    /// That of the user's own app. It is remembered.
    pub client_id: Option<String>,
    pub client_secret: Option<Secret>,
    /// In the place of signing in.
    pub api_key: Option<Secret>,
    /// The loopback port that the browser comes back to. 1455 if not given.
    pub port: Option<u16>,
    /// Leave the agent's model as it is.
    pub keep_model: bool,
}

/// `pending` is handed back to finish the login.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum LoginStep {
    /// The user opens `url`, and the browser is then sent to `port` on loopback with this `state`.
    Browser { url: String, port: u16, state: String, pending: Secret },
    /// The user types `code` at `url`. Ask again after each `interval_s`.
    Device { url: String, code: String, interval_s: u64, pending: Secret },
    /// With what has changed, in sentences.
    Done { changes: Vec<String> },
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoginReturn {
    pub pending: Secret,
    /// The address that the browser was sent to, or only its code.
    pub redirect: Option<Secret>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Logout {
    /// For mail. Without it, every address is signed out.
    pub address: Option<String>,
}
