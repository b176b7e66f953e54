//! The record of tool calls, of which approvals are the ones that wait.

use hexis_audit::Event;
use hexis_policy::flow::{Destination, Marks};
use hexis_policy::gate::{Context, Target};
use hexis_protocol::{JobId, NodeName};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AnyExecutor, FromRow, Row, query, query_as};
use uuid::Uuid;

use crate::audit::Exclusive;
use crate::row::{Columns, bits, id_range, json, only_match};
use crate::{GatewayId, Store, StoreError};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolCall {
    pub id: Uuid,
    pub tool: String,
    pub arguments: Value,
    #[serde(flatten)]
    pub binding: Option<Binding>,
    /// For a tool that is not Hexis's own, the hash of its definition. An approval binds this too.
    pub definition: Option<String>,
    /// Where its arguments go, if they leave Hexis.
    pub destination: Option<Destination>,
    /// What its author had read.
    #[serde(flatten)]
    pub marks: Marks,
    pub context: Context,
    pub asked_by: String,
    pub conversation: Option<Uuid>,
    /// The tool's energy cost at the time.
    pub cost: u32,
    pub decision: Decision,
    /// The operator or the grant that decided, or why the call could not run.
    pub reason: Option<String>,
    /// `None` unless the tool has run and returned.
    pub succeeded: Option<bool>,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
    /// Until when an operator may decide it.
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub expires_at: Option<Timestamp>,
}

/// What a call to a node will run. An approval is of this, and of nothing else.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Binding {
    #[serde(flatten)]
    pub target: Target,
    pub node: NodeName,
    pub argv: Vec<String>,
    /// The job that the call makes if it runs.
    pub job: JobId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// It needed no approval.
    Allowed,
    Granted,
    Waiting,
    Approved,
    Denied,
    Expired,
    /// Whoever asked went away before an operator decided.
    Withdrawn,
    /// By the tool's terms, its schema or the node.
    Refused,
}

hexis_policy::words!(Decision);

impl Decision {
    /// Completes "the call …".
    pub fn verdict(self) -> &'static str {
        match self {
            Self::Allowed | Self::Granted => "needed no approval",
            Self::Waiting => "waits for approval",
            Self::Approved => "was already approved, and an approval is used once",
            Self::Denied => "was already denied",
            Self::Expired => "has expired",
            Self::Withdrawn => "was withdrawn, since whoever asked has gone",
            Self::Refused => "was refused",
        }
    }
}

impl ToolCall {
    /// Whether its approval can also grant calls like it. That takes a node's rule or a host to
    /// bound them: a grant for any arguments at all is not for one key or click to give.
    pub fn may_grant(&self) -> bool {
        self.binding.is_some() || matches!(self.destination, Some(Destination::Host(_)))
    }

    /// Its audit entry, if an operator or a grant has decided it.
    fn event(&self) -> Option<Event> {
        let binding = self.binding.as_ref();
        let is_decided =
            matches!(self.decision, Decision::Approved | Decision::Denied | Decision::Granted);
        is_decided.then(|| Event::Approval {
            call_id: self.id,
            tool: self.tool.clone(),
            arguments: self.arguments.to_string(),
            node_id: binding.map(|binding| binding.target.node_id),
            job_id: binding.map(|binding| binding.job),
            argv: binding.map(|binding| binding.argv.clone()),
            destination: self.destination.clone(),
            context: self.context,
            asked_by: self.asked_by.clone(),
            decision: self.decision.to_string(),
            reason: self.reason.clone(),
        })
    }
}

impl FromRow<'_, AnyRow> for ToolCall {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.parsed("id")?,
            tool: row.try_get("tool")?,
            arguments: row.json("arguments")?,
            binding: row.nullable("binding", Columns::json)?,
            definition: row.try_get("definition")?,
            destination: row.nullable("destination", Columns::json)?,
            marks: row.marks()?,
            context: row.parsed("context")?,
            asked_by: row.try_get("asked_by")?,
            conversation: row.nullable("conversation_id", Columns::parsed)?,
            cost: row.count("cost")?,
            decision: row.parsed("decision")?,
            reason: row.try_get("reason")?,
            succeeded: row.nullable("succeeded", Columns::flag)?,
            created_at: row.time("created_at")?,
            expires_at: row.nullable("expires_at", Columns::time)?,
        })
    }
}

impl Store {
    pub async fn record_call(&self, call: &ToolCall) -> Result<(), StoreError> {
        if call.event().is_none() {
            return Ok(self.insert_call(&self.writer, call, None).await?);
        }
        self.commit_call(self.exclusive().await?, call, None).await
    }

    /// Records a call of a beat, and takes its energy in the same commit. One that waits outlasts
    /// the beat.
    pub async fn charge_call(&self, beat: Uuid, call: &ToolCall) -> Result<(), StoreError> {
        let mut transaction = self.exclusive().await?;
        crate::beats::charge(&mut transaction, beat, call.cost).await?;
        self.commit_call(transaction, call, (call.decision == Decision::Waiting).then_some("filed"))
            .await
    }

    async fn commit_call(
        &self,
        mut transaction: Exclusive<'_>,
        call: &ToolCall,
        deferred: Option<&str>,
    ) -> Result<(), StoreError> {
        self.insert_call(&mut *transaction, call, deferred).await?;
        if let Some(event) = call.event() {
            transaction.log(event, call.created_at).await?;
        }
        Ok(transaction.commit().await?)
    }

    async fn insert_call(
        &self,
        database: impl AnyExecutor<'_>,
        call: &ToolCall,
        deferred: Option<&str>,
    ) -> sqlx::Result<()> {
        let sql = "INSERT INTO calls (id, tool, arguments, binding, context, asked_by, \
                   conversation_id, cost, decision, reason, created_at, expires_at, gateway, \
                   definition, deferred, destination, marks) \
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)";
        let insert = query(sql)
            .bind(call.id.to_string())
            .bind(&call.tool)
            .bind(json(&call.arguments)?)
            .bind(call.binding.as_ref().map(json).transpose()?)
            .bind(call.context.to_string())
            .bind(&call.asked_by)
            .bind(call.conversation.map(String::from))
            .bind(i64::from(call.cost))
            .bind(call.decision.to_string())
            .bind(call.reason.clone())
            .bind(call.created_at.as_millisecond())
            .bind(call.expires_at.map(Timestamp::as_millisecond))
            .bind(self.gateway.0)
            .bind(call.definition.clone())
            .bind(deferred.map(str::to_owned))
            .bind(call.destination.as_ref().map(json).transpose()?)
            .bind(bits(call.marks));
        insert.execute(database).await.map(drop)
    }

    pub async fn finish_call(&self, id: Uuid, succeeded: bool) -> Result<(), StoreError> {
        let update = query("UPDATE calls SET succeeded = $2 WHERE id = $1").bind(id.to_string());
        update.bind(i64::from(succeeded)).execute(&self.writer).await?;
        Ok(())
    }

    /// Decides a call that waits. Of racing decisions one wins, and the others learn which.
    pub async fn decide_call(
        &self,
        asked: &str,
        decision: Decision,
        reason: Option<&str>,
        now: Timestamp,
    ) -> Result<ToolCall, StoreError> {
        let id = self.find_call(asked).await?.id.to_string();
        let sql = "UPDATE calls SET decided_at = $4, \
                   decision = CASE WHEN expires_at > $4 THEN $2 ELSE 'expired' END, \
                   reason = CASE WHEN expires_at > $4 THEN $3 END \
                   WHERE id = $1 AND decision = 'waiting' RETURNING *";
        let update = query_as(sql).bind(&id).bind(decision.to_string());
        let update = update.bind(reason.map(str::to_owned)).bind(now.as_millisecond());
        let mut transaction = self.exclusive().await?;
        let decided: Option<ToolCall> = update.fetch_all(&mut *transaction).await?.pop();
        if let Some(event) = decided.as_ref().and_then(ToolCall::event) {
            transaction.log(event, now).await?;
        }
        transaction.commit().await?;
        match decided {
            Some(call) if call.decision == decision => Ok(call),
            _ => Err(StoreError::CallDecided { decision: self.find_call(&id).await?.decision, id }),
        }
    }

    /// Closes what an earlier process of this gateway left under way.
    pub async fn withdraw_calls(&self, now: Timestamp) -> Result<(), StoreError> {
        let mut transaction = self.exclusive().await?;
        withdraw(&mut transaction, self.gateway, now).await?;
        Ok(transaction.commit().await?)
    }

    /// The call whose id begins with `asked`.
    pub async fn find_call(&self, asked: &str) -> Result<ToolCall, StoreError> {
        let (first, last) = id_range(asked.trim()).unwrap_or_default();
        let sql = "SELECT * FROM calls WHERE id >= $1 AND id < $2 ORDER BY id LIMIT 5";
        let found = query_as(sql).bind(first).bind(last).fetch_all(&self.reader).await?;
        only_match(asked, found, |call: &ToolCall| call.id, StoreError::NoCall)
    }

    /// The calls that an operator can still decide, oldest first.
    pub async fn waiting_calls(&self, now: Timestamp) -> Result<Vec<ToolCall>, StoreError> {
        let sql = "SELECT * FROM calls WHERE decision = 'waiting' AND expires_at > $1 ORDER BY seq";
        Ok(query_as(sql).bind(now.as_millisecond()).fetch_all(&self.reader).await?)
    }

    /// Up to `limit` calls, newest first, from before the call `before` if that is given.
    pub async fn calls(
        &self,
        before: Option<Uuid>,
        limit: u32,
    ) -> Result<Vec<ToolCall>, StoreError> {
        let sql = "SELECT * FROM calls WHERE seq < COALESCE((SELECT seq FROM calls WHERE id = $1), $2) \
                   ORDER BY seq DESC LIMIT $3";
        let page = query_as(sql).bind(before.map(String::from)).bind(i64::MAX);
        Ok(page.bind(i64::from(limit)).fetch_all(&self.reader).await?)
    }
}

/// A gateway's turns end with it. What a beat has left for an operator stays.
pub(crate) async fn withdraw(
    database: &mut AnyConnection,
    gateway: GatewayId,
    now: Timestamp,
) -> sqlx::Result<()> {
    let sql = "UPDATE calls SET decision = 'withdrawn', decided_at = $1 \
               WHERE decision = 'waiting' AND deferred IS NULL AND gateway = $2";
    query(sql).bind(now.as_millisecond()).bind(gateway.0).execute(&mut *database).await?;
    let sql =
        "UPDATE calls SET deferred = 'interrupted' WHERE deferred = 'running' AND gateway = $1";
    query(sql).bind(gateway.0).execute(&mut *database).await?;
    crate::beats::interrupt(database, gateway, now).await
}
