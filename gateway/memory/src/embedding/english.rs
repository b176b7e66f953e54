//! The English model, as an ONNX graph with 8-bit weights.

use std::collections::HashMap;
use std::sync::Arc;

use rten::{ModelOptions, RunOptions, ThreadPool, Value};
use rten_text::models::{Model as _, WordPiece, WordPieceOptions};
use rten_text::normalizers::{self, BertOptions, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer};
use serde::Deserialize;

use super::keep_ends;
use crate::ModelError;

/// `[CLS]` and `[SEP]` in the pinned vocabulary.
const START: i32 = 101;
const END: i32 = 102;

pub(super) struct English {
    network: rten::Model,
    /// rten-text's `Tokenizer` cannot move between threads, but its three steps can.
    vocabulary: WordPiece,
}

#[derive(Deserialize)]
struct TokenizerFile {
    model: Vocabulary,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: HashMap<String, u32>,
}

impl English {
    pub fn load(tokenizer: &[u8], weights: Vec<u8>) -> Result<Self, ModelError> {
        let tokenizer: TokenizerFile =
            serde_json::from_slice(tokenizer).map_err(ModelError::failed)?;
        let mut options = ModelOptions::with_all_ops();
        Ok(Self {
            network: options.prepack_weights(true).load(weights).map_err(ModelError::failed)?,
            vocabulary: WordPiece::from_vocab(tokenizer.model.vocab, WordPieceOptions::default()),
        })
    }

    /// The last layer's state for each token, and none for a text that the model cannot read.
    pub fn states(
        &self,
        text: &str,
        most: usize,
        threads: &Arc<ThreadPool>,
    ) -> Result<Vec<f32>, ModelError> {
        let Some(tokens) = self.tokens(text, most)? else { return Ok(Vec::new()) };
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
        let options = RunOptions::default().with_thread_pool(Some(Arc::clone(threads)));
        let outputs = self.network.run_n(inputs, [node("last_hidden_state")?], Some(options));
        let [states] = outputs.map_err(ModelError::failed)?;
        Ok(states.into_shape_vec::<f32, 3>().map_err(ModelError::failed)?.1)
    }

    fn tokens(&self, text: &str, most: usize) -> Result<Option<Vec<i32>>, ModelError> {
        let folding = normalizers::Bert::new(BertOptions { lowercase: true, strip_accents: true });
        let (folded, _) = folding.normalize(text).map_err(ModelError::failed)?;
        if !is_mostly_latin(&folded) {
            return Ok(None);
        }
        let mut tokens = Vec::new();
        for word in pre_tokenizers::Bert::new().pre_tokenize(&folded).map_err(ModelError::failed)? {
            let mut push = |_, token: u32| tokens.push(token.cast_signed());
            self.vocabulary.encode_with_offsets(word, &mut push).map_err(ModelError::failed)?;
        }
        keep_ends(&mut tokens, most);
        Ok(Some([&[START], &tokens[..], &[END]].concat()))
    }
}

/// The model learnt English. To it, any two texts in another script look alike.
fn is_mostly_latin(folded: &str) -> bool {
    let letters = folded.chars().filter(|letter| letter.is_alphabetic());
    2 * letters.clone().filter(char::is_ascii).count() > letters.count()
}
