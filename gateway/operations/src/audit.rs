//! The audit chain.

use futures_util::stream::{self, StreamExt};
use hexis_audit::{Event, Head};
use hexis_contract::api::{ArchiveAudit, ExportAudit, ListAudit};
use hexis_contract::{AuditArchival, Page};
use hexis_store::{AuditFilter, StoreError};
use hexis_text as text;
use jiff::Timestamp;
use serde_json::Value;

use crate::{Access, Download, OperationError, Result, page};

/// Entries that an export holds in memory at once.
const STEP: u32 = 32;

pub async fn list(gateway: Access, ListAudit(query): ListAudit) -> Result<Page<Value>> {
    let store = &gateway.store;
    let mut filter = AuditFilter { before: query.cursor, ..AuditFilter::default() };
    if let Some(asked) = &query.kind {
        let unknown =
            || OperationError::invalid(format!("the kinds are: {}", text::join(Event::KINDS)));
        filter.kind =
            Some(Event::KINDS.into_iter().find(|kind| kind == asked).ok_or_else(unknown)?);
    }
    if let Some(node) = &query.node {
        filter.node = Some(store.lookup_node(node).await?.id);
    }
    if let Some(job) = &query.job {
        // A pruned job is found by its whole id.
        filter.job = Some(match job.parse() {
            Ok(id) => id,
            Err(_) => store.find_job(job).await?.asked.id,
        });
    }
    let limit = page::limit(query.limit);
    let Page { items, next } =
        page::cut(store.audit(filter, limit + 1).await?, limit, |(seq, _)| *seq);
    Ok(Page { items: items.into_iter().map(|(_, entry)| entry).collect(), next })
}

/// Every entry as it is stored, and a closing line.
pub async fn export(gateway: Access, ExportAudit(asked): ExportAudit) -> Result<Download> {
    let store = gateway.store.clone();
    let (last, closing) = store.close_audit(asked.before, Timestamp::now()).await?;
    let entries = stream::try_unfold((store, 0), move |(store, after)| async move {
        let step = store.audit_range(after, last, STEP).await?;
        let lines: String =
            step.iter().map(|(_, entry)| text::escape_json(&entry.to_string()) + "\n").collect();
        Ok::<_, StoreError>(step.last().map(|(seq, _)| (lines, (store, *seq))))
    });
    let all = entries.chain(stream::iter([Ok(format!("{closing}\n"))]));
    Ok(Download::of(all.map(|lines| lines.map(String::into_bytes))))
}

pub async fn archive(
    gateway: Access,
    ArchiveAudit(AuditArchival { seq, hash }): ArchiveAudit,
) -> Result {
    gateway.store.archive_audit(&Head { seq, hash }, Timestamp::now()).await?;
    Ok(())
}
