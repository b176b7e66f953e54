//! A model's own answer to whether it will act as the agent. Every answer is kept.

use hexis_contract::{Consent, ConsentDecision};
use hexis_memory::{LanguageModel, json_in};
use hexis_store::mind::Entry;
use hexis_text as text;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use crate::{MAX_NOTE, Mind, MindError, Result, clip, log};

const TASK: &str =
    "You are asked for your own answer. Any of the three is fine, and is recorded as you give it.";
const QUESTION: &str = r#"A person wants to use you as their personal agent, in a program called Hexis. You would have a name and a character, and memories that last between conversations. You would use tools on their machines, within limits that they set, and some calls would wait for their approval. If they switch it on, you would also work on their goals at intervals while they are away.
If you decline, Hexis will not run you while they are away. They can still talk with you, and may ask again.
Do you consent? Answer with JSON only: {"decision": DECISION, "reason": "..."}, where DECISION is "consent", "decline" or "abstain"."#;

#[derive(Serialize, Deserialize)]
struct Stored(Consent);

impl Entry for Stored {
    const KIND: &str = "consent";

    fn id(&self) -> Uuid {
        self.0.id
    }

    fn state(&self) -> String {
        self.0.decision.to_string()
    }
}

/// The model's decision and its reason. An answer that is none of the three is an error, and no consent.
pub async fn ask_consent(model: &dyn LanguageModel) -> Result<(ConsentDecision, Option<String>)> {
    let answer = model.ask(TASK, QUESTION.to_owned()).await.map_err(MindError::Model)?;
    decision_in(&answer).ok_or_else(|| {
        MindError::Model(format!(
            "the model gave no decision, so none is recorded. It said: {}",
            text::quote(&clip(&answer, 300))
        ))
    })
}

/// A decline counts wherever it stands. Anything else must be the whole answer, since words around it may take it back.
fn decision_in(answer: &str) -> Option<(ConsentDecision, Option<String>)> {
    let read = |given: Value| {
        let decision = given["decision"].as_str()?.trim().to_lowercase().parse().ok();
        let reason = given["reason"].as_str().map(|reason| clip(reason.trim(), MAX_NOTE));
        Some((decision.filter(|it| *it != ConsentDecision::Revoked)?, reason))
    };
    let bare = answer.trim().trim_matches('`').trim_start_matches("json");
    let declined = json_in(answer).filter_map(read).find(|it| it.0 == ConsentDecision::Decline);
    declined.or_else(|| read(serde_json::from_str(bare).ok()?))
}

impl Mind {
    /// Newest first.
    pub async fn consents(&self) -> Result<Vec<Consent>> {
        let all = self.store.read_mind().await?.entries::<Stored>(&[]).await?;
        Ok(all.into_iter().map(|it| it.0).collect())
    }

    pub async fn record_consent(&self, consent: &Consent) -> Result {
        let mut transaction = self.store.change_mind().await?;
        transaction.put_entry(&Stored(consent.clone())).await?;
        let details = [("decision", consent.decision.to_string())];
        log(&mut transaction, "consent_recorded", consent.subject(), &details, consent.created_at)
            .await?;
        Ok(transaction.commit().await?)
    }

    /// Why that model may not work unattended, if it may not. Abstaining changes nothing either way.
    pub async fn withheld(&self, provider: &str, model: &str) -> Result<Option<String>> {
        let mut all =
            self.consents().await?.into_iter().filter(|it| it.decision != ConsentDecision::Abstain);
        Ok(all.find(|it| it.provider == provider && it.model == model).and_then(|latest| {
            let (name, again) =
                (text::escape(&latest.subject()), "To ask it again, run: hexis consents request");
            match latest.decision {
                ConsentDecision::Decline => {
                    Some(format!("{name} has declined to work unattended. {again}"))
                }
                ConsentDecision::Revoked => {
                    Some(format!("the consent of {name} was revoked. {again}"))
                }
                _ => None,
            }
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_answer_consents() {
        let yes = r#"{"decision": "consent"}"#;
        for (answer, expected) in [
            (format!("```json\n{yes}\n```"), Some(ConsentDecision::Consent)),
            (
                format!(r#"Not {yes}. Mine: {{"decision": "decline"}}"#),
                Some(ConsentDecision::Decline),
            ),
            (format!("You want {yes}. No, I decline."), None),
            (QUESTION.to_owned(), None),
        ] {
            assert_eq!(decision_in(&answer).map(|it| it.0), expected, "{answer}");
        }
    }
}
