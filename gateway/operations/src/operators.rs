//! Operators on other machines: their streams, their invites, and their revocation.

use hexis_contract::api::{InviteOperator, ListOperators, RevokeOperator};
use hexis_contract::{Operator, OperatorInvite, Page};
use hexis_protocol::JoinUrl;
use jiff::Timestamp;

use crate::time::invite_expiry;
use crate::{Access, Result, page};

pub async fn list(gateway: Access, ListOperators(asked): ListOperators) -> Result<Page<Operator>> {
    Ok(page::slice(gateway.store.operators().await?, asked))
}

pub async fn invite(
    gateway: Access,
    InviteOperator(asked): InviteOperator,
) -> Result<OperatorInvite> {
    let expires_at = invite_expiry(asked.expires_seconds)?;
    let invite = Some(gateway.store.invite_operator(&asked.name, expires_at).await?);
    Ok(OperatorInvite { url: JoinUrl { invite, ..gateway.url.clone() }.to_string(), expires_at })
}

pub async fn revoke(gateway: Access, RevokeOperator(name): RevokeOperator) -> Result {
    gateway.store.revoke_operator(&name, Timestamp::now()).await?;
    gateway.note_revoked().await;
    tracing::info!("Revoked the operator {name}");
    Ok(())
}
