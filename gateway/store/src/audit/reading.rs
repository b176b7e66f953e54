//! Listing and exporting the chain. A row that is not to the byte as it was written shows as
//! damaged, or a search could be made to miss it.

use hexis_audit::{Event, Head, Written, pack, unpack};
use hexis_protocol::{JobId, NodeId};
use jiff::Timestamp;
use serde_json::{Value, json};
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, AssertSqlSafe, FromRow, Row, query_as};

use super::latest;
use crate::{Store, StoreError};

#[derive(Debug, Clone, Default)]
pub struct AuditFilter {
    /// One of [`Event::KINDS`].
    pub kind: Option<&'static str>,
    pub node: Option<NodeId>,
    pub job: Option<JobId>,
    /// Only entries with a lower number.
    pub before: Option<i64>,
}

/// An entry with its words, if they are still there.
pub(super) struct Stored {
    pub seq: i64,
    pub entry: Value,
}

impl FromRow<'_, AnyRow> for Stored {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let unpacked = |column| -> sqlx::Result<Option<String>> {
            let bytes: Option<Vec<u8>> = row.try_get(column)?;
            Ok(bytes.map(|bytes| unpack(&bytes).unwrap_or_else(|| hex::encode(bytes))))
        };
        let (seq, inline): (i64, String) = (row.try_get("seq")?, row.try_get("entry")?);
        let (line, text) = (inline + &unpacked("packed")?.unwrap_or_default(), unpacked("text")?);
        let exact = |json: &str| {
            serde_json::from_str(json)
                .ok()
                .filter(|it: &Value| serde_json::to_string(it).is_ok_and(|again| again == json))
        };
        let entry = match (exact(&line), text.as_deref().map(exact)) {
            (Some(line), text @ (None | Some(Some(_)))) if line["seq"] == seq => {
                Written { line, text: text.flatten() }.whole()
            }
            _ => json!({"seq": seq, "damaged": line}),
        };
        Ok(Self { seq, entry })
    }
}

impl Stored {
    pub fn head(&self) -> Head {
        Head::of(self.seq.try_into().unwrap_or_default(), &self.entry)
    }

    /// The last entry whose number is at most `seq`.
    pub async fn up_to(database: impl AnyExecutor<'_>, seq: i64) -> sqlx::Result<Option<Self>> {
        let sql = select("audit.seq <= $1 ORDER BY audit.seq DESC LIMIT 1");
        query_as(sql).bind(seq).fetch_optional(database).await
    }
}

impl Store {
    /// Where the chain ends, or ended `before` a time, and the entry that closes an export up to there.
    pub async fn close_audit(
        &self,
        before: Option<Timestamp>,
        now: Timestamp,
    ) -> Result<(u64, Value), StoreError> {
        let mut head = latest(&self.reader, self.known_audit_head()).await?;
        if let Some(before) = before {
            let (mut low, mut high) = (0, head.seq.cast_signed());
            head = Head::default();
            while low <= high {
                let middle = low.midpoint(high);
                let found = Stored::up_to(&self.reader, middle).await?;
                let at = found.as_ref().and_then(|it| it.entry["at"].as_str()?.parse().ok());
                // What is archived cannot be told apart any more.
                if at >= Some(before)
                    && found.as_ref().is_some_and(|it| it.entry["kind"] != "archived")
                {
                    high = middle - 1;
                } else {
                    (low, head) = (middle + 1, found.as_ref().map_or(head, Stored::head));
                }
            }
        }
        Ok((head.seq, head.extend(Event::End, None, now, &self.chain.key).0.line))
    }

    /// Up to `limit` entries with their numbers, from after `after` up to `last`.
    pub async fn audit_range(
        &self,
        after: i64,
        last: u64,
        limit: u32,
    ) -> Result<Vec<(i64, Value)>, StoreError> {
        let sql = select("audit.seq > $1 AND audit.seq <= $2 ORDER BY audit.seq LIMIT $3");
        let range = query_as(sql).bind(after).bind(last.cast_signed()).bind(i64::from(limit));
        Ok(numbered(range.fetch_all(&self.reader).await?))
    }

    /// Up to `limit` entries with their numbers, newest first.
    pub async fn audit(
        &self,
        filter: AuditFilter,
        limit: u32,
    ) -> Result<Vec<(i64, Value)>, StoreError> {
        let wanted = [
            ("kind", filter.kind.map(str::to_owned)),
            ("node_id", filter.node.map(|node| node.to_string())),
            ("job_id", filter.job.map(|job| job.to_string())),
        ];
        // Within a JSON string a quote is escaped, so only a real field matches.
        let fields: Vec<_> = wanted
            .into_iter()
            .filter_map(|(name, value)| Some(format!(r#","{name}":"{}""#, value?)))
            .collect();
        let has = |(number, _): (usize, _)| {
            let (like, packed) = (3 + 2 * number, 4 + 2 * number);
            let place = match self.postgres {
                true => format!("position(${packed} IN audit.packed)"),
                false => format!("instr(audit.packed, ${packed})"),
            };
            format!("AND (entry LIKE ${like} OR {place} > 0) ")
        };
        let has: String = fields.iter().enumerate().map(has).collect();
        let sql = select(&format!(
            "audit.seq > 0 AND audit.seq < $1 {has} ORDER BY audit.seq DESC LIMIT $2"
        ));
        let mut page = query_as(sql).bind(filter.before.unwrap_or(i64::MAX)).bind(i64::from(limit));
        for field in fields {
            page = page.bind(format!("%{field}%")).bind(pack(&field));
        }
        Ok(numbered(page.fetch_all(&self.reader).await?))
    }
}

/// For [`Stored`] rows.
pub(super) fn select(condition: &str) -> AssertSqlSafe<String> {
    AssertSqlSafe(format!(
        "SELECT audit.seq, entry, audit.packed, audit_texts.packed AS text FROM audit \
         LEFT JOIN audit_texts ON audit_texts.seq = audit.seq WHERE {condition}"
    ))
}

fn numbered(rows: Vec<Stored>) -> Vec<(i64, Value)> {
    rows.into_iter().map(|Stored { seq, entry }| (seq, entry)).collect()
}
