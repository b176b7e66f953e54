//! 100,000 memories, the same at every run.
//!
//! Embedding each would take many minutes. So the model embeds 2,000 generated sentences, a memory
//! is two of them and a reference number, and its vector is the sum of their two. A search compares
//! with every vector, so their values bear only on how many come near a query.

use hexis_memory::{Embedder, Kind, NewMemory, Vector};
use hexis_store::MemoryEntry;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

pub const MEMORIES: usize = 100_000;
const SENTENCES: usize = 2000;
const PARTS: &str = include_str!("../../data/recall-corpus.txt");

pub struct Writer(StdRng);

impl Writer {
    pub fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    /// One of the choices called `name`, with its own `{names}` filled in. As with words in real
    /// text, the nth is about n times rarer than the first.
    pub fn write(&mut self, name: &str) -> String {
        let lines = PARTS.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        let choices: Vec<&str> = lines.flat_map(|line| line.split('|')).collect();
        let rank = ((choices.len() + 1) as f64).powf(self.0.random()) as usize;
        let mut pieces = choices[rank - 1].split('{');
        let start = pieces.next().unwrap().to_owned();
        pieces.fold(start, |text, piece| {
            let (name, rest) = piece.split_once('}').unwrap();
            text + &self.write(name) + rest
        })
    }
}

pub fn entries(embedder: &Embedder) -> Vec<MemoryEntry> {
    let mut writer = Writer::new(1);
    let sentence = |_| {
        let text = writer.write("sentence");
        (embedder.embed(&text).unwrap().direction(), text)
    };
    let sentences: Vec<_> = (0..SENTENCES).map(sentence).collect();
    let entry = |number: usize| {
        let [first, second] = [(); 2].map(|()| &sentences[writer.0.random_range(0..SENTENCES)]);
        let vector = Vector::towards(std::array::from_fn(|index| first.0[index] + second.0[index]));
        let new = NewMemory {
            marks: Default::default(),
            content: format!("{}. {} (ref {number}).", first.1, second.1),
            kind: Kind::ALL[number % Kind::ALL.len()],
            importance: writer.0.random(),
            source: "bench".to_owned(),
        };
        new.entry(Some(&vector)).unwrap()
    };
    (0..MEMORIES).map(entry).collect()
}
