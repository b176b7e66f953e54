//! Paired nodes.

use std::net::SocketAddr;

use hexis_protocol::message::Offer;
use hexis_protocol::{Capabilities, JobState, NodeId, NodeName, Note, text};
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AnyExecutor, FromRow, Row, query, query_as};

use crate::error::or_taken;
use crate::jobs::{self, Job};
use crate::row::{Columns, id_range, json};
use crate::{Store, StoreError};

/// A name this short is taken as a name alone: among many nodes, some id begins with "db".
const SHORTEST_RIVAL_PREFIX: usize = 4;

#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub id: NodeId,
    pub name: NodeName,
    pub approved: Capabilities,
    /// What it last said that it would serve.
    pub offer: Offer,
    pub contact: Contact,
    pub paired_at: Timestamp,
    pub last_seen_at: Timestamp,
    pub revocation: Option<Revocation>,
}

/// Where a key connected from, and what it said that it runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Contact {
    pub address: SocketAddr,
    pub system: String,
    pub version: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Revocation {
    pub at: Timestamp,
    pub reason: Option<String>,
}

impl FromRow<'_, AnyRow> for Node {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let reason = row.try_get("revoke_reason")?;
        Ok(Self {
            id: row.parsed("id")?,
            name: row.parsed("name")?,
            approved: row.json("approved")?,
            offer: row.json("offer")?,
            contact: Contact::from_row(row)?,
            paired_at: row.time("paired_at")?,
            last_seen_at: row.time("last_seen_at")?,
            revocation: row
                .nullable("revoked_at", Columns::time)?
                .map(|at| Revocation { at, reason }),
        })
    }
}

impl FromRow<'_, AnyRow> for Contact {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let (system, version) = (row.try_get("system")?, row.try_get("version")?);
        Ok(Self { address: row.parsed("address")?, system, version })
    }
}

impl Store {
    /// The nodes that are not revoked, by name.
    pub async fn nodes(&self) -> Result<Vec<Node>, StoreError> {
        let sql = "SELECT * FROM nodes WHERE revoked_at IS NULL";
        let mut nodes: Vec<Node> = query_as(sql).fetch_all(&self.reader).await?;
        nodes.sort_by_cached_key(|node| node.name.folded());
        Ok(nodes)
    }

    /// The node with this name, or this prefix of an id. A revoked one only if it was the last to
    /// have the name, or no other matches.
    pub async fn lookup_node(&self, asked: &str) -> Result<Node, StoreError> {
        let name = asked.parse::<NodeName>().ok();
        let (first, last) = id_range(asked).unwrap_or_default();
        let sql = "SELECT * FROM nodes WHERE name_key = $1 OR (id >= $2 AND id < $3) ORDER BY id";
        let found = query_as(sql).bind(name.as_ref().map(NodeName::folded)).bind(first).bind(last);
        let mut found: Vec<Node> = found.fetch_all(&self.reader).await?;

        let is_named =
            |node: &&Node| name.as_ref().is_some_and(|n| n.folded() == node.name.folded());
        let held_until = |node: &&Node| node.revocation.as_ref().map_or(Timestamp::MAX, |r| r.at);
        let holder = found.iter().filter(is_named).max_by_key(held_until).map(|node| node.id);
        let mut prefer = |wanted: &dyn Fn(&Node) -> bool| {
            if found.iter().any(wanted) {
                found.retain(wanted);
            }
        };
        prefer(&|node| asked.parse() == Ok(node.id));
        prefer(&|node| asked.len() < SHORTEST_RIVAL_PREFIX && holder == Some(node.id));
        prefer(&|node| node.revocation.is_none() || holder == Some(node.id));
        if found.len() > 1 {
            let matches = found.iter().map(|node| format!("{} ({})", node.name, node.id.short()));
            return Err(StoreError::Ambiguous {
                asked: text::quote(asked),
                matches: text::join(matches),
            });
        }
        found.pop().ok_or_else(|| StoreError::NoNode(text::quote(asked)))
    }

    /// Like [`Self::lookup_node`], but a revoked node is an error.
    pub async fn find_node(&self, asked: &str) -> Result<Node, StoreError> {
        let node = self.lookup_node(asked).await?;
        if node.revocation.is_some() { Err(StoreError::Revoked(node.name)) } else { Ok(node) }
    }

    pub async fn rename_node(&self, id: NodeId, name: &NodeName) -> Result<Node, StoreError> {
        let sql = "UPDATE nodes SET name = $2, name_key = $3 WHERE id = $1 AND revoked_at IS NULL \
                   RETURNING *";
        let update = query_as(sql).bind(id.to_string()).bind(name.to_string()).bind(name.folded());
        let renamed = update.fetch_all(&self.writer).await;
        let mut renamed =
            renamed.map_err(|e| or_taken(e, || StoreError::NameTaken(name.clone())))?;
        renamed.pop().ok_or_else(|| StoreError::NoNode(id.short()))
    }

    /// Notes what a connected node offers, and that it was there.
    pub async fn saw_node(
        &self,
        id: NodeId,
        contact: &Contact,
        offer: &Offer,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let sql = "UPDATE nodes SET offer = $2, address = $3, system = $4, version = $5, \
                   last_seen_at = $6 WHERE id = $1";
        query(sql)
            .bind(id.to_string())
            .bind(json(offer)?)
            .bind(contact.address.to_string())
            .bind(&contact.system)
            .bind(&contact.version)
            .bind(now.as_millisecond())
            .execute(&self.writer)
            .await?;
        Ok(())
    }

    pub async fn node_left(&self, id: NodeId, now: Timestamp) -> Result<(), StoreError> {
        let update = query("UPDATE nodes SET last_seen_at = $2 WHERE id = $1").bind(id.to_string());
        update.bind(now.as_millisecond()).execute(&self.writer).await?;
        Ok(())
    }

    /// Bars the key for good and frees its name. Returns the jobs that this settled.
    pub async fn revoke_node(
        &self,
        id: NodeId,
        reason: Option<&Note>,
        now: Timestamp,
    ) -> Result<Vec<Job>, StoreError> {
        let mut transaction = self.exclusive().await?;
        let sql = "UPDATE nodes SET revoked_at = $2, revoke_reason = $3 \
                   WHERE id = $1 AND revoked_at IS NULL";
        let revoke = query(sql).bind(id.to_string()).bind(now.as_millisecond());
        revoke.bind(reason.map(Note::to_string)).execute(&mut *transaction).await?;
        let sql = "UPDATE pairings SET state = 'denied', decided_at = $2 \
                   WHERE node_id = $1 AND state = 'pending'";
        query(sql)
            .bind(id.to_string())
            .bind(now.as_millisecond())
            .execute(&mut *transaction)
            .await?;

        let mut settled = Vec::new();
        for (from, to, why) in [
            (JobState::Queued, JobState::Cancelled, "its node was revoked before it was sent"),
            (JobState::Running, JobState::Unknown, "its node was revoked while it was under way"),
        ] {
            settled.extend(jobs::settle_all(&mut transaction, id, from, to, why, now).await?);
        }
        transaction.commit().await?;
        Ok(settled)
    }
}

pub(crate) async fn get(database: impl AnyExecutor<'_>, id: NodeId) -> sqlx::Result<Option<Node>> {
    query_as("SELECT * FROM nodes WHERE id = $1")
        .bind(id.to_string())
        .fetch_optional(database)
        .await
}

/// A key that is about to be trusted.
pub(crate) struct Newcomer<'a> {
    pub id: NodeId,
    pub public_key: &'a str,
    pub name: &'a NodeName,
    pub contact: &'a Contact,
}

/// Pairs a key, or adds to what a paired one is approved for.
pub(crate) async fn approve(
    database: &mut AnyConnection,
    node: Newcomer<'_>,
    capabilities: &Capabilities,
    now: Timestamp,
) -> Result<(), StoreError> {
    if let Some(paired) = get(&mut *database, node.id).await? {
        let sql = "UPDATE nodes SET approved = $2 WHERE id = $1";
        let approved = json(&(&paired.approved | capabilities))?;
        query(sql).bind(node.id.to_string()).bind(approved).execute(database).await?;
        return Ok(());
    }
    let sql = "INSERT INTO nodes (id, public_key, name, name_key, approved, offer, address, system, \
               version, paired_at, last_seen_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $10)";
    query(sql)
        .bind(node.id.to_string())
        .bind(node.public_key)
        .bind(node.name.to_string())
        .bind(node.name.folded())
        .bind(json(capabilities)?)
        .bind(json(&Offer { capabilities: capabilities.clone(), ..Offer::default() })?)
        .bind(node.contact.address.to_string())
        .bind(&node.contact.system)
        .bind(&node.contact.version)
        .bind(now.as_millisecond())
        .execute(database)
        .await
        .map_err(|error| or_taken(error, || StoreError::NameTaken(node.name.clone())))?;
    Ok(())
}
