//! The agent's self, and changes to it.

use hexis_contract::api::{
    CancelReplacement, ListProposals, ListReplacements, RevertReplacement, ReviewProposal,
    ShowPersona, VouchForPersona,
};
use hexis_contract::{Page, Paging, Persona, Proposal, ProposalQuery, Replacement};

use crate::{Access, Result, page};

pub async fn show(gateway: Access, ShowPersona(): ShowPersona) -> Result<Persona> {
    Ok(gateway.mind().persona(&gateway.config()?.card, gateway.brain.now()).await?)
}

pub async fn vouch(gateway: Access, VouchForPersona(read): VouchForPersona) -> Result<Persona> {
    gateway.mind().vouch(&read.digests, &gateway.config()?.card, gateway.brain.now()).await?;
    show(gateway, ShowPersona()).await
}

pub async fn proposals(
    gateway: Access,
    ListProposals(asked): ListProposals,
) -> Result<Page<Proposal>> {
    let ProposalQuery { status, limit, cursor } = asked;
    let all = gateway.mind().proposals().await?.into_iter();
    Ok(page::slice(
        all.filter(|it| status.is_none_or(|state| it.state == state)),
        Paging { limit, cursor },
    ))
}

pub async fn review(
    gateway: Access,
    ReviewProposal(id, review): ReviewProposal,
) -> Result<Proposal> {
    Ok(gateway
        .mind()
        .review_proposal(&id, review.action, &gateway.config()?.card, gateway.brain.now())
        .await?)
}

pub async fn replacements(
    gateway: Access,
    ListReplacements(asked): ListReplacements,
) -> Result<Page<Replacement>> {
    Ok(page::slice(gateway.mind().replacements().await?, asked))
}

pub async fn cancel(
    gateway: Access,
    CancelReplacement(id, why): CancelReplacement,
) -> Result<Replacement> {
    Ok(gateway.mind().cancel_replacement(&id, &why.rationale, gateway.brain.now()).await?)
}

pub async fn revert(
    gateway: Access,
    RevertReplacement(id, why): RevertReplacement,
) -> Result<Replacement> {
    let (card, by) = (gateway.config()?.card, &gateway.caller.name);
    Ok(gateway
        .mind()
        .revert_replacement(&id, &why.rationale, by, &card, gateway.brain.now())
        .await?)
}
