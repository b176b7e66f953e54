//! The plugins' own routes.

use std::sync::Arc;

use axum::Extension;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderName, StatusCode, header};
use axum::response::Response;
use hexis_operations::plugins::{self, MAX_BODY};
use hexis_operations::{Caller, Gateway, OperationError};
use hexis_policy::scope::Scope;
use percent_encoding::percent_decode_str;

use crate::error::ApiError;

/// Credentials, and what describes a connection and not a message.
const NOT_PASSED: [HeaderName; 5] = [
    header::AUTHORIZATION,
    header::COOKIE,
    header::SET_COOKIE,
    header::CONNECTION,
    header::TRANSFER_ENCODING,
];

/// Takes only what no built-in route has matched.
pub(crate) async fn forward(
    State(gateway): State<Arc<Gateway>>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Result<Response, ApiError> {
    let (head, body) = request.into_parts();
    let (method, path) = (head.method.as_str(), head.uri.path());
    let decoded = percent_decode_str(path).decode_utf8_lossy();
    if !gateway.has_plugin_route(method, &decoded).await {
        return Err(OperationError::not_found(StatusCode::NOT_FOUND).into());
    }
    caller.require(if head.method.is_safe() { Scope::Read } else { Scope::Run })?;
    let body = to_bytes(body, MAX_BODY).await.map_err(|_| {
        let message = format!("a plugin's route takes at most {} MiB", MAX_BODY >> 20);
        OperationError::too_large(message)
    })?;
    let passed = head.headers.iter().filter(|(name, _)| !NOT_PASSED.contains(name));
    let headers =
        passed.filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?))).collect();
    let query = head.uri.query().unwrap_or_default();
    let request = plugins::Request { method, path, query, headers, body: &body };

    let answer = gateway.serve_plugin_route(&decoded, request).await?;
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
    Ok(response.body(Body::from(answer.body)).map_err(OperationError::upstream)?)
}
