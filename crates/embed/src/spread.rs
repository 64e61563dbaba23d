//! A rotation that shares a few very large numbers out among the rest, so that rounding to a byte or a bit loses little.

use rten_simd::{Isa, SimdOp};

/// The model's widths are this many times a power of two.
const LANES: usize = 12;

/// Applies a Walsh-Hadamard transform, which keeps every length and every dot product, and is its own inverse.
pub fn spread(numbers: &mut [f32]) {
    Spread(numbers).dispatch();
}

struct Spread<'a>(&'a mut [f32]);

impl SimdOp for Spread<'_> {
    type Output = ();

    /// Inlined, so that it is compiled for each width of vector that a processor may have.
    #[inline(always)]
    fn eval<I: Isa>(self, _: I) {
        let numbers = self.0;
        let mut half = numbers.len() / 2;
        while half >= LANES {
            for pair in numbers.chunks_exact_mut(2 * half) {
                let (left, right) = pair.split_at_mut(half);
                for (x, y) in left.iter_mut().zip(right) {
                    (*x, *y) = (*x + *y, *x - *y);
                }
            }
            half /= 2;
        }
        let scale = (LANES as f32 / numbers.len() as f32).sqrt();
        numbers.iter_mut().for_each(|number| *number *= scale);
    }
}
