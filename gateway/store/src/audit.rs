//! The audit chain. An entry is written in the very transaction that makes it true.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use hexis_audit::{Event, Head};
use hexis_protocol::{JobId, Keypair, NodeId};
use jiff::Timestamp;
use sqlx::{Any, AnyConnection, AnyExecutor, Transaction, query, query_as};

use crate::database::patiently;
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

pub(crate) struct Chain {
    pub key: Keypair,
    /// The latest entry known to have been committed. The chain goes on from it even if it has
    /// been deleted, so that the gap stays to be seen.
    known: Mutex<Head>,
}

/// A transaction that no other decision overlaps, and so one that may extend the chain.
pub(crate) struct Exclusive<'a> {
    transaction: Transaction<'static, Any>,
    chain: &'a Chain,
    head: Head,
}

#[derive(Debug, Clone, Default)]
pub struct AuditFilter {
    /// One of [`Event::KINDS`].
    pub kind: Option<&'static str>,
    pub node: Option<NodeId>,
    pub job: Option<JobId>,
    /// Only entries with a lower number.
    pub before: Option<i64>,
}

impl Chain {
    pub fn new(key: &Keypair) -> Self {
        Self { key: key.clone(), known: Mutex::default() }
    }

    fn known(&self) -> MutexGuard<'_, Head> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn advance(&self, head: Head) {
        let mut known = self.known();
        if head.seq > known.seq {
            *known = head;
        }
    }
}

impl Store {
    pub(crate) async fn exclusive(&self) -> sqlx::Result<Exclusive<'_>> {
        let transaction = self.lock().await?;
        Ok(Exclusive { transaction, chain: &self.chain, head: self.known_audit_head() })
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

    /// Where the chain ends now, and the line that closes an export up to there.
    pub async fn close_audit(&self, now: Timestamp) -> Result<(u64, String), StoreError> {
        let head = latest(&self.reader, self.known_audit_head()).await?;
        Ok((head.seq, head.extend(Event::End, None, now, &self.chain.key).0))
    }

    /// Up to `limit` entries with their numbers, from after `after` up to `last`.
    pub async fn audit_range(
        &self,
        after: i64,
        last: u64,
        limit: u32,
    ) -> Result<Vec<(i64, String)>, StoreError> {
        let sql = "SELECT seq, entry FROM audit WHERE seq > $1 AND seq <= $2 ORDER BY seq LIMIT $3";
        let range = query_as(sql).bind(after).bind(last.cast_signed()).bind(i64::from(limit));
        Ok(range.fetch_all(&self.reader).await?)
    }

    /// Up to `limit` entries with their numbers, newest first.
    pub async fn audit(
        &self,
        filter: AuditFilter,
        limit: u32,
    ) -> Result<Vec<(i64, String)>, StoreError> {
        // Within a JSON string a quote is escaped, so only a real field matches.
        let has = |field: &str, value: Option<String>| {
            value.map_or("%".to_owned(), |value| format!(r#"%"{field}":"{value}"%"#))
        };
        let sql = "SELECT seq, entry FROM audit WHERE seq > 0 AND seq < $1 AND entry LIKE $2 AND entry LIKE $3 \
                   AND entry LIKE $4 ORDER BY seq DESC LIMIT $5";
        let page = query_as(sql)
            .bind(filter.before.unwrap_or(i64::MAX))
            .bind(has("kind", filter.kind.map(str::to_owned)))
            .bind(has("node_id", filter.node.map(|node| node.to_string())))
            .bind(has("job_id", filter.job.map(|job| job.to_string())));
        Ok(page.bind(i64::from(limit)).fetch_all(&self.reader).await?)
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
        let sql = "INSERT INTO audit (seq, entry) SELECT $1, $2 \
                   WHERE NOT EXISTS (SELECT 1 FROM audit WHERE seq >= $1)";
        loop {
            let (line, head) = self.head.extend(event.clone(), by.clone(), now, &self.chain.key);
            let insert = query(sql).bind(head.seq.cast_signed()).bind(line);
            if insert.execute(&mut *self.transaction).await?.rows_affected() == 1 {
                self.head = head;
                return Ok(());
            }
            self.head = latest(&mut *self.transaction, self.head.clone()).await?;
        }
    }

    pub async fn commit(self) -> sqlx::Result<()> {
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

/// What the next entry must follow. If `known` has been replaced, as when it was deleted and
/// another gateway wrote in its place, that is still `known`'s hash, so the chain shows a break.
/// A damaged entry does not stop the gateway.
async fn latest(database: impl AnyExecutor<'_>, known: Head) -> sqlx::Result<Head> {
    let sql = "SELECT seq, entry FROM audit WHERE seq = $1 OR seq = (SELECT MAX(seq) FROM audit) ORDER BY seq";
    let rows: Vec<(i64, String)> =
        query_as(sql).bind(known.seq.cast_signed()).fetch_all(database).await?;
    let read = |(seq, entry): &(i64, String)| Head {
        seq: (*seq).try_into().unwrap_or_default(),
        hash: serde_json::from_str::<Head>(entry).unwrap_or_default().hash,
    };
    let heads: Vec<_> = rows.iter().map(read).collect();
    let is_replaced = heads.iter().any(|head| head.seq == known.seq && *head != known);
    Ok(match heads.into_iter().last().filter(|last| last.seq > known.seq) {
        Some(last) if is_replaced => Head { seq: last.seq, ..known },
        last => last.unwrap_or(known),
    })
}
