//! Retention, over time.

use std::collections::BTreeSet;

use hexis_contract::{MemoryKind, MemoryStatus, RetentionDecision};
use hexis_mind::Rest;
use hexis_policy::flow::Marks;
use hexis_store::MemoryEntry;
use serde_json::json;

use crate::{Site, day, port};

fn rest(site: &Site, number: i64) -> Rest<'_> {
    Rest { card: &site.card, model: None, delete_after_days: None, now: day(number) }
}

fn episode(content: String, importance: f64) -> MemoryEntry {
    let (kind, source, marks) = (MemoryKind::Episodic, "test".to_owned(), Marks::NONE);
    MemoryEntry { content, kind, importance, trust: 0.7, permanent: false, source, marks }
}

async fn remember_three(site: &Site, name: &str, importance: f64, number: i64) {
    let entries = [1, 2, 3].map(|it| episode(format!("{name} {it}"), importance));
    site.store.add_memories(&entries, day(number)).await.unwrap();
}

async fn contents(site: &Site, status: MemoryStatus) -> BTreeSet<String> {
    let all = site.store.memories(None, status, None, u32::MAX).await.unwrap();
    all.into_iter().map(|memory| memory.shown.content).collect()
}

#[tokio::test]
async fn after_a_year_every_original_can_be_restored() {
    for site in Site::both().await {
        for number in 0..365 {
            if number % 3 == 0 {
                remember_three(&site, &format!("On day {number}, thing"), 0.5, number).await;
            }
            site.mind.rest_if_due(&rest(&site, number)).await.unwrap().unwrap();
            assert!(site.mind.rest_if_due(&rest(&site, number)).await.unwrap().is_none());
        }
        let status = site.mind.retention(true, false, &rest(&site, 364)).await.unwrap();
        assert_eq!((status.summaries, status.archived, status.active), (112, 336, 112 + 30));
        assert_eq!(site.mind.restore(None, day(365)).await.unwrap(), 336);
        let all = (0..365)
            .step_by(3)
            .flat_map(|day| [1, 2, 3].map(|it| format!("On day {day}, thing {it}")));
        assert_eq!(contents(&site, MemoryStatus::Active).await, all.collect());
        assert_eq!(contents(&site, MemoryStatus::Archived).await.len(), 0);
    }
}

#[tokio::test]
async fn what_matters_never_fades_and_a_doubtful_group_waits() {
    let site = Site::on(None).await;
    let felt = |name: &str, number, more| json!({"ref": format!("@{name}{number}"), "type": "episodic", "content": format!("{name} {number}"), "created_at": day(0), "metadata": more});
    let memories = [1, 2, 3].map(|it| {
        [
            felt("felt", it, json!({"emotional_context": {"valence": -0.7}})),
            felt("protected", it, json!({"protected": true})),
            felt("permanent", it, json!({"permanent": true})),
            felt("cited", it, json!({})),
        ]
    });
    let belief = json!({"ref": "@w", "content": "A belief", "supporting_refs": ["@cited1", "@cited2", "@cited3"]});
    site.import(&port(json!({"memories": memories.concat(), "worldview": [belief]}))).await;
    for (name, importance, number) in
        [("important", 0.85, 1), ("kept", 0.7, 2), ("released", 0.8, 3), ("recalled", 0.1, 4)]
    {
        remember_three(&site, name, importance, number).await;
    }
    let newest = site.store.memories(None, MemoryStatus::Active, None, 1).await.unwrap()[0].seq;
    site.store.note_recalled(&[newest], day(990)).await.unwrap();

    let first = site.mind.rest(&rest(&site, 1000), false).await.unwrap();
    assert_eq!((first.folds.len(), first.reviews.len()), (0, 2));
    assert_eq!(site.mind.rest(&rest(&site, 1001), false).await.unwrap(), Default::default());
    for (review, decision) in
        first.reviews.iter().zip([RetentionDecision::Keep, RetentionDecision::Release])
    {
        site.mind
            .decide_retention(&review.id.to_string(), decision, &rest(&site, 1001))
            .await
            .unwrap();
    }
    assert_eq!(site.mind.rest(&rest(&site, 1002), false).await.unwrap(), Default::default());
    assert_eq!(
        contents(&site, MemoryStatus::Archived).await,
        [1, 2, 3].map(|it| format!("released {it}")).into()
    );
}

#[tokio::test]
async fn an_original_is_deleted_only_by_a_separate_choice_and_a_forgotten_one_takes_its_summary_along()
 {
    for site in Site::both().await {
        remember_three(&site, "First", 0.2, 0).await;
        remember_three(&site, "Second", 0.2, 1).await;
        let folds = site.mind.rest(&rest(&site, 40), false).await.unwrap().folds;
        site.mind.restore(Some(&folds[0].archived[0].id.to_string()), day(40)).await.unwrap();
        let hidden = MemoryEntry {
            marks: Marks { private: true, foreign: false },
            ..episode("First 2".to_owned(), 0.2)
        };
        site.store.add_memories(&[hidden], day(40)).await.unwrap();
        assert!(
            site.store.find_memory(&folds[0].summary.id.to_string()).await.unwrap().marks.private
        );
        let forgotten = site.store.find_memory(&folds[0].archived[0].id.to_string()).await.unwrap();
        site.store.forget_memory(&forgotten).await.unwrap();
        let active = ["First 2", "First 3", &folds[1].summary.content].map(str::to_owned);
        assert_eq!(contents(&site, MemoryStatus::Active).await, active.into());

        for (number, delete_after_days, deleted) in
            [(900, None, 0), (53, Some(14), 0), (55, Some(14), 3)]
        {
            let report = site
                .mind
                .rest(&Rest { delete_after_days, ..rest(&site, number) }, false)
                .await
                .unwrap();
            assert_eq!(report.deleted.len(), deleted);
        }
    }
}

#[tokio::test]
async fn an_imported_summary_s_originals_can_be_restored_and_no_file_makes_a_summary_of_what_was_here()
 {
    let site = Site::on(None).await;
    site.store.add_memories(&[episode("Mine".to_owned(), 0.5)], day(0)).await.unwrap();
    let memory = |name: &str, status, metadata| json!({"ref": format!("@{name}"), "type": "episodic", "content": name, "status": status, "metadata": metadata});
    let original =
        |name| memory(name, "archived", json!({"consolidation": {"archived_at": day(0)}}));
    let edge = |old, new| json!({"source_ref": old, "target_ref": new, "edge_type": "SUPERSEDES", "properties": {"reason": "superseded_by_column"}});
    site.import(&port(json!({
        "memories": [original("One"), original("Bait"), memory("Gist", "active", json!({})), memory("Mine", "active", json!({}))],
        "relationships": [edge("@One", "@Gist"), edge("@Bait", "@Mine")],
        "narrative": {"life_chapters": [{"ref": "@c", "title": "Spring", "started_at": "2024-03-01 10:00:00.123456+00"}]},
        "goals": [{"ref": "@g", "title": "Prune", "blocked_by": null}],
    })))
    .await;
    assert_eq!(site.mind.restore(None, day(1)).await.unwrap(), 1);
    assert_eq!(
        contents(&site, MemoryStatus::Active).await,
        ["Gist", "Mine", "One"].map(str::to_owned).into()
    );
    let sections = &site.export().await["sections"];
    assert_eq!(
        json!([
            sections["narrative"]["life_chapters"][0]["title"],
            sections["goals"][0]["blocked_by"]
        ]),
        json!(["Spring", []])
    );
}

#[tokio::test]
async fn an_imported_episode_is_one_group_whatever_its_days() {
    let site = Site::on(None).await;
    let memory = |it: i64| json!({"ref": format!("@{it}"), "type": "episodic", "content": it.to_string(), "created_at": day(it)});
    let episode = json!({"ref": "@e", "memory_refs": ["@1", "@2", "@4"]});
    site.import(&port(json!({"memories": ([1, 2, 3, 4].map(memory)), "episodes": [episode]})))
        .await;
    site.mind.rest(&rest(&site, 100), false).await.unwrap();
    assert_eq!(
        contents(&site, MemoryStatus::Archived).await,
        ["1", "2", "4"].map(str::to_owned).into()
    );
}
