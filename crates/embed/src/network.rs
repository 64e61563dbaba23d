//! The ModernBERT network of granite-embedding-small-english-r2, on one core.

use crate::dense::{Dense, rows_of};
use crate::files::WEIGHTS;
use anyhow::{Context, Result, ensure};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayRef2, ArrayView2, Axis, Slice};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Softmax};
use safetensors::SafeTensors;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

pub const WIDTH: usize = 384;
const INNER_WIDTH: usize = 1536;
const HEADS: usize = 12;
const HEAD_WIDTH: usize = WIDTH / HEADS;
const LAYERS: usize = 12;
const HALF: usize = HEAD_WIDTH / 2;
const EPSILON: f32 = 1e-5;
const ROWS: Axis = Axis(0);
const COLUMNS: Axis = Axis(1);

/// How far a layer looks from each token, and how fast positions turn its queries and keys.
#[derive(Clone, Copy)]
struct Sight {
    reach: usize,
    rotation_base: f32,
}

/// Every third layer sees the whole text.
const FAR: Sight = Sight { reach: usize::MAX, rotation_base: 80_000.0 };
const NEAR: Sight = Sight { reach: 64, rotation_base: 10_000.0 };

pub struct Network {
    /// Two fifths of the file is a row for each token there is. A text needs few, so they stay on the disk.
    file: Mutex<File>,
    first_token_at: usize,
    first_norm: Array1<f32>,
    layers: Vec<Layer>,
    last_norm: Array1<f32>,
}

struct Layer {
    sight: Sight,
    /// The first layer has none.
    attention_norm: Option<Array1<f32>>,
    queries_keys_values: Dense,
    attended: Dense,
    inner_norm: Array1<f32>,
    inner_and_gate: Dense,
    output: Dense,
}

fn numbers_in(bytes: &[u8]) -> Array1<f32> {
    bytes.as_chunks().0.iter().map(|pair| half::bf16::from_le_bytes(*pair).to_f32()).collect()
}

struct Weights<'a>(SafeTensors<'a>);

impl Weights<'_> {
    fn numbers(&self, name: &str, count: usize) -> Result<Array1<f32>> {
        let bytes = self.0.tensor(&format!("{name}.weight"))?.data();
        ensure!(bytes.len() == 2 * count, "{name} has the wrong size");
        Ok(numbers_in(bytes))
    }

    fn norm(&self, name: &str) -> Result<Array1<f32>> {
        self.numbers(name, WIDTH)
    }

    fn dense(&self, name: &str, from: usize, to: usize) -> Result<Dense> {
        Ok(Dense::new(self.numbers(name, from * to)?.into_shape_with_order((to, from))?))
    }
}

impl Network {
    pub fn load(folder: &Path) -> Result<Self> {
        let (file, content) = WEIGHTS.open(folder)?;
        let weights = Weights(SafeTensors::deserialize(&content)?);
        let tokens = weights.0.tensor("embeddings.tok_embeddings.weight")?.data();
        Ok(Self {
            file: file.into(),
            first_token_at: tokens.as_ptr().addr() - content.as_ptr().addr(),
            first_norm: weights.norm("embeddings.norm")?,
            layers: (0..LAYERS).map(|number| Layer::load(&weights, number)).collect::<Result<_>>()?,
            last_norm: weights.norm("final_norm")?,
        })
    }

    /// Returns a row for each token of each text. Short texts go faster together, since the weights are fetched once.
    pub fn forward(&self, texts: &[&[u32]]) -> Result<Vec<Array2<f32>>> {
        let looked_up = self.look_up(&texts.concat()).context("cannot read the model's file")?;
        let mut end = 0;
        let spans = Vec::from_iter(texts.iter().map(|text| {
            end += text.len();
            Slice::from(end - text.len()..end)
        }));
        let mut states = normalised(&looked_up, &self.first_norm);
        for layer in &self.layers {
            states += &layer.attend(&states, &spans);
            states += &layer.feed_forward(&states);
        }
        let states = normalised(&states, &self.last_norm);
        Ok(spans.iter().map(|span| states.slice_axis(ROWS, *span).to_owned()).collect())
    }

    fn look_up(&self, tokens: &[u32]) -> Result<Array2<f32>> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let mut rows = vec![[0; 2 * WIDTH]; tokens.len()];
        for (token, row) in tokens.iter().zip(&mut rows) {
            file.seek(SeekFrom::Start((self.first_token_at + *token as usize * row.len()) as u64))?;
            file.read_exact(row)?;
        }
        Ok(numbers_in(rows.as_flattened()).into_shape_with_order((tokens.len(), WIDTH))?)
    }
}

impl Layer {
    fn load(weights: &Weights<'_>, number: usize) -> Result<Self> {
        let name = |part: &str| format!("layers.{number}.{part}");
        Ok(Self {
            sight: if number.is_multiple_of(3) { FAR } else { NEAR },
            attention_norm: (number > 0).then(|| weights.norm(&name("attn_norm"))).transpose()?,
            queries_keys_values: weights.dense(&name("attn.Wqkv"), WIDTH, 3 * WIDTH)?,
            attended: weights.dense(&name("attn.Wo"), WIDTH, WIDTH)?,
            inner_norm: weights.norm(&name("mlp_norm"))?,
            inner_and_gate: weights.dense(&name("mlp.Wi"), WIDTH, 2 * INNER_WIDTH)?,
            output: weights.dense(&name("mlp.Wo"), INNER_WIDTH, WIDTH)?,
        })
    }

    /// A token attends only within its own text, whose rows are one of `spans`.
    fn attend(&self, states: &Array2<f32>, spans: &[Slice]) -> Array2<f32> {
        let normalised = self.attention_norm.as_ref().map_or_else(|| states.clone(), |norm| normalised(states, norm));
        let mut projected = self.queries_keys_values.apply(normalised);
        let mut mixed = Array2::zeros(states.dim());
        for span in spans {
            let (mut projected, mut mixed) = (projected.slice_axis_mut(ROWS, *span), mixed.slice_axis_mut(ROWS, *span));
            rotate(&mut projected, self.sight.rotation_base);
            let parts = Vec::from_iter(projected.axis_chunks_iter(COLUMNS, HEAD_WIDTH));
            for (head, mut output) in mixed.axis_chunks_iter_mut(COLUMNS, HEAD_WIDTH).enumerate() {
                let [queries, keys, values] = [0, 1, 2].map(|part| parts[part * HEADS + head]);
                general_mat_mul(1.0, &attention(queries, keys, self.sight.reach), &values, 0.0, &mut output);
            }
        }
        self.attended.apply(mixed)
    }

    fn feed_forward(&self, states: &Array2<f32>) -> Array2<f32> {
        let mut both = self.inner_and_gate.apply(normalised(states, &self.inner_norm));
        rows_of(&mut both).for_each(|row| Gelu {}.map_mut(&mut row[..INNER_WIDTH]));
        let (inner, gate) = both.view().split_at(COLUMNS, INNER_WIDTH);
        self.output.apply(&inner * &gate)
    }
}

fn normalised(states: &Array2<f32>, weight: &Array1<f32>) -> Array2<f32> {
    let mut states = states.clone();
    for mut row in states.rows_mut() {
        row -= row.sum() / WIDTH as f32;
        row /= (row.dot(&row) / WIDTH as f32 + EPSILON).sqrt();
        row *= weight;
    }
    states
}

/// Turns the two halves of each head's queries and keys by angles that grow with the token's position.
fn rotate(projected: &mut ArrayRef2<f32>, base: f32) {
    let speeds: [f32; HALF] = std::array::from_fn(|pair| base.powf(-(pair as f32) / HALF as f32));
    for (position, row) in rows_of(projected).enumerate() {
        let turns = speeds.map(|speed| (position as f32 * speed).sin_cos());
        for head in row[..2 * WIDTH].as_chunks_mut::<HEAD_WIDTH>().0 {
            for (pair, (sin, cos)) in turns.iter().enumerate() {
                let (x, y) = (head[pair], head[pair + HALF]);
                (head[pair], head[pair + HALF]) = (x * cos - y * sin, y * cos + x * sin);
            }
        }
    }
}

/// The share of its attention that each token gives to each other.
fn attention(queries: ArrayView2<'_, f32>, keys: ArrayView2<'_, f32>, reach: usize) -> Array2<f32> {
    let mut shares = Array2::zeros((queries.nrows(), keys.nrows()));
    general_mat_mul((HEAD_WIDTH as f32).sqrt().recip(), &queries, &keys.t(), 0.0, &mut shares);
    for (position, row) in rows_of(&mut shares).enumerate() {
        let within = position.saturating_sub(reach)..row.len().min(position.saturating_add(reach).saturating_add(1));
        row[..within.start].fill(0.0);
        row[within.end..].fill(0.0);
        Softmax::new_mut(&mut row[within]).dispatch();
    }
    shares
}
