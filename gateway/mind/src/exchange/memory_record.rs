//! Between a memory and its record. The record is kept beside the columns, with all that they lack.

use hexis_contract::{MemoryKind, MemoryStatus};
use hexis_hmx::exact;
use hexis_policy::flow::Marks;
use hexis_store::MemoryEntry;
use hexis_store::mind::{Link, LinkKind, MemoryRow};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{local, overlay, storable, time_in};
use crate::clip;

const USUAL: f64 = 0.5;
const MAX_SOURCE: usize = 200;
/// How the Python Hexis marks a `SUPERSEDES` that points from the old memory to the new.
const OLD_TO_NEW: [&str; 2] = ["superseded_by_column", "legacy_superseded_by"];
const FOLDED: &str = "summary_of_archived";

/// Nothing signs a file, so whatever it says of itself, its words are foreign.
pub(super) fn read(mut record: Value, origin: &str, now: Timestamp) -> MemoryRow {
    let mut row = columns(&record, origin, now);
    if let Value::Object(fields) = &mut record {
        let is_kept = fields.get("content").and_then(Value::as_str) == Some(&row.entry.content);
        fields.retain(|name, _| {
            !(name == "ref" || name == "content_hash_v1" || (name == "content" && is_kept))
        });
    }
    row.extra = Some(exact::print(&record));
    row
}

pub(super) fn write(row: &MemoryRow, instance: &str) -> Value {
    let entry = &row.entry;
    let imported = row.extra.as_deref().and_then(|extra| exact::parse(extra).ok());
    let was = imported.as_ref().map(|record| columns(record, "", row.created_at));
    let mut record = imported.unwrap_or_else(|| {
        json!({
            "source_attribution": {"label": entry.source},
            "metadata": {},
            "provenance": {
                "acquisition_mode": "experienced", "origin_instance": instance, "origin_id": row.id,
                "import_chain": [], "modification_chain": [],
            },
        })
    });
    let was = was.as_ref();
    record["ref"] = local::ref_to(row.id).into();
    overlay(&mut record, "type", was.map(|it| it.entry.kind), entry.kind);
    overlay(&mut record, "content", was.map(|it| &it.entry.content), &entry.content);
    let status =
        |row: &MemoryRow| if row.status == MemoryStatus::Active { "active" } else { "archived" };
    overlay(&mut record, "status", was.map(status), status(row));
    overlay(&mut record, "importance", was.map(|it| it.entry.importance), entry.importance);
    overlay(&mut record, "trust_level", was.map(|it| it.entry.trust), entry.trust);
    overlay(&mut record, "created_at", was.map(|it| it.created_at), row.created_at);
    overlay(&mut record, "last_accessed", was.map(|it| it.recalled_at), row.recalled_at);
    if entry.marks.private {
        record["source_attribution"]["sensitivity"] = "private".into();
    }
    if entry.permanent && !is_permanent(&record) {
        record["metadata"]["permanent"] = true.into();
    }
    record
}

pub(super) fn is_private(record: &Value) -> bool {
    record["source_attribution"]["sensitivity"] == "private"
}

/// The link between two memories that a relationship with local refs stands for, if Hexis has one like it.
pub(super) fn link_in(relationship: &Value) -> Option<Link> {
    let [source, target] = ["source_ref", "target_ref"].map(|end| local::id_in(&relationship[end]));
    let reason = relationship["properties"]["reason"].as_str().unwrap_or_default();
    let (kind, from, to) = match relationship["edge_type"].as_str()? {
        "SUPERSEDES" if OLD_TO_NEW.contains(&reason) => (LinkKind::SupersededBy, source?, target?),
        "SUPERSEDES" => (LinkKind::SupersededBy, target?, source?),
        "CONTRADICTS" => (LinkKind::Contradicts, source?, target?),
        "DERIVED_FROM" if reason == FOLDED => (LinkKind::FoldedInto, target?, source?),
        _ => return None,
    };
    Some(Link { kind, from, to })
}

pub(super) fn relationship(Link { kind, from, to }: Link) -> Value {
    let (edge, source, target, reason) = match kind {
        LinkKind::SupersededBy => ("SUPERSEDES", from, to, OLD_TO_NEW[0]),
        LinkKind::Contradicts => ("CONTRADICTS", from, to, "contested"),
        LinkKind::FoldedInto => ("DERIVED_FROM", to, from, FOLDED),
    };
    json!({
        "source_ref": local::ref_to(source), "target_ref": local::ref_to(target), "edge_type": edge,
        "properties": {"source_type": "memory", "target_type": "memory", "reason": reason},
    })
}

fn is_permanent(record: &Value) -> bool {
    record["metadata"]["permanent"] == true
}

fn columns(record: &Value, origin: &str, now: Timestamp) -> MemoryRow {
    let fraction = |field: &str| record[field].as_f64().unwrap_or(USUAL).clamp(0.0, 1.0);
    let label = storable(&record["source_attribution"]["label"]).filter(|label| !label.is_empty());
    let source =
        format!("imported from {origin}{}", label.map(|it| format!(": {it}")).unwrap_or_default());
    let is_active = record["status"].as_str().is_none_or(|status| status == "active");
    MemoryRow {
        seq: 0,
        id: local::id_in(&record["ref"]).unwrap_or_default(),
        entry: MemoryEntry {
            content: storable(&record["content"]).unwrap_or_default(),
            kind: record["type"]
                .as_str()
                .and_then(|it| it.parse().ok())
                .unwrap_or(MemoryKind::Semantic),
            importance: fraction("importance"),
            trust: fraction("trust_level"),
            permanent: is_permanent(record),
            source: clip(&source, MAX_SOURCE),
            marks: Marks { foreign: true, private: is_private(record) },
        },
        status: if is_active { MemoryStatus::Active } else { MemoryStatus::Archived },
        created_at: time_in(&record["created_at"]).unwrap_or(now),
        recalled_at: time_in(&record["last_accessed"]),
        extra: None,
    }
}
