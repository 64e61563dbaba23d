//! A sketch of every document's pieces, kept in memory so that a question can be compared with them all.

use super::rank::best;
use crate::core::lock;
use crate::core::prelude::*;
use forkdesk_embed::{Centre, Sketch, Vector};
use forkdesk_store::precedent::{Scope, vector};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Mutex, PoisonError, RwLock};

/// How many of the documents with the nearest sketches are compared exactly.
const SHORTLIST: usize = 200;

#[derive(Default)]
pub struct Shelf {
    sketches: RwLock<Sketches>,
    /// The last batch that has been read.
    batch: Mutex<i64>,
}

/// A document that has changed is here more than once, so the store has the last word on each.
#[derive(Default)]
struct Sketches {
    centre: Centre,
    /// Each document, and how many pieces it has.
    docs: Vec<(i64, usize)>,
    pieces: Vec<Sketch>,
}

/// How near a text is to a document as a whole. The first piece says what the document is about.
pub fn nearness(text: &Vector, pieces: &[u8]) -> f32 {
    (2.0 * text.nearest_of(pieces) + text.first_of(pieces)) / 3.0
}

impl Sketches {
    fn add(&mut self, doc: i64, stored: &[u8]) {
        let before = self.pieces.len();
        self.pieces.extend(self.centre.sketch_each(stored));
        self.docs.push((doc, self.pieces.len() - before));
    }

    /// Every document, with the nearest on top. Its pieces are weighed as in [`nearness`].
    fn by_nearness(&self, text: &Vector) -> BinaryHeap<(Reverse<u32>, i64)> {
        let text = self.centre.sketch(text);
        let mut rest = &self.pieces[..];
        let weigh = |&(doc, count): &(i64, usize)| {
            let mut distances = rest.split_off(..count)?.iter().map(|piece| piece.bits_from(&text));
            let first = distances.next()?;
            Some((Reverse(2 * distances.fold(first, u32::min) + first), doc))
        };
        self.docs.iter().filter_map(weigh).collect()
    }
}

impl Shelf {
    /// Reads what this server or another has indexed since the last time.
    pub fn catch_up(&self, db: &dyn Db) -> Result<()> {
        let last = vector::last_batch(db)?;
        let mut batch = lock(&self.batch);
        if last <= *batch {
            return Ok(());
        }
        let mut sketches = self.sketches.write().unwrap_or_else(PoisonError::into_inner);
        // The centre follows the documents until they outgrow the shortlist, which is when it starts to matter.
        if sketches.docs.len() <= SHORTLIST {
            let centre = Centre::of(&vector::latest_pieces(db, 5 * SHORTLIST)?.concat());
            (*sketches, *batch) = (Sketches { centre, ..Sketches::default() }, 0);
        }
        vector::each_since(db, *batch, |doc, pieces| sketches.add(doc, &pieces))?;
        *batch = last;
        Ok(())
    }

    /// The documents in `scope` that are nearest to a text, up to `wanted` of them.
    pub fn nearest(&self, db: &dyn Db, text: &Vector, scope: &Scope, wanted: usize) -> Result<Vec<i64>> {
        self.catch_up(db)?;
        let mut waiting = self.sketches.read().unwrap_or_else(PoisonError::into_inner).by_nearness(text);
        let mut shortlist = BTreeMap::new();
        while shortlist.len() < SHORTLIST.max(wanted) && !waiting.is_empty() {
            let docs = Vec::from_iter(std::iter::from_fn(|| waiting.pop()).take(SHORTLIST).map(|(_, doc)| doc));
            let readable = vector::pieces_among(db, &docs, scope)?;
            shortlist.extend(readable.into_iter().map(|(doc, pieces)| (doc, nearness(text, &pieces))));
        }
        Ok(best(Vec::from_iter(shortlist), wanted))
    }
}
