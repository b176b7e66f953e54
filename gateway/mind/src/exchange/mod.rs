//! Exports and imports. `docs/exchange.md` describes them.

mod export;
mod forcing;
pub(crate) mod goal_record;
mod import;
mod inspect;
pub(crate) mod local;
mod memory_record;
mod placing;
mod replacement;
mod review;

use hexis_hmx::{Section, Source, exact};
use hexis_store::mind::MindTransaction;
use jiff::Timestamp;
use serde_json::{Value, json};

pub use self::export::Exporter;
pub use self::forcing::AgentState;
pub use self::import::Importer;
pub use self::inspect::Inspected;
pub use self::replacement::AgentAnswer;
pub(crate) use self::replacement::Request;

/// Names the agent across its ports.
pub(crate) const LINEAGE: &str = "lineage";
/// Rows that are read or written in one go.
const BATCH: usize = 512;

/// The page of a section after the record numbered `after`, which it moves on.
pub(crate) async fn next_records(
    view: &mut MindTransaction<'_>,
    section: Section,
    after: &mut i64,
) -> crate::Result<Option<Vec<Value>>> {
    let rows = view.records(section.name(), *after, BATCH as i64).await?;
    let Some((last, _)) = rows.last() else { return Ok(None) };
    *after = *last;
    Ok(Some(rows.iter().filter_map(|(_, row)| exact::parse(&row.body).ok()).collect()))
}

/// Adds this hop to a record's provenance. Without a `mode`, the record keeps its own.
fn stamp(record: &mut Value, source: &Source, instance: &str, mode: Option<&str>, now: Timestamp) {
    let origin_id = record["ref"].as_str().and_then(hexis_hmx::refs::local_id).map(Value::from);
    let provenance = &mut record["provenance"];
    let usual = [
        ("acquisition_mode", Some("experienced".into())),
        ("origin_instance", Some(source.origin_instance.as_str().into())),
        ("origin_id", origin_id),
        ("import_chain", Some(json!([]))),
    ];
    for (field, value) in usual {
        if let Some(value) = value.filter(|_| provenance[field].is_null()) {
            provenance[field] = value;
        }
    }
    if let Some(mode) = mode {
        provenance["acquisition_mode"] = mode.into();
    }
    let hop = json!({"instance_id": instance, "imported_at": now, "export_id": source.export_id});
    provenance["import_chain"].as_array_mut().into_iter().for_each(|chain| chain.push(hop.clone()));
}

/// Sets a field only if it has changed since the record was imported, so that a record comes out as it went in.
fn overlay<T: PartialEq + serde::Serialize>(
    record: &mut Value,
    field: &str,
    was: Option<T>,
    is: T,
) {
    if was.as_ref() != Some(&is) {
        record[field] = json!(is);
    }
}

/// PostgreSQL's text cannot hold a NUL.
fn storable(text: &Value) -> Option<String> {
    text.as_str().map(|text| text.replace('\0', " "))
}

fn time_in(value: &Value) -> Option<Timestamp> {
    let time: Timestamp = value.as_str()?.parse().ok()?;
    Timestamp::from_millisecond(time.as_millisecond()).ok()
}
