//! Between a goal and its record.

use hexis_contract::{Goal, GoalChange, GoalSource, Priority};
use hexis_hmx::exact;
use hexis_policy::flow::Marks;
use hexis_store::mind::GoalRow;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{local, overlay, storable};

pub(crate) fn read(record: &Value, origin: &str, now: Timestamp) -> GoalRow {
    let word = |field: &str| record[field].as_str().unwrap_or_default();
    let priority = match word("priority").parse().unwrap_or_default() {
        open if Priority::OPEN.contains(&open) && word("status") == "archived" => {
            Priority::Abandoned
        }
        priority => priority,
    };
    // In the provenance, since no digest counts that.
    let marks = Marks { foreign: true, private: record["provenance"]["sensitivity"] == "private" };
    let first = GoalChange {
        priority,
        reason: None,
        by: format!("an import from {origin}"),
        marks,
        at: now,
    };
    let (title, source) =
        (storable(&record["title"]), word("source").parse().unwrap_or(GoalSource::External));
    let mut goal =
        Goal::new(title.unwrap_or_default(), storable(&record["description"]), source, first);
    goal.id = local::id_in(&record["ref"]).unwrap_or(goal.id);
    GoalRow { goal, extra: Some(exact::print(record)) }
}

pub(crate) fn write(GoalRow { goal, extra }: &GoalRow) -> Value {
    let imported = extra.as_deref().and_then(|extra| exact::parse(extra).ok());
    let was = imported.as_ref().map(|record| read(record, "", goal.created_at).goal);
    let mut record = imported.unwrap_or_else(|| {
        json!({
            "ref": local::ref_to(goal.id), "progress": [], "blocked_by": [], "metadata": {},
            "provenance": {"acquisition_mode": "experienced", "origin_id": goal.id},
        })
    });
    let was = was.as_ref();
    overlay(&mut record, "title", was.map(|it| &it.title), &goal.title);
    overlay(&mut record, "description", was.map(|it| &it.description), &goal.description);
    overlay(&mut record, "source", was.map(|it| it.source), goal.source);
    overlay(&mut record, "priority", was.map(|it| it.priority), goal.priority);
    let status =
        |goal: &Goal| if Priority::OPEN.contains(&goal.priority) { "active" } else { "archived" };
    overlay(&mut record, "status", was.map(status), status(goal));
    let notes = goal
        .history
        .iter()
        .filter_map(|it| Some(json!({"timestamp": it.at, "note": it.reason.as_ref()?})));
    for note in notes {
        match &mut record["progress"] {
            Value::Array(progress) => progress.push(note),
            progress @ Value::Null => *progress = json!([note]),
            _ => {}
        }
    }
    // The Python Hexis writes a null here, and cannot import one.
    if record.get("blocked_by").is_some_and(Value::is_null) {
        record["blocked_by"] = json!([]);
    }
    if goal.marks().private {
        record["provenance"]["sensitivity"] = "private".into();
    }
    record
}
