//! One protected section as it is stored.

use std::collections::BTreeMap;

use hexis_contract::{Card, Protected, Trait};
use hexis_hmx::{self as hmx, exact};
use hexis_store::mind::{GoalRow, MindTransaction, RecordRow};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use super::{character, traits};
use crate::exchange::{goal_record, local};
use crate::{MindError, Result};

/// The sections that are the agent's own, each with whether it is foreign.
const OWN: &str = "own_sections";

type Own = BTreeMap<Protected, bool>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub section: Protected,
    /// `None` while it follows the character, and for goals.
    foreign: Option<bool>,
    rows: Vec<RecordRow>,
    goals: Vec<GoalRow>,
}

impl Contents {
    pub async fn load(
        view: &mut MindTransaction<'_>,
        section: Protected,
        card: &Card,
    ) -> Result<Self> {
        let own = view.value(OWN).await?.unwrap_or_default();
        Self::load_given(view, section, card, &own).await
    }

    pub async fn load_all_but_goals(
        view: &mut MindTransaction<'_>,
        card: &Card,
    ) -> Result<Vec<Self>> {
        let (own, mut all) = (view.value(OWN).await?.unwrap_or_default(), Vec::new());
        for section in Protected::ALL.into_iter().filter(|it| *it != Protected::Goals) {
            all.push(Self::load_given(view, section, card, &own).await?);
        }
        Ok(all)
    }

    /// Of imported records, whose refs are local ones.
    pub fn imported(section: Protected, records: &[Value], origin: &str, now: Timestamp) -> Self {
        let mut contents = Self { section, foreign: None, rows: Vec::new(), goals: Vec::new() };
        contents.add_imported(records, origin, now);
        contents
    }

    /// What the character gave makes way for them.
    pub fn add_imported(&mut self, records: &[Value], origin: &str, now: Timestamp) {
        if self.section == Protected::Goals {
            return self.goals.extend(records.iter().map(|it| goal_record::read(it, origin, now)));
        }
        if self.foreign.is_none() {
            self.rows.clear();
        }
        self.rows.extend(records.iter().map(row));
        self.make_own(true);
    }

    pub fn set_records(&mut self, records: &[Value]) {
        self.rows = records.iter().map(row).collect();
    }

    pub fn make_own(&mut self, is_foreign: bool) {
        self.foreign = Some(is_foreign);
    }

    pub async fn save(&self, transaction: &mut MindTransaction<'_>) -> Result {
        if self.section == Protected::Goals {
            return Ok(transaction.replace_goals(&self.goals).await?);
        }
        let mut own: Own = transaction.value(OWN).await?.unwrap_or_default();
        own.remove(&self.section);
        own.extend(self.foreign.map(|foreign| (self.section, foreign)));
        transaction.set_value(OWN, &own).await?;
        let rows = if self.is_own() { &self.rows[..] } else { &[] };
        Ok(transaction.replace_records(&self.section.to_string(), rows).await?)
    }

    /// Saves it, and fails unless it is read back with this digest.
    pub async fn save_exactly(
        &self,
        transaction: &mut MindTransaction<'_>,
        digest: &str,
        card: &Card,
    ) -> Result {
        self.save(transaction).await?;
        let section = self.section;
        match Self::load(transaction, section, card).await?.digest() == digest {
            true => Ok(()),
            false => Err(MindError::Refused(format!(
                "the section {section} would not be the same here as in the file"
            ))),
        }
    }

    pub fn records(&self) -> Vec<Value> {
        let rows = self.rows.iter().filter_map(|row| exact::parse(&row.body).ok());
        rows.chain(self.goals.iter().map(goal_record::write)).collect()
    }

    pub fn without_private(mut self) -> Self {
        self.goals.retain(|row| !row.goal.marks().private);
        self
    }

    pub fn digest(&self) -> String {
        hmx::section_digest(self.section, &self.records())
    }

    pub fn traits(&self) -> Vec<Trait> {
        traits::of(self.section, &self.records())
    }

    pub fn is_own(&self) -> bool {
        self.foreign.is_some() || self.section == Protected::Goals
    }

    /// Goals bear marks of their own.
    pub fn is_foreign(&self) -> bool {
        self.foreign == Some(true)
    }

    async fn load_given(
        view: &mut MindTransaction<'_>,
        section: Protected,
        card: &Card,
        own: &Own,
    ) -> Result<Self> {
        let mut contents = Self {
            section,
            foreign: own.get(&section).copied(),
            rows: Vec::new(),
            goals: Vec::new(),
        };
        if section == Protected::Goals {
            contents.goals = view.goals().await?;
        } else if contents.is_own() {
            let rows = view.records(&section.to_string(), 0, i64::MAX).await?;
            contents.rows = rows.into_iter().map(|(_, row)| row).collect();
        } else {
            contents.set_records(&character::records(section, card));
        }
        Ok(contents)
    }
}

/// The sections in which the agent has something of its own. With none, it is an empty target.
pub(crate) async fn occupied(view: &mut MindTransaction<'_>) -> Result<Vec<Protected>> {
    let own: Own = view.value(OWN).await?.unwrap_or_default();
    let goals = (!view.goals().await?.is_empty()).then_some(Protected::Goals);
    Ok(own.into_keys().chain(goals).collect())
}

fn row(record: &Value) -> RecordRow {
    RecordRow {
        id: local::id_in(&record["ref"]).unwrap_or_else(Uuid::new_v4),
        body: exact::print(record),
    }
}
