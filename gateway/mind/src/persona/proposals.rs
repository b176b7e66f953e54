//! The agent proposes a change to its self, and an operator decides.

use hexis_contract::{Card, Proposal, ProposalAction, ProposalState, Protected, short_id};
use hexis_hmx::NARRATIVE;
use hexis_policy::flow::Marks;
use hexis_store::NewItem;
use hexis_store::mind::Entry;
use hexis_text as text;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Contents, traits};
use crate::{Mind, MindError, Result, log, note};

/// More would only bury the operator.
const MAX_PENDING: usize = 10;
const MAX_KIND: usize = 40;

pub struct Change {
    pub section: Protected,
    /// The id of a trait.
    pub remove: Option<String>,
    pub kind: Option<String>,
    pub add: Option<String>,
    pub reason: String,
}

#[derive(Serialize, Deserialize)]
struct Stored(Proposal);

impl Entry for Stored {
    const KIND: &str = "proposal";

    fn id(&self) -> Uuid {
        self.0.id
    }

    fn state(&self) -> String {
        self.0.state.to_string()
    }
}

impl Mind {
    /// `marks` are those of what the agent had read.
    pub async fn propose(
        &self,
        change: Change,
        marks: Marks,
        card: &Card,
        now: Timestamp,
    ) -> Result<Proposal> {
        let Change { section, remove, kind, add, reason } = change;
        let invalid = |why: &str| Err(MindError::Invalid(why.to_owned()));
        let kind = kind_in(section, kind.as_deref())?;
        let adds = add.map(|text| note("a text to add", Some(&text))).transpose()?;
        let adds = adds.map(|text| traits::new(section, &kind, &text));
        let reason = note("a reason", Some(&reason))?;

        let mut transaction = self.store.change_mind().await?;
        let present = Contents::load(&mut transaction, section, card).await?.traits();
        let is_displaced = adds.is_some() && traits::is_single(section, &kind);
        let displaced = present.iter().find(|it| is_displaced && it.kind == kind);
        let removes = match remove.map(|id| present.iter().find(|it| it.id == id.trim())) {
            Some(None) => return invalid("that section has nothing with that id"),
            Some(named) if displaced.is_some() && named != displaced => {
                return invalid(
                    "the new text displaces another already. Propose the removal by itself",
                );
            }
            named => named.flatten().or(displaced).cloned(),
        };
        if adds.as_ref().map_or(removes.is_none(), |new| present.contains(new)) {
            return invalid("that would change nothing");
        }
        let pending = transaction.entries::<Stored>(&["pending"]).await?;
        if let Some(Stored(same)) =
            pending.iter().find(|it| (&it.0.adds, &it.0.removes) == (&adds, &removes))
        {
            return Ok(same.clone());
        } else if pending.len() >= MAX_PENDING {
            return Err(MindError::Refused(format!(
                "{MAX_PENDING} proposals wait for the user already"
            )));
        }
        let (id, state) = (Uuid::new_v4(), ProposalState::Pending);
        let proposal = Stored(Proposal {
            id,
            state,
            section,
            removes,
            adds,
            reason,
            foreign: marks.foreign,
            created_at: now,
        });
        transaction.put_entry(&proposal).await?;
        log(&mut transaction, "change_proposed", id, &[("section", section.to_string())], now)
            .await?;
        let told = format!(
            "The agent proposes a change to its {}. To read and decide it, run: hexis self review {}",
            section.to_string().replace('_', " "),
            short_id(id)
        );
        transaction.file_item(&NewItem::message("Hexis", &told, Marks::NONE), now).await?;
        transaction.commit().await?;
        Ok(proposal.0)
    }

    pub async fn proposals(&self) -> Result<Vec<Proposal>> {
        let all = self.store.read_mind().await?.entries::<Stored>(&[]).await?;
        Ok(all.into_iter().map(|it| it.0).collect())
    }

    /// An operator has read the very words, so applying them makes nothing foreign.
    pub async fn review_proposal(
        &self,
        asked: &str,
        action: ProposalAction,
        card: &Card,
        now: Timestamp,
    ) -> Result<Proposal> {
        let mut transaction = self.store.change_mind().await?;
        let Stored(mut proposal) = transaction.find_entry(asked).await?;
        proposal.state = next_state(proposal.state, action)?;
        let section = proposal.section;
        let mut details = vec![("section", section.to_string())];
        if action == ProposalAction::Apply {
            let mut contents = Contents::load(&mut transaction, section, card).await?;
            let mut records = contents.records();
            let is_there =
                proposal.removes.iter().all(|old| traits::remove(section, &mut records, &old.id));
            let present = traits::of(section, &records);
            let is_taken = proposal.adds.iter().any(|new| {
                present.iter().any(|it| {
                    it == new || (it.kind == new.kind && traits::is_single(section, &it.kind))
                })
            });
            if !is_there || is_taken {
                return Err(MindError::Decided(format!(
                    "the {section} has changed since, so it can only be rejected"
                )));
            }
            proposal
                .adds
                .iter()
                .for_each(|new| traits::add(section, &mut records, &new.kind, &new.text));
            details.push(("previous_digest", contents.digest()));
            contents.set_records(&records);
            contents.make_own(contents.is_foreign());
            contents.save(&mut transaction).await?;
            details.push(("new_digest", contents.digest()));
        }
        let stored = Stored(proposal);
        transaction.put_entry(&stored).await?;
        log(&mut transaction, &format!("change_{}", stored.0.state), stored.0.id, &details, now)
            .await?;
        transaction.commit().await?;
        Ok(stored.0)
    }
}

pub(crate) fn next_state(state: ProposalState, action: ProposalAction) -> Result<ProposalState> {
    match (state, action) {
        (ProposalState::Pending, ProposalAction::Apply) => Ok(ProposalState::Applied),
        (ProposalState::Pending, ProposalAction::Reject) => Ok(ProposalState::Rejected),
        (ProposalState::Rejected, ProposalAction::Reopen) => Ok(ProposalState::Pending),
        (ProposalState::Rejected, ProposalAction::Apply) => {
            Err(MindError::Decided("that proposal was rejected. Reopen it first".to_owned()))
        }
        _ => Err(MindError::Decided(format!("that proposal is {state} already"))),
    }
}

fn kind_in(section: Protected, asked: Option<&str>) -> Result<String> {
    let usual = match section {
        Protected::Goals => {
            return Err(MindError::Invalid("goals are changed with manage_goals".to_owned()));
        }
        Protected::Identity => "trait",
        Protected::Worldview => "belief",
        Protected::Drives => "drive",
        Protected::EmotionalTriggers => "trigger",
        Protected::Narrative => NARRATIVE[1].0,
    };
    let kind = asked.unwrap_or(usual).trim().to_lowercase();
    if section == Protected::Narrative && !NARRATIVE.iter().any(|it| it.0 == kind) {
        let kinds = text::join(NARRATIVE.map(|it| it.0));
        return Err(MindError::Invalid(format!("a narrative's kinds are {kinds}")));
    }
    let is_word = kind.chars().all(|it| it.is_alphanumeric() || " _-".contains(it));
    (is_word && (1..=MAX_KIND).contains(&kind.chars().count()))
        .then_some(kind)
        .ok_or_else(|| MindError::Invalid("a kind is a word or two".to_owned()))
}
