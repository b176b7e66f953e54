//! A model that is missing, arrives late or is damaged.

use std::fs;

use hexis_store::Corpus;
use hexis_testkit::wait_until;
use jiff::Timestamp;
use tokio::runtime::Runtime;

use crate::site::*;

#[tokio::test]
async fn a_damaged_model_gives_full_text_and_a_notice_until_it_is_pulled_again() {
    for file in ["model_quantized.onnx", "tokenizer.json"] {
        let site = Site::sqlite();
        let memories = site.without_model().await;
        pull(&memories.search.model());
        let path = memories.search.model().folder().join(file);
        let mut bytes = fs::read(&path).unwrap();
        bytes[500_000] ^= 1;
        fs::write(&path, bytes).unwrap();

        remember(&memories, SISTER).await;
        assert_eq!(recall(&memories, "sisters").await, [SISTER]);
        let said = notice(&memories).await.unwrap();
        assert!([file, "damaged", "hexis memory pull"].iter().all(|part| said.contains(part)));

        pull(&memories.search.model());
        assert_eq!(recall(&memories, SIBLING).await, [SISTER]);
        assert_eq!(notice(&memories).await, None);
    }
}

#[tokio::test]
async fn with_no_memories_a_missing_model_is_not_worth_a_notice() {
    assert_eq!(notice(&Site::sqlite().without_model().await).await, None);
}

#[test]
fn a_long_backlog_is_embedded_behind_the_search_which_says_so() {
    let runtime = Runtime::new().unwrap();
    for site in Site::both() {
        let (store, memories) =
            runtime.block_on(async { (site.store().await, site.with_model().await) });
        let contents = [SISTER.to_owned()].into_iter().chain((0..250).map(|n| format!("box {n}")));
        let entries: Vec<_> = contents.map(|text| fact(&text).entry().unwrap()).collect();
        runtime.block_on(store.add_memories(&entries, Timestamp::now())).unwrap();

        assert!(runtime.block_on(notice(&memories)).unwrap().contains("still being embedded"));
        wait_until("the backlog to end with no further recall", || {
            (runtime.block_on(memories.search.embedded(Corpus::Memories)).unwrap() == 251)
                .then_some(())
        });
        assert_eq!(runtime.block_on(recall(&memories, SIBLING)), [SISTER]);
        assert_eq!(runtime.block_on(notice(&memories)), None);
    }
}
