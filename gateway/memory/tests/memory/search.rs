//! What a recall returns.

use hexis_memory::{Kind, MAX_CONTENT, Memory, MemoryError, NewMemory};
use hexis_policy::flow::Marks;
use jiff::Timestamp;

use crate::site::*;

const CAR: &str = "I drive a blue Skoda";
const INVOICE: &str = "After a long dispute over the kitchen tiles, the builder sent bill QX20931";
const NOTHING: [&str; 0] = [];

#[tokio::test]
async fn a_paraphrase_recalls_its_memory_and_an_unrelated_message_recalls_none() {
    for site in Site::both() {
        let memories = site.with_model().await;
        for content in [CAR, SISTER, INVOICE] {
            remember(&memories, content).await;
        }
        assert_eq!(recall(&memories, SIBLING).await, [SISTER]);
        assert_eq!(recall(&memories, "what car do I have?").await, [CAR]);
        assert_eq!(recall(&memories, "qx20931").await, [INVOICE]);
        for message in ["hello", "how full is the disk on desk?", "write a haiku", "?", " "] {
            assert_eq!(recall(&memories, message).await, NOTHING, "{message}");
        }
    }
}

#[tokio::test]
async fn full_text_ranks_by_the_rarer_words_and_ignores_the_empty_ones() {
    for site in Site::both() {
        let memories = site.without_model().await;
        for content in
            ["Zoë runs marathons", "Sam runs a shop", "Leo runs late", "it is what it is"]
        {
            remember(&memories, content).await;
        }
        assert_eq!(recall(&memories, "is ZOE running?").await[0], "Zoë runs marathons");
        assert_eq!(recall(&memories, "a marathon or running").await[0], "Zoë runs marathons");
        assert_eq!(recall(&memories, "what is it?").await, NOTHING);
    }
}

#[tokio::test]
async fn words_that_thousands_of_memories_hold_still_find_the_few_that_have_them_all() {
    for site in Site::both() {
        let memories = site.without_model().await;
        remember(&memories, "green tea").await;
        let filler = |n: usize| fact(&format!("{} {n}", ["green", "tea"][n % 2])).entry();
        let filler: Vec<_> = (0..2200).map(|n| filler(n).unwrap()).collect();
        site.store().await.add_memories(&filler, Timestamp::now()).await.unwrap();
        remember(&memories, "tea, green").await;
        let mut best = recall(&memories, "green tea").await[..2].to_vec();
        best.sort();
        assert_eq!(best, ["green tea", "tea, green"]);
        assert_eq!(recall(&memories, "tea 7").await, ["tea 7"]);
    }
}

#[tokio::test]
async fn a_corrected_memory_is_recalled_in_its_new_words_and_forgotten_with_its_history() {
    for site in Site::both() {
        let (memories, store) = (site.with_model().await, site.store().await);
        let correct = async |old: &Memory, content: &str| {
            memories.correct(old, content.to_owned(), "test".to_owned(), 0.9, Marks::NONE).await
        };
        let private = Marks { private: true, foreign: false };
        let first = memories.remember(NewMemory { marks: private, ..fact(CAR) }).await.unwrap();
        assert_eq!(recall(&memories, "my car").await, [CAR]);
        let second = correct(&first, "I drive a red Fiat").await.unwrap();
        assert_eq!(
            (recall(&memories, "my car").await, second.marks),
            (vec![second.content.clone()], private)
        );
        assert!(
            correct(&first, "I walk")
                .await
                .unwrap_err()
                .to_string()
                .contains(&second.id.to_string())
        );

        let third = correct(&second, CAR).await.unwrap();
        assert_eq!(recall(&memories, "my car").await, [CAR]);
        let earlier = store.earlier_memories(&third).await.unwrap();
        assert_eq!(earlier.iter().map(|it| it.id).collect::<Vec<_>>(), [second.id, first.id]);
        memories.forget(&third.id.to_string()).await.unwrap();
        assert!(memories.find(&first.id.to_string()).await.is_err());
        assert_eq!(recall(&memories, "my car").await, NOTHING);
    }
}

#[tokio::test]
async fn a_type_and_a_limit_narrow_a_recall_and_importance_orders_equals() {
    let site = Site::sqlite();
    for memories in [site.without_model().await, site.with_model().await] {
        for (content, kind, importance) in [
            ("likes tea", Kind::Semantic, 0.9),
            ("Likes tea", Kind::Semantic, 0.1),
            ("LIKES TEA", Kind::Episodic, 0.5),
        ] {
            memories
                .remember(NewMemory { kind, importance, source: content.into(), ..fact(content) })
                .await
                .unwrap();
        }
        assert_eq!(recall(&memories, "tea").await, ["likes tea", "LIKES TEA", "Likes tea"]);
        for (kind, limit, only) in [(Some(Kind::Episodic), 5, "LIKES TEA"), (None, 1, "likes tea")]
        {
            let found = memories.recall("tea", kind, limit).await.unwrap().found;
            assert_eq!(found.iter().map(|found| &found.memory.content).collect::<Vec<_>>(), [only]);
        }
    }
}

#[tokio::test]
async fn other_scripts_are_found_by_their_words_and_not_mistaken_for_each_other() {
    let (russian, chinese) = ("Мою сестру зовут Аня", "我的猫叫小白");
    for site in Site::both() {
        let memories = site.with_model().await;
        for content in [russian, chinese, "Завтра будет дождь", "明天会下雨"] {
            remember(&memories, content).await;
        }
        assert_eq!(recall(&memories, "как зовут СЕСТРУ?").await, [russian]);
        assert_eq!(recall(&memories, "小白").await, [chinese]);
        assert_eq!(recall(&memories, "сколько места на диске?").await, NOTHING);
    }
}

#[tokio::test]
async fn any_text_can_be_remembered_and_asked() {
    let long_word = "q".repeat(MAX_CONTENT);
    let long_message = "one thing after another, ".repeat(40_000) + "and is the Skoda blue?";
    let odd = ["a\0b", "\"", "x' OR 1=1 --", "NEAR(a b) AND *", "!a & b:*", "\u{301}", "🙂", "ﷺ"];
    for site in Site::both() {
        let memories = site.with_model().await;
        remember(&memories, CAR).await;
        for text in odd.into_iter().chain([long_word.as_str()]) {
            memories.remember(NewMemory { source: text.into(), ..fact(text) }).await.unwrap();
            let recall = memories.recall(text, None, 5).await.unwrap();
            assert!(recall.notice.is_none(), "{text:?}");
            assert!(recall.found.iter().all(|found| found.memory.content != CAR), "{text:?}");
        }
        assert_eq!(recall(&memories, "\"skoda\0(").await[0], CAR);
        assert_eq!(recall(&memories, &long_word).await[0], long_word);
        assert_eq!(notice(&memories).await, None);
        memories.recall(&long_message, None, 5).await.unwrap();
        assert_eq!(recall(&site.without_model().await, &long_message).await, [CAR]);
    }
}

#[tokio::test]
async fn a_repeat_or_a_refused_memory_adds_nothing() {
    let site = Site::sqlite();
    let memories = site.without_model().await;
    let first = remember(&memories, SISTER).await;
    assert_eq!(remember(&memories, &format!(" {SISTER}\n")).await, first);
    assert!(matches!(memories.remember(fact(" \0\n")).await, Err(MemoryError::Empty)));
    let long = fact(&"é".repeat(MAX_CONTENT + 1));
    assert!(matches!(memories.remember(long).await, Err(MemoryError::TooLong { .. })));
    for importance in [-0.1, 1.1, f64::NAN] {
        let refused = memories.remember(NewMemory { importance, ..fact(CAR) }).await;
        assert!(matches!(refused, Err(MemoryError::Importance(_))));
    }
    assert_eq!(memories.count().await.unwrap(), 1);
}
