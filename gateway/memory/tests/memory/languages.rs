//! Other languages than English: by their words, and by the multilingual model.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hexis_memory::{Embedder, EmbeddingModel, Memories, Model, Origin, Search};
use hexis_store::Corpus;
use hexis_testkit::world::shared_cache;

use crate::site::*;

/// Model-labelled. Each question has the memory's words only in other forms.
const INFLECTED: [(&str, &str); 9] = [
    ("Мой брат работает в больнице", "Напомни работу моего брата"),
    ("Зимние шины стоят на балконе", "Где зимняя шина?"),
    ("보험증은 거실 책장에 있다", "내 보험증이 어디에 있어?"),
    ("车钥匙挂在厨房的墙上", "你还记得我的车钥匙在哪里吗？"),
    ("母の病院は火曜日です", "お母さんの病院っていつだったかな？"),
    ("Die Winterreifen liegen im Keller", "Wo ist der Winterreifen?"),
    ("Moja siostra mieszka w Krakowie", "Jaki jest adres siostry?"),
    ("Varaavain on autotallissa", "Varaavaimet?"),
    ("Ο αδελφός μου μένει στην Πάτρα", "του αδελφού"),
];

#[tokio::test]
async fn a_word_is_found_in_its_other_forms_with_the_model_and_without() {
    let site = Site::sqlite();
    for memories in [site.without_model().await, site.with_model().await] {
        for (memory, _) in INFLECTED {
            remember(&memories, memory).await;
        }
        for (memory, question) in INFLECTED {
            assert_eq!(
                recall(&memories, question).await.first().map(String::as_str),
                Some(memory),
                "{question}"
            );
        }
        for unrelated in [
            "Сколько места на диске?",
            "오늘 날씨가 어때?",
            "Wie ist das Wetter?",
            "今天天气怎么样？",
        ] {
            assert_eq!(recall(&memories, unrelated).await, [""; 0], "{unrelated}");
        }
    }
}

fn multilingual() -> Model {
    let model = Model::new(shared_cache(), EmbeddingModel::Multilingual);
    model.pull(&Origin::hub(), &|_| ()).unwrap();
    model
}

#[test]
fn the_multilingual_model_gives_the_cosines_that_numpy_and_its_own_tokenizer_give() {
    let embedder = Embedder::load(&multilingual()).unwrap();
    let embed = |text| embedder.embed_text(text, true).unwrap();
    let asked = embed("Where is my passport?");
    for (text, cosine) in [
        ("Паспорт лежит в ящике стола", 0.632),
        ("パスポートは机の中", 0.659),
        ("Es regnet 🙂 ①", 0.066),
    ] {
        let found = asked.similarity(&embed(text));
        assert!((found - cosine).abs() < 0.01, "{text}: {found}");
    }
}

#[tokio::test]
async fn a_change_of_model_embeds_everything_anew_with_no_search() {
    let (site, is_changed) = (Site::sqlite(), Arc::new(AtomicBool::new(false)));
    let (_, seen) = ((multilingual(), &*MODEL), Arc::clone(&is_changed));
    let choice = move || match seen.load(Ordering::SeqCst) {
        true => EmbeddingModel::Multilingual,
        false => EmbeddingModel::English,
    };
    let memories = Memories::new(Search::new(site.store().await, shared_cache(), choice));
    let passport = "Паспорт лежит в ящике стола";
    for content in [passport, SISTER, "明天会下雨"] {
        remember(&memories, content).await;
    }
    assert_eq!(recall(&memories, "Where is my passport?").await, [""; 0]);

    is_changed.store(true, Ordering::SeqCst);
    assert_eq!(memories.search.embedded(Corpus::Memories).await.unwrap(), 0);
    memories.search.catch_up();
    let embedded = async {
        while memories.search.embedded(Corpus::Memories).await.unwrap() < 3 {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(std::time::Duration::from_mins(3), embedded).await.unwrap();
    assert_eq!(recall(&memories, "Where is my passport?").await, [passport]);
    assert_eq!(recall(&memories, "Как зовут мою сестру?").await, [SISTER]);
}
