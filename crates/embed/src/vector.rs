//! Unit vectors, stored as a byte for each dimension.
//!
//! The arithmetic goes through candle, which is vectorised in every build profile.

use crate::bert::WIDTH;
use candle_core::{DType, Device, Result, Tensor};

/// No dimension of the model's unit vectors is far beyond ±0.25, so bytes that span ±0.5 lose almost nothing.
const SCALE: f64 = 256.0;
const ZERO: f64 = 128.0;

/// Scales each row to length one.
pub fn unit(rows: &Tensor) -> Result<Tensor> {
    rows.broadcast_div(&rows.sqr()?.sum_keepdim(1)?.sqrt()?)
}

pub fn to_bytes(rows: &Tensor) -> Result<Vec<u8>> {
    rows.affine(SCALE, ZERO + 0.5)?.to_dtype(DType::U8)?.flatten_all()?.to_vec1()
}

fn products(rows: &Tensor, stored: &[u8]) -> Result<Tensor> {
    let stored = Tensor::from_slice(stored, (stored.len() / WIDTH, WIDTH), &Device::Cpu)?;
    rows.matmul(&stored.to_dtype(DType::F32)?.affine(1.0 / SCALE, -ZERO / SCALE)?.t()?)
}

/// The cosine of one vector with each stored one.
pub fn cosines(vector: &Tensor, stored: &[u8]) -> Result<Vec<f32>> {
    if stored.is_empty() { Ok(Vec::new()) } else { products(vector, stored)?.flatten_all()?.to_vec1() }
}

/// For each row, its cosine with the nearest stored vector.
pub fn nearest(rows: &Tensor, stored: &[u8]) -> Result<Vec<f32>> {
    if stored.is_empty() { Ok(vec![0.0; rows.dim(0)?]) } else { products(rows, stored)?.max(1)?.to_vec1() }
}
