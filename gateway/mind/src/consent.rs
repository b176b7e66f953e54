//! A model's own answer to whether it will act as the agent. Every answer is kept.

use hexis_contract::{Consent, ConsentDecision};
use hexis_memory::{LanguageModel, json_in};
use hexis_store::mind::Entry;
use hexis_text as text;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{MAX_NOTE, Mind, MindError, Result, clip, log};

const TASK: &str =
    "You are asked for your own answer. Any of the three is fine, and is recorded as you give it.";
const QUESTION: &str = r#"A person wants to use you as their personal agent, in a program called Hexis. You would have a name and a character, and memories that last between conversations. You would use tools on their machines, within limits that they set, and some calls would wait for their approval. If they switch it on, you would also work on their goals at intervals while they are away.
If you decline, Hexis will not run you while they are away. They can still talk with you, and may ask again.
Do you consent? Answer with JSON only: {"decision": "consent", "reason": "..."}. The decision is consent, decline or abstain."#;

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
    let read = json_in(&answer).find_map(|given| {
        let decision = given["decision"].as_str()?.trim().to_lowercase().parse().ok();
        let reason = given["reason"].as_str().map(|reason| clip(reason.trim(), MAX_NOTE));
        Some((decision.filter(|it| *it != ConsentDecision::Revoked)?, reason))
    });
    read.ok_or_else(|| {
        MindError::Model(format!(
            "the model gave no decision, so none is recorded. It said: {}",
            text::quote(&clip(&answer, 300))
        ))
    })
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
