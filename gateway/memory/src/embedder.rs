//! Text to vector. Everything here blocks.

use std::collections::HashMap;
use std::sync::Arc;

use hexis_text as text;
use rten::{ModelOptions, RunOptions, ThreadPool, Value};
use rten_text::models::{Model as _, WordPiece, WordPieceOptions};
use rten_text::normalizers::{self, BertOptions, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer};
use serde::Deserialize;

use crate::model::{TOKENIZER, WEIGHTS};
use crate::vector::DIMENSIONS;
use crate::words::keep_ends;
use crate::{Model, ModelError, Vector};

/// `[CLS]` and `[SEP]` in the pinned vocabulary.
const START: i32 = 101;
const END: i32 = 102;
/// With those two, the length that the model's tokenizer is set to.
const MAX_TOKENS: usize = 126;
/// The second halves the time of a long message. A sentence is too little work for more.
const THREADS: usize = 2;

pub struct Embedder {
    network: rten::Model,
    /// rten-text's `Tokenizer` cannot move between threads, but its three steps can.
    vocabulary: WordPiece,
    threads: Arc<ThreadPool>,
}

#[derive(Deserialize)]
struct TokenizerFile {
    model: Vocabulary,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: HashMap<String, u32>,
}

impl Embedder {
    pub fn load(model: &Model) -> Result<Self, ModelError> {
        let (tokenizer, weights) = (model.read(&TOKENIZER)?, model.read(&WEIGHTS)?);
        let tokenizer: TokenizerFile =
            serde_json::from_slice(&tokenizer).map_err(ModelError::failed)?;
        let threads = Arc::new(ThreadPool::with_num_threads(THREADS));
        let load = || {
            let mut options = ModelOptions::with_all_ops();
            options.prepack_weights(true).load(weights).map_err(ModelError::failed)
        };
        Ok(Self {
            network: threads.run(load)?,
            vocabulary: WordPiece::from_vocab(tokenizer.model.vocab, WordPieceOptions::default()),
            threads,
        })
    }

    /// One text at a time: the model scales its numbers to a whole batch, so a text's vector would
    /// depend on its neighbours.
    pub fn embed(&self, text: &str) -> Result<Vector, ModelError> {
        let Some(tokens) = self.tokens(text)? else { return Ok(Vector::BLANK) };
        let count = tokens.len();
        let node = |name| self.network.node_id(name).map_err(ModelError::failed);
        let input = |name, values: Vec<i32>| {
            let value = Value::from_shape([1, count], values).map_err(ModelError::failed)?;
            Ok::<_, ModelError>((node(name)?, value.into()))
        };
        let inputs = vec![
            input("input_ids", tokens)?,
            input("attention_mask", vec![1; count])?,
            input("token_type_ids", vec![0; count])?,
        ];
        let options = RunOptions::default().with_thread_pool(Some(Arc::clone(&self.threads)));
        let outputs = self.network.run_n(inputs, [node("last_hidden_state")?], Some(options));
        let [states] = outputs.map_err(ModelError::failed)?;
        let (_, states) = states.into_shape_vec::<f32, 3>().map_err(ModelError::failed)?;
        let mut sum = [0.0; DIMENSIONS];
        for state in states.chunks_exact(DIMENSIONS) {
            sum.iter_mut().zip(state).for_each(|(sum, part)| *sum += part);
        }
        Ok(Vector::towards(sum))
    }

    /// `None` for a text that the model cannot read.
    fn tokens(&self, text: &str) -> Result<Option<Vec<i32>>, ModelError> {
        // rten-text leaves out this step of BERT's.
        let visible = text.replace(text::is_hidden, " ");
        let folding = normalizers::Bert::new(BertOptions { lowercase: true, strip_accents: true });
        let (folded, _) = folding.normalize(&visible).map_err(ModelError::failed)?;
        if !is_mostly_latin(&folded) {
            return Ok(None);
        }
        let mut tokens = Vec::new();
        for word in pre_tokenizers::Bert::new().pre_tokenize(&folded).map_err(ModelError::failed)? {
            let mut push = |_, token: u32| tokens.push(token.cast_signed());
            self.vocabulary.encode_with_offsets(word, &mut push).map_err(ModelError::failed)?;
        }
        keep_ends(&mut tokens, MAX_TOKENS);
        Ok(Some([&[START], &tokens[..], &[END]].concat()))
    }
}

/// The model learnt English. To it, any two texts in another script look alike.
fn is_mostly_latin(folded: &str) -> bool {
    let letters = folded.chars().filter(|letter| letter.is_alphabetic());
    2 * letters.clone().filter(char::is_ascii).count() > letters.count()
}
