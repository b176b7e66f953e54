//! 100,000 memories, the same at every run.
//!
//! Embedding each would take many minutes. So the model embeds 2,000 generated sentences, a memory
//! is two of them and a reference number, and its vector is the sum of their two. A search compares
//! with every vector, so their values bear only on how many come near a query.

use hexis_memory::{Embedder, EmbeddingModel, Kind, Model, NewMemory, Vector};
use hexis_store::MemoryEntry;
use hexis_testkit::world::{Machine, shared_cache};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

pub const MEMORIES: usize = 100_000;
const SENTENCES: usize = 2000;
const PARTS: &str = include_str!("../../data/recall-corpus.txt");

pub struct Writer(pub StdRng);

/// Generated sentences, each with its direction.
pub struct Sentences(Vec<([f32; 384], String)>);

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

impl Sentences {
    pub fn new(writer: &mut Writer) -> Self {
        let embedder = embedder();
        let sentence = |_| {
            let text = writer.write("sentence");
            (embedder.embed_text(&text, true).unwrap().direction(), text)
        };
        Self((0..SENTENCES).map(sentence).collect())
    }

    pub fn pick(random: &mut StdRng) -> [usize; 2] {
        [(); 2].map(|()| random.random_range(0..SENTENCES))
    }

    pub fn text(&self, [first, second]: [usize; 2]) -> String {
        format!("{}. {}", self.0[first].1, self.0[second].1)
    }

    pub fn vector(&self, [first, second]: [usize; 2]) -> Vector {
        Vector::towards(std::array::from_fn(|index| {
            self.0[first].0[index] + self.0[second].0[index]
        }))
    }
}

pub fn embedder() -> Embedder {
    Machine::fresh().give_model();
    Embedder::load(&Model::new(shared_cache(), EmbeddingModel::English)).unwrap()
}

pub fn memory(content: String, source: String) -> NewMemory {
    let (kind, marks) = (Kind::Semantic, Default::default());
    NewMemory { content, kind, importance: 0.5, trust: 0.9, permanent: false, source, marks }
}

pub fn entries() -> (Vec<MemoryEntry>, Vec<Vector>) {
    let mut writer = Writer::new(1);
    let sentences = Sentences::new(&mut writer);
    let entry = |number: usize| {
        let pair = Sentences::pick(&mut writer.0);
        let new = NewMemory {
            kind: Kind::ALL[number % Kind::ALL.len()],
            importance: writer.0.random(),
            ..memory(format!("{} (ref {number}).", sentences.text(pair)), "bench".to_owned())
        };
        (new.entry().unwrap(), sentences.vector(pair))
    };
    (0..MEMORIES).map(entry).unzip()
}
