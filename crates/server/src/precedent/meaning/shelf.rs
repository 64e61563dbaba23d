//! Every document's pieces, kept in memory so that a question can be compared with them all.

use crate::core::lock;
use crate::core::prelude::*;
use forkdesk_embed::Vector;
use forkdesk_store::precedent::{Scope, vector};
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError, RwLock};

/// A document that has changed stays here until it is indexed again, so the store has the last word on each.
#[derive(Default)]
pub struct Shelf {
    pieces: RwLock<HashMap<i64, Vec<u8>>>,
    /// The last batch that has been read.
    batch: Mutex<i64>,
}

/// How near a text is to a document as a whole. The first piece says what the document is about.
pub fn nearness(text: &Vector, pieces: &[u8]) -> f32 {
    (2.0 * text.nearest_of(pieces) + text.first_of(pieces)) / 3.0
}

impl Shelf {
    /// Reads what this server or another has indexed since the last time.
    pub fn catch_up(&self, db: &dyn Db) -> Result<()> {
        let last = vector::last_batch(db)?;
        let mut batch = lock(&self.batch);
        if last > *batch {
            let mut pieces = self.pieces.write().unwrap_or_else(PoisonError::into_inner);
            vector::each_since(db, *batch, |doc, vectors| drop(pieces.insert(doc, vectors)))?;
            *batch = last;
        }
        Ok(())
    }

    /// The documents in `scope` that are nearest to a text, up to `wanted` of them.
    pub fn nearest(&self, db: &dyn Db, text: &Vector, scope: &Scope, wanted: usize) -> Result<Vec<i64>> {
        const LARGEST_STEP: usize = 500;
        self.catch_up(db)?;
        let pieces = self.pieces.read().unwrap_or_else(PoisonError::into_inner);
        let mut scored = Vec::from_iter(pieces.iter().map(|(doc, pieces)| (nearness(text, pieces), *doc)));
        drop(pieces);
        scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
        let (likely, rest) = scored.split_at(wanted.min(scored.len()));
        let mut found = Vec::new();
        for step in [likely].into_iter().chain(rest.chunks(LARGEST_STEP)) {
            let docs = Vec::from_iter(step.iter().map(|(_, doc)| *doc));
            let readable = vector::indexed_among(db, &docs, scope)?;
            found.extend(docs.into_iter().filter(|doc| readable.contains(doc)).take(wanted - found.len()));
            if found.len() == wanted {
                break;
            }
        }
        Ok(found)
    }
}
