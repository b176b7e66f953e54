//! Memories and their vectors.

use std::collections::HashSet;

use hexis_contract::EmbeddingModel::English;
use hexis_contract::MemoryKind::{Episodic, Semantic};
use hexis_contract::MemoryStatus::Active;
use hexis_instance::Database;
use hexis_policy::flow::Marks;
use hexis_store::{Corpus, Memory, MemoryEntry, Store, StoreError};

use super::ENGINE;
use crate::engine::RACERS;
use crate::samples::*;

fn entry(content: &str) -> MemoryEntry {
    MemoryEntry {
        marks: Marks::NONE,
        content: content.to_owned(),
        kind: Semantic,
        importance: 0.3,
        source: "test".to_owned(),
        trust: 0.9,
        permanent: false,
    }
}

fn vector(memory: &Memory, bytes: &[u8]) -> [hexis_store::StoredVector; 1] {
    [hexis_store::StoredVector { item: memory.seq, bytes: bytes.into(), signs: None }]
}

async fn add<const N: usize>(store: &Store, entries: [MemoryEntry; N]) -> [Memory; N] {
    store.add_memories(&entries, at(0)).await.unwrap().try_into().unwrap()
}

#[tokio::test]
async fn memories_are_listed_newest_first_by_type_and_in_pages() {
    let store = ENGINE.store().await;
    let event = MemoryEntry { kind: Episodic, ..entry("b") };
    let [a, b, c] = add(&store, [entry("a"), event, entry("c")]).await;
    assert_eq!((&*a.content, a.importance, &*a.source, a.created_at), ("a", 0.3, "test", at(0)));
    assert_eq!(store.memories(None, Active, None, 2).await.unwrap(), [c.clone(), b.clone()]);
    assert_eq!(
        store.memories(None, Active, Some(b.seq), 2).await.unwrap(),
        std::slice::from_ref(&a)
    );
    assert_eq!(store.memories(Some(Semantic), Active, None, 9).await.unwrap(), [c, a]);
    assert_eq!(store.count_memories().await.unwrap(), 3);
}

#[tokio::test]
async fn the_same_content_from_many_callers_is_one_memory_with_the_highest_importance() {
    let store = ENGINE.store().await;
    let ids = store.race(async |store, index| {
        let importance = if index == RACERS / 2 { 0.9 } else { 0.1 };
        add(&store, [MemoryEntry { importance, ..entry("tea") }]).await[0].id
    });
    assert_eq!(ids.await.into_iter().collect::<HashSet<_>>().len(), 1);
    assert_eq!(add(&store, [entry("tea")]).await[0].importance, 0.9);
}

#[tokio::test]
async fn nothing_that_was_made_from_a_text_is_stored_once_that_has_been_forgotten() {
    let (store, corpus) = (ENGINE.store().await, Corpus::Memories);
    let [kept, gone] = add(&store, [entry("a"), entry("b")]).await;
    let before = store.corpus_state(corpus).await.unwrap();
    store.forget_memory(&gone).await.unwrap();
    store.put_vectors(corpus, English, &vector(&gone, &[1]), &before).await.unwrap();
    assert!(!store.seal_segment(corpus, before.segment(0), vec![vec![1]]).await.unwrap());

    let now = store.corpus_state(corpus).await.unwrap();
    store.put_vectors(corpus, English, &vector(&kept, &[0, 255]), &now).await.unwrap();
    let changes = store.vector_changes(corpus, English, 0, 9).await.unwrap();
    assert_eq!(
        changes,
        [(store.corpus_state(corpus).await.unwrap().change, kept.seq, vec![0, 255])]
    );
}

#[tokio::test]
async fn a_forgotten_memory_leaves_only_its_number_which_is_not_used_again() {
    let (store, corpus) = (ENGINE.store().await, Corpus::Memories);
    let [kept, secret] = add(&store, [entry("plain word"), entry("xyzzyplugh word")]).await;
    let state = store.corpus_state(corpus).await.unwrap();
    store.put_vectors(corpus, English, &vector(&secret, b"xyzzyplugh"), &state).await.unwrap();
    store.forget_memory(&secret).await.unwrap();
    assert_fails!(store.forget_memory(&secret).await, StoreError::NoMemory(_));
    store.compact().await.unwrap();

    assert_eq!(store.memories_numbered(&[kept.seq, secret.seq]).await.unwrap(), [kept]);
    assert_eq!(store.vector_changes(corpus, English, 0, 9).await.unwrap(), []);
    if let Database::Sqlite(path) = &store.site.database {
        for file in std::fs::read_dir(path.parent().unwrap()).unwrap() {
            let path = file.unwrap().path();
            let bytes = std::fs::read(&path).unwrap();
            assert!(!String::from_utf8_lossy(&bytes).contains("zzyplugh"), "{path:?}");
        }
    }
    assert!(add(&store, [entry("next")]).await[0].seq > secret.seq);
}

#[tokio::test]
async fn a_memory_is_named_by_at_least_8_characters_of_its_id() {
    let store = ENGINE.store().await;
    let [memory] = add(&store, [entry("one")]).await;
    let id = memory.id.to_string();
    assert_eq!(store.find_memory(&id[..8]).await.unwrap(), memory);
    for odd in ["", &id[..1], &id[..7], "%", "a\0"] {
        assert_fails!(store.find_memory(odd).await, StoreError::NoMemory(_));
    }
}

#[tokio::test]
async fn the_same_words_are_foreign_only_if_nobody_else_has_said_them_and_stay_private() {
    let (store, private) = (ENGINE.store().await, Marks { foreign: false, private: true });
    for (marks, kept) in [
        (Marks::FOREIGN, Marks::FOREIGN),
        (Marks::FOREIGN | private, Marks::FOREIGN | private),
        (Marks::NONE, private),
        (Marks::FOREIGN, private),
    ] {
        assert_eq!(add(&store, [MemoryEntry { marks, ..entry("tea") }]).await[0].marks, kept);
    }
}
