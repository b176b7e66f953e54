//! Operators on other machines: their streams, their invites, and their revocation.

use std::io;
use std::sync::Arc;

use axum::extract::connect_info::Connected;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::serve::{IncomingStream, Listener};
use axum::{Json, Router};
use hexis_mesh::{Mesh, OperatorStream};
use hexis_protocol::{Fingerprint, JoinUrl, TokenName};
use jiff::Timestamp;
use quinn::{RecvStream, SendStream};
use tokio::io::Join;

use super::error::ApiError;
use super::{Answer, Shared, invite_expiry, page};
use crate::backup::revoked;
use crate::model::{NewOperator, Operator, OperatorInvite, Page, Paging};

/// Whose stream a request came on.
#[derive(Debug, Clone)]
pub(super) struct Afar {
    pub operator: Fingerprint,
    pub token: String,
}

struct Streams(Arc<Mesh>);

pub(crate) async fn serve(mesh: Arc<Mesh>, router: Router) {
    let _ = axum::serve(Streams(mesh), router.into_make_service_with_connect_info::<Afar>()).await;
}

pub(super) async fn list(
    State(api): Shared,
    Query(asked): Query<Paging<u32>>,
) -> Answer<Page<Operator>> {
    Ok(page::slice(api.mesh.store().operators().await?, asked))
}

pub(super) async fn invite(
    State(api): Shared,
    Json(asked): Json<NewOperator>,
) -> Answer<OperatorInvite> {
    let expires_at = invite_expiry(asked.expires_seconds)?;
    let invite = Some(api.mesh.store().invite_operator(&asked.name, expires_at).await?);
    Ok(Json(OperatorInvite { url: JoinUrl { invite, ..api.url.clone() }.to_string(), expires_at }))
}

pub(super) async fn revoke(
    State(api): Shared,
    Path(name): Path<TokenName>,
) -> Result<StatusCode, ApiError> {
    api.mesh.store().revoke_operator(&name, Timestamp::now()).await?;
    revoked::note(api.mesh.store(), &api.instance).await;
    tracing::info!("Revoked the operator {name}");
    Ok(StatusCode::NO_CONTENT)
}

impl Listener for Streams {
    type Io = Join<RecvStream, SendStream>;
    type Addr = Afar;

    async fn accept(&mut self) -> (Self::Io, Afar) {
        let OperatorStream { operator, token, io } = self.0.next_operator_stream().await;
        (io, Afar { operator, token })
    }

    fn local_addr(&self) -> io::Result<Afar> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl Connected<IncomingStream<'_, Streams>> for Afar {
    fn connect_info(stream: IncomingStream<'_, Streams>) -> Self {
        stream.remote_addr().clone()
    }
}
