//! An embedding, at one byte for each dimension.

use std::array;

pub(crate) const DIMENSIONS: usize = 384;

/// Only its direction counts. Rounding to bytes moves a similarity by less than 0.005.
#[derive(Debug, Clone, PartialEq)]
pub struct Vector {
    parts: [i8; DIMENSIONS],
    /// One over its length, or zero if it has none.
    scale: f32,
}

/// A vector made ready for comparing with many others.
pub(crate) struct Probe {
    /// Widened beforehand, which halves the work of each comparison.
    parts: [i16; DIMENSIONS],
    scale: f32,
}

impl Vector {
    /// Similar to nothing.
    pub(crate) const BLANK: Self = Self { parts: [0; DIMENSIONS], scale: 0.0 };

    pub fn towards(direction: [f32; DIMENSIONS]) -> Self {
        let largest = direction.iter().fold(f32::MIN_POSITIVE, |most, part| most.max(part.abs()));
        Self::new(direction.map(|part| (part / largest * f32::from(i8::MAX)).round() as i8))
    }

    /// Of length one, unless it is blank.
    pub fn direction(&self) -> [f32; DIMENSIONS] {
        self.parts.map(|part| f32::from(part) * self.scale)
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Some(Self::new(<[u8; DIMENSIONS]>::try_from(bytes).ok()?.map(u8::cast_signed)))
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.parts.map(i8::cast_unsigned).to_vec()
    }

    pub(crate) fn probe(&self) -> Probe {
        Probe { parts: array::from_fn(|index| self.parts[index].into()), scale: self.scale }
    }

    fn new(parts: [i8; DIMENSIONS]) -> Self {
        let square: i32 = parts.iter().map(|&part| i32::from(part).pow(2)).sum();
        Self { parts, scale: if square == 0 { 0.0 } else { (square as f32).sqrt().recip() } }
    }
}

impl Probe {
    /// The cosine.
    pub fn similarity(&self, other: &Vector) -> f32 {
        // It cannot wrap. Saying so lets a build with overflow checks use SIMD too.
        let dot = (self.parts.iter().zip(&other.parts))
            .fold(0_i32, |sum, (&a, &b)| sum.wrapping_add(i32::from(a).wrapping_mul(b.into())));
        dot as f32 * self.scale * other.scale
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
            let stored = Vector::from_bytes(&Vector::towards(second).to_bytes()).unwrap();
            let found = Vector::towards(first).probe().similarity(&stored);
            assert!((found - exact).abs() < 0.005, "{found} for {exact}");
        }
    }

    #[test]
    fn a_blank_vector_is_not_even_like_itself() {
        assert_eq!(Vector::towards([0.0; DIMENSIONS]), Vector::BLANK);
        assert_eq!(Vector::BLANK.probe().similarity(&Vector::BLANK), 0.0);
    }
}
