//! A browser's request, passed on to the API under a token that the browser never sees.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use hexis_protocol::limits::MAX_FRAME;

use crate::{Refusal, Shared, Upstream};

pub async fn relay(State(dashboard): Shared, request: Request) -> Result<Response, Refusal> {
    dashboard.session(request.headers())?;
    let (head, body) = request.into_parts();
    let too_large = |_| {
        Refusal(StatusCode::PAYLOAD_TOO_LARGE, "invalid", "a request takes at most 1 MiB".into())
    };
    let (body, media_type) = if is_upload(&head.method, head.uri.path()) {
        // If the browser breaks off, so does this request, and the gateway takes no part for the whole.
        (reqwest::Body::wrap_stream(body.into_data_stream()), "application/octet-stream")
    } else {
        (to_bytes(body, MAX_FRAME).await.map_err(too_large)?.into(), "application/json")
    };

    let finder = Arc::clone(&dashboard);
    let found = tokio::task::spawn_blocking(move || (finder.find)()).await.map_err(away)?;
    let Upstream { origin, authorization } = found.map_err(away)?;
    let path = head.uri.path_and_query().map_or("", |path| path.as_str());
    let request = dashboard.client.request(head.method, format!("{origin}{path}")).body(body);
    let request = request
        .header(header::AUTHORIZATION, authorization)
        .header(header::CONTENT_TYPE, media_type);
    let answer =
        request.send().await.map_err(|_| away("the gateway does not answer. See: hexis logs"))?;

    let (status, kind) = (answer.status(), answer.headers().get(header::CONTENT_TYPE).cloned());
    // A browser that hangs up drops this, and so the gateway learns of it.
    let pieces = stream::try_unfold(answer, async |mut answer| {
        answer.chunk().await.map(|piece| piece.map(|piece| (piece, answer)))
    });
    Ok((status, kind.map(|kind| [(header::CONTENT_TYPE, kind)]), Body::from_stream(pieces))
        .into_response())
}

/// A job's stdin and a file for a share have no limit, so they are passed on as they come.
fn is_upload(method: &Method, path: &str) -> bool {
    let segments: Vec<_> = path.split('/').collect();
    method == Method::PUT
        && matches!(segments[..], ["", "api", "jobs", _, "stdin"] | ["", "api", "nodes", _, "file"])
}

fn away(why: impl ToString) -> Refusal {
    Refusal(StatusCode::BAD_GATEWAY, "away", why.to_string())
}
