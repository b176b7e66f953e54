//! How likely each token is to come next.

use super::Token;

/// A token so far below the best adds nothing to a sum, and skipping it spares an `exp`.
const NEGLIGIBLE: f32 = 18.0;

pub(crate) struct Odds {
    logits: Vec<f32>,
    total: f32,
}

impl Odds {
    pub(super) fn new(logits: &[f32]) -> Self {
        let floor = logits.iter().copied().fold(f32::MIN, f32::max) - NEGLIGIBLE;
        let above = logits.iter().filter(|&&logit| logit > floor);
        let total = floor + above.map(|logit| (logit - floor).exp()).sum::<f32>().ln();
        Self { logits: logits.to_vec(), total }
    }

    /// The logarithm of its probability.
    pub fn of(&self, token: Token) -> f32 {
        self.logits[token as usize] - self.total
    }

    /// The probability that it is one of these.
    pub fn any(&self, tokens: impl Iterator<Item = Token>) -> f32 {
        tokens.map(|token| self.of(token).exp()).sum()
    }

    pub fn best(&self, tokens: impl Iterator<Item = Token>) -> Token {
        let better = |best: (Token, f32), token| match self.of(token) {
            odds if odds > best.1 => (token, odds),
            _ => best,
        };
        tokens.fold((0, f32::NEG_INFINITY), better).0
    }

    pub fn forbid(&mut self, tokens: &[Token]) {
        tokens.iter().for_each(|&token| self.logits[token as usize] = f32::NEG_INFINITY);
    }
}
