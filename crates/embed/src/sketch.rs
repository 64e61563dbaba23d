//! A vector at a bit for each dimension: the side of a centre that it lies on. Near vectors differ in few bits.

use crate::network::WIDTH;
use crate::vector::{Vector, numbers_of};

pub(crate) const BYTES: usize = WIDTH / 8;

#[derive(Debug, Clone, Copy)]
pub struct Sketch(pub(crate) [u8; BYTES]);

impl Sketch {
    pub fn bits_from(&self, other: &Self) -> u32 {
        let pairs = self.0.as_chunks().0.iter().zip(other.0.as_chunks().0);
        pairs.map(|(a, b)| (u64::from_ne_bytes(*a) ^ u64::from_ne_bytes(*b)).count_ones()).sum()
    }
}

/// The model's vectors all point much the same way, so only their differences from a centre tell them apart.
#[derive(Debug)]
pub struct Centre(pub(crate) [f32; WIDTH]);

impl Default for Centre {
    fn default() -> Self {
        Self([0.0; WIDTH])
    }
}

impl Centre {
    /// The mean of some stored vectors.
    pub fn of(stored: &[u8]) -> Self {
        let all = stored.as_chunks().0;
        let mut centre = Self::default();
        for numbers in all.iter().map(numbers_of) {
            centre.0.iter_mut().zip(numbers).for_each(|(mean, number)| *mean += number / all.len() as f32);
        }
        centre
    }

    pub fn sketch(&self, vector: &Vector) -> Sketch {
        self.sides(&vector.numbers())
    }

    pub fn sketch_each(&self, stored: &[u8]) -> impl Iterator<Item = Sketch> {
        stored.as_chunks().0.iter().map(|stored| self.sides(&numbers_of(stored)))
    }

    fn sides(&self, numbers: &[f32; WIDTH]) -> Sketch {
        let is_above = |at: usize| u8::from(numbers[at] > self.0[at]);
        Sketch(std::array::from_fn(|byte| (0..8).map(|bit| is_above(8 * byte + bit) << bit).sum()))
    }
}
