//! The audit chain.

use axum::Json;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::stream::{self, StreamExt};
use hexis_audit::Event;
use hexis_protocol::text;
use hexis_store::{AuditFilter, StoreError};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Answer, ApiError, Shared, page};
use crate::model::{AuditQuery, Page};

/// Entries that an export holds in memory at once.
const STEP: u32 = 32;

pub(super) async fn list(
    State(api): Shared,
    Query(query): Query<AuditQuery>,
) -> Answer<Page<Value>> {
    let store = api.mesh.store();
    let mut filter = AuditFilter { before: query.cursor, ..AuditFilter::default() };
    if let Some(asked) = &query.kind {
        let unknown = || ApiError::invalid(format!("the kinds are: {}", text::join(Event::KINDS)));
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
    Ok(Json(Page { items: items.iter().map(read).collect(), next }))
}

/// Every entry as it is stored, and a closing line.
pub(super) async fn export(State(api): Shared) -> Result<Response, ApiError> {
    let store = api.mesh.store().clone();
    let (last, closing) = store.close_audit(Timestamp::now()).await?;
    let entries = stream::try_unfold((store, 0), move |(store, after)| async move {
        let step = store.audit_range(after, last, STEP).await?;
        let lines: String =
            step.iter().map(|row| text::escape_json(&read(row).to_string()) + "\n").collect();
        Ok::<_, StoreError>(step.last().map(|(seq, _)| (lines, (store, *seq))))
    });
    let all = entries.chain(stream::iter([Ok(closing + "\n")]));
    Ok(([(header::CONTENT_TYPE, "application/jsonl")], Body::from_stream(all)).into_response())
}

/// A row must be to the byte as it was written, or a search could be made to miss it.
fn read((seq, line): &(i64, String)) -> Value {
    let is_intact = |entry: &Value| {
        entry["seq"] == *seq && serde_json::to_string(entry).is_ok_and(|it| it == *line)
    };
    serde_json::from_str(line)
        .ok()
        .filter(is_intact)
        .unwrap_or_else(|| json!({"seq": seq, "damaged": line}))
}
