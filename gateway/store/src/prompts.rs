//! What the user hears of a beat that runs a schedule's prompt.

use hexis_contract::BeatEnding;
use hexis_policy::flow::Marks;
use jiff::Timestamp;
use sqlx::{AnyConnection, Row, query};
use uuid::Uuid;

use crate::row::Columns;
use crate::{NewItem, inbox, schedules};

/// In characters. The beat's conversation has all of it.
const MAX_ANSWER: usize = 8000;

pub(crate) struct Prompted {
    beat: Uuid,
    schedule_id: String,
    sender: String,
    marks: Marks,
}

impl Prompted {
    /// `None` for an ordinary beat.
    pub async fn of(database: &mut AnyConnection, beat: Uuid) -> sqlx::Result<Option<Self>> {
        let sql = "SELECT schedule_id, schedule, COALESCE(conversations.marks, 0) AS marks FROM beats \
                   LEFT JOIN conversations ON conversations.id = beats.id \
                   WHERE beats.id = $1 AND schedule_id IS NOT NULL";
        let Some(row) = query(sql).bind(beat.to_string()).fetch_optional(database).await? else {
            return Ok(None);
        };
        let (schedule_id, sender) = (
            row.try_get("schedule_id")?,
            schedules::sender(&row.try_get::<String, _>("schedule")?),
        );
        Ok(Some(Self { beat, schedule_id, sender, marks: row.marks()? }))
    }

    /// Each answer is an item of its own. Beats in a row that give none are counted on one.
    pub async fn tell_end(
        &self,
        database: &mut AnyConnection,
        ending: BeatEnding,
        said: &str,
        now: Timestamp,
    ) -> sqlx::Result<()> {
        let see = format!("See: hexis conversations show {:.8}", self.beat.to_string());
        let mut text: String = said.trim().chars().take(MAX_ANSWER).collect();
        text = match ending {
            BeatEnding::Completed if text.is_empty() => format!("The model gave no answer. {see}"),
            BeatEnding::Completed if text.len() < said.trim().len() => format!("{text}…\n{see}"),
            BeatEnding::Completed => text,
            BeatEnding::Waiting => format!("The task is not finished: {text}"),
            BeatEnding::Failed => format!("The task failed: {text}"),
            BeatEnding::Bounded | BeatEnding::Cancelled | BeatEnding::Interrupted => {
                format!("The task was not finished, and is not repeated: {text}")
            }
        };
        if matches!(ending, BeatEnding::Completed | BeatEnding::Waiting) {
            inbox::end_topic(database, &self.schedule_id).await?;
            return self.tell(database, &text, now).await;
        }
        let item = NewItem::message(&self.sender, &text, self.marks).about(&self.schedule_id);
        inbox::file_quoting(database, &item, Some(self.beat), now).await
    }

    pub async fn tell(
        &self,
        database: &mut AnyConnection,
        text: &str,
        now: Timestamp,
    ) -> sqlx::Result<()> {
        let item = NewItem::message(&self.sender, text, self.marks);
        inbox::file_quoting(database, &item, Some(self.beat), now).await
    }
}
