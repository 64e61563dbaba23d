//! Unit vectors, stored as a byte for each dimension.

use crate::network::WIDTH;
use crate::spread::spread;
use ndarray::ArrayView1;

/// Bytes at this scale span ±0.36, which holds every dimension of a unit vector that has been spread.
pub(crate) const STORED_SCALE: f32 = 350.0;
const EXACT_SCALE: f32 = i16::MAX as f32;

pub(crate) type Stored = [u8; WIDTH];

/// A unit vector in whole numbers, which a processor multiplies with stored ones many at a time.
#[derive(Debug, Clone)]
pub struct Vector(Box<[i16; WIDTH]>);

pub(crate) fn numbers_of(stored: &Stored) -> [f32; WIDTH] {
    stored.map(|byte| f32::from(byte.cast_signed()) / STORED_SCALE)
}

impl Vector {
    pub(crate) fn towards(direction: ArrayView1<'_, f32>) -> Self {
        let scale = EXACT_SCALE / direction.dot(&direction).sqrt();
        let mut numbers: [f32; WIDTH] = std::array::from_fn(|at| direction[at] * scale);
        spread(&mut numbers);
        Self(Box::new(numbers.map(|number| number.round() as i16)))
    }

    pub(crate) fn numbers(&self) -> [f32; WIDTH] {
        self.0.map(|number| f32::from(number) / EXACT_SCALE)
    }

    pub fn to_bytes(&self) -> Stored {
        self.numbers().map(|number| ((number * STORED_SCALE).round() as i8).cast_unsigned())
    }

    pub(crate) fn cosine(&self, stored: &Stored) -> f32 {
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
