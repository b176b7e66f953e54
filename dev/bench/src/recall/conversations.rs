//! How much of a question's evidence is among ten hits in a long conversation. The reference adds the
//! z-scores of stemmed BM25 and the cosine, and then a share of the neighbours' sums.

use std::collections::HashMap;

use hexis_contract::MessageSearch;
use hexis_memory::{Embedder, EmbeddingModel, Memories, Search};
use hexis_store::{Corpus, Message};
use hexis_testkit::world::{Machine, shared_cache};
use jiff::Timestamp;
use rust_stemmers::{Algorithm, Stemmer};
use uuid::Uuid;

use super::corpus;
use crate::figure::{Figure, runtime};

const SETS: [(&str, &str); 2] = [
    ("Held-out", include_str!("../../data/conversations-reported.txt")),
    ("Tuning", include_str!("../../data/conversations-tuning.txt")),
];
const HITS: usize = 10;
const NEIGHBOURS_SHARE: f32 = 0.3;

#[derive(Default)]
struct Set {
    /// Each with the number of its sitting.
    turns: Vec<(u128, &'static str)>,
    /// Each with the turns that answer it.
    questions: Vec<(&'static str, Vec<&'static str>)>,
}

pub fn measure() -> Vec<Figure> {
    let embedder = corpus::embedder();
    let measure = |(name, text): (&str, _)| {
        let set = Set::read(text);
        let (own, reference) = (runtime().block_on(set.search()), set.reference(&embedder));
        let whats = [
            &format!("{name} conversation, evidence in ten hits: as memories"),
            "  as messages",
            "  BM25",
            "  z-scores",
            "  z-scores with neighbours",
        ];
        let figures = whats.into_iter().zip(own.into_iter().chain(reference));
        figures.map(|(what, share)| Figure::new(what, 100.0 * share, "%")).collect::<Vec<_>>()
    };
    SETS.into_iter().flat_map(measure).collect()
}

impl Set {
    fn read(text: &'static str) -> Self {
        let (mut set, mut sitting) = (Self::default(), 0);
        for (mark, rest) in text.lines().filter_map(|line| line.split_once(' ')) {
            match (mark, rest.split_once(" | ")) {
                ("#", _) => {}
                ("=", _) => sitting += 1,
                ("?", Some((numbers, question))) => {
                    let turn =
                        |number: &str| set.turns[number.trim().parse::<usize>().unwrap() - 1].1;
                    set.questions.push((question, numbers.split(',').map(turn).collect()));
                }
                _ => set.turns.push((sitting, rest)),
            }
        }
        set
    }

    /// Of the question's evidence, divided by the number of questions.
    fn share(&self, evidence: &[&str], hits: &[&str]) -> f64 {
        let found = evidence.iter().filter(|turn| hits.contains(turn)).count();
        found as f64 / (evidence.len() * self.questions.len()) as f64
    }

    async fn search(&self) -> [f64; 2] {
        let machine = Machine::fresh();
        let store = super::open(&format!("sqlite:{}", machine.path("db").display())).await;
        let memories =
            Memories::new(Search::new(store.clone(), shared_cache(), EmbeddingModel::default));
        let mut last = 0;
        for &(sitting, turn) in &self.turns {
            memories.remember(corpus::memory(turn.to_owned(), "bench".to_owned())).await.unwrap();
            let title = (std::mem::replace(&mut last, sitting) != sitting).then_some("sitting");
            store
                .add_message(
                    Uuid::from_u128(sitting),
                    title,
                    &Message::user(turn),
                    Timestamp::now(),
                )
                .await
                .unwrap();
        }
        memories.search.catch_up();
        while memories.search.embedded(Corpus::Messages).await.unwrap() < self.turns.len() {
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
        let mut shares = [0.0; 2];
        for (question, evidence) in &self.questions {
            let recalled = memories.recall(question, None, HITS).await.unwrap().found;
            shares[0] += self.share(
                evidence,
                &recalled.iter().map(|it| &*it.memory.content).collect::<Vec<_>>(),
            );
            let asked =
                MessageSearch { query: question.to_string(), limit: Some(HITS), ..<_>::default() };
            let said = memories.search_conversations(asked, None).await.unwrap().items;
            shares[1] += self.share(evidence, &said.iter().map(|it| &*it.text).collect::<Vec<_>>());
        }
        shares
    }

    fn reference(&self, embedder: &Embedder) -> [f64; 3] {
        let vectors: Vec<_> =
            self.turns.iter().map(|it| embedder.embed_text(it.1, true).unwrap()).collect();
        let (texts, mut shares): (Vec<_>, _) =
            (self.turns.iter().map(|it| stems(it.1)).collect(), [0.0; 3]);
        for (question, evidence) in &self.questions {
            let (asked, words) =
                (embedder.embed_query(question).unwrap(), bm25(&texts, &stems(question)));
            let cosines =
                z_scores(&vectors.iter().map(|it| asked.similarity(it)).collect::<Vec<_>>());
            let sums: Vec<_> = z_scores(&words).iter().zip(cosines).map(|(a, b)| a + b).collect();
            let beside = |at: usize| {
                sums.get(at.wrapping_sub(1)).into_iter().chain(sums.get(at + 1)).sum::<f32>()
            };
            let spread =
                (0..sums.len()).map(|at| sums[at] + NEIGHBOURS_SHARE * beside(at)).collect();
            for (share, scores) in shares.iter_mut().zip([words, sums, spread]) {
                let mut order: Vec<_> = scores.iter().zip(&self.turns).collect();
                order.sort_by(|a, b| b.0.total_cmp(a.0));
                *share += self
                    .share(evidence, &order[..HITS].iter().map(|it| it.1.1).collect::<Vec<_>>());
            }
        }
        shares
    }
}

fn stems(text: &str) -> Vec<String> {
    let (stemmer, text) = (Stemmer::create(Algorithm::English), text.to_lowercase());
    let words = text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| stemmer.stem(word).into_owned()).collect()
}

fn bm25(texts: &[Vec<String>], query: &[String]) -> Vec<f32> {
    let (count, usual) =
        (texts.len() as f32, texts.iter().map(Vec::len).sum::<usize>() as f32 / texts.len() as f32);
    let holders = |word| texts.iter().filter(|text| text.contains(word)).count() as f32;
    let weight = |word| (word, (1.0 + (count - holders(word) + 0.5) / (holders(word) + 0.5)).ln());
    let weights: HashMap<_, _> = query.iter().map(weight).collect();
    let score = |text: &Vec<String>| {
        let part = |(word, weight): (&&String, &f32)| {
            let times = text.iter().filter(|it| it == word).count() as f32;
            weight * times * 2.2 / (times + 1.2 * (0.25 + 0.75 * text.len() as f32 / usual))
        };
        weights.iter().map(part).sum()
    };
    texts.iter().map(score).collect()
}

fn z_scores(scores: &[f32]) -> Vec<f32> {
    let mean = scores.iter().sum::<f32>() / scores.len() as f32;
    let spread =
        (scores.iter().map(|it| (it - mean).powi(2)).sum::<f32>() / scores.len() as f32).sqrt();
    scores.iter().map(|score| (score - mean) / spread.max(f32::EPSILON)).collect()
}
