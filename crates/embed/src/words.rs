//! The vectors of a document's words. They are many, so each is stored as a sketch around the document's first piece.
//!
//! Two numbers beside each sketch make it an unbiased estimate of a cosine, as in RaBitQ (Gao and Long, 2024).

use crate::sketch::{self, Centre};
use crate::vector::{STORED_SCALE, Stored, Vector};
use half::f16;

const WORD_BYTES: usize = sketch::BYTES + 4;

/// `pieces` are the stored vectors of the document's pieces.
pub(crate) fn to_bytes(words: impl Iterator<Item = Vector>, pieces: &[u8]) -> Vec<u8> {
    let Some(first) = pieces.first_chunk::<{ size_of::<Stored>() }>() else { return Vec::new() };
    let centre = Centre::of(first);
    let mut bytes = Vec::new();
    for word in words {
        let [mut squares, mut sizes, mut along, mut sides_along] = [0.0; 4];
        for (number, middle) in word.numbers().into_iter().zip(centre.0) {
            let difference = number - middle;
            squares += difference * difference;
            sizes += difference.abs();
            along += difference * middle;
            sides_along += if difference > 0.0 { middle } else { -middle };
        }
        let scale = f16::from_f32(squares / sizes.max(f32::EPSILON));
        let offset = f16::from_f32(along - scale.to_f32() * sides_along);
        bytes.extend(centre.sketch(&word).0.into_iter().chain(scale.to_le_bytes()).chain(offset.to_le_bytes()));
    }
    bytes
}

struct Word {
    /// 1 or -1 for each dimension.
    sides: Stored,
    scale: f32,
    offset: f32,
}

pub struct Words<'a> {
    pieces: &'a [u8],
    words: Vec<Word>,
}

impl<'a> Words<'a> {
    pub fn read(pieces: &'a [u8], stored: &[u8]) -> Self {
        let read = |word: &[u8; WORD_BYTES]| {
            let number = |at: usize| f16::from_le_bytes([word[at], word[at + 1]]).to_f32();
            let sides = std::array::from_fn(|at| if word[at / 8] >> (at % 8) & 1 == 1 { 1 } else { u8::MAX });
            Word { sides, scale: number(sketch::BYTES) * STORED_SCALE, offset: number(sketch::BYTES + 2) }
        };
        Self { pieces, words: stored.as_chunks().0.iter().map(read).collect() }
    }

    /// The cosine of `other` with the nearest of them, or 0 if there are none.
    pub fn nearest_to(&self, other: &Vector) -> f32 {
        let centre = other.first_of(self.pieces);
        self.words.iter().map(|word| centre + word.offset + word.scale * other.cosine(&word.sides)).fold(0.0, f32::max)
    }
}
