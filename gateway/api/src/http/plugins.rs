//! The plugins, and their own routes.

use axum::body::{Body, to_bytes};
use axum::extract::{Query, Request, State};
use axum::http::{HeaderName, StatusCode, header};
use axum::response::Response;
use axum::{Extension, Json};
use hexis_plugins::{MAX_BODY, Report};
use hexis_policy::scope::Scope;
use percent_encoding::percent_decode_str;

use super::guard::Bearer;
use super::{Answer, ApiError, Shared, page};
use crate::model::{NewPlugin, Page, Paging, PluginFile};

/// Credentials, and what describes a connection and not a message.
const NOT_PASSED: [HeaderName; 5] = [
    header::AUTHORIZATION,
    header::COOKIE,
    header::SET_COOKIE,
    header::CONNECTION,
    header::TRANSFER_ENCODING,
];

pub(super) async fn list(
    State(api): Shared,
    Query(asked): Query<Paging<u32>>,
) -> Json<Page<Report>> {
    page::slice(api.brain.plugins().roster().await.reports.iter().cloned(), asked)
}

pub(super) async fn reload(
    State(api): Shared,
    Query(asked): Query<Paging<u32>>,
) -> Json<Page<Report>> {
    page::slice(api.brain.plugins().reload().await.reports.iter().cloned(), asked)
}

pub(super) async fn create(State(api): Shared, Json(new): Json<NewPlugin>) -> Answer<PluginFile> {
    Ok(Json(PluginFile {
        path: api.brain.files().plugins().create(&new.name).map_err(ApiError::invalid)?,
    }))
}

/// Takes only what no built-in route has matched.
pub(super) async fn forward(
    State(api): Shared,
    Extension(bearer): Extension<Bearer>,
    request: Request,
) -> Result<Response, ApiError> {
    let ((head, body), roster) = (request.into_parts(), api.brain.plugins().roster().await);
    let (method, path) = (head.method.as_str(), head.uri.path());
    let route = roster.route(method, &percent_decode_str(path).decode_utf8_lossy());
    let route = route.ok_or_else(|| ApiError::not_found(StatusCode::NOT_FOUND))?;
    bearer.require(if head.method.is_safe() { Scope::Read } else { Scope::Run })?;
    let body = to_bytes(body, MAX_BODY).await.map_err(|_| {
        let message = format!("a plugin's route takes at most {} MiB", MAX_BODY >> 20);
        ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "invalid", message)
    })?;
    let passed = head.headers.iter().filter(|(name, _)| !NOT_PASSED.contains(name));
    let headers =
        passed.filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?))).collect();
    let query = head.uri.query().unwrap_or_default();
    let request = hexis_plugins::Request { method, path, query, headers, body: &body };

    let patience = api.brain.files().load()?.settings.tools.timeout_s;
    let answer = route.serve(request, patience.duration()).await.map_err(ApiError::upstream)?;
    // A plugin's page must not act with the rights of the API's origin.
    let mut response = Response::builder()
        .status(answer.status)
        .header(header::CONTENT_SECURITY_POLICY, "sandbox allow-scripts")
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    for (name, value) in answer.headers {
        if !NOT_PASSED.iter().any(|kept| kept == name.as_str())
            && header::CONTENT_LENGTH != name.as_str()
        {
            response = response.header(name, value);
        }
    }
    response.body(Body::from(answer.body)).map_err(ApiError::upstream)
}
