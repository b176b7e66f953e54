//! One shape for every error.

use axum::Json;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use hexis_contract::ErrorBody;
use hexis_operations::OperationError;
use hexis_text as text;

pub(crate) struct ApiError(pub OperationError);

impl From<OperationError> for ApiError {
    fn from(error: OperationError) -> Self {
        Self(error)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let OperationError { detail: error, status } = self.0;
        let status = StatusCode::from_u16(status).unwrap_or(StatusCode::SERVICE_UNAVAILABLE);
        if status.is_server_error() {
            tracing::error!("{}", text::escape(&error.message));
        }
        let challenge =
            (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, challenge, Json(ErrorBody { error })).into_response()
    }
}

/// Gives the same shape to the errors that the router and its extractors make as plain text.
pub(crate) async fn reshape(request: Request, next: Next) -> Response {
    let response = next.run(request).await;
    let is_json =
        response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    if is_json || !response.status().is_client_error() {
        return response;
    }
    let (parts, body) = response.into_parts();
    let said = axum::body::to_bytes(body, 4096).await.unwrap_or_default();
    let message = match text::escape(&String::from_utf8_lossy(&said)) {
        said if said.is_empty() => parts.status.to_string(),
        said => said,
    };
    let error = match parts.status {
        StatusCode::NOT_FOUND => OperationError::not_found(message),
        status => OperationError { status: status.as_u16(), ..OperationError::invalid(message) },
    };
    let mut response = ApiError(error).into_response();
    response
        .headers_mut()
        .extend(parts.headers.get(header::ALLOW).map(|it| (header::ALLOW, it.clone())));
    response
}
