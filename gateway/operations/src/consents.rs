//! Models' consent.

use hexis_brain::consent;
use hexis_contract::api::{ListConsents, RequestConsent, RevokeConsent};
use hexis_contract::{Consent, ConsentDecision, ConsentRevocation, Page};
use hexis_text as text;
use uuid::Uuid;

use crate::{Access, OperationError, Result, Setup, page};

pub async fn list(gateway: Access, ListConsents(asked): ListConsents) -> Result<Page<Consent>> {
    Ok(page::slice(gateway.mind().consents().await?, asked))
}

pub async fn request(
    setup: Access<Setup>,
    RequestConsent(asked): RequestConsent,
) -> Result<Consent> {
    let answer = consent::ask(&setup.files, asked.model.as_deref(), &setup.caller.name).await?;
    match setup.brain() {
        Some(brain) => brain.services.mind.record_consent(&answer).await?,
        None => consent::leave(&setup.files, &answer)?,
    }
    Ok(answer)
}

pub async fn revoke(gateway: Access, RevokeConsent(asked): RevokeConsent) -> Result<Consent> {
    let (ConsentRevocation { model, reason }, config) = (asked, gateway.config()?);
    let (provider, model) = consent::model_named(&config, Some(&model))?;
    let revocation = Consent {
        id: Uuid::new_v4(),
        provider: provider.to_string(),
        model: model.clone(),
        decision: ConsentDecision::Revoked,
        reason,
        by: gateway.caller.name.clone(),
        created_at: gateway.brain.now(),
    };
    // A slip in the name must not pass for a revocation.
    let is_in_use = consent::model_named(&config, None).is_ok_and(|own| own == (provider, model));
    let subject = revocation.subject();
    if !is_in_use && !gateway.mind().consents().await?.iter().any(|it| it.subject() == subject) {
        return Err(OperationError::not_found(format!(
            "{} is not in use, and was never asked",
            text::quote(&subject)
        )));
    }
    gateway.mind().record_consent(&revocation).await?;
    Ok(revocation)
}
