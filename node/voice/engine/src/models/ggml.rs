//! Turns OpenAI's published Whisper into the file that whisper.cpp reads, with 8-bit matrices.
//! The inputs have passed their pinned checksums.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use half::f16;
use hexis_files::{self as files, FileError};
use serde::Deserialize;

use crate::SAMPLE_RATE;

const MAGIC: usize = 0x6767_6d6c;
/// "Mostly Q8_0", in version 2 of the quantised formats.
const FILE_TYPE: usize = 2007;
/// The weights of a Q8_0 block share one scale.
const BLOCK: usize = 32;
const HEAD_WIDTH: usize = 64;
const MELS: usize = 80;
const FFT_BINS: usize = 201;
/// The tokens from here on are markers, which whisper.cpp names itself.
const TEXT_TOKENS: usize = 50_257;

/// From the names of Hugging Face's transformers to OpenAI's own, in the order to apply them.
const RENAMES: [(&str, &str); 17] = [
    ("model.", ""),
    ("layers", "blocks"),
    ("self_attn_layer_norm", "attn_ln"),
    ("encoder_attn_layer_norm", "cross_attn_ln"),
    ("final_layer_norm", "mlp_ln"),
    ("encoder.layer_norm", "encoder.ln_post"),
    ("decoder.layer_norm", "decoder.ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    ("q_proj", "query"),
    ("k_proj", "key"),
    ("v_proj", "value"),
    ("out_proj", "out"),
    ("fc1", "mlp.0"),
    ("fc2", "mlp.2"),
    ("embed_positions.weight", "positional_embedding"),
    ("embed_tokens", "token_embedding"),
];

#[derive(Clone, Copy)]
enum Encoding {
    F32 = 0,
    F16 = 1,
    Q8 = 8,
}

/// An entry of a safetensors header. The defaults are for its `__metadata__`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tensor {
    shape: Vec<usize>,
    data_offsets: [u64; 2],
}

pub(super) fn convert(weights: &Path, vocabulary: &Path, to: &Path) -> Result<(), FileError> {
    let source = File::open(weights).map_err(FileError::of("read", weights))?;
    let vocabulary = fs::read(vocabulary).map_err(FileError::of("read", vocabulary))?;
    let write = || -> io::Result<()> {
        let staged = files::stage(to)?;
        let mut output = BufWriter::new(staged.as_file());
        write_model(&source, &vocabulary, &mut output)?;
        output.into_inner()?.sync_all()?;
        staged.persist(to)?;
        Ok(())
    };
    write().map_err(FileError::of("write", to))
}

fn write_model(source: &File, vocabulary: &[u8], output: &mut impl Write) -> io::Result<()> {
    let mut length = [0; 8];
    source.read_exact_at(&mut length, 0)?;
    let data = 8 + u64::from_le_bytes(length);
    let header: HashMap<String, Tensor> = serde_json::from_slice(&read(source, 8, data)?)?;
    let tensors: BTreeMap<_, _> = (header.into_iter())
        .filter(|(name, _)| name.starts_with("model."))
        .map(|(name, tensor)| (rename(name), tensor))
        .collect();

    let shape = |name: &str| match tensors.get(name).map(|tensor| tensor.shape.as_slice()) {
        Some(&[rows, columns]) => Ok((rows, columns)),
        _ => Err(io::Error::other(format!("Whisper has no matrix {name}"))),
    };
    write_numbers(output, [MAGIC, shape("decoder.token_embedding.weight")?.0])?;
    for half in ["encoder", "decoder"] {
        let (context, width) = shape(&format!("{half}.positional_embedding"))?;
        let has_layer = |n: &usize| tensors.contains_key(&format!("{half}.blocks.{n}.mlp.0.bias"));
        let layers = (0..).take_while(has_layer).count();
        write_numbers(output, [context, width, width / HEAD_WIDTH, layers])?;
    }
    write_numbers(output, [MELS, FILE_TYPE, MELS, FFT_BINS])?;
    Encoding::F32.write(&mel_filters(), output)?;
    write_vocabulary(vocabulary, output)?;

    for (name, Tensor { shape, data_offsets: [start, end] }) in &tensors {
        let (encoding, shape) = match **shape {
            [_, _, _] => (Encoding::F16, shape.clone()),
            [_, _] if name.ends_with(".weight") => (Encoding::Q8, shape.clone()),
            [width] if name.starts_with("encoder.conv") => (Encoding::F32, vec![width, 1]),
            _ => (Encoding::F32, shape.clone()),
        };
        write_numbers(output, [shape.len(), name.len(), encoding as usize])?;
        write_numbers(output, shape.into_iter().rev())?;
        output.write_all(name.as_bytes())?;
        let bytes = read(source, data + start, data + end)?;
        let values: Vec<_> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        encoding.write(&values, output)?;
    }
    Ok(())
}

impl Encoding {
    fn write(self, values: &[f32], output: &mut impl Write) -> io::Result<()> {
        let half = |value: f32| f16::from_f32(value).to_le_bytes();
        match self {
            Self::F32 => values.iter().try_for_each(|value| output.write_all(&value.to_le_bytes())),
            Self::F16 => values.iter().try_for_each(|&value| output.write_all(&half(value))),
            Self::Q8 => values.as_chunks::<BLOCK>().0.iter().try_for_each(|block| {
                let scale = block.iter().fold(0f32, |peak, value| peak.max(value.abs())) / 127.0;
                output.write_all(&half(scale))?;
                // A block of zeros divides to NaN, which casts to zero.
                output.write_all(&block.map(|value| (value / scale).round() as i8 as u8))
            }),
        }
    }
}

fn rename(name: String) -> String {
    RENAMES.iter().fold(name, |name, (from, to)| name.replace(from, to))
}

/// GPT-2's vocabularies write each unprintable byte as a character from U+0100 on.
fn write_vocabulary(json: &[u8], output: &mut impl Write) -> io::Result<()> {
    let unprintable: Vec<u8> = (0..=32).chain(127..=160).chain([173]).collect();
    let byte = |c: char| (c as usize).checked_sub(256).map_or(c as u8, |index| unprintable[index]);
    let ids: HashMap<String, usize> = serde_json::from_slice(json)?;
    let tokens: BTreeMap<_, _> = ids.into_iter().map(|(token, id)| (id, token)).collect();
    write_numbers(output, [TEXT_TOKENS])?;
    for token in tokens.values().take(TEXT_TOKENS) {
        let bytes: Vec<u8> = token.chars().map(byte).collect();
        write_numbers(output, [bytes.len()])?;
        output.write_all(&bytes)?;
    }
    Ok(())
}

/// Triangles of equal area on Slaney's mel scale, which is linear up to 1 kHz (15 mels).
fn mel_filters() -> Vec<f32> {
    let nyquist = f64::from(SAMPLE_RATE) / 2.0;
    let step = 6.4f64.ln() / 27.0;
    let top = 15.0 + (nyquist / 1000.0).ln() / step;
    let edge = |index: usize| match top * index as f64 / (MELS + 1) as f64 {
        mel if mel < 15.0 => mel * 1000.0 / 15.0,
        mel => 1000.0 * ((mel - 15.0) * step).exp(),
    };
    let weight = |mel: usize, bin: usize| {
        let (low, middle, high) = (edge(mel), edge(mel + 1), edge(mel + 2));
        let hertz = nyquist * bin as f64 / (FFT_BINS - 1) as f64;
        let height = ((hertz - low) / (middle - low)).min((high - hertz) / (high - middle));
        (height.max(0.0) * 2.0 / (high - low)) as f32
    };
    (0..MELS * FFT_BINS).map(|index| weight(index / FFT_BINS, index % FFT_BINS)).collect()
}

fn read(source: &File, start: u64, end: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (end - start) as usize];
    source.read_exact_at(&mut bytes, start).map(|()| bytes)
}

fn write_numbers(
    output: &mut impl Write,
    numbers: impl IntoIterator<Item = usize>,
) -> io::Result<()> {
    numbers.into_iter().try_for_each(|number| output.write_all(&(number as u32).to_le_bytes()))
}
