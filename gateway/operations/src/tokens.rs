//! API tokens. The CLI's own is listed with the others, and revoking it replaces it.

use hexis_contract::api::{CreateToken, ListTokens, RevokeToken};
use hexis_contract::{CreatedToken, NewToken, Page, Token};
use hexis_policy::scope::{Scope, Scopes};
use hexis_store::StoreError;
use jiff::Timestamp;

use crate::caller::CLI;
use crate::{Access, OperationError, Result, page};

pub async fn list(gateway: Access, ListTokens(asked): ListTokens) -> Result<Page<Token>> {
    let cli = Token {
        name: CLI.parse().map_err(OperationError::invalid)?,
        scopes: Scopes::from([Scope::Admin]),
        created_at: gateway.setup.instance.cli_token_created()?,
    };
    Ok(page::slice([cli].into_iter().chain(gateway.store.tokens().await?), asked))
}

pub async fn create(
    gateway: Access,
    CreateToken(NewToken { name, scopes }): CreateToken,
) -> Result<CreatedToken> {
    if name.as_str() == CLI {
        return Err(StoreError::TokenTaken(name).into());
    }
    if scopes.is_empty() {
        return Err(OperationError::invalid("a token needs a scope: mcp, read, run or admin"));
    }
    let about = Token { name, scopes, created_at: Timestamp::now() };
    let token = gateway.store.create_token(&about).await?;
    Ok(CreatedToken { about, token })
}

pub async fn revoke(gateway: Access, RevokeToken(name): RevokeToken) -> Result {
    if name.as_str() == CLI {
        let mut digest = gateway.cli_token.write().await;
        *digest = gateway.setup.instance.new_cli_token()?.digest();
    } else {
        gateway.store.revoke_token(&name).await?;
        gateway.note_revoked().await;
    }
    Ok(())
}
