//! Memories, their words and their vectors.

use std::collections::HashSet;

use hexis_contract::MemoryKind::{Episodic, Semantic};
use hexis_instance::Database;
use hexis_policy::flow::Marks;
use hexis_store::{Memory, MemoryEntry, Store, StoreError};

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
        words: content.split(' ').map(str::to_owned).collect(),
        vector: None,
    }
}

fn embedded(content: &str) -> MemoryEntry {
    MemoryEntry { vector: Some(content.as_bytes().to_vec()), ..entry(content) }
}

async fn add<const N: usize>(store: &Store, entries: [MemoryEntry; N]) -> [Memory; N] {
    store.add_memories(&entries, at(0)).await.unwrap().try_into().unwrap()
}

async fn holders(store: &Store, word: &str) -> Vec<i64> {
    let mut found = store.memories_with_words(&[word], None, 100).await.unwrap();
    found.sort_unstable();
    found
}

#[tokio::test]
async fn memories_are_listed_newest_first_by_type_and_in_pages() {
    let store = ENGINE.store().await;
    let event = MemoryEntry { kind: Episodic, ..entry("b") };
    let [a, b, c] = add(&store, [entry("a"), event, entry("c")]).await;
    assert_eq!((&*a.content, a.importance, &*a.source, a.created_at), ("a", 0.3, "test", at(0)));
    assert_eq!(store.memories(None, None, 2).await.unwrap(), [c.clone(), b.clone()]);
    assert_eq!(store.memories(None, Some(b.seq), 2).await.unwrap(), std::slice::from_ref(&a));
    assert_eq!(store.memories(Some(Semantic), None, 9).await.unwrap(), [c, a]);
    assert_eq!(store.count_memories().await.unwrap(), 3);
}

#[tokio::test]
async fn the_same_content_from_many_callers_is_one_memory_with_the_highest_importance() {
    let store = ENGINE.store().await;
    let ids = store.race(async |store, index| {
        let importance = if index == RACERS / 2 { 0.9 } else { 0.1 };
        add(&store, [MemoryEntry { importance, ..embedded("tea") }]).await[0].id
    });
    assert_eq!(ids.await.into_iter().collect::<HashSet<_>>().len(), 1);
    let [again] = add(&store, [embedded("tea")]).await;
    assert_eq!(again.importance, 0.9);
    assert_eq!(holders(&store, "tea").await, [again.seq]);
    assert_eq!(store.vector_changes(0, 99).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_word_is_found_in_its_other_forms_and_in_any_script() {
    let store = ENGINE.store().await;
    let [run, other] = add(&store, [entry("running shoes"), entry("кошка 猫 हिन्दी 4417")]).await;
    for word in ["runs", "run", "shoe"] {
        assert_eq!(holders(&store, word).await, [run.seq], "{word}");
    }
    for word in ["кошка", "猫", "हिन्दी", "4417"] {
        assert_eq!(holders(&store, word).await, [other.seq], "{word}");
    }
}

#[tokio::test]
async fn a_word_is_never_query_syntax() {
    let store = ENGINE.store().await;
    let [_, near] = add(&store, [entry("teapot"), entry("near")]).await;
    let operators = ["tea*", "tea:*", "teapot OR near", "teapot | near", "!cup", "words:teapot"];
    for word in operators.into_iter().chain(["", "\"", "'", "(", "\\", "x\0y", "x\" OR \"near"]) {
        assert_eq!(holders(&store, word).await, [0; 0], "{word:?}");
    }
    assert_eq!(holders(&store, "NEAR").await, [near.seq]);
}

#[tokio::test]
async fn a_search_for_several_words_needs_them_all_and_keeps_to_its_type_and_limit() {
    let store = ENGINE.store().await;
    let event = MemoryEntry { kind: Episodic, ..entry("green tea") };
    let entries = [event, entry("tea green leaf"), entry("green tea cup"), entry("black tea")];
    let [event, leaf, cup, _] = add(&store, entries).await;
    let find = |kind, limit| store.memories_with_words(&["green", "tea"], kind, limit);
    let all = HashSet::from_iter(find(None, 9).await.unwrap());
    assert_eq!(all, HashSet::from([event.seq, leaf.seq, cup.seq]));
    assert_eq!(find(Some(Episodic), 9).await.unwrap(), [event.seq]);
    assert_eq!(find(None, 2).await.unwrap().len(), 2);
}

#[tokio::test]
async fn a_memory_is_embedded_once_and_never_after_it_was_forgotten() {
    let store = ENGINE.store().await;
    let [kept, gone, _] = add(&store, [entry("a"), entry("b"), embedded("c")]).await;
    assert_eq!(store.unembedded_memories(9).await.unwrap(), [gone.clone(), kept.clone()]);
    store.forget_memory(&gone).await.unwrap();
    let before = store.memory_state().await.unwrap();
    assert!(before.any_unembedded);

    let vectors = [(gone.seq, vec![1]), (kept.seq, vec![0, 255]), (kept.seq, vec![3])];
    store.embed_memories(&vectors).await.unwrap();
    let changes = store.vector_changes(before.vector_change, 9).await.unwrap();
    let [change] = &changes[..] else { panic!("{changes:?}") };
    assert_eq!((change.memory, &change.vector), (kept.seq, &Some((Semantic, vec![0, 255]))));
    let after = store.memory_state().await.unwrap();
    assert_eq!((after.any_unembedded, after.vector_change), (false, change.change));
}

#[tokio::test]
async fn a_forgotten_memory_leaves_only_its_number_which_is_not_used_again() {
    let store = ENGINE.store().await;
    let [kept, secret] = add(&store, [entry("plain word"), embedded("xyzzyplugh word")]).await;
    let seen = store.memory_state().await.unwrap().vector_change;
    store.forget_memory(&secret).await.unwrap();
    assert_fails!(store.forget_memory(&secret).await, StoreError::NoMemory(_));
    store.compact().await.unwrap();

    assert_eq!(holders(&store, "word").await, [kept.seq]);
    assert_eq!(store.memories_numbered(&[kept.seq, secret.seq]).await.unwrap(), [kept]);
    let changes = store.vector_changes(0, 9).await.unwrap();
    let [change] = &changes[..] else { panic!("{changes:?}") };
    assert!(change.change > seen && change.memory == secret.seq && change.vector.is_none());
    if let Database::Sqlite(path) = &store.site.database {
        for file in std::fs::read_dir(path.parent().unwrap()).unwrap() {
            let path = file.unwrap().path();
            let bytes = std::fs::read(&path).unwrap();
            assert!(!String::from_utf8_lossy(&bytes).contains("zzyplugh"), "{path:?}");
        }
    }
    assert!(add(&store, [embedded("next")]).await[0].seq > secret.seq);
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
