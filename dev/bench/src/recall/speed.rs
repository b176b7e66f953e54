//! A recall among 100,000 memories, from the HTTP request to its answer.

use std::time::Duration;

use hexis_memory::Vector;
use hexis_store::{Corpus, MemoryEntry};
use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::{Gateway, Machine, quote};
use jiff::Timestamp;

use super::corpus::{self, Writer};
use super::{Api, quality};
use crate::figure::{Figure, median, runtime, sample, settle, time};

const TARGET_MS: f64 = 50.0;
const QUESTIONS: usize = 120;
const LONG_MESSAGES: usize = 41;

pub fn measure() -> Vec<Figure> {
    let machines = [(); 2].map(|()| Machine::fresh());
    machines.iter().for_each(Machine::give_model);
    let entries = corpus::entries();
    let [first, second] = machines;
    let sqlite = format!("sqlite:{}", first.path("memories.db").display());
    let mut figures = measure_on("SQLite", first, &sqlite, &entries);
    figures.extend(measure_on("PostgreSQL", second, &Postgres::start().url(), &entries));
    figures
}

fn measure_on(
    engine: &str,
    machine: Machine,
    url: &str,
    entries: &(Vec<MemoryEntry>, Vec<Vector>),
) -> Vec<Figure> {
    seed(url, entries);
    let gateway = Gateway::start_on(machine, &format!("--database {}", quote(url)));
    let api = Api::of(&gateway);
    settle();
    let idle = gateway.process.memory("VmRSS");
    let first = time(|| assert!(super::recall(&api, "ref 4242", true)[0].ends_with("(ref 4242).")));

    let mut writer = Writer::new(2);
    let mut write = |name, count| (0..count).map(|_| writer.write(name)).collect::<Vec<_>>();
    let mut questions = write("question", QUESTIONS);
    questions.extend(quality::lines(quality::REPORTED).map(|(_, query)| query.to_owned()));
    let (short, long) = (times(&api, &questions), times(&api, &write("message", LONG_MESSAGES)));
    let mut figures = vec![
        Figure::ms(format!("{engine}: recall among 100,000 memories, median"), median(&short))
            .under(TARGET_MS),
        Figure::ms("  95th percentile", short[short.len() * 95 / 100]).under(TARGET_MS),
        Figure::ms("  the slowest", short[short.len() - 1]),
        Figure::ms("  for a message of eleven sentences, median", median(&long)).under(TARGET_MS),
        Figure::ms("  the first, which loads the model and makes the index", first),
        Figure::mib("  gateway before the first, resident", idle).under(30.0),
        Figure::mib("  gateway after them all, resident", gateway.process.memory("VmRSS")),
    ];
    for (name, set) in
        [("  the held-out set", quality::REPORTED), ("  the tuning set", quality::TUNING)]
    {
        quality::remember(&api, set);
        let [first, five, noise] = quality::ask(&api, name, set, true);
        figures.extend([first, five, noise.under(20.0)]);
    }
    figures
}

fn times(api: &Api, queries: &[String]) -> Vec<Duration> {
    let mut next = queries.iter();
    sample(queries.len(), || time(|| drop(super::recall(api, next.next().unwrap(), true))))
}

fn seed(url: &str, (entries, vectors): &(Vec<MemoryEntry>, Vec<Vector>)) {
    runtime().block_on(async {
        let store = super::open(url).await;
        for batch in entries.chunks(5000) {
            store.add_memories(batch, Timestamp::now()).await.unwrap();
        }
        assert_eq!(store.count_memories().await.unwrap(), corpus::MEMORIES as u64);
        super::put_vectors(&store, Corpus::Memories, 1, vectors.iter().cloned()).await;
        store.close().await;
    });
}
