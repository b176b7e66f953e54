//! Which requests are served at all: those from the dashboard's own pages, on loopback or on its route.

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::{Dashboard, Refusal, Route, Shared, pages, text};

const HEADERS: [(&str, &str); 8] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; \
         media-src blob:; manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'; trusted-types worker",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    // Otherwise nginx holds a stream back until its buffer is full.
    ("x-accel-buffering", "no"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub async fn screen(State(dashboard): Shared, request: Request, next: Next) -> Response {
    let mut source = request.headers().clone();
    // The page's own files hold no secret, and behind an unnamed proxy they show what to do.
    if pages::has(request.uri()) {
        source.remove(header::ORIGIN);
    }
    let mut response = match dashboard.check_source(&source) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    let headers = HEADERS
        .map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value)));
    response.headers_mut().extend(headers);
    response
}

impl Dashboard {
    /// Host stops DNS rebinding, and Origin every other page. Any port may be in Host, since an ssh
    /// tunnel changes it. A proxy may pass its own name on as Host, or put loopback there.
    fn check_source(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let refuse = |why: &str| Err(Refusal(StatusCode::FORBIDDEN, "forbidden", why.to_owned()));
        if headers.contains_key("tailscale-funnel-request") {
            return refuse("the dashboard takes no request from the internet");
        }
        let host = text(headers, header::HOST.as_str());
        let name = host.parse::<Authority>().map(|it| it.host().to_owned()).unwrap_or_default();
        let is_loopback = matches!(&*name, "127.0.0.1" | "localhost" | "[::1]");
        let all_from = |own: String| headers.get_all(header::ORIGIN).iter().all(|it| *it == own);
        if is_loopback && all_from(format!("http://{host}")) {
            return Ok(());
        }
        match Route::read(&self.folder).map_err(Refusal::broken)? {
            Some(Route { host, .. })
                if (is_loopback || host.is_named(&name)) && all_from(host.origin()) =>
            {
                Ok(())
            }
            _ => refuse(
                "another Host or Origin is refused. For an HTTPS proxy of your own, run: \
                 hexis tunnel start --host HOST",
            ),
        }
    }
}
