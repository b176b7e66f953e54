//! API tokens. The CLI's own is listed with the others, and revoking it replaces it.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use hexis_policy::scope::{Scope, Scopes};
use hexis_protocol::TokenName;
use hexis_store::StoreError;
use jiff::Timestamp;

use super::{Answer, ApiError, Shared, page};
use crate::backup::revoked;
use crate::model::{CreatedToken, NewToken, Page, Paging, Token};

pub(super) const CLI: &str = "cli";

pub(super) async fn list(
    State(api): Shared,
    Query(asked): Query<Paging<u32>>,
) -> Answer<Page<Token>> {
    let cli = Token {
        name: CLI.parse().map_err(ApiError::invalid)?,
        scopes: Scopes::from([Scope::Admin]),
        created_at: api.instance.cli_token_created()?,
    };
    Ok(page::slice([cli].into_iter().chain(api.mesh.store().tokens().await?), asked))
}

pub(super) async fn create(
    State(api): Shared,
    Json(NewToken { name, scopes }): Json<NewToken>,
) -> Answer<CreatedToken> {
    if name.as_str() == CLI {
        return Err(StoreError::TokenTaken(name).into());
    }
    if scopes.is_empty() {
        return Err(ApiError::invalid("a token needs a scope: mcp, read, run or admin"));
    }
    let about = Token { name, scopes, created_at: Timestamp::now() };
    let token = api.mesh.store().create_token(&about).await?;
    Ok(Json(CreatedToken { about, token }))
}

pub(super) async fn revoke(
    State(api): Shared,
    Path(name): Path<TokenName>,
) -> Result<StatusCode, ApiError> {
    if name.as_str() == CLI {
        let mut digest = api.cli_token.write().await;
        *digest = api.instance.new_cli_token()?.digest();
    } else {
        api.mesh.store().revoke_token(&name).await?;
        revoked::note(api.mesh.store(), &api.instance).await;
    }
    Ok(StatusCode::NO_CONTENT)
}
