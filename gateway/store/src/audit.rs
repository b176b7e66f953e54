//! The audit chain. An entry is written in the very transaction that makes it true.

mod reading;
mod removing;

use std::ops::{Deref, DerefMut};

use hexis_audit::{Event, Head, Written, pack};
use jiff::Timestamp;
use sqlx::{Any, AnyConnection, AnyExecutor, Transaction, query, query_as};

pub use self::reading::AuditFilter;
use self::reading::Stored;
use crate::chain::Chain;
use crate::database::patiently;
use crate::recent::Recent;
use crate::{Store, StoreError};
tokio::task_local! {
    static ACTOR: String;
}

/// Runs `work`, and names `actor` in whatever its task adds to the chain, or starts as a job.
pub async fn on_behalf_of<T>(actor: String, work: impl Future<Output = T>) -> T {
    ACTOR.scope(actor, work).await
}

pub(crate) fn actor() -> Option<String> {
    ACTOR.try_with(String::clone).ok()
}

/// A transaction that no other decision overlaps, and so one that may extend the chain.
pub(crate) struct Exclusive<'a> {
    transaction: Transaction<'static, Any>,
    chain: &'a Chain,
    recent: &'a Recent,
    head: Head,
}

impl Store {
    pub(crate) async fn exclusive(&self) -> sqlx::Result<Exclusive<'_>> {
        let transaction = self.lock().await?;
        Ok(Exclusive {
            transaction,
            chain: &self.chain,
            recent: &self.recent,
            head: self.known_audit_head(),
        })
    }

    /// The latest entry that this gateway wrote or was told of.
    pub fn known_audit_head(&self) -> Head {
        self.chain.known().clone()
    }

    /// Tells the store of an entry that an earlier gateway process committed.
    pub fn expect_audit(&self, head: Head) {
        self.chain.advance(head);
    }

    /// Learns of what other gateways have written, so that deleting that shows here too.
    pub async fn follow_audit(&self) -> Result<(), StoreError> {
        if self.postgres {
            self.chain.advance(patiently(latest(&self.reader, self.known_audit_head())).await?);
        }
        Ok(())
    }
}

impl Exclusive<'_> {
    /// Continues the chain from `head` at the earliest, so that entries missing before it still show.
    pub fn go_on_from(&mut self, head: Head) {
        self.head = head;
    }

    pub async fn log(&mut self, event: Event, now: Timestamp) -> sqlx::Result<()> {
        self.log_by(event, actor(), now).await
    }

    /// For what somebody asked for earlier.
    pub async fn log_by(
        &mut self,
        event: Event,
        by: Option<String>,
        now: Timestamp,
    ) -> sqlx::Result<()> {
        // The head that is known is the true one, unless another gateway has written since.
        let sql = "INSERT INTO audit (seq, entry, packed) SELECT $1, '', $2 \
                   WHERE NOT EXISTS (SELECT 1 FROM audit WHERE seq >= $1)";
        loop {
            let (Written { line, text }, head) =
                self.head.extend(event.clone(), by.clone(), now, &self.chain.key);
            let seq = head.seq.cast_signed();
            let insert = query(sql).bind(seq).bind(pack(&line.to_string()));
            if insert.execute(&mut *self.transaction).await?.rows_affected() == 1 {
                self.head = head;
                let Some(text) = text else { return Ok(()) };
                // An entry that was cut off the chain's end may have left its words behind.
                let sql = "INSERT INTO audit_texts (seq, subject, packed, created_at) VALUES ($1, $2, $3, $4) \
                           ON CONFLICT (seq) DO UPDATE SET subject = $2, packed = $3, created_at = $4";
                let subject = line["call_id"].as_str().or(line["job_id"].as_str());
                let insert = query(sql).bind(seq).bind(subject.unwrap_or_default());
                let insert = insert.bind(pack(&text.to_string())).bind(now.as_millisecond());
                return insert.execute(&mut *self.transaction).await.map(drop);
            }
            self.head = latest(&mut *self.transaction, self.head.clone()).await?;
        }
    }

    pub async fn commit(self) -> sqlx::Result<()> {
        let recent = self.recent;
        let committed = self.commit_jobs().await;
        recent.clear();
        committed
    }

    /// For a transaction that has decided nothing about a node or a token.
    pub async fn commit_jobs(self) -> sqlx::Result<()> {
        self.transaction.commit().await?;
        self.chain.advance(self.head);
        Ok(())
    }
}

impl Deref for Exclusive<'_> {
    type Target = AnyConnection;

    fn deref(&self) -> &AnyConnection {
        &self.transaction
    }
}

impl DerefMut for Exclusive<'_> {
    fn deref_mut(&mut self) -> &mut AnyConnection {
        &mut self.transaction
    }
}

/// Whether the chain ends before `head`, or has another entry there. One that was archived or is
/// damaged is not lacking.
pub(crate) async fn lacks(database: &mut AnyConnection, head: &Head) -> sqlx::Result<bool> {
    Ok(match Stored::up_to(database, head.seq.cast_signed()).await?.map(|found| found.head()) {
        Some(found) => found.seq < head.seq || (found != *head && !found.hash.is_empty()),
        None => false,
    })
}

/// What the next entry must follow. If `known` has been replaced, as when it was deleted and
/// another gateway wrote in its place, that is still `known`'s hash, so the chain shows a break.
/// A damaged entry does not stop the gateway.
async fn latest(database: impl AnyExecutor<'_>, known: Head) -> sqlx::Result<Head> {
    let sql = reading::select(
        "audit.seq = $1 OR audit.seq = (SELECT MAX(seq) FROM audit) ORDER BY audit.seq",
    );
    let rows: Vec<Stored> = query_as(sql).bind(known.seq.cast_signed()).fetch_all(database).await?;
    let heads: Vec<_> = rows.iter().map(Stored::head).collect();
    let is_replaced = heads.iter().any(|head| head.seq == known.seq && *head != known);
    Ok(match heads.into_iter().last().filter(|last| last.seq > known.seq) {
        Some(last) if is_replaced => Head { seq: last.seq, ..known },
        last => last.unwrap_or(known),
    })
}
