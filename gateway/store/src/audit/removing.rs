//! What may be taken out of the chain, which verifies all the same: words, and archived entries.

use hexis_audit::{Event, Head, pack, stand_in};
use jiff::Timestamp;
use sqlx::{query, query_as, query_scalar};

use super::reading::Stored;
use super::{Exclusive, actor};
use crate::{Store, StoreError, retention};

/// Rows in one commit, so that other writes get their turn.
const STEP: i64 = 2000;

impl Store {
    /// Deletes the words that were written before `cutoff`.
    pub async fn prune_audit_texts(
        &self,
        cutoff: Timestamp,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let young = self.first_young(&retention::AUDIT_TEXTS, cutoff, now).await?;
        let sql = "DELETE FROM audit_texts WHERE seq IN \
                   (SELECT seq FROM audit_texts WHERE created_at < $1 AND seq + 0 < $3 LIMIT $2)";
        let step = || {
            query(sql).bind(cutoff.as_millisecond()).bind(STEP).bind(young).execute(&self.writer)
        };
        while step().await?.rows_affected() > 0 {}
        Ok(())
    }

    /// Takes out the entries up to `last`, which the caller has a copy of. After each commit the
    /// chain verifies, so an interrupted call only leaves more of it.
    pub async fn archive_audit(&self, last: &Head, now: Timestamp) -> Result<(), StoreError> {
        let (end, mut transaction) = (last.seq.cast_signed(), self.exclusive().await?);
        if Stored::up_to(&mut *transaction, end).await?.is_none_or(|it| it.head() != *last) {
            return Err(StoreError::NoEntry(last.seq));
        }
        let event = Event::Archival { through: last.seq, through_hash: last.hash.clone() };
        transaction.log(event, now).await?;
        loop {
            let first = query_scalar("SELECT MIN(seq) FROM audit WHERE seq > 0");
            let first: i64 = first.fetch_one(&mut *transaction).await?;
            let next = "SELECT MIN(seq) FROM audit WHERE seq >= $1";
            let next = query_scalar(next).bind(end.min(first + STEP));
            let through: i64 = next.fetch_one(&mut *transaction).await?;
            let archived = |stands_for| Event::Archived { stands_for };
            if through > end || !transaction.replace(through, archived).await? {
                return Err(StoreError::NoEntry(through.cast_unsigned()));
            }
            for sql in
                ["DELETE FROM audit WHERE seq < $1", "DELETE FROM audit_texts WHERE seq <= $1"]
            {
                query(sql).bind(through).execute(&mut *transaction).await?;
            }
            transaction.commit().await?;
            if through == end {
                return Ok(());
            }
            transaction = self.exclusive().await?;
        }
    }
}

impl Exclusive<'_> {
    /// Deletes the words of the entries about a job or a call, and says whether there were any.
    pub async fn erase_audit_texts(&mut self, subject: &str) -> sqlx::Result<bool> {
        let sql = "DELETE FROM audit_texts WHERE subject = $1 RETURNING seq, created_at";
        let erased: Vec<(i64, Option<i64>)> =
            query_as(sql).bind(subject).fetch_all(&mut **self).await?;
        for (seq, _) in erased.iter().filter(|(_, beside)| beside.is_none()) {
            self.replace(*seq, |stands_for| Event::Erased { stands_for }).await?;
        }
        Ok(!erased.is_empty())
    }

    /// Puts a stand-in in an entry's place, and says whether the entry was sound enough for that.
    async fn replace(&mut self, seq: i64, event: fn(String) -> Event) -> sqlx::Result<bool> {
        let found = Stored::up_to(&mut **self, seq).await?.filter(|it| it.seq == seq);
        let Some(line) = found.and_then(|it| stand_in(it.entry, event, actor(), &self.chain.key))
        else {
            return Ok(false);
        };
        let update = query("UPDATE audit SET entry = '', packed = $2 WHERE seq = $1").bind(seq);
        update.bind(pack(&line.to_string())).execute(&mut **self).await.map(|_| true)
    }
}
