//! The ModernBERT network of granite-embedding-small-english-r2, for one text at a time and on one core.

use anyhow::{Result, ensure};
use half::bf16;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, Zip};
use safetensors::SafeTensors;

pub const WIDTH: usize = 384;
const INNER_WIDTH: usize = 1536;
const HEADS: usize = 12;
const HEAD_WIDTH: usize = WIDTH / HEADS;
const LAYERS: usize = 12;
const VOCABULARY: usize = 50368;
const EPSILON: f32 = 1e-5;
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
    /// Only a few rows are used at a time, so these stay at half the size.
    tokens: Array2<bf16>,
    first_norm: Array1<f32>,
    layers: Vec<Layer>,
    last_norm: Array1<f32>,
}

struct Layer {
    sight: Sight,
    /// The first layer has none.
    attention_norm: Option<Array1<f32>>,
    queries_keys_values: Array2<f32>,
    attended: Array2<f32>,
    inner_norm: Array1<f32>,
    inner_and_gate: Array2<f32>,
    output: Array2<f32>,
}

struct Weights<'a>(SafeTensors<'a>);

impl Weights<'_> {
    fn numbers(&self, name: &str, count: usize) -> Result<Array1<bf16>> {
        let bytes = self.0.tensor(&format!("{name}.weight"))?.data();
        ensure!(bytes.len() == 2 * count, "{name} has the wrong size");
        Ok(bytes.as_chunks().0.iter().map(|pair| bf16::from_le_bytes(*pair)).collect())
    }

    fn norm(&self, name: &str) -> Result<Array1<f32>> {
        Ok(self.numbers(name, WIDTH)?.mapv(f32::from))
    }

    fn dense(&self, name: &str, from: usize, to: usize) -> Result<Array2<f32>> {
        let rows = self.numbers(name, from * to)?.mapv(f32::from).into_shape_with_order((to, from))?;
        Ok(rows.t().as_standard_layout().into_owned())
    }
}

impl Network {
    pub fn load(safetensors: &[u8]) -> Result<Self> {
        let weights = Weights(SafeTensors::deserialize(safetensors)?);
        let tokens = weights.numbers("embeddings.tok_embeddings", VOCABULARY * WIDTH)?;
        Ok(Self {
            tokens: tokens.into_shape_with_order((VOCABULARY, WIDTH))?,
            first_norm: weights.norm("embeddings.norm")?,
            layers: (0..LAYERS).map(|number| Layer::load(&weights, number)).collect::<Result<_>>()?,
            last_norm: weights.norm("final_norm")?,
        })
    }

    /// Returns a row for each token.
    pub fn forward(&self, tokens: &[u32]) -> Array2<f32> {
        let rows = Vec::from_iter(tokens.iter().map(|token| *token as usize));
        let mut states = normalised(&self.tokens.select(Axis(0), &rows).mapv(f32::from), &self.first_norm);
        for layer in &self.layers {
            states += &layer.attend(&states);
            states += &layer.feed_forward(&states);
        }
        normalised(&states, &self.last_norm)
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

    fn attend(&self, states: &Array2<f32>) -> Array2<f32> {
        let normalised = self.attention_norm.as_ref().map(|norm| normalised(states, norm));
        let mut projected = normalised.as_ref().unwrap_or(states).dot(&self.queries_keys_values);
        rotate(projected.view_mut().split_at(COLUMNS, 2 * WIDTH).0, self.sight.rotation_base);
        let mut mixed = Array2::zeros(states.dim());
        let parts = Vec::from_iter(projected.axis_chunks_iter(COLUMNS, HEAD_WIDTH));
        for (head, mut output) in mixed.axis_chunks_iter_mut(COLUMNS, HEAD_WIDTH).enumerate() {
            let [queries, keys, values] = [0, 1, 2].map(|part| parts[part * HEADS + head]);
            output.assign(&attention(queries, keys, self.sight.reach).dot(&values));
        }
        mixed.dot(&self.attended)
    }

    fn feed_forward(&self, states: &Array2<f32>) -> Array2<f32> {
        let both = normalised(states, &self.inner_norm).dot(&self.inner_and_gate);
        let (inner, gate) = both.view().split_at(COLUMNS, INNER_WIDTH);
        let gelu = |x: f32| x * (1.0 + libm::erff(x * std::f32::consts::FRAC_1_SQRT_2)) / 2.0;
        Zip::from(inner).and(gate).map_collect(|inner, gate| gelu(*inner) * gate).dot(&self.output)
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

/// Turns the two halves of each head by an angle that grows with the token's position.
fn rotate(mut heads: ArrayViewMut2<'_, f32>, base: f32) {
    const HALF: usize = HEAD_WIDTH / 2;
    for (position, mut row) in heads.rows_mut().into_iter().enumerate() {
        for pair in 0..HALF {
            let (sin, cos) = (position as f32 / base.powf(pair as f32 / HALF as f32)).sin_cos();
            for at in (pair..row.len()).step_by(HEAD_WIDTH) {
                let (x, y) = (row[at], row[at + HALF]);
                (row[at], row[at + HALF]) = (x * cos - y * sin, y * cos + x * sin);
            }
        }
    }
}

/// The share of its attention that each token gives to each other.
fn attention(queries: ArrayView2<'_, f32>, keys: ArrayView2<'_, f32>, reach: usize) -> Array2<f32> {
    let mut shares = queries.dot(&keys.t()) / (HEAD_WIDTH as f32).sqrt();
    for (position, mut row) in shares.rows_mut().into_iter().enumerate() {
        let out_of_reach = row.indexed_iter_mut().filter(|(other, _)| other.abs_diff(position) > reach);
        out_of_reach.for_each(|(_, score)| *score = f32::NEG_INFINITY);
        let most = row.fold(f32::MIN, |most, score| most.max(*score));
        row.mapv_inplace(|score| (score - most).exp());
        row /= row.sum();
    }
    shares
}
