//! The weekly pass, its digest and its skill proposals.

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_contract::api::{
    AnswerDigest, CorrectMemory, LearnNow, ListSkillProposals, ReviewSkillProposal, ShowLearning,
};
use hexis_contract::{
    Correction, DigestAnswer, ErrorCode, Learned, LearningStatus, Memory, Page, Paging,
    ProposalQuery, SkillFile, SkillProposal,
};
use hexis_skills::MANIFEST;
use serde_json::json;

use crate::{Access, OperationError, Result, memories, page};

/// A memory that is as important as this is forgotten only on a second word.
const IMPORTANT: f64 = 0.85;

pub async fn show(gateway: Access, ShowLearning(): ShowLearning) -> Result<LearningStatus> {
    let settings = gateway.config()?.settings.learning;
    Ok(gateway
        .mind()
        .learning(settings.enabled, settings.max_tokens.get(), gateway.brain.now())
        .await?)
}

pub async fn run(gateway: Access, LearnNow(): LearnNow) -> Result<Learned> {
    Ok(gateway.brain.learn(&gateway.config()?, false).await?.unwrap_or_default())
}

pub async fn answer(gateway: Access, AnswerDigest(code, answer): AnswerDigest) -> Result<Memory> {
    let (services, id) = (gateway.services.clone(), gateway.mind().listed(&code).await?);
    let memory = gateway.memories.find(&id.to_string()).await?.shown;
    let answered = match answer {
        DigestAnswer::Approve => None,
        DigestAnswer::Correct { content } => Some(
            memories::correct(gateway, CorrectMemory(id.to_string(), Correction { content }))
                .await?,
        ),
        DigestAnswer::Forget { confirmed: false }
            if memory.permanent || memory.importance >= IMPORTANT =>
        {
            let why = "that memory is permanent or important, so forgetting it has to be confirmed";
            return Err(OperationError::new(ErrorCode::NotApproved, why));
        }
        DigestAnswer::Forget { .. } => Some(gateway.brain.forget(&id.to_string()).await?.shown),
    };
    services.mind().unlist(id, answered.is_none()).await?;
    match answered {
        Some(memory) => Ok(memory),
        None => Ok(services.memories.find(&id.to_string()).await?.shown),
    }
}

pub async fn proposals(
    gateway: Access,
    ListSkillProposals(asked): ListSkillProposals,
) -> Result<Page<SkillProposal>> {
    let ProposalQuery { status, limit, cursor } = asked;
    let all = gateway.mind().skill_proposals().await?.into_iter();
    Ok(page::slice(
        all.filter(|it| status.is_none_or(|state| it.state == state)),
        Paging { limit, cursor },
    ))
}

/// The skill binds no tool and no server, and replaces none that is installed.
pub async fn review(
    gateway: Access,
    ReviewSkillProposal(id, review): ReviewSkillProposal,
) -> Result<SkillProposal> {
    let install = |SkillProposal { name, description, instructions, .. }: &SkillProposal| {
        let manifest = format!(
            "---\nname: {}\ndescription: {}\n---\n\n{instructions}\n",
            json!(name),
            json!(description)
        );
        let file = SkillFile {
            path: MANIFEST.into(),
            base64: BASE64_STANDARD.encode(manifest),
            executable: false,
        };
        Ok(gateway.setup.files.shelf().unpack(name.as_ref(), &[file], false).map(drop)?)
    };
    gateway.mind().review_skill_proposal(&id, review.action, install, gateway.brain.now()).await
}
