//! A layer of weights, kept and multiplied as bytes. That takes a quarter of the memory, and far less time.

use crate::spread::spread;
use ndarray::Array2;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::{MinMax, Quantize};
use std::mem::MaybeUninit;

type Multiplier = GemmExecutor<u8, i8, i32>;

/// With larger weights, sums overflow on processors that have only AVX2.
const LARGEST_WEIGHT: f32 = 64.0;
const LARGEST_INPUT: f32 = 127.0;
/// The byte that stands for an input of nothing.
const ZERO: u8 = 128;

pub struct Dense {
    weights: PackedBMatrix<i8>,
    /// What a weight of 1 is worth, for each output.
    steps: Vec<f32>,
}

/// Spreads each row of `numbers`, and rounds it to bytes within `largest` of [`ZERO`]. Returns each row's step too.
fn rounded(mut numbers: Array2<f32>, largest: f32) -> (Vec<u8>, Vec<f32>) {
    let mut bytes = Vec::with_capacity(numbers.len());
    let mut room = vec![MaybeUninit::uninit(); numbers.ncols()];
    let round = |row: &mut [f32]| {
        spread(row);
        let (least, most) = MinMax::new(row).dispatch();
        let step = most.max(-least).max(f32::EPSILON) / largest;
        bytes.extend_from_slice(Quantize::new(row, &mut room, step.recip(), ZERO).dispatch());
        step
    };
    let steps = rows_of(&mut numbers).map(round).collect();
    (bytes, steps)
}

pub fn rows_of(numbers: &mut Array2<f32>) -> impl Iterator<Item = &mut [f32]> {
    numbers.rows_mut().into_iter().map(|row| row.into_slice().expect("every array here is stored by rows"))
}

impl Dense {
    /// `weights` has a row for each output.
    pub fn new(weights: Array2<f32>) -> Self {
        let shape = [weights.nrows(), weights.ncols()];
        let (bytes, steps) = rounded(weights, LARGEST_WEIGHT);
        let signed = Vec::from_iter(bytes.iter().map(|byte| byte.wrapping_sub(ZERO).cast_signed()));
        Self { weights: Multiplier::new().prepack_b(Matrix::from_data(shape, &signed[..]).transposed()), steps }
    }

    /// `inputs` has a row for each token, and so has the result.
    pub fn apply(&self, inputs: Array2<f32>) -> Array2<f32> {
        let (tokens, width) = inputs.dim();
        let (bytes, steps) = rounded(inputs, LARGEST_INPUT);
        let mut sums = vec![0; tokens * self.steps.len()];
        let zeros = vec![ZERO; tokens];
        let options = GemmOptions { a_quant: Some(QuantParams { zero_point: &zeros }), ..GemmOptions::default() };
        let inputs = GemmInputA::Unpacked(Matrix::from_data([tokens, width], &bytes[..]));
        Multiplier::new().gemm(&mut sums, inputs, GemmInputB::Packed(&self.weights), options).expect("the sizes fit");
        let mut outputs = Vec::with_capacity(sums.len());
        for (sums, token_step) in sums.chunks_exact(self.steps.len()).zip(steps) {
            outputs.extend(sums.iter().zip(&self.steps).map(|(sum, step)| *sum as f32 * step * token_step));
        }
        Array2::from_shape_vec((tokens, self.steps.len()), outputs).expect("the sizes fit")
    }
}
