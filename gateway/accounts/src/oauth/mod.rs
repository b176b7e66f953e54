//! OAuth: the code flow with PKCE, the device flow, and refreshing. Nothing is stored here.

mod providers;

use std::collections::BTreeMap;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use hexis_contract::{AuthProvider, LoginReturn, LoginStep, NewLogin};
use hexis_policy::mail::MailAddress;
use hexis_protocol::Secret;
use hexis_secrets::{Login, Secrets};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use self::providers::{Endpoints, REGISTERING, Start};
pub use self::providers::{Guide, guide};
use crate::error::quoted;
use crate::http::Http;
use crate::rest::field;
use crate::{AccountError, Result};

pub const PATIENCE: Duration = Duration::from_secs(20);
const USUAL_PORT: u16 = 1455;

/// A login that has begun. The client keeps it, so any gateway can finish it.
#[derive(Serialize, Deserialize)]
struct Pending {
    provider: AuthProvider,
    address: Option<String>,
    keep_model: bool,
    login: Login,
    state: String,
    /// PKCE's verifier, or the device's code.
    proof: String,
    /// The redirect's URL, or the one that the user types the code at.
    url: String,
    user_code: String,
    interval_s: u64,
}

pub enum Outcome {
    Waiting(LoginStep),
    Granted { address: Option<String>, login: Login, keep_model: bool },
}

/// What a login is stored under.
pub fn name(provider: AuthProvider, address: Option<&str>) -> String {
    match address.filter(|_| provider.is_for_mail()) {
        Some(address) => format!("{provider}/{}", address.to_lowercase()),
        None => provider.to_string(),
    }
}

/// The only ones that its tokens go to, besides those that issue them.
pub(crate) fn hosts(provider: AuthProvider) -> &'static [&'static str] {
    guide(provider).endpoints.map_or(&[], |it| it.hosts)
}

/// A provider's IMAP server.
pub fn mail_server(provider: AuthProvider) -> Option<&'static str> {
    crate::known::KNOWN.iter().find(|known| known.login == Some(provider)).map(|known| known.imap)
}

/// Whether a login takes the id of the user's own app, and none is remembered.
pub fn needs_client_id(provider: AuthProvider, secrets: &Secrets) -> bool {
    guide(provider).has_oauth() && client(provider, &NewLogin::default(), None, secrets).is_err()
}

pub async fn begin(provider: AuthProvider, new: &NewLogin, secrets: &Secrets) -> Result<LoginStep> {
    let endpoints = endpoints(provider)?;
    let address =
        new.address.as_deref().map(str::parse::<MailAddress>).transpose()?.map(|it| it.folded());
    if address.is_some() != provider.is_for_mail() {
        return Err(if address.is_some() {
            "it takes no address"
        } else {
            "give the mail address"
        }
        .into());
    }
    let mut pending = Pending {
        login: client(provider, new, address.as_deref(), secrets)?,
        provider,
        address,
        keep_model: new.keep_model,
        state: random(),
        proof: random(),
        url: String::new(),
        user_code: String::new(),
        interval_s: 0,
    };
    let (login, state) = (pending.login.clone(), pending.state.clone());
    let asked = [("client_id", login.client_id.as_str()), ("scope", endpoints.scope)];
    match endpoints.start {
        Start::Device(url) => {
            let issued = post(url, &asked).await?.map_err(|it| it.error(provider))?;
            (pending.proof, pending.user_code) =
                (field(&issued, "device_code"), field(&issued, "user_code"));
            (pending.url, pending.interval_s) =
                (field(&issued, "verification_uri"), issued["interval"].as_u64().unwrap_or(5));
            Ok(pending.device_step())
        }
        Start::Browser(url) => {
            let port = new.port.filter(|port| *port > 0).unwrap_or(USUAL_PORT);
            pending.url = format!("http://127.0.0.1:{port}/auth/callback");
            let (challenge, nonce) =
                (BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&pending.proof)), random());
            let own = [
                ("response_type", Some("code")),
                ("redirect_uri", Some(&pending.url)),
                ("state", Some(&state)),
                ("code_challenge", Some(&challenge)),
                ("code_challenge_method", Some("S256")),
                ("nonce", endpoints.scope.contains("openid").then_some(&nonce)),
                ("login_hint", pending.address.as_deref()),
                ("resource", endpoints.resource),
                ("ext_agent_host_id", login.host_id.as_deref()),
                ("agent_name_hint", (login.client_id == REGISTERING).then_some("Hexis")),
            ];
            let all = asked.iter().chain(endpoints.extras).copied().chain(filled(&own));
            let url = Url::parse_with_params(url, all).map_err(|error| error.to_string())?.into();
            Ok(LoginStep::Browser { url, port, state, pending: pending.packed() })
        }
    }
}

pub async fn finish(provider: AuthProvider, returned: &LoginReturn) -> Result<Outcome> {
    let endpoints = endpoints(provider)?;
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(returned.pending.reveal()).unwrap_or_default();
    let pending =
        serde_json::from_slice(&bytes).ok().filter(|it: &Pending| it.provider == provider);
    let mut pending = pending.ok_or("no such login has begun")?;
    let issued = match endpoints.start {
        Start::Device(_) => {
            let grant = [
                ("grant_type", "urn:ietf:params:oauth:grant-type:device_code"),
                ("device_code", &pending.proof),
            ];
            match request_tokens(&endpoints, &pending.login, &grant).await? {
                Err(refusal)
                    if ["authorization_pending", "slow_down"].contains(&&*refusal.code) =>
                {
                    pending.interval_s += if refusal.code == "slow_down" { 5 } else { 0 };
                    return Ok(Outcome::Waiting(pending.device_step()));
                }
                issued => issued,
            }
        }
        Start::Browser(_) => {
            let code = pending.take_code(returned.redirect.as_ref().map_or("", Secret::reveal))?;
            let grant = [
                ("grant_type", "authorization_code"),
                ("code", &code),
                ("code_verifier", &pending.proof),
                ("redirect_uri", &pending.url),
            ];
            request_tokens(&endpoints, &pending.login, &grant).await?
        }
    };
    let issued = issued.map_err(|refusal| refusal.error(provider))?;
    let granted = issued["scope"].as_str().unwrap_or(endpoints.scope);
    if !granted.to_lowercase().contains(&endpoints.needed.to_lowercase()) {
        return Err(AccountError::Rejected(format!(
            "{provider} did not grant {}, which Hexis needs",
            endpoints.needed
        )));
    }
    let Pending { address, login, keep_model, .. } = pending;
    Ok(Outcome::Granted { address, login: with_tokens(login, &issued)?, keep_model })
}

/// `name` is the login's. The refresh token that it has may be spent by this.
pub async fn refresh(name: &str, login: &Login) -> Result<Login> {
    let provider =
        name.split('/').next().unwrap_or_default().parse().map_err(|_| "there is no such login")?;
    let ended = |why: &str| {
        let command =
            name.replacen('/', " login ", 1) + if name.contains('/') { "" } else { " login" };
        AccountError::Rejected(format!("{why}. Run: hexis auth {command}"))
    };
    let token = login
        .refresh_token
        .as_deref()
        .ok_or_else(|| ended(&format!("there is no login for {provider}")))?;
    match request_tokens(
        &endpoints(provider)?,
        login,
        &[("grant_type", "refresh_token"), ("refresh_token", token)],
    )
    .await?
    {
        Ok(issued) => with_tokens(login.clone(), &issued),
        Err(refusal) => {
            Err(ended(&format!("the login for {provider} has ended ({})", refusal.words)))
        }
    }
}

/// Tells the provider that the tokens are no longer wanted, where it has a way.
pub async fn revoke(provider: AuthProvider, login: &Login) {
    let url = guide(provider).endpoints.and_then(|it| it.revoke);
    if let Some((url, token)) =
        url.zip(login.refresh_token.as_ref().or(login.access_token.as_ref()))
    {
        let _ = post(url, &[("token", token), ("client_id", &login.client_id)]).await;
    }
}

fn endpoints(provider: AuthProvider) -> Result<Endpoints> {
    guide(provider).endpoints.ok_or_else(|| guide(provider).about.into())
}

/// The ids that were given, or else those of the last login, for any address.
fn client(
    provider: AuthProvider,
    new: &NewLogin,
    address: Option<&str>,
    secrets: &Secrets,
) -> Result<Login> {
    let any = || {
        secrets.logins().find(|(own, _)| own.starts_with(&format!("{provider}/"))).map(|it| it.1)
    };
    let last = secrets.login(&name(provider, address)).or_else(any).cloned().unwrap_or_default();
    let clean = |what, typed: &str| Secrets::clean(what, typed).map(str::to_owned);
    let secret =
        new.client_secret.as_ref().map(|it| clean("the client", it.reveal())).transpose()?;
    let (client_id, client_secret) = match &new.client_id {
        Some(id) => (clean("the client", id)?, secret),
        None => (last.client_id, secret.or(last.client_secret)),
    };
    let login = Login { client_id, client_secret, ..Login::default() };
    match (provider, login.client_id.is_empty()) {
        (AuthProvider::OpenaiCodex, is_new) => Ok(Login {
            client_id: if is_new { REGISTERING.to_owned() } else { login.client_id },
            host_id: last.host_id.or_else(|| Some(uuid::Uuid::new_v4().urn().to_string())),
            ..login
        }),
        (_, true) => {
            Err(format!("it needs the client id of an app of your own. {}", guide(provider).about)
                .into())
        }
        (_, false) => Ok(login),
    }
}

impl Pending {
    fn packed(&self) -> Secret {
        Secret::new(&BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(self).unwrap_or_default()))
    }

    fn device_step(&self) -> LoginStep {
        let (url, code, interval_s) =
            (self.url.clone(), self.user_code.clone(), self.interval_s.clamp(1, 60));
        LoginStep::Device { url, code, interval_s, pending: self.packed() }
    }

    /// From the address that the browser came back to. PKCE binds a bare code to this login.
    fn take_code(&mut self, pasted: &str) -> Result<String> {
        let pasted = pasted.trim().trim_matches(['"', '\'']);
        let query =
            pasted.split_once('?').map(|(_, query)| query.split('#').next().unwrap_or_default());
        let mut given: BTreeMap<_, _> =
            url::form_urlencoded::parse(query.unwrap_or_default().as_bytes())
                .into_owned()
                .collect();
        if query.is_some() && given.get("state") != Some(&self.state) {
            return Err("that address is not from this login".into());
        } else if let Some(error) = given.get("error") {
            return Err(AccountError::Rejected(format!(
                "{} did not sign you in: {}",
                self.provider,
                quoted(error)
            )));
        } else if self.login.client_id == REGISTERING {
            self.login.client_id = given
                .remove("client_id")
                .ok_or("paste the whole address, which has more than the code")?;
        }
        let code = if query.is_some() { given.remove("code") } else { Some(pasted.to_owned()) };
        code.filter(|code| !code.is_empty())
            .ok_or_else(|| "that has no code. Paste the address that the browser ended at".into())
    }
}

struct Refusal {
    code: String,
    words: String,
}

impl Refusal {
    fn error(self, provider: AuthProvider) -> AccountError {
        AccountError::Rejected(format!("{provider} did not sign you in: {}", self.words))
    }
}

async fn request_tokens(
    endpoints: &Endpoints,
    login: &Login,
    grant: &[(&str, &str)],
) -> Result<Result<Value, Refusal>> {
    let secret =
        login.client_secret.as_deref().map(|it| Secrets::look_up("the client", it)).transpose()?;
    let own = [
        ("client_id", Some(login.client_id.as_str())),
        ("client_secret", secret.as_deref()),
        ("resource", endpoints.resource),
    ];
    post(endpoints.token, &Vec::from_iter(grant.iter().copied().chain(filled(&own)))).await
}

/// The inner error is the provider's own no. The outer one may pass.
async fn post(url: &str, form: &[(&str, &str)]) -> Result<Result<Value, Refusal>> {
    let url = Url::parse(url).map_err(|error| error.to_string())?;
    let http = Http::to(&url, PATIENCE)?;
    let request =
        http.request("POST", &url).header("content-type", "application/x-www-form-urlencoded");
    let body = serde_urlencoded::to_string(form).map_err(|error| error.to_string())?;
    let answer = http.send(request.header("accept", "application/json").body(body)).await?;
    let said: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
    let code = ["/error", "/error/code"].iter().find_map(|at| said.pointer(at)?.as_str());
    match (answer.status.as_u16(), code) {
        (200..300, None) => Ok(Ok(said)),
        (200..300 | 400 | 401 | 403, Some(code)) => {
            let words = format!("{code} {}", field(&said, "error_description"));
            let sent = form.iter().filter(|(name, it)| {
                !["client_id", "grant_type", "scope"].contains(name) && it.len() > 3
            });
            let words = quoted(
                &sent.fold(words, |words, (_, secret)| words.replace(secret, hexis_text::REDACTED)),
            );
            Ok(Err(Refusal { code: code.to_owned(), words }))
        }
        _ => Err(AccountError::Failed(format!(
            "{} answered {}",
            url.host_str().unwrap_or_default(),
            answer.status
        ))),
    }
}

fn with_tokens(login: Login, issued: &Value) -> Result<Login> {
    let token = |name| Secrets::clean(name, issued[name].as_str()?).ok().map(str::to_owned);
    let missing = || AccountError::Failed("the provider issued no token".to_owned());
    Ok(Login {
        access_token: Some(token("access_token").ok_or_else(missing)?),
        refresh_token: token("refresh_token").or(login.refresh_token),
        expires_at: issued["expires_in"]
            .as_i64()
            .map(|it| Timestamp::now().as_second().saturating_add(it)),
        ..login
    })
}

fn filled<'a>(pairs: &'a [(&'a str, Option<&'a str>)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    pairs.iter().filter_map(|(name, value)| Some((*name, (*value)?)))
}

fn random() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}
