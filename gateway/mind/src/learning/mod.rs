//! The weekly pass, its skill proposals and its digest. `docs/learning.md` describes them.

mod material;

use hexis_contract::{
    Learned, LearningStatus, Memory, MemoryStatus, ProposalAction, ProposalState, SkillProposal,
    short_id,
};
use hexis_memory::{LanguageModel, Trust};
use hexis_store::mind::Entry;
use hexis_store::{NewItem, StoreError};
use hexis_text as text;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use self::material::Material;
use crate::persona::next_state;
use crate::{Mind, MindError, Result, clip, days, log};

const LAST_PASS: &str = "learned_at";
const DUE: &str = "learning_due";
/// Forgetting a memory looks for its words in this sender's items.
const SENDER: &str = "the weekly digest";

/// What a pass goes by.
pub struct Study<'a> {
    pub model: &'a dyn LanguageModel,
    pub max_tokens: u32,
    /// The names of the skills that are installed.
    pub skills: Vec<String>,
    /// Whether a text has one of the gateway's secrets.
    pub has_secret: &'a (dyn Fn(&str) -> bool + Sync),
    pub now: Timestamp,
}

#[derive(Serialize, Deserialize)]
struct Stored(SkillProposal);

/// A memory that a digest has listed, until the user has answered.
#[derive(Serialize, Deserialize)]
struct Listed(Uuid);

impl Entry for Stored {
    const KIND: &str = "skill proposal";

    fn id(&self) -> Uuid {
        self.0.id
    }

    fn state(&self) -> String {
        self.0.state.to_string()
    }
}

impl Entry for Listed {
    const KIND: &str = "digest item";

    fn id(&self) -> Uuid {
        self.0
    }

    fn state(&self) -> String {
        "pending".to_owned()
    }
}

impl Mind {
    pub async fn learning(
        &self,
        enabled: bool,
        max_tokens: u32,
        now: Timestamp,
    ) -> Result<LearningStatus> {
        let mut view = self.store.read_mind().await?;
        let (last_pass_at, due) =
            (view.value(LAST_PASS).await?, view.value::<Timestamp>(DUE).await?);
        let pending_proposals = view.entries::<Stored>(&["pending"]).await?.len() as u64;
        let listed = view.entries::<Listed>(&[]).await?;
        drop(view);
        let digest = self.still_active(listed.into_iter().rev().map(|it| it.0).collect()).await?;
        let next_pass_at = enabled.then(|| due.unwrap_or(now).max(now));
        Ok(LearningStatus {
            enabled,
            max_tokens,
            last_pass_at,
            next_pass_at,
            pending_proposals,
            digest,
        })
    }

    /// A pass that fails is tried again the next day.
    pub async fn learn_if_due(&self, study: &Study<'_>) -> Result {
        if self.claim(DUE, days(7), study.now).await?
            && let Err(error) = self.learn(study).await
        {
            let mut transaction = self.store.change_mind().await?;
            transaction.set_value(DUE, &(study.now + days(1))).await?;
            transaction.commit().await?;
            return Err(error);
        }
        Ok(())
    }

    /// With nothing new to look at, it asks no model and sends nothing.
    pub async fn learn(&self, study: &Study<'_>) -> Result<Learned> {
        let (mut view, now) = (self.store.read_mind().await?, study.now);
        let (since, earlier) = (view.value(LAST_PASS).await?, view.entries::<Stored>(&[]).await?);
        let taken: Vec<_> =
            earlier.into_iter().map(|it| it.0.name).chain(study.skills.clone()).collect();
        let material = Material::gather(&mut view, since, taken, study).await?;
        drop(view);
        let (proposals, picked) = material.put_to_model(study).await?;
        let learned = Learned { proposals, digest: self.still_active(picked).await? };

        let mut transaction = self.store.change_mind().await?;
        for proposal in &learned.proposals {
            transaction.put_entry(&Stored(proposal.clone())).await?;
        }
        for memory in &learned.digest {
            transaction.put_entry(&Listed(memory.id.0)).await?;
        }
        if let Some(digest) = digest(&learned) {
            transaction.file_item(&digest, now).await?;
        }
        transaction.set_value(LAST_PASS, &now).await?;
        transaction.set_value(DUE, &(now + days(7))).await?;
        transaction.commit().await?;
        Ok(learned)
    }

    pub async fn skill_proposals(&self) -> Result<Vec<SkillProposal>> {
        let all = self.store.read_mind().await?.entries::<Stored>(&[]).await?;
        Ok(all.into_iter().map(|it| it.0).collect())
    }

    /// `install` is called for one that is applied. If it fails, the proposal still waits.
    pub async fn review_skill_proposal<E: From<MindError>>(
        &self,
        asked: &str,
        action: ProposalAction,
        install: impl FnOnce(&SkillProposal) -> Result<(), E>,
        now: Timestamp,
    ) -> Result<SkillProposal, E> {
        let mut transaction = self.store.change_mind().await.map_err(MindError::from)?;
        let mut stored: Stored = transaction.find_entry(asked).await.map_err(MindError::from)?;
        stored.0.state = next_state(stored.0.state, action)?;
        if stored.0.state == ProposalState::Applied {
            install(&stored.0)?;
        }
        let decided = async {
            transaction.put_entry(&stored).await?;
            log(&mut transaction, &format!("skill_{}", stored.0.state), stored.0.id, &[], now)
                .await?;
            Ok::<_, MindError>(transaction.commit().await?)
        };
        decided.await?;
        Ok(stored.0)
    }

    /// The id of the memory that a digest has listed under this code.
    pub async fn listed(&self, code: &str) -> Result<Uuid> {
        Ok(self.store.read_mind().await?.find_entry::<Listed>(code).await?.0)
    }

    /// The user has answered for it. An approved one is believed as if they had said it.
    pub async fn unlist(&self, id: Uuid, is_approved: bool) -> Result {
        let mut transaction = self.store.change_mind().await?;
        transaction.remove_entry(id).await?;
        if is_approved {
            transaction.endorse_memory(id, Trust::OPERATOR).await?;
        }
        Ok(transaction.commit().await?)
    }

    async fn still_active(&self, ids: Vec<Uuid>) -> Result<Vec<Memory>> {
        let mut memories = Vec::new();
        for id in ids {
            match self.store.find_memory(&id.to_string()).await {
                Err(StoreError::NoMemory(_)) => {}
                found => memories
                    .extend(Some(found?.shown).filter(|it| it.status == MemoryStatus::Active)),
            }
        }
        Ok(memories)
    }
}

/// Each memory is shown in its own words, and never in the model's.
fn digest(Learned { proposals, digest }: &Learned) -> Option<NewItem> {
    let mut lines = Vec::new();
    if !digest.is_empty() {
        lines.push("What the agent learned this week:".to_owned());
        lines.extend(
            digest.iter().map(|it| format!("{}  {}", short_id(it.id.0), text::escape(&it.content))),
        );
        lines.push("For each, run: hexis skills digest approve|correct|forget CODE".to_owned());
    }
    if !proposals.is_empty() {
        lines.push("Skills that it proposes:".to_owned());
        let line = |it: &SkillProposal| {
            format!(
                "{}  {}: {}",
                short_id(it.id),
                it.name,
                text::escape(&clip(&it.description, 200))
            )
        };
        lines.extend(proposals.iter().map(line));
        lines.push("To read and decide one, run: hexis skills review CODE".to_owned());
    }
    let mut marks: hexis_policy::flow::Marks = digest.iter().map(|it| it.marks).collect();
    marks.foreign |= proposals.iter().any(|it| it.foreign);
    (!lines.is_empty()).then(|| NewItem::message(SENDER, &lines.join("\n"), marks))
}
