//! A browser's request, passed on to the API under a token that the browser never sees.

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use hexis_contract::MAX_ATTACHED;
use hexis_protocol::limits::MAX_FRAME;

use crate::answers::Answer;
use crate::{Dashboard, Refusal, Shared, Upstream, text};

/// How soon a stream ends after its session has.
const RECHECK: Duration = Duration::from_secs(1);

pub async fn relay(State(dashboard): Shared, request: Request) -> Result<Response, Refusal> {
    let session = dashboard.session(request.headers())?;
    let (head, body) = request.into_parts();
    let (body, media_type) = take_body(&head, body).await?;
    let sent = send(Arc::clone(&dashboard), head.clone(), session.clone(), body, media_type);
    let key = text(&head.headers, "idempotency-key");
    if !key.is_empty() {
        let age = text(&head.headers, "hexis-first-sent-ms-ago").parse().unwrap_or_default();
        if dashboard.answers.may_have_lost(&session, key, Duration::from_millis(age)) {
            return Err(Refusal::cut_off("the dashboard was restarted"));
        }
        let answer = dashboard.answers.once(&session, key, async { whole(sent.await?).await });
        return Ok(answer.await?.into_response());
    }

    let answer = sent.await?;
    let (status, kind) = (answer.status(), answer.headers().get(header::CONTENT_TYPE).cloned());
    if status == StatusCode::OK && kind.as_ref().is_some_and(|kind| kind == "application/json") {
        return Ok(unless_known(whole(answer).await?, text(&head.headers, "if-none-match")));
    }
    // The reader of a stream that ends early must not take a part for the whole.
    let revoked = futures_util::stream::once(async move {
        while dashboard.session(&head.headers).is_ok() {
            tokio::time::sleep(RECHECK).await;
        }
        Some(Err(std::io::Error::other("the session has ended")))
    });
    // A browser that hangs up drops this, and so the gateway learns of it.
    let pieces = answer.bytes_stream().map(|piece| Some(piece.map_err(std::io::Error::other)));
    let pieces =
        futures_util::stream::select(pieces.chain(futures_util::stream::iter([None])), revoked);
    let body = Body::from_stream(pieces.scan((), |(), piece| std::future::ready(piece)));
    Ok((status, kind.map(|kind| [(header::CONTENT_TYPE, kind)]), body).into_response())
}

async fn take_body(head: &Parts, body: Body) -> Result<(reqwest::Body, &'static str), Refusal> {
    let segments: Vec<_> = head.uri.path().split('/').skip(2).collect();
    let most = match (&head.method, &segments[..]) {
        // These may be large, so they are passed on as they come. If the browser breaks off, so
        // does this request, and the gateway takes no part for the whole.
        (
            &Method::PUT,
            ["jobs", _, "stdin"] | ["nodes", _, "file"] | ["documents" | "import" | "contacts"],
        ) => {
            let body = reqwest::Body::wrap_stream(body.into_data_stream());
            return Ok((body, "application/octet-stream"));
        }
        (&Method::POST, ["turns"]) => MAX_ATTACHED * 3 / 2,
        _ => MAX_FRAME,
    };
    let too_large = |_| {
        let why = format!("a request takes at most {} MiB", most >> 20);
        Refusal(StatusCode::PAYLOAD_TOO_LARGE, "invalid", why)
    };
    Ok((to_bytes(body, most).await.map_err(too_large)?.into(), "application/json"))
}

async fn send(
    dashboard: Arc<Dashboard>,
    head: Parts,
    session: String,
    body: reqwest::Body,
    media_type: &str,
) -> Result<reqwest::Response, Refusal> {
    let finder = Arc::clone(&dashboard);
    let found =
        tokio::task::spawn_blocking(move || (finder.find)()).await.map_err(Refusal::away)?;
    let Upstream { origin, authorization } = found.map_err(Refusal::away)?;
    let path = head.uri.path_and_query().map_or("", |path| path.as_str());
    let request = (dashboard.client.request(head.method, format!("{origin}{path}")).body(body))
        .header(header::AUTHORIZATION, authorization)
        .header(header::CONTENT_TYPE, media_type)
        .header("hexis-session", session);
    request.send().await.map_err(|error| match error.is_connect() {
        true => Refusal::away("the gateway does not answer. See: hexis logs"),
        false => Refusal::cut_off(error),
    })
}

async fn whole(answer: reqwest::Response) -> Result<Answer, Refusal> {
    Ok(Answer(answer.status(), answer.bytes().await.map_err(Refusal::cut_off)?))
}

/// A page asks for the same things again and again, and mostly they have not changed.
fn unless_known(answer: Answer, known: &str) -> Response {
    let mut hasher = DefaultHasher::new();
    hasher.write(&answer.1);
    let tag = format!("W/\"{:x}\"", hasher.finish());
    if tag == known {
        return StatusCode::NOT_MODIFIED.into_response();
    }
    ([(header::ETAG, tag)], answer).into_response()
}
