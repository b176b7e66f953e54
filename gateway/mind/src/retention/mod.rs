//! The rest cycle, which folds faded episodes into summaries. `docs/retention.md` describes it.

mod choose;
mod summary;

use std::sync::PoisonError;

use hexis_contract::{
    Card, Excerpt, Fold, MemoryStatus, RestReport, RetentionDecision, RetentionReview,
    RetentionStatus,
};
use hexis_memory::LanguageModel;
use hexis_policy::flow::Marks;
use hexis_store::NewItem;
use hexis_store::mind::{Entry, MemoryRow, MindTransaction};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use self::choose::Group;
use crate::{Mind, MindError, Result, days, log, note};

const EVERY: SignedDuration = SignedDuration::from_hours(6);
const LAST_PASS: &str = "rested_at";
/// In one pass.
const MAX_FOLDS: usize = 8;
const MAX_REVIEWS: usize = 3;
const MAX_DELETIONS: i64 = 1000;
/// No more doubtful groups are put to a user who has not decided these.
const MAX_WAITING: usize = 12;

/// What a pass goes by.
pub struct Rest<'a> {
    pub card: &'a Card,
    /// Without one, a summary is made of the start of each memory.
    pub model: Option<&'a dyn LanguageModel>,
    pub delete_after_days: Option<u32>,
    pub now: Timestamp,
}

/// A doubtful group that waits for the user.
#[derive(Serialize, Deserialize)]
struct Doubt {
    id: Uuid,
    why: String,
    members: Vec<Uuid>,
}

impl Entry for Doubt {
    const KIND: &str = "retention review";

    fn id(&self) -> Uuid {
        self.id
    }

    fn state(&self) -> String {
        "pending".to_owned()
    }
}

impl Mind {
    pub async fn retention(
        &self,
        enabled: bool,
        is_brief: bool,
        rest: &Rest<'_>,
    ) -> Result<RetentionStatus> {
        let active = self.store.count_memories().await?;
        let mut view = self.store.read_mind().await?;
        let (doubts, mut reviews) = (view.entries::<Doubt>(&[]).await?, Vec::new());
        for Doubt { id, why, members } in doubts.into_iter().rev() {
            let memories: Vec<_> =
                active_among(&mut view, &members).await?.iter().map(excerpt).collect();
            reviews.extend((!memories.is_empty()).then_some(RetentionReview { id, why, memories }));
        }
        let faded = match is_brief {
            true => None,
            false => Some(choose::groups(&mut view, rest.card, &[], rest.now).await?),
        };
        let [summaries, archived] = view.count_folded().await?;
        Ok(RetentionStatus {
            enabled,
            delete_after_days: rest.delete_after_days,
            active,
            faded: faded.map(|groups| groups.iter().map(|group| group.members.len() as u64).sum()),
            summaries,
            archived,
            reviews,
            last_pass_at: view.value(LAST_PASS).await?,
        })
    }

    pub async fn rest_if_due(&self, rest: &Rest<'_>) -> Result<Option<RestReport>> {
        match self.claim("rest_due", EVERY, rest.now).await? {
            true => self.rest(rest, false).await.map(Some),
            false => Ok(None),
        }
    }

    /// A dry run does the very same, and does not commit.
    pub async fn rest(&self, rest: &Rest<'_>, dry_run: bool) -> Result<RestReport> {
        let (sure, doubtful) = self.choose(rest).await?;
        let mut summarised = Vec::new();
        for (id, members) in sure {
            summarised.push((self.summarise(id, &members, rest.model).await?, id, members));
        }

        let (mut transaction, now) = (self.store.change_mind().await?, rest.now);
        let mut report = RestReport { dry_run, ..RestReport::default() };
        for (words, id, members) in summarised {
            report.folds.extend(fold(&mut transaction, id, words, &members, now).await?);
        }
        for Group { id, members, doubt } in doubtful {
            let memories =
                active_among(&mut transaction, &members).await?.iter().map(excerpt).collect();
            let why = doubt.unwrap_or_default().to_owned();
            transaction.put_entry(&Doubt { id, why: why.clone(), members }).await?;
            report.reviews.push(RetentionReview { id, why, memories });
        }
        if !report.reviews.is_empty() {
            let told =
                "Some old memories may fade only if you agree. To decide, run: hexis retention";
            transaction
                .file_item(&NewItem::message("Hexis", told, Marks::NONE).about("retention"), now)
                .await?;
        }
        if let Some(kept) = rest.delete_after_days {
            let deleted =
                transaction.delete_originals(now - days(kept.into()), MAX_DELETIONS).await?;
            report.deleted = deleted.iter().map(excerpt).collect();
        }
        transaction.set_value(LAST_PASS, &now).await?;
        if !dry_run {
            self.commit_rest(transaction, &report, now).await?;
        }
        Ok(report)
    }

    pub async fn decide_retention(
        &self,
        asked: &str,
        decision: RetentionDecision,
        rest: &Rest<'_>,
    ) -> Result<RestReport> {
        let mut view = self.store.read_mind().await?;
        let Doubt { id, members, .. } = view.find_entry(asked).await?;
        let members = active_among(&mut view, &members).await?;
        drop(view);
        let words = match decision {
            RetentionDecision::Keep => None,
            _ if members.is_empty() => None,
            RetentionDecision::Release => Some(self.summarise(id, &members, rest.model).await?),
            RetentionDecision::Journal { summary } => Some(note("a summary", Some(&summary))?),
        };
        let (mut transaction, mut report) =
            (self.store.change_mind().await?, RestReport::default());
        transaction.find_entry::<Doubt>(asked).await?;
        transaction.remove_entry(id).await?;
        if let Some(words) = words {
            report.folds.extend(fold(&mut transaction, id, words, &members, rest.now).await?);
        } else {
            for member in members {
                transaction.make_permanent(member.id).await?;
            }
        }
        self.commit_rest(transaction, &report, rest.now).await?;
        Ok(report)
    }

    /// `asked` is an archived memory or a summary. Without one, every original comes back.
    pub async fn restore(&self, asked: Option<&str>, now: Timestamp) -> Result<u64> {
        let id = match asked {
            Some(asked) => Some(self.store.find_memory(asked).await?.id.0),
            None => None,
        };
        let mut transaction = self.store.change_mind().await?;
        let restored = transaction.restore(id, now).await?;
        if restored == 0 && id.is_some() {
            return Err(MindError::Invalid(
                "that is neither an archived memory nor a summary of any".to_owned(),
            ));
        }
        transaction.commit().await?;
        Ok(restored)
    }

    /// The groups to fold, each with its memories, and those to ask about.
    async fn choose(&self, rest: &Rest<'_>) -> Result<(Vec<(Uuid, Vec<MemoryRow>)>, Vec<Group>)> {
        let (mut view, mut waiting, mut asked) = (self.store.read_mind().await?, Vec::new(), 0);
        for doubt in view.entries::<Doubt>(&[]).await? {
            asked += usize::from(!active_among(&mut view, &doubt.members).await?.is_empty());
            waiting.extend(doubt.members);
        }
        let groups = choose::groups(&mut view, rest.card, &waiting, rest.now).await?;
        let (mut doubtful, sure): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|it| it.doubt.is_some());
        doubtful.truncate(MAX_REVIEWS.min(MAX_WAITING.saturating_sub(asked)));
        let mut chosen = Vec::new();
        for group in sure.iter().take(MAX_FOLDS) {
            chosen.push((group.id, active_among(&mut view, &group.members).await?));
        }
        Ok((chosen, doubtful))
    }

    async fn summarise(
        &self,
        group: Uuid,
        members: &[MemoryRow],
        model: Option<&dyn LanguageModel>,
    ) -> Result<String> {
        let summaries = || self.summaries.lock().unwrap_or_else(PoisonError::into_inner);
        // A member that was forgotten meanwhile must not live on in a summary from before.
        let key = choose::group_id(members.iter().map(|it| it.id).chain([group]));
        let known = summaries().get(&key).cloned();
        let words = match (known, model) {
            (_, None) => summary::of_openings(members),
            (Some(known), _) => known,
            (None, Some(model)) => summary::by_model(members, model).await?,
        };
        summaries().extend(model.map(|_| (key, words.clone())));
        Ok(words)
    }

    async fn commit_rest(
        &self,
        mut transaction: MindTransaction<'_>,
        report: &RestReport,
        now: Timestamp,
    ) -> Result {
        if !report.folds.is_empty() || !report.deleted.is_empty() {
            let archived: usize = report.folds.iter().map(|fold| fold.archived.len()).sum();
            let details =
                [("archived", archived.to_string()), ("deleted", report.deleted.len().to_string())];
            log(&mut transaction, "rested", "memories", &details, now).await?;
        }
        transaction.commit().await?;
        self.summaries.lock().unwrap_or_else(PoisonError::into_inner).clear();
        Ok(())
    }
}

/// Does nothing if one of the memories has changed while its summary was written.
async fn fold(
    transaction: &mut MindTransaction<'_>,
    id: Uuid,
    words: String,
    members: &[MemoryRow],
    now: Timestamp,
) -> Result<Option<Fold>> {
    let ids: Vec<_> = members.iter().map(|it| it.id).collect();
    let current = active_among(transaction, &ids).await?;
    let state = |it: &MemoryRow| {
        (it.id, it.recalled_at, it.entry.permanent, it.entry.importance, it.entry.marks)
    };
    if !current.iter().map(state).eq(members.iter().map(state)) {
        return Ok(None);
    }
    // A summary of the same memories may have been kept or corrected.
    let id = if transaction.memory(id).await?.is_some() { Uuid::new_v4() } else { id };
    let summary = summary::row(id, words, members);
    transaction.fold(&summary, &members.iter().map(|it| it.seq).collect::<Vec<_>>(), now).await?;
    Ok(Some(Fold { summary: excerpt(&summary), archived: members.iter().map(excerpt).collect() }))
}

async fn active_among(view: &mut MindTransaction<'_>, ids: &[Uuid]) -> Result<Vec<MemoryRow>> {
    let mut rows = Vec::new();
    for id in ids {
        rows.extend(view.memory(*id).await?.filter(|row| row.status == MemoryStatus::Active));
    }
    Ok(rows)
}

fn excerpt(row: &MemoryRow) -> Excerpt {
    Excerpt { id: row.id, content: row.entry.content.clone() }
}
