//! Who may call: a token on this machine within its scopes, or an operator on another.

use std::net::IpAddr;

use axum::Extension;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use hexis_policy::scope::{self, Scope, Scopes};
use hexis_protocol::Secret;
use hexis_store::on_behalf_of;

use super::operators::Afar;
use super::tokens::CLI;
use super::{Api, ApiError, Shared};

/// Whose token a request carries.
#[derive(Clone)]
pub(super) struct Bearer {
    pub name: String,
    /// Whether it is an operator on another machine.
    pub is_remote: bool,
    scopes: Scopes,
}

impl Bearer {
    pub fn require(&self, needed: Scope) -> Result<(), ApiError> {
        scope::allows(&self.scopes, needed).then_some(()).ok_or_else(|| {
            forbidden(&format!(
                "this needs the scope {needed}. Run: hexis tokens create NAME --scope {needed}"
            ))
        })
    }
}

pub(super) async fn authenticate(
    State(api): Shared,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    check_source(request.headers())?;
    let bearer =
        bearer(&api, request.headers(), request.extensions().get()).await?.ok_or_else(|| {
            let message =
                "send `Authorization: Bearer TOKEN` with a token from `hexis tokens create`";
            ApiError::new(StatusCode::UNAUTHORIZED, "unauthorized", message)
        })?;
    let actor = bearer.name.clone();
    request.extensions_mut().insert(bearer);
    // An MCP client cancels its call by hanging up.
    if request.uri().path() == super::mcp::PATH {
        return Ok(next.run(request).await);
    }
    // As a task of its own, a handler is not dropped between a commit and what must follow it
    // when its client hangs up.
    tokio::spawn(on_behalf_of(actor, next.run(request))).await.map_err(ApiError::unavailable)
}

pub(super) async fn authorise(
    State(needed): State<Scope>,
    Extension(bearer): Extension<Bearer>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    bearer.require(needed)?;
    Ok(next.run(request).await)
}

/// Keeps web pages out: Host stops DNS rebinding, and Origin stops every other page, also one on
/// another loopback port. Any port may be in Host, since a tunnel changes it.
fn check_source(headers: &HeaderMap) -> Result<(), ApiError> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let is_loopback = host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    });
    if !is_loopback {
        return Err(forbidden("the Host header must name a loopback address, such as 127.0.0.1"));
    }
    if headers.get_all(header::ORIGIN).iter().any(|origin| *origin != format!("http://{host}")) {
        return Err(forbidden("a request from another Origin is refused"));
    }
    Ok(())
}

async fn bearer(
    api: &Api,
    headers: &HeaderMap,
    afar: Option<&ConnectInfo<Afar>>,
) -> Result<Option<Bearer>, ApiError> {
    let offered =
        headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let Some((_, token)) = offered.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
    else {
        return Ok(None);
    };
    // Digests are compared, so the time that it takes tells nothing of a token.
    let secret = Secret::new(token.trim());
    if let Some(ConnectInfo(afar)) = afar {
        let operator = api.mesh.store().operator(afar.operator).await?;
        let operator =
            operator.filter(|operator| !operator.revoked && secret.digest() == afar.token);
        return Ok(operator.map(|it| Bearer {
            name: it.actor(),
            is_remote: true,
            scopes: Scopes::from([Scope::Admin]),
        }));
    }
    if secret.digest() == *api.cli_token.read().await {
        return Ok(Some(Bearer {
            name: CLI.to_owned(),
            is_remote: false,
            scopes: Scopes::from([Scope::Admin]),
        }));
    }
    let token = api.mesh.store().token_for(&secret).await?;
    Ok(token.map(|token| Bearer {
        name: token.name.to_string(),
        is_remote: false,
        scopes: token.scopes,
    }))
}

fn forbidden(message: &str) -> ApiError {
    ApiError::new(StatusCode::FORBIDDEN, "forbidden", message)
}
