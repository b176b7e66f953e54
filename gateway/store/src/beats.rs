//! Beats, and the energy that they share. One is under way at a time, among all gateways.

use hexis_contract::{Beat, BeatCall, BeatEnding, Schedule};
use hexis_policy::budget::{Effort, Rhythm};
use hexis_policy::flow::Marks;
use jiff::{SignedDuration, Timestamp};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AnyExecutor, Row, query};
use uuid::Uuid;

use crate::prompts::Prompted;
use crate::row::{Columns, Stored, storable, stored};
use crate::{GatewayId, NewItem, Store, StoreError, inbox, news};

const SUMMARY_CHARACTERS: usize = 1000;

#[derive(Debug, Clone, Copy)]
pub struct Pulse {
    pub energy: u32,
    pub last_at: Option<Timestamp>,
}

impl Stored for Beat {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.parsed("id")?,
            started_at: row.time("started_at")?,
            ended_at: row.nullable("ended_at", Columns::time)?,
            ending: row.nullable("ending", Columns::parsed)?,
            summary: row.try_get("summary")?,
            schedule: row.try_get("schedule")?,
            energy: row.count("energy")?,
            spent: row.count("spent")?,
            steps: row.count("steps")?,
            tokens: row.count("tokens")?,
            calls: Vec::new(),
        })
    }
}

impl Store {
    pub async fn pulse(&self) -> Result<Pulse, StoreError> {
        Ok(pulse(&self.reader).await?)
    }

    /// Begins a beat and adds its energy, unless it must be due and is not. The caller has none
    /// under way.
    pub async fn begin_beat(
        &self,
        rhythm: Rhythm,
        only_if_due: bool,
        now: Timestamp,
    ) -> Result<Option<Beat>, StoreError> {
        let mut transaction = self.exclusive().await?;
        let Pulse { energy, last_at } = pulse(&mut *transaction).await?;
        if only_if_due && rhythm.next(last_at, now) > now {
            return Ok(None);
        }
        let beat = self.insert_beat(&mut transaction, rhythm.refill(energy), None, now).await?;
        let slot = rhythm.slot(last_at, now).as_millisecond();
        query("UPDATE heartbeat SET last_at = $1").bind(slot).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(Some(beat))
    }

    /// Begins the beat of a prompt that has fired, unless another gateway has. It adds a beat's
    /// energy too, so that ordinary beats cannot starve it, and leaves their rhythm as it is.
    pub async fn begin_prompted_beat(
        &self,
        schedule: &Schedule,
        rhythm: Rhythm,
        now: Timestamp,
    ) -> Result<Option<Beat>, StoreError> {
        let mut transaction = self.exclusive().await?;
        let claim = query(
            "UPDATE schedules SET prompted_at = NULL WHERE id = $1 AND prompted_at IS NOT NULL",
        );
        if claim.bind(schedule.id.to_string()).execute(&mut *transaction).await?.rows_affected()
            == 0
        {
            return Ok(None);
        }
        let energy = rhythm.refill(pulse(&mut *transaction).await?.energy);
        let beat = self.insert_beat(&mut transaction, energy, Some(schedule), now).await?;
        transaction.commit().await?;
        Ok(Some(beat))
    }

    async fn insert_beat(
        &self,
        database: &mut AnyConnection,
        energy: u32,
        schedule: Option<&Schedule>,
        now: Timestamp,
    ) -> Result<Beat, StoreError> {
        interrupt(database, self.gateway, now).await?;
        let open = query("SELECT 1 FROM beats WHERE ending IS NULL");
        if open.fetch_optional(&mut *database).await?.is_some() {
            return Err(StoreError::Beating);
        }
        let energy = i64::from(energy);
        query("UPDATE heartbeat SET energy = $1").bind(energy).execute(&mut *database).await?;
        let sql = "INSERT INTO beats (id, gateway, energy, started_at, schedule_id, schedule) \
                   VALUES ($1, $2, $3, $4, $5, $6) RETURNING *";
        let insert = query(sql)
            .bind(Uuid::new_v4().to_string())
            .bind(self.gateway.0)
            .bind(energy)
            .bind(now.as_millisecond())
            .bind(schedule.map(|it| it.id.to_string()))
            .bind(schedule.map(|it| it.name.clone()));
        Ok(insert.try_map(stored).fetch_one(database).await?)
    }

    /// Notes all that a beat has used so far, and that its model has replied to the news `heard`.
    pub async fn note_effort(
        &self,
        beat: Uuid,
        effort: Effort,
        heard: &[i64],
    ) -> Result<(), StoreError> {
        let mut transaction = self.exclusive().await?;
        let sql = "UPDATE beats SET steps = $2, tokens = $3 WHERE id = $1 AND ending IS NULL";
        let update = query(sql)
            .bind(beat.to_string())
            .bind(i64::from(effort.steps))
            .bind(i64::from(effort.tokens));
        if update.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Err(StoreError::BeatOver);
        }
        news::remove(&mut transaction, heard).await?;
        Ok(transaction.commit().await?)
    }

    /// That of the beats which began in the 24 hours before `now`.
    pub async fn effort_of_day(&self, now: Timestamp) -> Result<Effort, StoreError> {
        let sql = "SELECT CAST(COALESCE(SUM(steps), 0) AS BIGINT) AS steps, \
                   CAST(COALESCE(SUM(tokens), 0) AS BIGINT) AS tokens FROM beats WHERE started_at > $1 AND started_at <= $2";
        let (since, until) =
            (now - SignedDuration::from_hours(24), now + SignedDuration::from_hours(24));
        let row = query(sql)
            .bind(since.as_millisecond())
            .bind(until.as_millisecond())
            .fetch_one(&self.reader)
            .await?;
        Ok(Effort { steps: row.count("steps")?, tokens: row.count("tokens")? })
    }

    /// A `trouble` goes to the inbox. A beat that went well ends the earlier ones, so that the
    /// next is a new item. Of a prompt's beat, the inbox gets what it `said` however it ended.
    pub async fn end_beat(
        &self,
        beat: Uuid,
        ending: BeatEnding,
        said: &str,
        trouble: Option<&str>,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        const TOPIC: &str = "heartbeat";
        let summary: String = said.chars().take(SUMMARY_CHARACTERS).collect();
        let mut transaction = self.exclusive().await?;
        let sql = "UPDATE beats SET ending = $2, summary = $3, ended_at = $4 WHERE id = $1 AND ending IS NULL";
        let update =
            query(sql).bind(beat.to_string()).bind(ending.to_string()).bind(storable(&summary));
        if update.bind(now.as_millisecond()).execute(&mut *transaction).await?.rows_affected() == 0
        {
            return Ok(());
        }
        if let Some(prompted) = Prompted::of(&mut transaction, beat).await? {
            prompted.tell_end(&mut transaction, ending, said, now).await?;
        } else if let Some(text) = trouble {
            inbox::file(
                &mut transaction,
                &NewItem::message("Hexis", text, Marks::NONE).about(TOPIC),
                now,
            )
            .await?;
        } else if ending != BeatEnding::Cancelled {
            inbox::end_topic(&mut transaction, TOPIC).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Up to `limit` beats with their calls, newest first, from before the beat `before` if given.
    pub async fn beats(
        &self,
        ending: Option<BeatEnding>,
        before: Option<Uuid>,
        limit: u32,
    ) -> Result<Vec<Beat>, StoreError> {
        let sql = "SELECT * FROM beats WHERE seq < COALESCE((SELECT seq FROM beats WHERE id = $1), $2) \
                   AND ($4 = '' OR ending = $4) ORDER BY seq DESC LIMIT $3";
        let page = query(sql).bind(before.map(String::from)).bind(i64::MAX).bind(i64::from(limit));
        let page = page.bind(ending.map(|it| it.to_string()).unwrap_or_default());
        let mut beats: Vec<Beat> = page.try_map(stored).fetch_all(&self.reader).await?;
        for beat in &mut beats {
            let sql = "SELECT id, tool, cost, decision, succeeded FROM calls \
                       WHERE context = 'heartbeat' AND conversation_id = $1 ORDER BY seq";
            let calls = query(sql).bind(beat.id.to_string()).try_map(|row: AnyRow| {
                Ok(BeatCall {
                    id: row.parsed("id")?,
                    tool: row.try_get("tool")?,
                    cost: row.count("cost")?,
                    decision: row.parsed("decision")?,
                    succeeded: row.nullable("succeeded", Columns::flag)?,
                })
            });
            beat.calls = calls.fetch_all(&self.reader).await?;
        }
        Ok(beats)
    }
}

pub(crate) async fn charge(
    database: &mut AnyConnection,
    beat: Uuid,
    cost: u32,
) -> Result<(), StoreError> {
    let spend = query("UPDATE beats SET spent = spent + $2 WHERE id = $1 AND ending IS NULL");
    if spend
        .bind(beat.to_string())
        .bind(i64::from(cost))
        .execute(&mut *database)
        .await?
        .rows_affected()
        == 0
    {
        return Err(StoreError::BeatOver);
    }
    let left = pulse(&mut *database).await?.energy;
    let rest = left.checked_sub(cost).ok_or(StoreError::Exhausted { cost, left })?;
    query("UPDATE heartbeat SET energy = $1").bind(i64::from(rest)).execute(database).await?;
    Ok(())
}

pub(crate) async fn interrupt(
    database: &mut AnyConnection,
    gateway: GatewayId,
    now: Timestamp,
) -> sqlx::Result<()> {
    const WHY: &str = "Its gateway stopped.";
    let sql = "UPDATE beats SET ending = 'interrupted', summary = $3, ended_at = $2 \
               WHERE ending IS NULL AND gateway = $1 RETURNING id";
    let update = query(sql).bind(gateway.0).bind(now.as_millisecond()).bind(WHY);
    for row in update.fetch_all(&mut *database).await? {
        if let Some(prompted) = Prompted::of(database, row.parsed("id")?).await? {
            prompted.tell_end(database, BeatEnding::Interrupted, WHY, now).await?;
        }
    }
    Ok(())
}

async fn pulse(database: impl AnyExecutor<'_>) -> sqlx::Result<Pulse> {
    let row = query("SELECT * FROM heartbeat").fetch_one(database).await?;
    Ok(Pulse { energy: row.count("energy")?, last_at: row.nullable("last_at", Columns::time)? })
}
