//! The agent's self, its exchange, retention, learning and consent.

mod exchange;
pub mod growing;
mod persona;
mod replacing;
mod review;

use hexis_contract::Protected;
use hexis_testkit::provider::Provider;
use hexis_testkit::world::{Gateway, Machine};
use serde_json::{Value, json};

pub const TEA: &str = "Zoë drinks her tea without milk";
pub const BELIEF: &str = "Gardens repay patience";

/// A file with these sections, and the digests of the protected ones. `@` begins a ref.
pub fn file(intent: &str, sections: Value) -> Value {
    let sections: Value =
        sections.to_string().replace("\"@", "\"exp_0123456789abcdef:").parse().unwrap();
    let digest = |section: Protected| {
        let given = sections.get(section.to_string())?;
        let records = given.as_array().cloned().unwrap_or_else(|| vec![given.clone()]);
        Some((section.to_string(), hexis_hmx::section_digest(section, &records)))
    };
    json!({
        "hmx_version": "1.7", "export_id": "exp_0123456789abcdef", "export_intent": intent,
        "exported_at": "2026-01-31T08:00:00Z",
        "source": {"instance_id": "attic", "schema_version": "1", "embedding_model": "m", "embedding_dimension": 3, "hexis_lineage_id": "fern"},
        "capabilities": {"optional_features": [hexis_hmx::REPLACEMENT_FEATURE]},
        "section_digests": Value::from_iter(Protected::ALL.into_iter().filter_map(digest)),
        "sections": sections,
    })
}

pub fn memories() -> Value {
    json!([
        {"ref": "@m1", "type": "semantic", "content": TEA},
        {"ref": "@m2", "type": "semantic", "content": "The safe opens with 4711", "source_attribution": {"sensitivity": "private"}},
    ])
}

/// A whole mind, of an agent called Fern.
pub fn fern() -> Value {
    file(
        "port",
        json!({
            "memories": memories(),
            "episodes": [{"ref": "@e1", "summary": "Talk of the safe", "memory_refs": ["@m1", "@m2"]}],
            "relationships": [{"source_ref": "@m1", "target_ref": "@w1", "edge_type": "SUPPORTS"}, {"source_ref": "@m1", "target_ref": "@e1", "edge_type": "IN_EPISODE"}],
            "identity": [{"key": "core_identity", "content": "A gardener's helper", "profile": {"name": "Fern"}}],
            "worldview": [{"ref": "@w1", "category": "value", "content": BELIEF, "confidence": 1.0}],
            "goals": [{"ref": "@g1", "title": "Learn the roses' names", "priority": "active"}],
            "drives": [{"name": "curiosity", "description": "To find things out"}],
            "emotional_triggers": [{"trigger_pattern": "frost", "typical_emotion": "worry"}],
            "narrative": {"life_chapters": [{"ref": "@c1", "title": "The first spring"}]},
        }),
    )
}

/// Three memories of one day long ago.
pub fn old_day(importance: f64) -> Value {
    let memory = |what: &str| json!({"ref": format!("@{what}"), "type": "episodic", "content": format!("We pruned the {what}"), "importance": importance, "created_at": "2020-03-04T10:00:00Z"});
    file("telepathy", json!({"memories": (["roses", "vine", "hedge"].map(memory))}))
}

pub fn put(machine: &Machine, file: &Value) {
    machine.write("in.json", file.to_string());
}

fn column(gateway: &Gateway, line: &str, field: &str) -> Vec<Value> {
    gateway.json(line).as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// All that the model is sent for a message.
fn told(gateway: &Gateway, model: &Provider, message: &str) -> String {
    model.say("Fine.");
    gateway.ok(&format!("chat --message '{message}'"));
    model.last()["messages"].to_string()
}

/// What the audit chain says was done to the mind, oldest first.
fn steps(gateway: &Gateway) -> Vec<Value> {
    gateway.ok("audit verify");
    let chain = gateway.ok("audit export");
    let entries = chain.lines().map(|line| line.parse::<Value>().unwrap());
    entries.filter(|entry| entry["kind"] == "mind").map(|entry| entry["action"].clone()).collect()
}
