//! What goes in comes out.

use hexis_contract::{ImportRequest, MemoryStatus};
use hexis_hmx::{canonical, exact, refs};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::{Site, day, digests, port};

/// Without what each hop adds, and with each ref as the place where it first comes.
fn bare(file: &Value) -> String {
    let (mut sections, mut seen) = (file["sections"].clone(), Vec::<String>::new());
    let mut strip = |record: &mut Value| {
        record
            .as_object_mut()
            .unwrap()
            .retain(|name, _| name != "provenance" && name != "content_hash_v1");
        let mut sorted = record.clone();
        sorted.sort_all_objects();
        refs::rewrite(&mut sorted, &mut |_, named| {
            let known = seen.iter().position(|it| it == named);
            seen.extend(known.is_none().then(|| named.to_owned()));
            Some(known.unwrap_or(seen.len() - 1).to_string())
        });
        *record = sorted;
    };
    sections.sort_all_objects();
    for section in sections.as_object_mut().unwrap().values_mut() {
        match section {
            Value::Array(records) => records.iter_mut().for_each(&mut strip),
            Value::Object(lists) => {
                lists.values_mut().flat_map(|it| it.as_array_mut().unwrap()).for_each(&mut strip)
            }
            _ => {}
        }
    }
    canonical(&sections)
}

fn whole(words: &str, number: f64, extra: &Value) -> Value {
    let time = "2029-05-06T07:08:09.123456+02:00";
    port(json!({
        "memories": [
            {"ref": "@m1", "type": words, "content": format!("x{words}"), "importance": number, "created_at": time, "extra": extra},
            {"ref": "@m2", "type": "episodic", "content": "Twice", "status": words, "source_attribution": null},
            {"ref": "@m3", "type": "episodic", "content": "Twice", "trust_level": 1, "source_attribution": {"sensitivity": "private"}},
        ],
        "episodes": [{"ref": "@e1", "memory_refs": ["@m2", "@m3"], "extra": extra}],
        "relationships": [
            {"source_ref": "@m1", "target_ref": "@w1", "edge_type": "NEW_KIND", "properties": {"weight": number}},
            {"source_ref": "@m1", "target_ref": "@tea", "edge_type": "INSTANCE_OF", "properties": {"target_type": "concept"}},
        ],
        "clusters": [{"ref": "@k1", "member_refs": ["@m1"], "name": words}],
        "identity": [{"key": "core_identity", "content": words, "facets": [{"concept": words, "evidence_memory_ref": "@m1"}], "extra": extra}],
        "worldview": [{"ref": "@w1", "content": words, "confidence": number, "supporting_refs": ["@m1"], "metadata": {"extra": extra}}],
        "goals": [{"ref": "@g1", "title": words, "priority": words, "extra": extra}, {"ref": "@g2", "title": "Second", "parent_ref": "@g1"}],
        "drives": [{"name": "curiosity", "baseline": 1, "current_level": number}],
        "emotional_triggers": [],
        "narrative": {"life_chapters": [{"ref": "@c1", "title": words, "memory_refs": ["@m2"], "extra": extra}]},
        "raw_units": [{"ref": "@r1", "user_text": words}],
        "in_flight_work": {
            "consolidation_tasks": [{"ref": "@t1", "task_type": "episode_create", "status": "failed", "input_refs": ["@r1"]}],
            "reconsolidation_tasks": [],
        },
        "audit_records": {
            "protected_replacement_audit": [], "protected_section_verified_audit": [], "protected_replacement_reversion_audit": [],
            "transformation_history": [{"transformation_id": words, "completed_at": time, "subject_belief_id": "b", "kind": "k"}],
        },
    }))
}

#[tokio::test]
async fn what_hexis_does_not_model_survives_two_hops_with_equal_digests() {
    let extra = "\\[-?[1-9][0-9]{0,30}, 1\\.0, \\{\"[a-z_]{1,8}\": (null|[1-9]e-[0-9])\\}\\]";
    let (mut runner, cases) = (TestRunner::deterministic(), ("(?s).{0,12}", -2.0..2.0, extra));
    for case in 0..12 {
        let (words, number, extra): (String, f64, String) =
            cases.new_tree(&mut runner).unwrap().current();
        let first = whole(&format!("{words}\0"), number, &exact::parse(&extra).unwrap());
        let sites = if case == 0 {
            Site::both().await
        } else {
            [Site::on(None).await, Site::on(None).await]
        };
        let mut file = first.clone();
        for site in sites {
            let asked = ImportRequest { mind: true, ..ImportRequest::default() };
            assert_eq!(site.try_import(&file, asked, day(0)).await.unwrap().warnings, []);
            file = site.export().await;
            assert_eq!(bare(&file), bare(&first));
            assert_eq!(file["section_digests"], first["section_digests"]);
            assert_eq!(digests(&file["sections"]), first["section_digests"]);
        }
        let provenance = &file["sections"]["memories"][0]["provenance"];
        let hops = provenance["import_chain"].as_array().unwrap().len();
        assert_eq!(
            json!([provenance["origin_id"], hops, file["source"]["hexis_lineage_id"]]),
            json!(["m1", 2, "l"])
        );
    }
}

#[tokio::test]
async fn a_superseded_memory_leaves_recall_whichever_way_its_link_points_but_never_one_that_was_here()
 {
    let memory =
        |name: &str| json!({"ref": format!("@{name}"), "type": "semantic", "content": name});
    let edge = |source, target, reason| json!({"source_ref": source, "target_ref": target, "edge_type": "SUPERSEDES", "properties": {"reason": reason}});
    for site in Site::both().await {
        site.import(&port(json!({"memories": [memory("Known")]}))).await;
        let mut legacy = memory("legacy");
        legacy["superseded_by"] = "@old".into();
        site.import(&port(json!({
            "memories": [memory("old"), memory("new"), memory("older"), memory("known"), legacy],
            "relationships": [edge("@old", "@new", "superseded_by_column"), edge("@old", "@older", ""), edge("@new", "@known", "")],
        })))
        .await;
        let active = site.store.memories(None, MemoryStatus::Active, None, 9).await.unwrap();
        assert_eq!(active.iter().map(|it| &it.content).collect::<Vec<_>>(), ["new", "Known"]);
        assert_eq!(site.store.earlier_memories(&active[0]).await.unwrap().len(), 3);
    }
}
