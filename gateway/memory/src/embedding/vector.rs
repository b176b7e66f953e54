//! An embedding, at one byte for each dimension.

use std::array;

use hexis_store::StoredVector;

pub(super) const DIMENSIONS: usize = 384;
/// Of a vector of unit length whose parts are spread normally, the cosine with its own signs.
const SIGNS_COSINE: f32 = 0.8;

/// One bit for each dimension. A search goes through these first, and compares the nearest exactly.
pub(crate) type Signs = [u8; DIMENSIONS / 8];

/// Only its direction counts. Rounding to bytes moves a similarity by less than 0.005.
#[derive(Debug, Clone, PartialEq)]
pub struct Vector {
    parts: [i8; DIMENSIONS],
    /// One over its length, or zero if it has none.
    scale: f32,
}

/// Estimates a vector's cosine with others from their signs, mostly to within 0.05.
pub(crate) struct Estimator {
    /// For each byte of the signs, what each of its values adds.
    sums: Box<[[i16; 256]; DIMENSIONS / 8]>,
    scale: f32,
}

impl Vector {
    /// Similar to nothing.
    pub(crate) const BLANK: Self = Self { parts: [0; DIMENSIONS], scale: 0.0 };

    pub fn towards(direction: [f32; DIMENSIONS]) -> Self {
        let largest = direction.iter().fold(f32::MIN_POSITIVE, |most, part| most.max(part.abs()));
        Self::new(direction.map(|part| (part / largest * f32::from(i8::MAX)).round() as i8))
    }

    /// The direction of the mean of a model's states, one for each token.
    pub(super) fn mean(states: &[f32]) -> Self {
        Self::towards(array::from_fn(|index| states.iter().skip(index).step_by(DIMENSIONS).sum()))
    }

    /// Of length one, unless it is blank.
    pub fn direction(&self) -> [f32; DIMENSIONS] {
        self.parts.map(|part| f32::from(part) * self.scale)
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Some(Self::new(<[u8; DIMENSIONS]>::try_from(bytes).ok()?.map(u8::cast_signed)))
    }

    /// As the vector of this item.
    pub fn stored(&self, item: i64) -> StoredVector {
        let bytes = self.parts.map(i8::cast_unsigned).to_vec();
        StoredVector { item, signs: Self::signs(&bytes).map(Vec::from), bytes }
    }

    /// The cosine.
    pub fn similarity(&self, other: &Self) -> f32 {
        // It cannot wrap. Saying so lets a build with overflow checks use SIMD too.
        let dot = (self.parts.iter().zip(&other.parts))
            .fold(0_i32, |sum, (&a, &b)| sum.wrapping_add(i32::from(a).wrapping_mul(b.into())));
        dot as f32 * self.scale * other.scale
    }

    /// From stored signs, or from a stored vector that is not blank.
    pub(crate) fn signs(bytes: &[u8]) -> Option<Signs> {
        if let Ok(signs) = bytes.try_into() {
            return Some(signs);
        }
        let (eights, []) = bytes.as_chunks::<8>() else { return None };
        let byte = |eight: &[u8; 8]| (0..8).fold(0, |byte, bit| byte | (eight[bit] >> 7) << bit);
        (bytes.len() == DIMENSIONS && bytes.iter().any(|it| *it != 0))
            .then(|| array::from_fn(|at| byte(&eights[at])))
    }

    pub(crate) fn estimator(&self) -> Estimator {
        let sum = |at: usize, signs: usize| {
            let signed = |bit: usize| {
                i16::from(self.parts[8 * at + bit]) * (1 - 2 * (signs >> bit & 1) as i16)
            };
            (0..8).map(signed).sum()
        };
        let sums = Box::new(array::from_fn(|at| array::from_fn(|signs| sum(at, signs))));
        Estimator { sums, scale: self.scale / (DIMENSIONS as f32).sqrt() / SIGNS_COSINE }
    }

    fn new(parts: [i8; DIMENSIONS]) -> Self {
        let square: i32 = parts.iter().map(|&part| i32::from(part).pow(2)).sum();
        Self { parts, scale: if square == 0 { 0.0 } else { (square as f32).sqrt().recip() } }
    }
}

impl Estimator {
    pub fn cosine(&self, signs: &Signs) -> f32 {
        let add = |sum: i32, (sums, byte): (&[i16; 256], &u8)| {
            sum.wrapping_add(sums[usize::from(*byte)].into())
        };
        self.sums.iter().zip(signs).fold(0, add) as f32 * self.scale
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wave(rate: f32) -> [f32; DIMENSIONS] {
        array::from_fn(|index| (index as f32 * rate).sin().powi(3))
    }

    #[test]
    fn a_stored_vector_keeps_its_cosines() {
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let first = wave(1.0);
        for second in [1.0, 1.002, 1.005, 2.0, -1.0].map(wave) {
            let exact = dot(&first, &second) / (dot(&first, &first) * dot(&second, &second)).sqrt();
            let stored = Vector::from_bytes(&Vector::towards(second).stored(1).bytes).unwrap();
            let found = Vector::towards(first).similarity(&stored);
            assert!((found - exact).abs() < 0.005, "{found} for {exact}");
            let signs = Vector::signs(&stored.stored(1).bytes).unwrap();
            let estimate = Vector::towards(first).estimator().cosine(&signs);
            assert!((estimate - exact).abs() < 0.15, "{estimate} for {exact}");
        }
    }

    #[test]
    fn a_blank_vector_is_not_even_like_itself() {
        assert_eq!(Vector::towards([0.0; DIMENSIONS]), Vector::BLANK);
        assert_eq!(Vector::BLANK.similarity(&Vector::BLANK), 0.0);
    }
}
