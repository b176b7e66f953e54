//! An operator's signed word that a section is to be replaced without the agent's.

use base64::prelude::{BASE64_STANDARD, Engine};
use ed25519_dalek::pkcs8::DecodePublicKey;
use ed25519_dalek::{Signature, VerifyingKey};
use hexis_contract::{OVERRIDE_PHRASE, OverrideReason, Protected};
use serde::Serialize;
use serde_json::json;

use crate::{Source, canonical, sha256};

/// All that a signature covers. Its texts are trimmed.
pub struct Override<'a> {
    pub operator_identity: Option<&'a str>,
    pub evidence: &'a str,
    pub reason: OverrideReason,
    pub rationale: &'a str,
    pub scopes: Vec<Scope>,
    pub source: &'a Source,
}

#[derive(Debug, Clone, Serialize)]
pub struct Scope {
    pub section: Protected,
    pub local_digest_v1: String,
    pub imported_digest_v1: String,
}

/// The key whose signatures count.
pub struct TrustAnchor(VerifyingKey);

impl Override<'_> {
    /// The very bytes that are signed.
    pub fn payload(mut self) -> String {
        self.scopes.sort_by_key(|scope| scope.section.to_string());
        canonical(&json!({
            "action": "hmx_operator_override_v1",
            "acknowledgement": OVERRIDE_PHRASE,
            "operator_identity": self.operator_identity,
            "override_evidence_ref": self.evidence,
            "override_reason_code": self.reason,
            "rationale": self.rationale,
            "replacement_scope": self.scopes,
            "source": self.source,
        }))
    }
}

impl TrustAnchor {
    /// From PEM, or from the base64 of its 32 bytes.
    pub fn parse(text: &str) -> Option<Self> {
        let raw = || BASE64_STANDARD.decode(text.trim()).ok()?.as_slice().try_into().ok();
        VerifyingKey::from_public_key_pem(text.trim()).ok().or_else(raw).map(Self)
    }

    pub fn fingerprint(&self) -> String {
        format!("ed25519:sha256:{}", sha256(self.0.as_bytes()))
    }

    pub fn has_signed(&self, payload: &str, signature: &str) -> bool {
        // The program `base64` breaks its lines.
        let encoded: String = signature.split_whitespace().collect();
        let bytes = BASE64_STANDARD.decode(encoded.trim_start_matches("ed25519:"));
        let signature = bytes.ok().and_then(|bytes| Signature::from_slice(&bytes).ok());
        signature.is_some_and(|it| self.0.verify_strict(payload.as_bytes(), &it).is_ok())
    }
}
