//! Requests that wait for an operator, and the operator's decisions.

use hexis_audit::Event;
use hexis_contract::{PairingKind, PairingState};
use hexis_policy::pairing::REQUEST_LIFETIME;
use hexis_protocol::message::Pending;
use hexis_protocol::{Capabilities, NodeId, NodeName, Note, PairingCode};
use hexis_text as text;
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AnyExecutor, FromRow, Row, query, query_as};
use uuid::Uuid;

use crate::nodes::{self, Contact, Newcomer};
use crate::row::{Columns, json};
use crate::{Store, StoreError};

#[derive(Debug, Clone, PartialEq)]
pub struct Pairing {
    pub id: Uuid,
    pub code: PairingCode,
    pub kind: PairingKind,
    pub node_id: NodeId,
    pub name: NodeName,
    pub capabilities: Capabilities,
    pub contact: Contact,
    pub note: Option<String>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub(crate) public_key: String,
    /// What a denial still stops the node from asking for. `None` once it stops nothing.
    pub(crate) blocked: Option<Capabilities>,
    decision: Option<PairingState>,
}

impl Pairing {
    pub fn state(&self, now: Timestamp) -> PairingState {
        let undecided =
            if now < self.expires_at { PairingState::Pending } else { PairingState::Expired };
        self.decision.unwrap_or(undecided)
    }

    /// What the node is told.
    pub fn pending(&self) -> Pending {
        Pending { code: self.code.clone(), capabilities: self.capabilities.clone() }
    }

    fn event(&self, decision: &str) -> Event {
        let Self { node_id, name: node, capabilities, note, .. } = self.clone();
        Event::Pairing { node_id, node, decision: decision.to_owned(), capabilities, note }
    }
}

impl FromRow<'_, AnyRow> for Pairing {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let is_node = row.try_get::<String, _>("kind")? == "node";
        Ok(Self {
            id: row.parsed("id")?,
            code: row.parsed("code")?,
            kind: if is_node { PairingKind::Node } else { PairingKind::Capabilities },
            node_id: row.parsed("node_id")?,
            name: row.parsed("name")?,
            capabilities: row.json("capabilities")?,
            contact: Contact::from_row(row)?,
            note: row.try_get("note")?,
            created_at: row.time("created_at")?,
            expires_at: row.time("expires_at")?,
            public_key: row.try_get("public_key")?,
            blocked: row.nullable("blocked", Columns::json)?,
            decision: match row.try_get::<String, _>("state")?.as_str() {
                "pending" => None,
                "approved" => Some(PairingState::Approved),
                _ => Some(PairingState::Denied),
            },
        })
    }
}

impl Store {
    /// The requests that wait, oldest first.
    pub async fn pairings(&self, now: Timestamp) -> Result<Vec<Pairing>, StoreError> {
        Ok(waiting(&self.reader, now).await?)
    }

    /// Grants what the request lists, and nothing else. `name` replaces the one that a new node
    /// asked for.
    pub async fn approve_pairing(
        &self,
        request: &str,
        name: Option<&NodeName>,
        note: Option<&Note>,
        now: Timestamp,
    ) -> Result<Pairing, StoreError> {
        let mut transaction = self.exclusive().await?;
        let mut pairing = decide(&mut transaction, request, true, note, now).await?;
        if let (Some(name), PairingKind::Node) = (name, pairing.kind) {
            pairing.name = name.clone();
        }
        let Pairing { node_id, public_key, name, contact, capabilities, .. } = &pairing;
        let node = Newcomer { id: *node_id, public_key, name, contact };
        nodes::approve(&mut transaction, node, capabilities, now).await?;
        transaction.log(pairing.event("approved"), now).await?;
        self.ring(&mut transaction, pairing.node_id).await?;
        transaction.commit().await?;
        Ok(pairing)
    }

    pub async fn deny_pairing(
        &self,
        request: &str,
        note: Option<&Note>,
        now: Timestamp,
    ) -> Result<Pairing, StoreError> {
        let mut transaction = self.exclusive().await?;
        let pairing = decide(&mut transaction, request, false, note, now).await?;
        transaction.log(pairing.event("denied"), now).await?;
        self.ring(&mut transaction, pairing.node_id).await?;
        transaction.commit().await?;
        Ok(pairing)
    }
}

/// Decides the request with this id or code, once.
async fn decide(
    database: &mut AnyConnection,
    request: &str,
    approved: bool,
    note: Option<&Note>,
    now: Timestamp,
) -> Result<Pairing, StoreError> {
    let found = query_as("SELECT * FROM pairings WHERE id = $1 OR code = $2")
        .bind(request.trim().parse::<Uuid>().ok().map(String::from))
        .bind(request.parse::<PairingCode>().ok().map(String::from));
    let found: Option<Pairing> = found.fetch_optional(&mut *database).await?;
    let pairing = found.ok_or_else(|| StoreError::NoPairing(text::quote(request)))?;
    let state = pairing.state(now);
    if state != PairingState::Pending {
        return Err(StoreError::Decided { code: pairing.code, state });
    }
    let sql = "UPDATE pairings SET state = $2, blocked = $3, note = $4, decided_at = $5 WHERE id = $1 \
               RETURNING *";
    let update = query_as(sql)
        .bind(pairing.id.to_string())
        .bind(if approved { "approved" } else { "denied" })
        .bind((!approved).then(|| json(&pairing.capabilities)).transpose()?)
        .bind(note.map(Note::to_string))
        .bind(now.as_millisecond());
    Ok(update.fetch_one(database).await?)
}

pub(crate) async fn waiting(
    database: impl AnyExecutor<'_>,
    now: Timestamp,
) -> sqlx::Result<Vec<Pairing>> {
    let sql = "SELECT * FROM pairings WHERE state = 'pending' AND expires_at > $1 ORDER BY seq";
    query_as(sql).bind(now.as_millisecond()).fetch_all(database).await
}

/// One key's requests that wait, and its denials that still block.
pub(crate) async fn open_for(
    database: impl AnyExecutor<'_>,
    node: NodeId,
    now: Timestamp,
) -> sqlx::Result<Vec<Pairing>> {
    let sql = "SELECT * FROM pairings WHERE node_id = $1 \
               AND (blocked IS NOT NULL OR (state = 'pending' AND expires_at > $2)) ORDER BY seq";
    query_as(sql).bind(node.to_string()).bind(now.as_millisecond()).fetch_all(database).await
}

pub(crate) async fn file(
    database: &mut AnyConnection,
    kind: PairingKind,
    node: Newcomer<'_>,
    capabilities: &Capabilities,
    now: Timestamp,
) -> sqlx::Result<Pairing> {
    let lifetime = REQUEST_LIFETIME.as_millis() as i64;
    // Strangers' requests must not pile up. A week is long enough to say "expired" of one.
    let sql = "DELETE FROM pairings WHERE state = 'pending' AND expires_at < $1";
    query(sql).bind(now.as_millisecond() - 7 * lifetime).execute(&mut *database).await?;

    let sql = "INSERT INTO pairings (id, code, kind, node_id, public_key, name, capabilities, address, \
               system, version, state, created_at, expires_at) \
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 'pending', $11, $12) RETURNING *";
    query_as(sql)
        .bind(Uuid::new_v4().to_string())
        .bind(PairingCode::random().to_string())
        .bind(if kind == PairingKind::Node { "node" } else { "capabilities" })
        .bind(node.id.to_string())
        .bind(node.public_key)
        .bind(node.name.to_string())
        .bind(json(capabilities)?)
        .bind(node.contact.address.to_string())
        .bind(&node.contact.system)
        .bind(&node.contact.version)
        .bind(now.as_millisecond())
        .bind(now.as_millisecond() + lifetime)
        .fetch_one(database)
        .await
}

/// Lets the node ask again after a denial, for all but `kept`.
pub(crate) async fn unblock(
    database: &mut AnyConnection,
    denial: &Pairing,
    kept: &Capabilities,
) -> sqlx::Result<()> {
    let blocked = (!kept.is_empty()).then(|| json(kept)).transpose()?;
    let sql = "UPDATE pairings SET blocked = $2 WHERE id = $1";
    query(sql).bind(denial.id.to_string()).bind(blocked).execute(database).await.map(drop)
}

pub(crate) async fn evict(database: &mut AnyConnection, pairing: &Pairing) -> sqlx::Result<()> {
    let sql = "DELETE FROM pairings WHERE id = $1";
    query(sql).bind(pairing.id.to_string()).execute(database).await.map(drop)
}
