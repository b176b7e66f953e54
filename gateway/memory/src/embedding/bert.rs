//! The multilingual model: a BERT encoder, from its makers' own weights. Four fifths of that file are
//! a row for each token, and stay on the disk.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::prelude::*;
use rten_tensor::{Matrix, NdTensorView};
use rten_vecmath::{Gelu, Softmax};
use serde_json::Value;

use super::vector::DIMENSIONS;
use crate::ModelError;

const LAYERS: usize = 12;
/// The size of one of attention's heads.
const HEAD: usize = 32;
const EPSILON: f32 = 1e-12;

pub(super) struct Bert {
    weights: Weights,
    positions: Vec<f32>,
    segment: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

/// A safetensors file.
struct Weights {
    file: File,
    header: Value,
    start: u64,
}

struct Layer {
    attention: [Dense; 3],
    mix: (Dense, Norm),
    widen: Dense,
    narrow: (Dense, Norm),
}

struct Dense {
    weights: PackedBMatrix<f32>,
    bias: Vec<f32>,
}

struct Norm {
    scale: Vec<f32>,
    bias: Vec<f32>,
}

impl Bert {
    pub fn load(file: File) -> Result<Self, ModelError> {
        let load = || {
            let weights = Weights::open(file)?;
            let layer = |number| {
                let name = |part: &str| format!("encoder.layer.{number}.{part}");
                let dense = |part: &str| weights.dense(&name(part));
                let output = |part: &str| {
                    let norm = weights.norm(&name(&format!("{part}.LayerNorm")))?;
                    io::Result::Ok((dense(&format!("{part}.dense"))?, norm))
                };
                let [query, key, value] =
                    ["query", "key", "value"].map(|it| dense(&format!("attention.self.{it}")));
                Ok(Layer {
                    attention: [query?, key?, value?],
                    mix: output("attention.output")?,
                    widen: dense("intermediate.dense")?,
                    narrow: output("output")?,
                })
            };
            io::Result::Ok(Self {
                positions: weights.read("embeddings.position_embeddings.weight", None)?,
                segment: weights.read("embeddings.token_type_embeddings.weight", Some(0))?,
                norm: weights.norm("embeddings.LayerNorm")?,
                layers: (0..LAYERS).map(layer).collect::<io::Result<_>>()?,
                weights,
            })
        };
        load().map_err(ModelError::failed)
    }

    /// The last layer's state for each token.
    pub fn states(&self, tokens: &[u32]) -> Result<Vec<f32>, ModelError> {
        let mut states = Vec::new();
        for token in tokens {
            let row = self.weights.read("embeddings.word_embeddings.weight", Some(*token));
            states.extend(
                row.map_err(ModelError::failed)?.iter().zip(&self.segment).map(|(a, b)| a + b),
            );
        }
        states = self.norm.of_sum(states, &self.positions);
        for Layer { attention, mix, widen, narrow } in &self.layers {
            let [query, key, value] =
                attention.each_ref().map(|dense| dense.apply(&states, tokens.len()));
            let attended = attend([query?, key?, value?], tokens.len())?;
            states = mix.1.of_sum(mix.0.apply(&attended, tokens.len())?, &states);
            let mut wide = widen.apply(&states, tokens.len())?;
            Gelu {}.map_mut(&mut wide);
            states = narrow.1.of_sum(narrow.0.apply(&wide, tokens.len())?, &states);
        }
        Ok(states)
    }
}

fn attend(inputs: [Vec<f32>; 3], tokens: usize) -> Result<Vec<f32>, ModelError> {
    let [query, key, value] =
        inputs.each_ref().map(|it| Matrix::from_data([tokens, DIMENSIONS], it.as_slice()));
    let mut attended = vec![0.0; tokens * DIMENSIONS];
    for head in (0..DIMENSIONS).step_by(HEAD) {
        let [query, key, value]: [NdTensorView<'_, f32, 2>; 3] =
            [query, key, value].map(|it| it.slice((.., head..head + HEAD)));
        let scaled = GemmOptions { alpha: (HEAD as f32).sqrt().recip(), ..GemmOptions::default() };
        let mut weights = multiply(query, GemmInputB::Unpacked(key.transposed()), scaled)?;
        for row in weights.chunks_exact_mut(tokens) {
            Softmax::new_mut(row).dispatch();
        }
        let weights = Matrix::from_data([tokens, tokens], weights.as_slice());
        let mixed = multiply(weights, GemmInputB::Unpacked(value), GemmOptions::default())?;
        for (row, part) in attended.chunks_exact_mut(DIMENSIONS).zip(mixed.chunks_exact(HEAD)) {
            row[head..head + HEAD].copy_from_slice(part);
        }
    }
    Ok(attended)
}

fn multiply(
    left: Matrix<'_, f32>,
    right: GemmInputB<'_, f32>,
    options: GemmOptions<'_, f32, f32, f32>,
) -> Result<Vec<f32>, ModelError> {
    let mut product = vec![0.0; left.size(0) * right.cols()];
    let done = GemmExecutor::<f32, f32, f32>::new().gemm(
        &mut product,
        GemmInputA::Unpacked(left),
        right,
        options,
    );
    done.map(|()| product).map_err(ModelError::failed)
}

impl Dense {
    fn apply(&self, input: &[f32], rows: usize) -> Result<Vec<f32>, ModelError> {
        let options =
            GemmOptions { bias: Some(BiasVector::Row(&self.bias)), ..GemmOptions::default() };
        multiply(
            Matrix::from_data([rows, input.len() / rows], input),
            GemmInputB::Packed(&self.weights),
            options,
        )
    }
}

impl Norm {
    fn of_sum(&self, mut states: Vec<f32>, other: &[f32]) -> Vec<f32> {
        states.iter_mut().zip(other).for_each(|(state, other)| *state += other);
        for row in states.chunks_exact_mut(DIMENSIONS) {
            let mean = row.iter().sum::<f32>() / DIMENSIONS as f32;
            let variance =
                row.iter().map(|it| (it - mean).powi(2)).sum::<f32>() / DIMENSIONS as f32;
            let factor = (variance + EPSILON).sqrt().recip();
            for (state, (scale, bias)) in row.iter_mut().zip(self.scale.iter().zip(&self.bias)) {
                *state = (*state - mean) * factor * scale + bias;
            }
        }
        states
    }
}

impl Weights {
    fn open(file: File) -> io::Result<Self> {
        let mut length = [0; 8];
        file.read_exact_at(&mut length, 0)?;
        let mut header = vec![0; u64::from_le_bytes(length) as usize];
        file.read_exact_at(&mut header, 8)?;
        Ok(Self { file, start: 8 + header.len() as u64, header: serde_json::from_slice(&header)? })
    }

    /// A whole tensor, or one row of it.
    fn read(&self, name: &str, row: Option<u32>) -> io::Result<Vec<f32>> {
        const ROW: u64 = (DIMENSIONS * size_of::<f32>()) as u64;
        let [start, end]: [u64; 2] =
            serde::Deserialize::deserialize(&self.header[name]["data_offsets"])?;
        let (start, length) =
            row.map_or((start, end - start), |row| (start + u64::from(row) * ROW, ROW));
        let mut bytes = vec![0; length as usize];
        self.file.read_exact_at(&mut bytes, self.start + start)?;
        Ok(bytes.as_chunks().0.iter().map(|it| f32::from_le_bytes(*it)).collect())
    }

    fn norm(&self, name: &str) -> io::Result<Norm> {
        let [scale, bias] =
            ["weight", "bias"].map(|part| self.read(&format!("{name}.{part}"), None));
        Ok(Norm { scale: scale?, bias: bias? })
    }

    fn dense(&self, name: &str) -> io::Result<Dense> {
        let Norm { scale: weights, bias } = self.norm(name)?;
        let matrix =
            Matrix::from_data([bias.len(), weights.len() / bias.len()], weights.as_slice());
        Ok(Dense {
            weights: GemmExecutor::<f32, f32, f32>::new().prepack_b(matrix.transposed()),
            bias,
        })
    }
}
