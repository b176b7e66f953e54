//! Who may do what: any request from this origin gets the pages, and only a session gets more.

use std::time::Instant;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use hexis_protocol::Secret;
use serde::Deserialize;
use serde_json::json;

use crate::sessions::{SESSION_LIFETIME, Session};
use crate::{Dashboard, Refusal, Shared};

const PROOF: &str = "hexis-proof";

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

#[derive(Deserialize)]
pub struct SignIn {
    code: Secret,
}

/// Host stops DNS rebinding, and Origin every other page. Any port may be in Host, since a tunnel
/// changes it.
pub async fn screen(request: Request, next: Next) -> Response {
    let host = text(request.headers(), header::HOST.as_str());
    let is_loopback = host
        .parse::<Authority>()
        .is_ok_and(|it| matches!(it.host(), "127.0.0.1" | "localhost" | "[::1]"));
    let is_own = request
        .headers()
        .get_all(header::ORIGIN)
        .iter()
        .all(|origin| *origin == format!("http://{host}"));
    let mut response = match is_loopback && is_own {
        true => next.run(request).await,
        false => {
            Refusal(StatusCode::FORBIDDEN, "forbidden", "another Host or Origin is refused".into())
                .into_response()
        }
    };
    let headers = HEADERS
        .map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value)));
    response.headers_mut().extend(headers);
    response
}

pub async fn link(State(dashboard): Shared, headers: HeaderMap) -> Result<String, Refusal> {
    let offered = text(&headers, header::AUTHORIZATION.as_str()).strip_prefix("Bearer ");
    let is_owner = offered.is_some_and(|key| Secret::new(key).digest() == dashboard.key.digest());
    is_owner.then(|| dashboard.link()).ok_or_else(|| signed_out("To sign in"))
}

pub async fn sign_in(
    State(dashboard): Shared,
    Json(SignIn { code }): Json<SignIn>,
) -> Result<Response, Refusal> {
    let session = dashboard.sessions().redeem(&code, Instant::now());
    let Session { cookie, proof } =
        session.ok_or_else(|| signed_out("That link was used, or has expired. For another"))?;
    let cookie = format!(
        "{}{}; HttpOnly; SameSite=Strict; Path=/; Max-Age={}",
        dashboard.cookie_prefix(),
        cookie.reveal(),
        SESSION_LIFETIME.as_secs()
    );
    Ok(([(header::SET_COOKIE, cookie)], Json(json!({"proof": proof}))).into_response())
}

pub async fn sign_out(State(dashboard): Shared, headers: HeaderMap) -> Result<StatusCode, Refusal> {
    let session = dashboard.session(&headers)?;
    dashboard.sessions().close(&session);
    Ok(StatusCode::NO_CONTENT)
}

impl Dashboard {
    pub(crate) fn session(&self, headers: &HeaderMap) -> Result<Session, Refusal> {
        let prefix = self.cookie_prefix();
        // Other programs on this machine set cookies too, and not only in ASCII.
        let cookies =
            String::from_utf8_lossy(headers.get(header::COOKIE).map_or(&[], HeaderValue::as_bytes));
        let offered = cookies.split(';').filter_map(|cookie| cookie.trim().strip_prefix(&prefix));
        offered
            .map(|cookie| Session {
                cookie: Secret::new(cookie),
                proof: Secret::new(text(headers, PROOF)),
            })
            .find(|session| self.sessions().is_open(session, Instant::now()))
            .ok_or_else(|| signed_out("To sign in"))
    }

    /// Each instance's dashboard has a cookie of its own.
    fn cookie_prefix(&self) -> String {
        format!("hexis-{}=", self.port)
    }
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn signed_out(lead: &str) -> Refusal {
    Refusal(StatusCode::UNAUTHORIZED, "signed_out", format!("{lead}, run: hexis open"))
}
