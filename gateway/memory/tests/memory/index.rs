//! The stored index of a corpus that fills segments.

use hexis_memory::{Embedder, EmbeddingModel, Memories, Scope, Search, Vector};
use hexis_store::{Corpus, Original, SEGMENT, Text};
use hexis_testkit::postgres::Postgres;
use hexis_testkit::wait_until;
use hexis_testkit::world::shared_cache;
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

#[test]
#[ignore = "it needs micromamba"]
fn a_large_cabinet_switches_to_pgvector_and_finds_the_same() {
    const PASSAGES: i64 = 31_000;
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let site = Site::on(Postgres::with_pgvector());
    let (store, memories) =
        runtime.block_on(async { (site.store().await, site.with_model().await) });
    runtime.block_on(async {
        let original =
            Original { sha256: "0", path: "a", title: "a", bytes: b"a", added_by: "test" };
        let id = store.add_original(original, Timestamp::now()).await.unwrap().id;
        let passages = (0..PASSAGES).map(|n| (Default::default(), format!("box {n}"))).collect();
        store
            .file_document(
                id,
                Some(&Text { kind: "text".into(), passages, ..Text::default() }),
                None,
            )
            .await
            .unwrap();
        let sister = Embedder::load(&MODEL).unwrap().embed_text(SISTER, true).unwrap();
        // The index finds its way by ever nearer vectors, and pure noise would give it none.
        let direction = sister.direction();
        let noise = |item: i64| {
            let part = |at: usize| ((item * (at as i64 + 1)) as f64).sin() as f32;
            let lean = (item % 100) as f32 / 30.0;
            Vector::towards(std::array::from_fn(|at| part(at) + lean * direction[at]))
        };
        let vector = |item| if item == 777 { sister.clone() } else { noise(item) }.stored(item);
        let (vectors, state): (Vec<_>, _) =
            ((1..=PASSAGES).map(vector).collect(), Default::default());
        store
            .put_vectors(Corpus::Passages, EmbeddingModel::English, &vectors, &state)
            .await
            .unwrap();
    });
    let find = |memories: &Memories, spans| {
        let found =
            memories.search.find(Corpus::Passages, SIBLING, Scope { spans, ..Scope::default() }, 5);
        runtime.block_on(found).unwrap().hits.iter().any(|hit| hit.item == 777)
    };
    runtime.block_on(async { memories.search.catch_up() });
    assert!(find(&memories, None));
    assert!(!runtime.block_on(store.has_vector_index()).unwrap());
    let search =
        Search::new(runtime.block_on(site.store()), shared_cache(), EmbeddingModel::default);
    let switching = Memories::new(search.with_pgvector_from(PASSAGES as usize - 1));
    runtime.block_on(async { switching.search.catch_up() });
    wait_until("pgvector's index", || {
        runtime.block_on(store.has_vector_index()).unwrap().then_some(())
    });
    for gateway in [memories, switching, runtime.block_on(site.with_model())] {
        assert_eq!(
            [None, Some(vec![(700, 800)]), Some(vec![(1, 700)])].map(|it| find(&gateway, it)),
            [true, true, false]
        );
    }
}
