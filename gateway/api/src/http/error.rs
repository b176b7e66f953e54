//! One shape for every error.

use axum::Json;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use hexis_brain::BrainError;
use hexis_brain::config::ConfigError;
use hexis_files::FileError;
use hexis_mesh::MeshError;
use hexis_store::StoreError;
use hexis_text as text;

use crate::model::{ErrorBody, ErrorDetail};

#[derive(Debug)]
pub(crate) struct ApiError {
    status: StatusCode,
    code: &'static str,
    message: String,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &'static str, message: impl ToString) -> Self {
        Self { status, code, message: message.to_string() }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, "invalid", message)
    }

    pub fn not_found(message: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    pub fn unavailable(message: impl ToString) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", message)
    }

    /// A plugin or an MCP server failed.
    pub fn upstream(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_GATEWAY, "upstream", message)
    }

    pub fn conflict(code: &'static str, message: impl ToString) -> Self {
        Self::new(StatusCode::CONFLICT, code, message)
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        use StoreError::*;
        match error {
            Full => Self::new(StatusCode::INSUFFICIENT_STORAGE, "disk_full", error),
            Unavailable(_) | CannotOpen { .. } | Newer { .. } | InUse | Misfit(_) => {
                Self::unavailable(error)
            }
            NoNode(_) | NoPairing(_) | NoJob(_) | NoMemory(_) | NoToken(_) | NoConversation(_)
            | NoCall(_) | NoGrant(_) | NoGoal(_) | NoSchedule(_) | NoItem(_) | NoOperator(_) => {
                Self::not_found(error)
            }
            Beating | BeatOver | Exhausted { .. } => Self::conflict("busy", error),
            TooManyTags => Self::invalid(error),
            NoEntry(_) => Self::conflict("damaged", error),
            Revoked(_) => Self::conflict("revoked", error),
            Ambiguous { .. } => Self::conflict("ambiguous", error),
            NameTaken(_) | TokenTaken(_) | OperatorTaken(_) => Self::conflict("name_taken", error),
            Decided { .. } | CallDecided { .. } | ItemClosed => Self::conflict("decided", error),
        }
    }
}

impl From<MeshError> for ApiError {
    fn from(error: MeshError) -> Self {
        use MeshError::*;
        match error {
            Store(error) => error.into(),
            OverLimit(_) | NoInput(_) => Self::invalid(error),
            Offline(_) => Self::conflict("offline", error),
            Refused { .. } | NotOffered { .. } | AliasNotOffered { .. } => {
                Self::conflict("refused", error)
            }
            AwaitsApproval { .. } | Denied { .. } => Self::conflict("not_approved", error),
            KeyReused(_) => Self::conflict("key_reused", error),
        }
    }
}

impl From<BrainError> for ApiError {
    fn from(error: BrainError) -> Self {
        use BrainError::*;
        match error {
            Store(error) => error.into(),
            Mesh(error) => error.into(),
            Config(error) => error.into(),
            Invalid(_) | Private => Self::invalid(error),
            Busy => Self::conflict("busy", error),
            NoQuestion | NoTool(_) => Self::not_found(error),
            Server(_) => Self::upstream(error),
        }
    }
}

impl From<ConfigError> for ApiError {
    fn from(error: ConfigError) -> Self {
        use ConfigError::*;
        match error {
            NoSetting { .. } | NoServer(_) => Self::not_found(error),
            BadValue { .. } | BadKey(_) | NoSecret { .. } | Server(_) => Self::invalid(error),
            _ => Self::conflict("not_set_up", error),
        }
    }
}

impl From<FileError> for ApiError {
    fn from(error: FileError) -> Self {
        Self::unavailable(error)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        if self.status.is_server_error() {
            tracing::error!("{}", text::escape(&self.message));
        }
        let error = ErrorDetail { code: self.code.to_owned(), message: self.message };
        let challenge = (self.status == StatusCode::UNAUTHORIZED)
            .then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (self.status, challenge, Json(ErrorBody { error })).into_response()
    }
}

/// Gives the same shape to the errors that the router and its extractors make as plain text.
pub(super) async fn reshape(request: Request, next: Next) -> Response {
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
    let code = if parts.status == StatusCode::NOT_FOUND { "not_found" } else { "invalid" };
    let mut response = ApiError::new(parts.status, code, message).into_response();
    response
        .headers_mut()
        .extend(parts.headers.get(header::ALLOW).map(|it| (header::ALLOW, it.clone())));
    response
}
