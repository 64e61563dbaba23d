//! A layer of weights, kept and multiplied as bytes. That takes a quarter of the memory, and far less time.

use crate::spread::spread;
use ndarray::{Array2, ArrayRef2};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix, QuantParams};
use rten_simd::{Isa, SimdOp};
use rten_tensor::Matrix;
use rten_vecmath::{MinMax, Quantize};
use std::mem::MaybeUninit;

thread_local! {
    /// Making one asks the processor what it can do, which is slow in a virtual machine.
    static MULTIPLIER: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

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

pub fn rows_of(numbers: &mut ArrayRef2<f32>) -> impl Iterator<Item = &mut [f32]> {
    numbers.rows_mut().into_iter().map(|row| row.into_slice().expect("every array here is stored by rows"))
}

impl Dense {
    /// `weights` has a row for each output.
    pub fn new(weights: Array2<f32>) -> Self {
        let shape = [weights.nrows(), weights.ncols()];
        let (bytes, steps) = rounded(weights, LARGEST_WEIGHT);
        let signed = Vec::from_iter(bytes.iter().map(|byte| byte.wrapping_sub(ZERO).cast_signed()));
        let signed = Matrix::from_data(shape, &signed[..]);
        Self { weights: MULTIPLIER.with(|multiplier| multiplier.prepack_b(signed.transposed())), steps }
    }

    /// `inputs` has a row for each token, and so has the result.
    pub fn apply(&self, inputs: Array2<f32>) -> Array2<f32> {
        let (tokens, width) = inputs.dim();
        let (bytes, steps) = rounded(inputs, LARGEST_INPUT);
        let room = &mut Box::new_uninit_slice(tokens * self.steps.len());
        let zeros = vec![ZERO; tokens];
        let options = GemmUninitOptions { a_quant: Some(QuantParams { zero_point: &zeros }), ..Default::default() };
        let inputs = GemmInputA::Unpacked(Matrix::from_data([tokens, width], &bytes[..]));
        let weights = GemmInputB::Packed(&self.weights);
        let sums = MULTIPLIER.with(|multiplier| multiplier.gemm_uninit(room, inputs, weights, options));
        let outputs =
            Scaled { sums: sums.expect("the sizes fit"), of_outputs: &self.steps, of_tokens: &steps }.dispatch();
        Array2::from_shape_vec((tokens, self.steps.len()), outputs).expect("the sizes fit")
    }
}

/// Sums of bytes, and the steps that turn them back into numbers.
struct Scaled<'a> {
    sums: &'a [i32],
    of_outputs: &'a [f32],
    of_tokens: &'a [f32],
}

impl SimdOp for Scaled<'_> {
    type Output = Vec<f32>;

    /// Inlined, so that it is compiled for each width of vector that a processor may have.
    #[inline(always)]
    fn eval<I: Isa>(self, _: I) -> Vec<f32> {
        let mut numbers = vec![0.0; self.sums.len()];
        let width = self.of_outputs.len();
        for ((row, sums), token_step) in
            numbers.chunks_exact_mut(width).zip(self.sums.chunks_exact(width)).zip(self.of_tokens)
        {
            for ((number, sum), step) in row.iter_mut().zip(sums).zip(self.of_outputs) {
                *number = *sum as f32 * step * token_step;
            }
        }
        numbers
    }
}
