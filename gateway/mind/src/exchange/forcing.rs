//! Whether an operator's signature may stand in for the agent's answer.

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_contract::{
    OPERATOR_KEY, OVERRIDE_PHRASE, OverridePayload, OverrideReason, Replacement,
    ReplacementState as State,
};
use hexis_hmx::{Override, Scope, sha256};
use hexis_store::mind::{Evidence, MindTransaction};

use super::replacement::{Replacing, Request};
use crate::{MindError, Result, note};

/// So many failed beats in a row make an agent unresponsive.
const FAILED_BEATS: u64 = 3;

/// What the reason for an override is held against.
#[derive(Debug, Clone, Copy, Default)]
pub struct AgentState {
    /// Its heartbeat is off.
    pub is_paused: bool,
    /// It has no model that it may use.
    pub is_terminated: bool,
}

pub(super) struct Forced {
    pub payload: OverridePayload,
    /// `None` only in a dry run.
    pub signature: Option<String>,
    pub operator_identity: Option<String>,
    reason: OverrideReason,
    evidence: String,
}

pub(super) async fn authorise(
    Replacing { asked, source, into }: &Replacing<'_>,
    view: &mut MindTransaction<'_>,
    requests: &[Request],
    rationale: &str,
) -> Result<Forced> {
    let (invalid, refused) = (MindError::Invalid, |why: &str| MindError::Refused(why.to_owned()));
    if asked.override_acknowledgement.as_deref() != Some(OVERRIDE_PHRASE) {
        return Err(invalid(format!(
            "an override needs exactly this acknowledgement: {OVERRIDE_PHRASE}"
        )));
    }
    let reason = asked
        .override_reason_code
        .ok_or_else(|| invalid("an override needs a reason code".to_owned()))?;
    let evidence = note("a reference to evidence", asked.override_evidence_ref.as_deref())?;
    if !is_reference(&evidence) {
        return Err(invalid(
            "the evidence is written scheme:value, such as report:incident-12".to_owned(),
        ));
    }
    let identity = asked.operator_identity.as_deref().filter(|it| !it.trim().is_empty());
    let operator_identity =
        identity.map(|it| note("an operator's identity", Some(it))).transpose()?;
    let anchor = into.anchor.as_ref();
    let anchor = anchor
        .ok_or_else(|| invalid(format!("an override needs a public key in {OPERATOR_KEY}")))?;

    let earlier = view.entries::<Request>(&[]).await?;
    let is_about = |known: &Request, new: &Request| {
        known.shown.section == new.shown.section
            && (known.shown.imported_digest == new.shown.imported_digest
                || known.source.export_id == source.export_id)
    };
    let has_met = |states: &[State]| {
        let met = |new: &Request| {
            earlier.iter().any(|it| states.contains(&it.shown.state) && is_about(it, new))
        };
        requests.iter().any(met)
    };
    if has_met(&[State::Refused, State::ModificationRequested]) {
        return Err(refused(
            "the agent has refused this replacement or asked for changes, and no override overrules that",
        ));
    }
    let is_failing = view.count(Evidence::FailedBeatsInARow).await? >= FAILED_BEATS;
    let untrue = match reason {
        OverrideReason::AgentPaused if !into.agent.is_paused => {
            Some("the agent is not paused: its heartbeat is on")
        }
        OverrideReason::AgentTerminated if !into.agent.is_terminated => {
            Some("the agent is not terminated: it has a model that it may use")
        }
        OverrideReason::AgentUnresponsive if !is_failing && !has_met(&[State::TimedOut]) => Some(
            "the agent is not unresponsive: its beats do not fail, and no such request has timed out",
        ),
        _ => None,
    };
    untrue.map_or(Ok(()), |why| Err(refused(why)))?;

    let scope = |Request {
                     shown: Replacement { section, local_digest, imported_digest, .. },
                     ..
                 }: &Request| Scope {
        section: *section,
        local_digest_v1: local_digest.clone(),
        imported_digest_v1: imported_digest.clone(),
    };
    let scopes = requests.iter().map(scope).collect();
    let signed = Override {
        operator_identity: operator_identity.as_deref(),
        evidence: &evidence,
        reason,
        rationale,
        scopes,
        source,
    }
    .payload();
    let payload_sha256 = sha256(&signed);
    match &asked.operator_signature {
        None if !asked.dry_run => {
            return Err(invalid(
                "an override needs a signature of the payload that a dry run shows".to_owned(),
            ));
        }
        Some(signature) if !anchor.has_signed(&signed, signature) => {
            return Err(refused(
                "the signature is not the operator key's for this payload. After any change to the \
                 request or to the section, sign the payload of a new dry run",
            ));
        }
        _ if earlier.iter().any(|it| it.payload.as_ref() == Some(&payload_sha256)) => {
            return Err(refused(
                "that override was used once. Another needs a new rationale and a new signature",
            ));
        }
        _ => {}
    }
    let payload = OverridePayload {
        payload_base64: BASE64_STANDARD.encode(signed),
        payload_sha256,
        trust_anchor_id: anchor.fingerprint(),
    };
    Ok(Forced {
        payload,
        signature: asked.operator_signature.clone(),
        operator_identity,
        reason,
        evidence,
    })
}

impl Forced {
    /// For both kinds of audit.
    pub fn details(&self) -> Vec<(&'static str, String)> {
        vec![
            ("override_reason_code", self.reason.to_string()),
            ("override_evidence_ref", self.evidence.clone()),
            ("override_payload_sha256", self.payload.payload_sha256.clone()),
            ("override_trust_anchor_id", self.payload.trust_anchor_id.clone()),
        ]
    }
}

fn is_reference(text: &str) -> bool {
    text.split_once(':').is_some_and(|(scheme, value)| {
        scheme.starts_with(|it: char| it.is_ascii_alphabetic())
            && scheme.chars().all(|it| it.is_ascii_alphanumeric() || "+.-".contains(it))
            && !value.trim().is_empty()
    })
}
