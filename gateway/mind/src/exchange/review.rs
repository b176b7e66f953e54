//! Deciding on staged records, one at a time.

use hexis_contract::{
    Card, Protected, Review, ReviewAction, ReviewStep, StagedRecord, StagedState,
};
use hexis_hmx::{self as hmx, Section, Source, exact, refs};
use hexis_store::StoreError;
use hexis_store::mind::{Area, MindTransaction, StagedRow};
use hexis_text as text;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use super::placing::add_kept;
use super::{local, memory_record};
use crate::persona::{Contents, occupied, traits};
use crate::{Mind, MindError, Result, clip, log, note};

/// Changes that leave a record the other agent's. Any other kind makes it derived.
const IMMATERIAL: [&str; 3] = ["trivial_edit", "formatting", "clarification"];
/// The fields that say what a record is and where it came from.
const FIXED: [&str; 4] = ["ref", "provenance", "content_hash_v1", hmx::GROUP];
const FRACTIONS: [&str; 3] = ["importance", "trust_level", "confidence"];
const WORDS: [&str; 7] =
    ["content", "title", "summary", "name", "user_text", "edge_type", "event_type"];

#[derive(Serialize, Deserialize)]
struct About {
    source: Source,
    history: Vec<ReviewStep>,
    is_derived: bool,
    /// The id of the memory that it was accepted as.
    became: Option<Uuid>,
}

struct Staged {
    seq: i64,
    id: Uuid,
    state: StagedState,
    section: Section,
    about: About,
    record: Value,
}

pub(super) fn row(
    id: Uuid,
    state: StagedState,
    section: Section,
    source: &Source,
    record: &Value,
) -> StagedRow {
    let about =
        About { source: source.clone(), history: Vec::new(), is_derived: false, became: None };
    row_of(id, state, section, &about, record)
}

fn row_of(
    id: Uuid,
    state: StagedState,
    section: Section,
    about: &About,
    record: &Value,
) -> StagedRow {
    let (state, section) = (state.to_string(), section.name().to_owned());
    StagedRow {
        seq: 0,
        id,
        state,
        section,
        about: json!(about).to_string(),
        body: exact::print(record),
    }
}

impl Mind {
    /// Up to `limit` after the one numbered `after`, each with its number.
    pub async fn staged(
        &self,
        state: StagedState,
        after: i64,
        limit: u32,
    ) -> Result<Vec<(i64, StagedRecord)>> {
        let area = if state == StagedState::Analysis { Area::Analysis } else { Area::Review };
        let rows =
            self.store.read_mind().await?.staged(area, &state.to_string(), after, limit).await?;
        rows.iter().map(|row| Staged::read(row).map(|it| (it.seq, it.shown()))).collect()
    }

    pub async fn review(
        &self,
        asked: &str,
        review: Review,
        by: &str,
        card: &Card,
        now: Timestamp,
    ) -> Result<StagedRecord> {
        let action = review.action;
        let is_optional = action == ReviewAction::Accept && review.rationale.is_none();
        let rationale =
            (!is_optional).then(|| note("a rationale", review.rationale.as_deref())).transpose()?;
        let mut transaction = self.store.change_mind().await?;
        let mut staged = match action {
            ReviewAction::Promote => promoted(&mut transaction, asked).await?,
            _ => Staged::read(&transaction.find_staged(Area::Review, asked).await?)?,
        };
        if staged.state != StagedState::Pending {
            return Err(MindError::Decided(format!("that record was {} already", staged.state)));
        }
        staged.about.history.push(ReviewStep { action, rationale, by: by.to_owned(), at: now });
        match action {
            ReviewAction::Accept => staged.accept(&mut transaction, card, now).await?,
            ReviewAction::Reject => staged.state = StagedState::Rejected,
            ReviewAction::Modify => staged.modify(review, now)?,
            ReviewAction::Quote => staged.quote(&mut transaction, now).await?,
            ReviewAction::Promote => staged.set_mode("imported_staged"),
            ReviewAction::Demote => {
                staged.state = StagedState::Analysis;
                staged.set_mode("analysis_only");
                transaction.restage(Area::Analysis, &staged.row()).await?;
                staged.state = StagedState::Demoted;
            }
        }
        transaction.restage(Area::Review, &staged.row()).await?;
        let details =
            [("action", action.to_string()), ("section", staged.section.name().to_owned())];
        log(&mut transaction, "import_reviewed", staged.id, &details, now).await?;
        transaction.commit().await?;
        Ok(staged.shown())
    }
}

/// The analysis record stays, and its copy waits for a review.
async fn promoted(view: &mut MindTransaction<'_>, asked: &str) -> Result<Staged> {
    let mut staged = Staged::read(&view.find_staged(Area::Analysis, asked).await?)?;
    let copy = find(view, staged.id).await?;
    let state = copy.as_ref().map(|copy| copy.state);
    if let Some(copy) = copy {
        staged.about.history = copy.about.history;
    }
    match state {
        None | Some(StagedState::Demoted | StagedState::Rejected) => {
            staged.state = StagedState::Pending
        }
        Some(state) => {
            return Err(MindError::Decided(format!("that record was promoted, and is {state}")));
        }
    }
    Ok(staged)
}

async fn find(view: &mut MindTransaction<'_>, id: Uuid) -> Result<Option<Staged>> {
    match view.find_staged(Area::Review, &id.to_string()).await {
        Err(StoreError::NoMindEntry(_)) => Ok(None),
        found => Staged::read(&found?).map(Some),
    }
}

impl Staged {
    fn read(row: &StagedRow) -> Result<Self> {
        let read = || {
            Some(Self {
                seq: row.seq,
                id: row.id,
                state: row.state.parse().ok()?,
                section: Section::named(&row.section)?,
                about: serde_json::from_str(&row.about).ok()?,
                record: exact::parse(&row.body).ok()?,
            })
        };
        read().ok_or_else(|| MindError::Invalid(format!("the staged record {} is damaged", row.id)))
    }

    fn row(&self) -> StagedRow {
        row_of(self.id, self.state, self.section, &self.about, &self.record)
    }

    fn shown(self) -> StagedRecord {
        StagedRecord {
            id: self.id,
            state: self.state,
            section: self.section.name().to_owned(),
            summary: clip(&self.words(), 300),
            record: exact::plain(&self.record),
            origin_instance: self.about.source.origin_instance,
            history: self.about.history,
        }
    }

    fn words(&self) -> String {
        if let Some(section) = self.section.protected() {
            let all = traits::of(section, std::slice::from_ref(&self.record));
            return all.into_iter().map(|it| it.text).collect::<Vec<_>>().join("; ");
        }
        let words = WORDS.iter().find_map(|field| self.record[field].as_str()).unwrap_or_default();
        match ["source_ref", "target_ref"]
            .map(|end| self.record[end].as_str().and_then(refs::local_id))
        {
            [Some(source), Some(target)] => format!("{source:.8} {words} {target:.8}"),
            _ => words.to_owned(),
        }
    }

    fn set_mode(&mut self, mode: &str) {
        if self.record["provenance"].is_object() {
            self.record["provenance"]["acquisition_mode"] = mode.into();
        }
    }

    async fn accept(
        &mut self,
        transaction: &mut MindTransaction<'_>,
        card: &Card,
        now: Timestamp,
    ) -> Result {
        self.state = StagedState::Accepted;
        self.set_mode(if self.about.is_derived {
            "derived_from_import"
        } else {
            "imported_and_accepted"
        });
        let (record, origin) =
            (self.resolved(transaction).await?, &self.about.source.origin_instance);
        match self.section {
            Section::Memories => {
                let row = memory_record::read(record, origin, now);
                let (wanted, mut known) = (hmx::content_hash(&row.entry.content), None);
                let look = |id, content: &str, is_active| {
                    if (is_active || known.is_none()) && hmx::content_hash(content) == wanted {
                        known = Some(id);
                    }
                };
                transaction.each_content(look).await?;
                self.about.became = known.or(Some(row.id));
                match known {
                    Some(id) if row.entry.marks.private => transaction.make_private(id).await?,
                    Some(_) => {}
                    None => transaction.add_memories(&[row]).await?,
                }
            }
            Section::Episodes | Section::Relationships | Section::Clusters => {
                // Only memories that reviews have added may be displaced by it.
                let mut known_through = 0;
                for end in
                    ["source_ref", "target_ref"].iter().filter_map(|end| local::id_in(&record[end]))
                {
                    if find(transaction, end).await?.is_none_or(|it| it.about.became != Some(end)) {
                        known_through = i64::MAX;
                    }
                }
                add_kept(transaction, self.section, &[record], known_through).await?;
            }
            Section::Protected(section) => {
                if !self.about.source.export_intent.carries_self()
                    || !occupied(transaction).await?.is_empty()
                {
                    return Err(MindError::Refused(format!(
                        "a record of the {section} needs a port or a duplicate, and an agent with no self of its own \
                         (bootstrap_state_violation). It can be quoted"
                    )));
                }
                let mut contents = Contents::load(transaction, section, card).await?;
                contents.add_imported(&[record], origin, now);
                contents.save(transaction).await?;
            }
            other => {
                return Err(MindError::Refused(format!(
                    "{} cannot be accepted by a review",
                    other.name()
                )));
            }
        }
        Ok(())
    }

    /// The record, with each ref as what its record was accepted as. A relationship needs both its ends.
    async fn resolved(&self, view: &mut MindTransaction<'_>) -> Result<Value> {
        let (mut record, mut named) = (self.record.clone(), Vec::new());
        refs::rewrite(&mut record, &mut |_, it| {
            named.extend(local::id_of(it).filter(|id| *id != self.id));
            Some(it.to_owned())
        });
        let mut became = std::collections::HashMap::new();
        for id in named {
            let Some(other) = find(view, id).await? else { continue };
            if self.section == Section::Relationships && other.state != StagedState::Accepted {
                return Err(MindError::Refused(format!(
                    "it needs the record {:.8} to be accepted first",
                    id.to_string()
                )));
            }
            became.extend(other.about.became.map(|now| (id, now)));
        }
        refs::rewrite(&mut record, &mut |_, it| {
            Some(
                local::id_of(it)
                    .and_then(|id| became.get(&id))
                    .map_or(it.to_owned(), local::ref_to),
            )
        });
        Ok(record)
    }

    fn modify(
        &mut self,
        Review { changes, modification_kind, .. }: Review,
        now: Timestamp,
    ) -> Result {
        let kind = note("a kind of modification", modification_kind.as_deref())?;
        let changes = changes.filter(|it| !it.is_empty());
        let changes = changes
            .ok_or_else(|| MindError::Invalid("it needs the fields to change".to_owned()))?;
        let before = hmx::content_hash(&self.words());
        for (field, value) in changes {
            let is_beyond =
                |number: f64| FRACTIONS.contains(&&*field) && !(0.0..=1.0).contains(&number);
            let why = if FIXED.contains(&&*field) {
                "cannot be changed"
            } else if self.record.get(&field).is_none() && !hmx::names_field(self.section, &field) {
                "is no field of such a record"
            } else if value.as_f64().is_some_and(is_beyond) {
                "must be from 0 to 1"
            } else {
                self.record[field] = value;
                continue;
            };
            return Err(MindError::Invalid(format!("{} {why}", text::quote(&field))));
        }
        let wrong = |why| MindError::Invalid(format!("the record would be wrong: {why}"));
        hmx::check(self.section, &exact::parse(&exact::print(&self.record)).map_err(wrong)?)
            .map_err(wrong)?;
        let after = hmx::content_hash(&self.words());
        if self.record.get("content_hash_v1").is_some() {
            self.record["content_hash_v1"] = after.as_str().into();
        }
        self.about.is_derived |= !IMMATERIAL.contains(&kind.as_str());
        let step = json!({
            "modified_at": now, "modification_kind": kind,
            "rationale": self.about.history.last().map(|step| &step.rationale),
            "previous_content_hash_v1": before, "new_content_hash_v1": after,
        });
        // In a narrative, a provenance would count as one of its lists.
        if self.section != Section::Protected(Protected::Narrative)
            && self.section != Section::AuditRecords
        {
            let provenance = &mut self.record["provenance"];
            let earlier = provenance["modification_chain"].as_array().cloned().unwrap_or_default();
            if !provenance.is_object() {
                *provenance = json!({});
            }
            provenance["modification_chain"] = [earlier, vec![step]].concat().into();
        }
        Ok(())
    }

    async fn quote(&mut self, transaction: &mut MindTransaction<'_>, now: Timestamp) -> Result {
        self.state = StagedState::Quoted;
        self.set_mode("imported_and_archived");
        let content = Some(self.words()).filter(|words| !words.trim().is_empty());
        let mut record = json!({
            "ref": local::ref_to(Uuid::new_v4()), "type": "semantic", "status": "archived",
            "content": content.unwrap_or_else(|| exact::print(&self.record)),
            "provenance": {"acquisition_mode": "imported_and_archived"},
        });
        if self.section == Section::Memories {
            record["provenance"] = self.record["provenance"].clone();
        }
        if memory_record::is_private(&self.record) || self.section != Section::Memories {
            record["source_attribution"] = json!({"sensitivity": "private"});
        }
        let row = memory_record::read(record, &self.about.source.origin_instance, now);
        Ok(transaction.add_memories(&[row]).await?)
    }
}
