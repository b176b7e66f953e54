//! The files in `web/`, which are served as they are written.

use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

use crate::Refusal;

/// Each file's path and text, listed by `build.rs`.
const FILES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/files.rs"));

pub async fn serve(uri: Uri) -> Result<Response, Refusal> {
    let path = if uri.path() == "/" { "/index.html" } else { uri.path() };
    let found = FILES.iter().find(|(name, _)| *name == path);
    let (_, text) =
        found.ok_or(Refusal(StatusCode::NOT_FOUND, "not_found", "there is no such page".into()))?;
    let kind = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Ok(([(header::CONTENT_TYPE, kind)], *text).into_response())
}
