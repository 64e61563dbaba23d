//! Unit vectors, stored as a byte for each dimension.

use crate::network::WIDTH;
use ndarray::ArrayView1;

/// One dimension of the model's unit vectors comes near 0.8, and bytes at this scale span ±0.85.
const STORED_SCALE: f32 = 150.0;
const EXACT_SCALE: f32 = i16::MAX as f32;

/// A unit vector in whole numbers, which a processor multiplies with stored ones many at a time.
#[derive(Debug, Clone)]
pub struct Vector(Box<[i16; WIDTH]>);

impl Vector {
    pub(crate) fn towards(direction: ArrayView1<'_, f32>) -> Self {
        let scale = EXACT_SCALE / direction.dot(&direction).sqrt();
        Self(Box::new(std::array::from_fn(|at| (direction[at] * scale).round() as i16)))
    }

    pub fn to_bytes(&self) -> [u8; WIDTH] {
        self.0.map(|number| ((f32::from(number) * STORED_SCALE / EXACT_SCALE).round() as i8).cast_unsigned())
    }

    fn cosine(&self, stored: &[u8; WIDTH]) -> f32 {
        let products = self.0.iter().zip(stored).map(|(a, b)| i32::from(*a) * i32::from(b.cast_signed()));
        products.sum::<i32>() as f32 / (STORED_SCALE * EXACT_SCALE)
    }

    /// Its cosine with the first of some stored vectors, or 0 if there are none.
    pub fn first_of(&self, stored: &[u8]) -> f32 {
        stored.first_chunk().map_or(0.0, |first| self.cosine(first))
    }

    /// Its cosine with the nearest of some stored vectors, or 0 if there are none.
    pub fn nearest_of(&self, stored: &[u8]) -> f32 {
        stored.as_chunks().0.iter().map(|other| self.cosine(other)).fold(0.0, f32::max)
    }
}
