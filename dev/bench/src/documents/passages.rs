//! Ingesting a million passages through the API, and searching them.
//!
//! A passage is two of the generated sentences and about eighty made-up words, of which the nth is n
//! times rarer than the first. Embedding them all would take hours, so each gets the sum of its two
//! sentences' vectors once the ingesting is done.

use std::time::{Duration, Instant};

use hexis_store::Corpus;
use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::{Api, Gateway, Machine, quote};
use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::json;

use crate::figure::{Figure, median, runtime, sample, settle, time};
use crate::recall::corpus::{Sentences, Writer};
use crate::recall::{open, put_vectors};

const FILES: usize = 1000;
const PER_FILE: usize = 1000;
/// In bytes. No two such paragraphs fit into one passage.
const LENGTH: usize = 700;
const VOCABULARY: f64 = 500_000.0;
const QUERIES: usize = 200;

pub fn measure_sqlite() -> Vec<Figure> {
    let machine = Machine::fresh();
    let url = format!("sqlite:{}", machine.path("passages.db").display());
    measure_on("SQLite", machine, &url, false)
}

pub fn measure_postgres(has_pgvector: bool) -> Vec<Figure> {
    if has_pgvector && std::process::Command::new("micromamba").arg("--version").output().is_err() {
        println!("  This needs micromamba.");
        return Vec::new();
    }
    let postgres = if has_pgvector { Postgres::with_pgvector() } else { Postgres::start_durable() };
    measure_on("PostgreSQL", Machine::fresh(), &postgres.url(), has_pgvector)
}

fn measure_on(engine: &str, machine: Machine, url: &str, has_pgvector: bool) -> Vec<Figure> {
    let sentences = Sentences::new(&mut Writer::new(1));
    let mut gateway = Gateway::start_on(machine, &format!("--database {}", quote(url)));
    let (api, mut writer, mut pairs) = (Api::of(&gateway), Writer::new(2), Vec::new());
    let (mut spent, mut tenth) = (Duration::ZERO, Duration::ZERO);
    for file in 1..=FILES {
        let paragraph = |_| {
            pairs.push(Sentences::pick(&mut writer.0));
            let mut text = sentences.text(pairs[pairs.len() - 1]);
            while text.len() < LENGTH {
                text.extend([" ".to_owned(), word(&mut writer.0)]);
            }
            text + "\n\n"
        };
        let (text, began): (String, _) = ((0..PER_FILE).map(paragraph).collect(), Instant::now());
        api.put(
            &format!("/documents?path=/bench/{file}.txt&replace=true&bulk=true"),
            text.as_bytes(),
        )
        .unwrap();
        // This waits until all is in the index.
        if [FILES / 10, FILES].contains(&file) {
            assert_eq!(api.get("/cabinet")["passages"], file * PER_FILE);
        }
        spent += began.elapsed();
        tenth = if file == FILES / 10 { spent } else { tenth };
    }
    runtime().block_on(async {
        let store = open(url).await;
        put_vectors(&store, Corpus::Passages, 1, pairs.iter().map(|pair| sentences.vector(*pair)))
            .await;
        store.make_vector_index().await.unwrap();
        assert_eq!(store.has_vector_index().await.unwrap(), has_pgvector);
        store.close().await;
    });
    gateway.give_model();
    gateway.restart();
    settle();
    let (api, idle) = (Api::of(&gateway), gateway.process.memory("VmRSS"));
    let search = |query: String| {
        time(|| {
            let answer = api.post("/documents/search", &json!({"query": query, "chunks": true}));
            assert!(
                answer["notice"].is_null() && answer["items"][0].is_object(),
                "{query}: {answer}"
            );
        })
    };
    let first = search(writer.write("question"));
    let times = sample(QUERIES, || {
        let words: Vec<_> = (0..writer.0.random_range(0..6)).map(|_| word(&mut writer.0)).collect();
        search(format!("{} {}", writer.write("question"), words.join(" ")))
    });
    vec![
        Figure::seconds(format!("{engine}: ingesting the first 100,000 passages"), tenth),
        Figure::seconds("  all 1,000,000", spent),
        Figure::ratio("  time for each, against the first 100,000", spent / 10, tenth).at_most(1.1),
        Figure::ms("  a search, median", median(&times)),
        Figure::ms("  95th percentile", times[QUERIES * 95 / 100]).under(100.0),
        Figure::seconds("  the first, which loads the model and the vectors' signs", first),
        Figure::mib("  gateway before the first, resident", idle).under(30.0),
        Figure::mib("  gateway after them all, resident", gateway.process.memory("VmRSS")),
    ]
}

fn word(random: &mut StdRng) -> String {
    const CONSONANTS: &[u8] = b"bdfghklmnprtvz";
    let rank = VOCABULARY.powf(random.random()) as usize + 70;
    let syllables =
        std::iter::successors(Some(rank), |rest| Some(rest / 70).filter(|rest| *rest > 0));
    syllables.flat_map(|it| [CONSONANTS[it % 14], b"aeiou"[it / 14 % 5]]).map(char::from).collect()
}
