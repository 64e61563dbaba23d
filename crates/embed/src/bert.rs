//! The network of all-MiniLM-L6-v2, for one text at a time.
//!
//! candle-transformers has BERT too, but is slow to build and cannot be held to one core.

use candle_core::{DType, Device, Module, Result, Tensor};
use candle_nn::ops::softmax_last_dim;
use candle_nn::{LayerNorm, VarBuilder, layer_norm};

pub const WIDTH: usize = 384;
const INNER_WIDTH: usize = 1536;
const HEADS: usize = 12;
const LAYERS: usize = 6;
const VOCABULARY: usize = 30522;
const POSITIONS: usize = 512;
const EPSILON: f64 = 1e-12;

pub struct Bert {
    words: Tensor,
    /// The embeddings of positions, with that of the only token type added in.
    positions: Tensor,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

impl Bert {
    pub fn load(safetensors: &[u8]) -> Result<Self> {
        let weights = VarBuilder::from_slice_safetensors(safetensors, DType::F32, &Device::Cpu)?;
        let table = |rows, name| weights.get((rows, WIDTH), &format!("embeddings.{name}_embeddings.weight"));
        let token_type = table(2, "token_type")?.get(0)?;
        let layers = (0..LAYERS).map(|layer| Layer::load(&weights.pp("encoder.layer").pp(layer)));
        Ok(Self {
            words: table(VOCABULARY, "word")?,
            positions: in_blocks(&table(POSITIONS, "position")?, |rows, _| rows.broadcast_add(&token_type))?,
            norm: layer_norm(WIDTH, EPSILON, weights.pp("embeddings.LayerNorm"))?,
            layers: layers.collect::<Result<_>>()?,
        })
    }

    /// Returns a row for each token.
    pub fn forward(&self, tokens: &[u32]) -> Result<Tensor> {
        let words = self.words.index_select(&Tensor::new(tokens, &Device::Cpu)?, 0)?;
        let embedded = self.norm.forward(&add(&words, &self.positions)?)?;
        self.layers.iter().try_fold(embedded, |states, layer| layer.forward(&states))
    }
}

struct Layer {
    query: Dense,
    key: Dense,
    value: Dense,
    attended: Dense,
    attended_norm: LayerNorm,
    inner: Dense,
    output: Dense,
    output_norm: LayerNorm,
}

impl Layer {
    fn load(weights: &VarBuilder<'_>) -> Result<Self> {
        let square = |name| Dense::load(&weights.pp(name), WIDTH, WIDTH);
        Ok(Self {
            query: square("attention.self.query")?,
            key: square("attention.self.key")?,
            value: square("attention.self.value")?,
            attended: square("attention.output.dense")?,
            attended_norm: layer_norm(WIDTH, EPSILON, weights.pp("attention.output.LayerNorm"))?,
            inner: Dense::load(&weights.pp("intermediate.dense"), WIDTH, INNER_WIDTH)?,
            output: Dense::load(&weights.pp("output.dense"), INNER_WIDTH, WIDTH)?,
            output_norm: layer_norm(WIDTH, EPSILON, weights.pp("output.LayerNorm"))?,
        })
    }

    fn forward(&self, states: &Tensor) -> Result<Tensor> {
        const HEAD_WIDTH: usize = WIDTH / HEADS;
        let by_head =
            |dense: &Dense| dense.forward(states)?.reshape(((), HEADS, HEAD_WIDTH))?.transpose(0, 1)?.contiguous();
        let scores = (by_head(&self.query)? / (HEAD_WIDTH as f64).sqrt())?.matmul(&by_head(&self.key)?.t()?)?;
        let mixed = softmax_last_dim(&scores)?.matmul(&by_head(&self.value)?)?.transpose(0, 1)?.reshape(((), WIDTH))?;
        let states = self.attended_norm.forward(&add(&self.attended.forward(&mixed)?, states)?)?;
        let inner = in_blocks(&self.inner.forward(&states)?, |rows, _| rows.gelu_erf())?;
        self.output_norm.forward(&add(&self.output.forward(&inner)?, &states)?)
    }
}

struct Dense {
    weight: Tensor,
    bias: Tensor,
}

impl Dense {
    fn load(weights: &VarBuilder<'_>, from: usize, to: usize) -> Result<Self> {
        Ok(Self { weight: weights.get((to, from), "weight")?.t()?.contiguous()?, bias: weights.get(to, "bias")? })
    }

    fn forward(&self, states: &Tensor) -> Result<Tensor> {
        in_blocks(&states.matmul(&self.weight)?, |rows, _| rows.broadcast_add(&self.bias))
    }
}

/// `more` may have rows to spare.
fn add(states: &Tensor, more: &Tensor) -> Result<Tensor> {
    in_blocks(states, |rows, first| rows + more.narrow(0, first, rows.dim(0)?)?)
}

/// candle spreads elementwise work on 65,536 numbers or more over every core, whichever thread pool it is called in.
fn in_blocks(states: &Tensor, work: impl Fn(&Tensor, usize) -> Result<Tensor>) -> Result<Tensor> {
    let (rows, width) = states.dims2()?;
    let step = 65_535 / width;
    let blocks = (0..rows).step_by(step).map(|first| work(&states.narrow(0, first, step.min(rows - first))?, first));
    Tensor::cat(&blocks.collect::<Result<Vec<_>>>()?, 0)
}
