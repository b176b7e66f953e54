//! The multilingual model's tokenizer: each word is cut into its likeliest pieces.

use std::collections::HashMap;

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::keep_ends;
use crate::ModelError;

/// `<s>`, `</s>` and `<unk>` in the pinned vocabulary, which has no longer piece than this.
const START: u32 = 0;
const END: u32 = 2;
const UNKNOWN: u32 = 3;
const LONGEST: usize = 16;
const UNKNOWN_SCORE: f32 = -30.0;

/// Each piece's token, and the logarithm of its likelihood.
pub(super) struct Unigram(HashMap<Box<str>, (u32, f32)>);

#[derive(Deserialize)]
struct TokenizerFile {
    model: Vocabulary,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: Vec<(Box<str>, f32)>,
}

impl Unigram {
    pub fn load(tokenizer: &[u8]) -> Result<Self, ModelError> {
        let file: TokenizerFile = serde_json::from_slice(tokenizer).map_err(ModelError::failed)?;
        let pieces = file.model.vocab.into_iter().zip(0..).skip(UNKNOWN as usize + 1);
        Ok(Self(pieces.map(|((piece, score), token)| (piece, (token, score))).collect()))
    }

    pub fn tokens(&self, text: &str, most: usize) -> Vec<u32> {
        let text: String = text.nfkc().collect();
        let mut tokens: Vec<_> =
            text.split_whitespace().flat_map(|word| self.cut(&format!("▁{word}"))).collect();
        keep_ends(&mut tokens, most);
        [&[START], &tokens[..], &[END]].concat()
    }

    fn cut(&self, word: &str) -> Vec<u32> {
        let edges: Vec<_> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
        // For each edge: the best score up to it, where its last piece begins, and that piece's token.
        let mut best = vec![(0.0, 0, START)];
        for end in 1..edges.len() {
            let unknown = (best[end - 1].0 + UNKNOWN_SCORE, end - 1, UNKNOWN);
            let known = (end.saturating_sub(LONGEST)..end).filter_map(|start| {
                let (token, score) = self.0.get(&word[edges[start]..edges[end]])?;
                Some((best[start].0 + score, start, *token))
            });
            best.push(
                known.fold(unknown, |best, other| if other.0 > best.0 { other } else { best }),
            );
        }
        let ends = std::iter::successors(Some(edges.len() - 1), |end| Some(best[*end].1));
        let mut tokens: Vec<_> = ends.take_while(|end| *end > 0).map(|end| best[end].2).collect();
        tokens.reverse();
        tokens.dedup_by(|a, b| (*a, *b) == (UNKNOWN, UNKNOWN));
        tokens
    }
}
