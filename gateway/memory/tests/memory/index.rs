//! The stored index of a corpus that fills segments.

use hexis_store::{Corpus, SEGMENT};
use jiff::Timestamp;

use crate::site::*;

#[tokio::test]
async fn a_full_segment_is_stored_for_other_gateways_and_made_anew_without_what_is_forgotten() {
    for site in Site::both() {
        let (store, here, there) =
            (site.store().await, site.without_model().await, site.without_model().await);
        let secret = remember(&here, "the safe opens with xyzzyplugh").await;
        let boxes: Vec<_> =
            (0..SEGMENT + 10).map(|n| fact(&format!("box {n}")).entry().unwrap()).collect();
        store.add_memories(&boxes, Timestamp::now()).await.unwrap();
        let has_secret = async || {
            let all =
                store.buckets(Corpus::Memories, &(0..1024).collect::<Vec<_>>()).await.unwrap();
            (
                all.len(),
                all.iter().any(|(_, _, bytes)| String::from_utf8_lossy(bytes).contains("xyzzy")),
            )
        };
        for gateway in [&here, &there] {
            assert_eq!(recall(gateway, "xyzzyplugh").await, [secret.content.as_str()]);
            for number in [0, 8189, 8190, 8201] {
                assert_eq!(
                    recall(gateway, &format!("box {number}")).await,
                    [format!("box {number}")]
                );
            }
        }
        assert_eq!(has_secret().await, (1024, true));

        here.forget(&secret.id.to_string()).await.unwrap();
        assert_eq!(has_secret().await, (0, false));
        for gateway in [&there, &here] {
            assert!(recall(gateway, "xyzzyplugh").await.is_empty());
            assert_eq!(recall(gateway, "box 77").await, ["box 77"]);
        }
        assert_eq!(has_secret().await, (1024, false));
    }
}
